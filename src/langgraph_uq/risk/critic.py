"""The risk of one call."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from langgraph_uq.assessment import Finding
from langgraph_uq.risk.head import Head
from langgraph_uq.risk.models import Case, Terms, sigmoid
from langgraph_uq.signals.measurement import MeasuredCall, Measurement


@dataclass(frozen=True, slots=True)
class CallRisk:
    risk: float
    wrong: float
    spread: float
    findings: tuple[Finding, ...]


def extended(context: Terms, turn: Measurement) -> Terms:
    """The run's distinct terms in order of appearance, with this turn's."""
    terms = np.asarray(turn.terms, np.int32)
    return np.concatenate([context, terms[~np.isin(terms, context, kind="table")]])


def call_case(call: MeasuredCall, turn: Measurement, context: Terms) -> Case:
    features = {**turn.shared, **call.features, f"tool.{call.name}": 1.0}
    return Case(features, np.asarray(call.terms, np.int32), context, call.name, call.facts)


def call_risk(heads: Mapping[str, Head], call: MeasuredCall, turn: Measurement, context: Terms) -> CallRisk:
    """A call is refused, or else it runs and may be wrong: one head for each."""
    kind, case = "write" if call.writes else "read", call_case(call, turn, context)
    error_logit, error_variance, refused = heads[f"{kind}_error"].judge(case)
    wrong_logit, wrong_variance, doubted = heads[f"{kind}_wrong"].judge(case)
    error, wrong = sigmoid(error_logit), sigmoid(wrong_logit)
    sound = (1 - error) * (1 - wrong)
    # The delta method: risk moves by sound x p for each unit of a head's log-odds.
    spread = sound * math.sqrt(error**2 * error_variance + wrong**2 * wrong_variance)
    findings = (*call.findings, *(rule.finding(call.facts) for rule in (*refused[:3], *doubted[:2])))
    return CallRisk(error + (1 - error) * wrong, (1 - error) * wrong, min(spread, 0.5), findings)
