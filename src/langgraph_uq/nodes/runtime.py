"""What a node can learn about the graph that is running it.

LangGraph has no public way to ask these things, so every use of its private keys is here, each
with a test. Where a key is missing, the answer is the one that lets nothing run.
"""

from collections.abc import Mapping
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.config import get_stream_writer

from langgraph_uq.errors import GateError

_NODE_CHANNEL = "branch:to:"


def _configurable(config: RunnableConfig | None) -> Mapping[str, Any]:
    return (config or {}).get("configurable") or {}


def can_pause(config: RunnableConfig | None) -> bool:
    return bool(_configurable(config).get("__pregel_checkpointer"))


def segment_of(config: RunnableConfig | None) -> str | None:
    segment = _configurable(config).get("uq_segment", ((config or {}).get("metadata") or {}).get("uq_segment"))
    return None if segment is None else str(segment)


def field_of(state: object, key: str) -> Any:
    """From dict, dataclass or Pydantic state."""
    return state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)


def read_channel(config: RunnableConfig | None, key: str) -> Any:
    """A key of the graph's state, even one that the node's input leaves out."""
    read = _configurable(config).get("__pregel_read")
    try:
        return read([key], False).get(key) if read else None
    except KeyError:
        return None


def read_messages(state: object, config: RunnableConfig | None, key: str) -> list[Any]:
    messages = field_of(state, key)
    if messages is None:
        messages = read_channel(config, key)
    if not isinstance(messages, list | tuple):
        raise GateError(f"the state has no list of messages under {key!r}: set messages_key=")
    return list(messages)


def require_node(config: RunnableConfig | None, node: str, option: str) -> None:
    """LangGraph only logs a jump to a node that does not exist, and ends the run."""
    read = _configurable(config).get("__pregel_read")
    try:
        if read and node != "__end__":
            read([_NODE_CHANNEL + node], False)
    except KeyError:
        raise GateError(f"the graph has no node named {node!r}: set {option}=") from None


def forbid_edges(config: RunnableConfig | None, node: str, allowed: str | None = None) -> None:
    """An edge from a node that routes itself is followed as well, whatever the node decided."""
    try:
        task = _configurable(config)["__pregel_call"].args[0]()
        channels = [getattr(entry, "channel", "") for writer in task.writers for entry in getattr(writer, "writes", ())]
        conditional = any(not hasattr(writer, "writes") for writer in task.writers)
    except (KeyError, AttributeError, IndexError):
        return
    targets = {name.removeprefix(_NODE_CHANNEL) for name in channels if name.startswith((_NODE_CHANNEL, "join:"))}
    if conditional or targets - {allowed}:
        raise GateError(f"{node} routes itself, so an edge from it could run a held call: remove that edge")


def stream(event: Mapping[str, Any]) -> None:
    """To whoever streams the graph with `stream_mode="custom"`. Outside a graph there is nobody."""
    try:
        write = get_stream_writer()
    except (RuntimeError, KeyError):
        return
    write(event)
