"""The built-in plugins. Every module in `selectors` and `extractors` is loaded."""

import pkgutil

import fsbench
from fsbench_plugins import extractors, selectors


@fsbench.hookimpl
def fsbench_plugins() -> list[str]:
    return [
        module.name
        for package in (selectors, extractors)
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    ]
