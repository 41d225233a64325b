"""Checks that `add_uncertainty_gate` puts in front of the user's own agent and tools nodes."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.messages import RemoveMessage
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from langgraph_uq.errors import GateError
from langgraph_uq.monitor import Monitor
from langgraph_uq.nodes.repair import repaired_or_none
from langgraph_uq.nodes.runtime import field_of, read_channel
from langgraph_uq.nodes.verdict import is_cleared, last_turn, verdict_for
from langgraph_uq.nodes.writing import is_ours

Node = Runnable[Any, Any]


def _wrapped(
    node: Node,
    name: str,
    prepare: Callable[[Any, RunnableConfig], Any],
    finish: Callable[[Any, Any], Any] = lambda update, state: update,
) -> Node:
    """Closures keep a subgraph visible to LangGraph, and passing `config` on keeps the callbacks."""

    def run(state: Any, config: RunnableConfig) -> Any:
        return finish(node.invoke(prepare(state, config), config), state)

    async def arun(state: Any, config: RunnableConfig) -> Any:
        return finish(await node.ainvoke(prepare(state, config), config), state)

    wrapper = RunnableLambda(run, afunc=arun, name=name)
    # Whoever looks for the graph's tools still finds them.
    vars(wrapper)["tools_by_name"] = getattr(node, "tools_by_name", {})
    return wrapper


def with_repaired_input(agent: Any, monitor: Monitor, messages_key: str, tools: list[Any] | None) -> Node:
    """The agent never sees a call without an answer, and the draft reads while its model thinks."""

    def prepare(state: Any, config: RunnableConfig) -> Any:
        messages = field_of(state, messages_key)
        if not isinstance(messages, list | tuple):
            return state
        repaired = repaired_or_none(messages, monitor)
        monitor.prefetch(repaired or messages, tools=tools)
        if repaired is None:
            return state
        if isinstance(state, Mapping):
            return {**state, messages_key: repaired}
        changed = copy.copy(state)
        object.__setattr__(changed, messages_key, repaired)
        return changed

    def finish(update: Any, state: Any) -> Any:
        """An agent that trims may remove one of those answers, which the state does not hold yet."""
        written = update.get(messages_key) if isinstance(update, dict) else None
        if not isinstance(written, list) or not any(isinstance(message, RemoveMessage) for message in written):
            return update
        stored = {getattr(message, "id", None) for message in field_of(state, messages_key) or ()}
        unsaved = [m for m in written if isinstance(m, RemoveMessage) and is_ours(m.id) and m.id not in stored]
        return {**update, messages_key: [message for message in written if message not in unsaved]}

    return _wrapped(agent, "uq_repair", prepare, finish)


def only_cleared_calls(tools: Any, messages_key: str) -> Node:
    """The tools run nothing but the unanswered calls that a gate has just cleared."""

    def check(state: Any, config: RunnableConfig) -> Any:
        given = field_of(state, messages_key)
        if isinstance(given, list | tuple):
            message, after = last_turn(given)
            if message is None or not message.calls:
                return state
            stored, answers = last_turn(read_channel(config, messages_key) or ())
            verdict = verdict_for(read_channel(config, "uq"), messages_key)
            if not after and not answers and stored and is_cleared(verdict, stored) and is_cleared(verdict, message):
                return state
        raise GateError(
            "a call reached the tools without being cleared by the gate, and did not run. Remove any other "
            "edge, Send or Command(goto=) to the tools node, and do not change a message after it is scored."
        )

    return _wrapped(tools, "uq_guard", check)
