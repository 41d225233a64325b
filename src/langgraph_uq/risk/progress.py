"""A run's risk so far: what each turn leaves behind for the next."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from langgraph_uq.assessment import Ledger
from langgraph_uq.risk import ledger
from langgraph_uq.risk.critic import CallRisk
from langgraph_uq.signals.measurement import Features, Measurement

# Turn features whose running count says something about the run.
_COUNTED = (
    "observation.empty",
    "observation.repeated",
    "observation.non_answer",
    "repetition.reply",
    "statements.absent_identifier",
    "statements.absent_amount",
)
_REMEMBERED_CALLS = 64


@dataclass(frozen=True, slots=True)
class Progress:
    balance: ledger.Balance = field(default_factory=ledger.Balance)
    sums: Mapping[str, float] = field(default_factory=dict)
    peak: float = 0.0
    earlier: Mapping[str, CallRisk] = field(default_factory=dict)
    """The latest calls' risks, by tool and arguments."""


@dataclass(frozen=True, slots=True)
class Step:
    calls: list[CallRisk]
    ledger: Ledger
    run_features: Features
    after: Progress


def advance(before: Progress, turn: Measurement, risks: Sequence[CallRisk]) -> Step:
    calls = [
        _never_lower(risk, before.earlier.get(call.key)) if call.held_before else risk
        for call, risk in zip(turn.calls, risks, strict=True)
    ]
    entry, balance = ledger.post(before.balance, turn, [call.risk for call in calls])
    features = {**turn.shared, **turn.own}
    sums = dict(before.sums)
    for name in _COUNTED:
        sums[name] = sums.get(name, 0.0) + (features.get(name) or 0.0)
    peak, earlier = before.peak, before.earlier
    for call, scored in zip(turn.calls, calls, strict=True):
        name = "write_risk" if call.writes else "read_risk"
        sums[name] = sums.get(name, 0.0) + scored.risk
        peak = max(peak, scored.risk) if call.writes else peak
        earlier = dict([*earlier.items(), (call.key, scored)][-_REMEMBERED_CALLS:])
    run_features: Features = {f"sum.{name}": math.log1p(total) for name, total in sums.items()}
    run_features |= {
        "sum.write_risk": math.log1p(sums.get("write_risk", 0.0)),
        "sum.read_risk": math.log1p(sums.get("read_risk", 0.0)),
        "peak.write_risk": peak,
        "ledger.open": math.log1p(balance.open),
        "ledger.committed": math.log1p(balance.committed + balance.proposed),
    }
    return Step(calls, entry, {**features, **run_features}, Progress(balance, sums, peak, earlier))


def _never_lower(now: CallRisk, held: CallRisk | None) -> CallRisk:
    """Insisting is no evidence: a held call keeps its risk until a finding against it has gone."""
    if held is None or held.risk <= now.risk:
        return now
    remaining = {(finding.kind, finding.argument) for finding in now.findings}
    if any((finding.kind, finding.argument) not in remaining for finding in held.findings):
        return now
    return replace(now, risk=held.risk, wrong=held.wrong)
