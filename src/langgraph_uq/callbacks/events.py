"""What the handler keeps between a run's start and its end, and what it looks for in the end."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from uuid import UUID

# A cancelled run never reports its end, so entries also expire.
_MOST_IN_FLIGHT = 10_000
_GATES_KEYS = {"uq", "messages", "jump_to", "hitl_edited_tool_calls"}

T = TypeVar("T")


class InFlight(Generic[T]):
    def __init__(self) -> None:
        self._entries: OrderedDict[UUID | None, T] = OrderedDict()
        self._lock = threading.Lock()

    def put(self, run_id: UUID, entry: T) -> None:
        with self._lock:
            self._entries[run_id] = entry
            if len(self._entries) > _MOST_IN_FLIGHT:
                self._entries.popitem(last=False)

    def get(self, run_id: UUID | None) -> T | None:
        return self._entries.get(run_id)

    def pop(self, run_id: UUID) -> T | None:
        with self._lock:
            return self._entries.pop(run_id, None)


@dataclass(frozen=True)
class ModelCall:
    thread_id: str
    agent: str
    name: str
    prompt: Sequence[Any]
    tools: Sequence[Any]
    segment: str | None


def message_lists(outputs: Any) -> list[Sequence[Any]]:
    """Every list of messages in a graph's final state, whatever its key."""
    values = outputs.values() if isinstance(outputs, Mapping) else getattr(outputs, "__dict__", {}).values()
    return [v for v in values if isinstance(v, list) and v and all(hasattr(m, "additional_kwargs") for m in v[-2:])]


def verdicts(outputs: Any) -> Iterator[Mapping[str, Any]]:
    """The `uq` that one of the gate's nodes has just written, with any reviewer's labels or estimates in it."""
    for output in outputs if isinstance(outputs, list) else [outputs]:
        update = getattr(output, "update", None) if not isinstance(output, Mapping) else output
        uq = update.get("uq") if isinstance(update, Mapping) and set(update) <= _GATES_KEYS else None
        if isinstance(uq, Mapping) and "gate" in uq:
            yield uq
