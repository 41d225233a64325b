"""Which message, and whose, most likely sent a run wrong. It never reads a label or the run's outcome."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from langgraph_uq.assessment import Assessment, CallAssessment
from langgraph_uq.evaluation.blame.prose import bundled_weights, prose_features
from langgraph_uq.signals.draft import ADVANTAGE
from langgraph_uq.traces import Run

BlameBy = Literal["risk", "advantage"]
Turns = Sequence[tuple[int, Assessment]]
_MOST_CERTAIN = 0.99


class Blame(NamedTuple):
    message: int | None
    agent: str | None


def blame(run: Run, turns: Turns, by: BlameBy = "risk") -> Blame:
    """By advantage where the draft read any turn; else by the calls; and where there are none, by the prose."""
    scores = (_by_advantage(turns) if by == "advantage" else None) or _by_calls(turns) or _by_prose(run, turns)
    if not scores:
        return Blame(None, None)
    index = max(scores, key=scores.__getitem__)
    return Blame(index, run.messages[index].name or run.agent)


def _by_advantage(turns: Turns) -> dict[int, float]:
    return {index: -lead for index, turn in turns if (lead := turn.signals.get(ADVANTAGE)) is not None}


def _by_calls(turns: Turns) -> dict[int, float]:
    """The chance that each turn is the first to go bad, supposing that the run fails."""
    chances, sound = {}, 1.0
    for index, turn in turns:
        if turn.risk is not None:
            holds = math.prod(_sound_in_a_failed_run(call, turn.run_risk or 1.0) for call in turn.calls)
            chances[index] = sound * (1 - holds)
            sound *= holds
    return chances


def _sound_in_a_failed_run(call: CallAssessment, run_risk: float) -> float:
    """A wrong call fails its run, so by Bayes' rule failure makes it likelier. A refused one can be retried."""
    risk, wrong = call.risk or 0.0, min(call.risk_wrong or 0.0, _MOST_CERTAIN)
    return (1 - risk) / (1 - wrong) * (1 - min(wrong / run_risk, _MOST_CERTAIN))


def _by_prose(run: Run, turns: Turns) -> dict[int, float]:
    weights, features = bundled_weights(), prose_features(run.messages)
    return {index: sum(weights[name] * value for name, value in features[index].items()) for index, _ in turns}
