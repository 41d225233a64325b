"""A live conversation's messages, parsed once each and not again on every turn."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import is_
from typing import Any

from langgraph_uq.messages import Message, parse_messages
from langgraph_uq.messages.bounds import Excess, first_excess
from langgraph_uq.messages.model import listed
from langgraph_uq.scoring.session import identity
from langgraph_uq.scoring.shelf import Shelf

_CHARS_AN_OBJECT = 8


@dataclass(frozen=True)
class Transcript:
    messages: list[Message] = field(default_factory=list)
    keys: list[int] = field(default_factory=lambda: [0])
    """One for each prefix within the limits, the empty one first."""
    turns: int = 0
    excess: Excess | None = None

    def excess_within(self, count: int) -> Excess | None:
        return self.excess if self.excess and self.excess.message < count else None

    def extended(self, given: list[Any]) -> "Transcript":
        start = len(self.messages)
        added = parse_messages(given, start=start)
        excess, keys = first_excess(added, start=start, turns=self.turns), list(self.keys)
        for message in added[: excess.message - start if excess else None]:
            keys.append(hash((keys[-1], identity(message))))
        return Transcript(self.messages + added, keys, self.turns + sum(m.by_agent for m in added), excess)


@dataclass
class _Read:
    """`given` keeps the objects' ids from being reused, and `copies` shows one that was changed in place."""

    transcript: Transcript = field(default_factory=Transcript)
    given: list[Any] = field(default_factory=list)
    copies: list[Any] = field(default_factory=list)
    chars: int = 0

    def opens(self, given: list[Any]) -> bool:
        if len(given) < len(self.given) or not all(map(is_, self.given, given)):
            return False
        try:
            return self.copies == _fields(self.given)
        except (TypeError, ValueError):  # Such as an array that has been put into a message.
            return False

    def copied(self, value: Any) -> Any:
        self.chars += _CHARS_AN_OBJECT
        if isinstance(value, dict):
            return {key: self.copied(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return (list if isinstance(value, list) else tuple)(map(self.copied, value))
        if isinstance(value, str | bytes):
            self.chars += len(value)
        elif isinstance(value, Message):
            self.chars += value.size
        elif not isinstance(value, int | float | None):
            raise TypeError("a change to this object could not be seen")
        return value


class Transcripts(Shelf[_Read]):
    """Where the same objects come again unchanged, only those after them are parsed."""

    def read(self, messages: Iterable[Any]) -> Transcript:
        given = listed(messages)
        earlier = self.take((id(given[0]), id(last)) for last in reversed(given))
        if earlier is None or not earlier.opens(given):
            earlier = _Read()
        added = given[len(earlier.given) :]
        read = replace(earlier, transcript=earlier.transcript.extended(added), given=given)
        if given and not read.transcript.excess:
            try:
                read.copies += read.copied(_fields(added))
            except (TypeError, RecursionError):
                return read.transcript
            self.put((id(given[0]), id(given[-1])), read)
        return read.transcript


def _fields(messages: list[Any]) -> list[Any]:
    return [message if isinstance(message, dict) else getattr(message, "__dict__", message) for message in messages]
