"""The nodes that act on a held turn. Each routes itself: add no edges from them."""

from collections.abc import Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.constants import END
from langgraph.types import Command

from langgraph_uq.errors import GateError
from langgraph_uq.messages import Message
from langgraph_uq.monitor import Monitor
from langgraph_uq.nodes import holds, runtime
from langgraph_uq.nodes.review import Pending
from langgraph_uq.nodes.verdict import GateInput, Verdict, awaits_answers, is_current, last_turn, verdict_for


class _ActingNode:
    """All that these nodes need is in `uq`. They take the monitor only so that every node is built alike.

    `uq_node` is where a message that changed after scoring is sent to be scored again.
    """

    def __init__(
        self,
        monitor: Monitor | None = None,
        *,
        agent_node: str = "agent",
        tools_node: str = "tools",
        uq_node: str = "uq",
        end: str = END,
        messages_key: str = "messages",
    ) -> None:
        if monitor is not None and not isinstance(monitor, Monitor):
            raise GateError(f"expected a Monitor, got {monitor!r}: name nodes by keyword, as in agent_node=")
        self._targets = {"agent": agent_node, "tools": tools_node, "uq": uq_node, "end": end}
        self._messages_key = messages_key

    def __call__(self, state: GateInput, config: RunnableConfig | None = None) -> Command[str]:
        runtime.forbid_edges(config, type(self).__name__, allowed=self._harmless_edge())
        message, after = last_turn(runtime.read_messages(state, config, self._messages_key))
        verdict = verdict_for(runtime.field_of(state, "uq"), self._messages_key)
        if message is None or verdict is None or not awaits_answers(message, after) or not is_current(verdict, message):
            return Command(goto=self._target("uq", config))
        outcome = self._act(
            message, holds.pending_calls(message, verdict, {answer.call_id for answer in after}), verdict, config
        )
        update: dict[str, Any] = {self._messages_key: list(outcome.messages)} if outcome.messages else {}
        if outcome.verdict:
            update["uq"] = outcome.verdict
        return Command(update=update, goto=self._target(outcome.goto, config))

    def _target(self, role: str, config: RunnableConfig | None) -> str:
        runtime.require_node(config, self._targets[role], "end" if role == "end" else f"{role}_node")
        return self._targets[role]

    def _harmless_edge(self) -> str | None:
        return None

    def _act(
        self, message: Message, calls: Sequence[Pending], verdict: Verdict, config: RunnableConfig | None
    ) -> holds.Outcome:
        raise NotImplementedError


class ReplanNode(_ActingNode):
    """Answers each call "not executed" with the findings, and sends the agent round again."""

    def _harmless_edge(self) -> str:
        return self._targets["agent"]

    def _act(
        self, message: Message, calls: Sequence[Pending], verdict: Verdict, config: RunnableConfig | None
    ) -> holds.Outcome:
        return holds.replan(calls, verdict)


class ClarifyNode(_ActingNode):
    """Answers each call, asks the end user one question, and ends the turn.

    With `interrupt=True` it pauses instead, and is resumed with the user's answer as a string.
    """

    def __init__(self, monitor: Monitor | None = None, *, interrupt: bool = False, **nodes: str) -> None:
        super().__init__(monitor, **nodes)
        self._interrupt = interrupt

    def _act(
        self, message: Message, calls: Sequence[Pending], verdict: Verdict, config: RunnableConfig | None
    ) -> holds.Outcome:
        if not verdict.get("question"):
            raise GateError(f"ClarifyNode was given a turn whose decision is {verdict['decision']}: check the routes")
        return holds.clarify(calls, verdict, pause=self._interrupt, can_pause=runtime.can_pause(config))


class EscalateNode(_ActingNode):
    """Pauses for a person to approve, edit, reject or answer each held call. Needs a checkpointer."""

    def _act(
        self, message: Message, calls: Sequence[Pending], verdict: Verdict, config: RunnableConfig | None
    ) -> holds.Outcome:
        return holds.escalate(message, calls, verdict, can_pause=runtime.can_pause(config))
