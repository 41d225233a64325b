"""The errors that this package raises on purpose."""


class InputError(ValueError):
    """An argument, message or file cannot be used. The text names the cause."""


class DraftError(RuntimeError):
    """The draft model cannot be fetched, exported or run."""


class GateError(RuntimeError):
    """The graph is wired so that the gate cannot keep its guarantees. No tool has run."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The text gives the command that installs it."""
