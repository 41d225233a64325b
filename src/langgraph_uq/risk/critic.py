"""The risk of one call."""

import math
from dataclasses import dataclass

from langgraph_uq.assessment import Finding
from langgraph_uq.risk.calibration import Calibration
from langgraph_uq.risk.head import sigmoid
from langgraph_uq.signals.measurement import Features, MeasuredCall, Measurement


@dataclass(frozen=True, slots=True)
class CallRisk:
    risk: float
    wrong: float
    spread: float
    features: Features
    findings: tuple[Finding, ...]


def call_risk(calibration: Calibration, call: MeasuredCall, turn: Measurement) -> CallRisk:
    """A call is refused, or else it runs and may be wrong: one head for each."""
    kind = "write" if call.writes else "read"
    features = {**turn.shared, **call.features}
    error_logit, error_variance = calibration.heads[f"{kind}_error"].logit(features)
    wrong_logit, wrong_variance = calibration.heads[f"{kind}_wrong"].logit(features)
    error, wrong = sigmoid(error_logit), sigmoid(wrong_logit)
    sound = (1 - error) * (1 - wrong)
    # The delta method: risk moves by sound x p for each unit of a head's log-odds.
    spread = sound * math.sqrt(error**2 * error_variance + wrong**2 * wrong_variance)
    return CallRisk(1 - sound, (1 - error) * wrong, min(spread, 0.5), call.features, call.findings)
