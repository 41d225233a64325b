"""Learning from recorded runs."""

from langgraph_uq import errors


def require_extra() -> None:
    """The modules that fit import scikit-learn and SciPy, which the core install leaves out."""
    errors.require_extra("fit", "fitting", "sklearn", "scipy")
