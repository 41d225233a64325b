"""Whether an agent's stated confidence can be believed, after arXiv 2605.25739, and whether its runs have drifted."""

from collections.abc import Sequence
from typing import Any

from langgraph_uq.evaluation.audit import honesty
from langgraph_uq.evaluation.audit.claims import claims_of, standing
from langgraph_uq.evaluation.audit.drift import drift
from langgraph_uq.evaluation.audit.incentives import Incentives
from langgraph_uq.monitor import Monitor
from langgraph_uq.traces import Run
from langgraph_uq.training.examples import Track, untracked


def audit(
    runs: Sequence[Run],
    monitor: Monitor,
    incentives: Incentives,
    *,
    level: float = 0.05,
    recent: int = 200,
    track: Track = untracked,
) -> dict[str, Any]:
    """As plain JSON. A part for which there is no data is None."""
    claims, unit = claims_of(runs, monitor, track)
    stated = claims.where(claims["stated"] >= 0) if len(claims) else claims
    threshold = incentives.threshold
    inflation = incentives.predicted_inflation(stated["stated"])
    return {
        "threshold": threshold,
        "level": level,
        "unit": unit,
        "cases": len(claims),
        "with_confidence": len(stated),
        "honesty": honesty.examine(stated, threshold, level),
        "predicted_inflation": inflation,
        "power": honesty.power(stated, level, inflation["mean"]),
        "standing": standing(claims, stated, threshold),
        "drift": drift(runs, monitor.calibration, recent, level),
    }
