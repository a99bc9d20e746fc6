"""The built-in plugins. Every module here whose name does not start with `_` is loaded."""

import pkgutil

import fsbench


@fsbench.hookimpl
def fsbench_plugins() -> list[str]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return [f"{__name__}.{name}" for name in names if not name.startswith("_")]
