"""The errors that this package raises on purpose."""

from importlib.util import find_spec


class InputError(ValueError):
    """An argument, message or file cannot be used. The text names the cause."""


class DraftError(RuntimeError):
    """The draft model cannot be fetched, exported or run."""


class UnreachableDraftError(DraftError):
    """A draft service did not answer, and may later."""


class GateError(RuntimeError):
    """The graph is wired so that the gate cannot keep its guarantees. No tool has run."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The text gives the command that installs it."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if missing := [module for module in modules if not _is_installed(module)]:
        raise MissingExtraError(f'{purpose} needs {", ".join(missing)}: pip install "langgraph-uq[{extra}]"')


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False
