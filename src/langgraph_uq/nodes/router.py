"""Where a turn goes after it is scored."""

from typing import Literal

from langchain_core.runnables import RunnableConfig

from langgraph_uq.errors import GateError
from langgraph_uq.nodes.runtime import field_of, read_messages
from langgraph_uq.nodes.verdict import GateInput, awaits_answers, is_current, last_turn, verdict_for

Route = Literal["tools", "replan", "clarify", "escalate", "__end__"]


def route_on_uncertainty(state: GateInput, config: RunnableConfig | None = None) -> Route:
    """One of "tools", "replan", "clarify", "escalate" and END. Raises if `uq` is missing or stale."""
    uq = field_of(state, "uq")
    if not isinstance(uq, dict) or "gate" not in uq:
        raise GateError("the state has no `uq` assessment: route from a UQNode")
    route = route_for(state, config, uq["gate"]["messages_key"])
    if route is None:
        raise GateError("`uq` is stale: the last AI message is not the one that was scored. Route from a UQNode")
    return route


def route_for(state: object, config: RunnableConfig | None, messages_key: str) -> Route | None:
    """None when the last AI message has not been scored as it now stands."""
    verdict = verdict_for(field_of(state, "uq"), messages_key)
    message, after = last_turn(read_messages(state, config, messages_key))
    if verdict is None or not is_current(verdict, message):
        return None
    if message is None or not awaits_answers(message, after):
        return "__end__"
    if after and verdict["decision"] == "proceed":
        # The tools would run the answered calls again. That node passes on the others, without a pause.
        return "escalate"
    route: Route = "tools" if verdict["decision"] == "proceed" else verdict["decision"]
    return route
