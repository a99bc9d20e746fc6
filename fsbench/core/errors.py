"""The errors that users see as a message, never as a traceback."""


class InputError(ValueError):
    """Bad input or usage. The message names the cause and, where there is one, the remedy."""


class Unavailable(InputError):
    """A data set cannot be had. The message says how to get it."""


class Skip(InputError):
    """A selector declines this input, for instance as too large. Its cell is `skipped`, not `failed`."""


class ContractError(InputError):
    """A plugin's declaration or answer breaks its contract."""


class PluginFailure(InputError):
    """A plugin's code crashed, exited, ran past a limit, or raised an error that it did not mean to."""
