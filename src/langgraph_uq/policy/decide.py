"""The decision on each call and on the turn, with its reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from langgraph_uq.assessment import DECISIONS, Assessment, CallAssessment, Finding, GateDecision, strongest
from langgraph_uq.policy import budgets
from langgraph_uq.policy.findings import default_decision
from langgraph_uq.policy.question import question_about
from langgraph_uq.policy.settings import Policy
from langgraph_uq.trajectory import ProposedCall, Turn


@dataclass(frozen=True)
class _Ground:
    """One reason for a decision."""

    decision: GateDecision
    reason: str
    argument: str | None = None


def decide(scored: Assessment, turn: Turn, policy: Policy) -> Assessment:
    """Fill in the decisions of an assessment that has only its scores and findings."""
    if not turn.calls:
        reason = scored.findings[0].text if scored.findings else "The turn calls no tool."
        return replace(scored, decision="proceed", reason=reason)
    calls, grounds = [], []
    for call, proposed in zip(scored.calls, turn.calls, strict=True):
        found = list(_grounds(call, proposed, scored, policy))
        if rejection := budgets.earlier_rejection(proposed, turn.history):
            call = replace(call, findings=(rejection, *call.findings))
            found.insert(0, _Ground("escalate", rejection.text))
        calls.append(replace(call, decision=strongest(ground.decision for ground in found)))
        grounds.append(found)

    lead = max(range(len(calls)), key=lambda position: DECISIONS.index(calls[position].decision))
    decision = calls[lead].decision
    if decision == "proceed":
        return replace(scored, calls=tuple(calls), decision=decision, reason=_why_cleared(scored))
    deciding = [ground for ground in grounds[lead] if ground.decision == decision]
    reason, question = deciding[0].reason, None
    if decision == "clarify":
        question = question_about(turn.calls[lead], [g.argument for g in deciding if g.argument])
    tool = calls[lead].name
    if spent := budgets.spent_budget(decision, policy.for_tool(tool), turn.history, question, tool):
        calls = _escalated(calls, decision, spent)
        decision, question = "escalate", None
        reason = f"{reason.removesuffix('.')}, and {spent.text[0].lower()}{spent.text[1:]}"
    return replace(scored, calls=tuple(calls), decision=decision, reason=reason, question=question)


def _grounds(call: CallAssessment, proposed: ProposedCall, scored: Assessment, base: Policy) -> Iterator[_Ground]:
    policy = base.for_tool(call.name)
    if call.name in policy.always_escalate:
        yield _Ground("escalate", f"{call.name} always needs a person's approval.")
    explained = False
    for finding in (*call.findings, *scored.findings):
        decision = policy.on_finding.get(finding.kind) or default_decision(finding.kind, writes=call.writes)
        explained |= decision != "proceed"
        yield _Ground(decision, finding.text, finding.argument)
    if scored.error is not None:
        if not proposed.tool.declared_read_only:
            yield _Ground(policy.on_error, f"Scoring failed, so {call.name} was not cleared.")
    elif not explained and (call.writes or call.name in base.per_tool):
        # A finding that holds the call is why its risk is high, and has a cheaper remedy than a review.
        yield from _thresholds(call, scored, policy)


def _thresholds(call: CallAssessment, scored: Assessment, policy: Policy) -> Iterator[_Ground]:
    own = f"The risk of {call.name[:80]}"
    checks: tuple[tuple[GateDecision, str, float | None, float | None], ...] = (
        ("escalate", own, call.risk, policy.escalate_risk),
        ("escalate", "The risk that the run fails", scored.run_risk, policy.escalate_run_risk),
        ("clarify", own, call.risk, policy.clarify_risk),
        ("clarify", "The run's uncertainty", scored.ledger.total if scored.ledger else None, policy.clarify_total),
        ("replan", own, call.risk, policy.replan_risk),
    )
    cause = f": {call.findings[0].text}" if call.findings else "."
    for decision, subject, value, threshold in checks:
        if value is not None and threshold is not None and value >= threshold:
            yield _Ground(decision, f"{subject} is {value:.2f}, against a limit of {threshold:.2f}{cause}")


def _escalated(calls: Sequence[CallAssessment], decision: GateDecision, spent: Finding) -> list[CallAssessment]:
    return [
        replace(call, decision="escalate", findings=(*call.findings, spent)) if call.decision == decision else call
        for call in calls
    ]


def _why_cleared(scored: Assessment) -> str:
    if scored.error is not None:
        return "Scoring failed, and the policy lets these calls through."
    if noted := next((finding for call in scored.calls for finding in call.findings), None):
        return f"Cleared, with a note: {noted.text}"
    if not any(call.writes for call in scored.calls):
        return "The turn only reads."
    return "Nothing was found against the turn, and its risk is within the limits."
