"""What a call's findings and scores demand, whatever the conversation. The gate and its forecasts share this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from langgraph_uq.assessment import CallAssessment, Finding, GateDecision
from langgraph_uq.policy import thresholds
from langgraph_uq.policy.findings import default_decision
from langgraph_uq.policy.promises import Promise
from langgraph_uq.policy.settings import Policy


@dataclass(frozen=True)
class Ground:
    """One reason for a decision."""

    decision: GateDecision
    reason: str
    argument: str | None = None


def finding_decision(finding: Finding, policy: Policy, *, writes: bool) -> GateDecision:
    return policy.on_finding.get(finding.kind) or default_decision(finding.kind, writes=writes)


def judged_by_risk(call: CallAssessment, found: Sequence[Ground], base: Policy) -> bool:
    """A finding that holds the call is why its risk is high, and has a cheaper remedy than a review."""
    return all(ground.decision == "proceed" for ground in found) and (call.writes or call.name in base.per_tool)


def all_grounds(
    call: CallAssessment,
    found: Sequence[Ground],
    base: Policy,
    promise: Promise,
    *,
    run_risk: float | None,
    total: float | None,
) -> Iterator[Ground]:
    """`found` are the grounds that findings give, and `total` is the ledger's."""
    policy = base.for_tool(call.name)
    if call.name in policy.always_escalate:
        yield Ground("escalate", f"{call.name} always needs a person's approval.")
    yield from found
    if call.risk is None or call.risk_wrong is None or not judged_by_risk(call, found, base):
        return
    subject = f"The risk of {call.name[:80]}"
    cause = f": {call.findings[0].text}" if call.findings else "."
    for decision, why in chain(
        thresholds.by_risk(subject, call.risk, call.risk_wrong, call.risk_spread or 0.0, policy, promise),
        thresholds.over_limit("escalate", "The risk that the run fails", run_risk, policy.escalate_run_risk),
        thresholds.over_limit("clarify", "The run's uncertainty", total, policy.clarify_total),
    ):
        yield Ground(decision, why + cause)
