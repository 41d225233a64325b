"""A run so far: what each turn leaves behind for the next, and the case from which run risk is judged."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from langgraph_uq.assessment import Ledger
from langgraph_uq.risk import ledger, tally
from langgraph_uq.risk.critic import CallRisk, call_risk, extended
from langgraph_uq.risk.head import Head
from langgraph_uq.risk.models import NO_TERMS, Case, Terms, sigmoid
from langgraph_uq.signals import ESTIMATED
from langgraph_uq.signals.measurement import Features, Measurement

_REMEMBERED_CALLS = 64
_VOLUMES = ("effort.agent_said", "effort.user_said", "effort.tools_said", "effort.written")
# About 3,200 characters. Below that length counts for little, since a shorter run may have stopped early.
_SHORT_RUN, _SHORT_SLOPE = 3.5, 0.1
# These are measured only on the turn at hand, so they have no past to be summed over.
_OF_ONE_TURN = ("draft.", *(f"{signal.name}." for signal in ESTIMATED))


@dataclass(frozen=True, slots=True)
class Progress:
    turns: int = 0
    balance: ledger.Balance = field(default_factory=ledger.Balance)
    coarse: tally.Tally = field(default_factory=tally.Tally)
    turn_sums: Mapping[str, float] = field(default_factory=dict)
    call_sums: Mapping[str, float] = field(default_factory=dict)
    peak_wrong: float = 0.0
    context: Terms = field(default_factory=NO_TERMS.copy)
    earlier: Mapping[str, CallRisk] = field(default_factory=dict)
    """The latest calls' risks, by tool and arguments."""


@dataclass(frozen=True, slots=True)
class Step:
    turn: Measurement
    calls: list[CallRisk]
    ledger: Ledger
    after: Progress

    def run_case(self) -> Case:
        """The latest turn's readings, their means over the run, and sums over its calls."""
        after, coarse = self.after, self.after.coarse
        features: Features = {**self.turn.shared, **self.turn.own}
        features |= {f"mean.{name}": total / after.turns for name, total in after.turn_sums.items()}
        features |= {f"sum.{name}": math.asinh(total) for name, total in after.call_sums.items()}
        length = math.log1p(sum(math.expm1(features.get(name) or 0.0) for name in _VOLUMES))
        features |= {
            "run.calls_now": math.log1p(len(self.calls)),
            "run.length": length,
            "run.long": max(length - _SHORT_RUN, _SHORT_SLOPE * (length - _SHORT_RUN)),
            "run.peak_wrong": after.peak_wrong,
            "ledger.total": math.log1p(coarse.total),
            "ledger.open": math.log1p(coarse.open),
            "ledger.committed": math.log1p(coarse.committed + coarse.proposed),
            **after.balance.features(replies=not self.calls),
        }
        return Case(features, np.asarray(self.turn.terms, np.int32), after.context)

    def run_risk(self, heads: Mapping[str, Head]) -> float:
        return sigmoid(heads["run"].judge(self.run_case())[0])


@dataclass(frozen=True, slots=True)
class TurnScores:
    """What the policy decides on. A turn that could not be scored has only its measurement."""

    turn: Measurement
    calls: Sequence[CallRisk] = ()
    ledger: Ledger | None = None
    run_risk: float | None = None
    answer_risk: float | None = None


def take_step(heads: Mapping[str, Head], before: Progress, turn: Measurement) -> Step:
    context = extended(before.context, turn) if any(head.context for head in heads.values()) else before.context
    return advance(before, turn, [call_risk(heads, call, turn, context) for call in turn.calls], context)


def advance(before: Progress, turn: Measurement, risks: Sequence[CallRisk], context: Terms) -> Step:
    calls = [
        _never_lower(risk, before.earlier.get(call.key)) if call.held_before else risk
        for call, risk in zip(turn.calls, risks, strict=True)
    ]
    entry, balance = ledger.post(before.balance, turn, calls)
    coarse = tally.count(before.coarse, turn, [call.risk for call in calls])
    turn_sums = _added(before.turn_sums, {**turn.shared, **turn.own})
    call_sums, peak, earlier = before.call_sums or _NO_CALLS, before.peak_wrong, before.earlier
    for call, scored in zip(turn.calls, calls, strict=True):
        if call.writes:
            call_sums = _added(call_sums, {**call.features, "risk.wrong": scored.wrong, "risk.write": scored.risk})
            peak = max(peak, scored.wrong)
        else:
            call_sums = _added(call_sums, {"risk.read": scored.risk})
        earlier = dict([*earlier.items(), (call.key, scored)][-_REMEMBERED_CALLS:])
    after = Progress(before.turns + 1, balance, coarse, turn_sums, call_sums, peak, context, earlier)
    return Step(turn, calls, entry, after)


_NO_CALLS = dict.fromkeys(("risk.wrong", "risk.write", "risk.read"), 0.0)


def _added(sums: Mapping[str, float], features: Mapping[str, float | None]) -> dict[str, float]:
    known = {name: value for name, value in features.items() if value is not None and not name.startswith(_OF_ONE_TURN)}
    return {**sums, **{name: sums.get(name, 0.0) + value for name, value in known.items()}}


def _never_lower(now: CallRisk, held: CallRisk | None) -> CallRisk:
    """Insisting is no evidence: a held call keeps its risk until a finding against it has gone."""
    if held is None or held.risk <= now.risk:
        return now
    remaining = {(finding.kind, finding.argument) for finding in now.findings}
    if any((finding.kind, finding.argument) not in remaining for finding in held.findings):
        return now
    return replace(now, risk=held.risk, wrong=held.wrong)
