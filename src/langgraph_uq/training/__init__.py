"""Learning a critic from recorded runs."""

from importlib.util import find_spec

from langgraph_uq.errors import MissingExtraError


def require_extra() -> None:
    """The modules that fit import scikit-learn and SciPy, which the core install leaves out."""
    if not all(map(find_spec, ("sklearn", "scipy"))):
        raise MissingExtraError('fitting needs scikit-learn and SciPy: pip install "langgraph-uq[fit]"')
