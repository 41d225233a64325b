"""One unknown, as plain data that outlives the conversation."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from langgraph_uq.assessment import ItemKind

Key = tuple[str, ...]
"""What an unknown is known by from one turn to the next."""
COUNTED = "counted"
_LONGEST_NAME = 80


@dataclass(frozen=True, slots=True)
class Unknown:
    """It is `amount` times the fitted size that `size` names. Where that is `COUNTED`, the amount is in nats."""

    kind: ItemKind
    about: str
    message: int
    size: str
    amount: float = 1.0


@dataclass(frozen=True, slots=True)
class Unknowns:
    """As they stand after a turn."""

    open: Mapping[Key, Unknown] = field(default_factory=dict)
    answered: frozenset[Key] = frozenset()
    """Those that the observation before the turn bore on. Any other that has gone was acted on, or dropped."""
    dropped: frozenset[Key] = frozenset()
    """Those that are no longer needed: the user took the request back, or a person took it over."""
    seeks: bool = False
    """Whether the turn looks something up, or asks."""


def about(tool: str, argument: str | None = None) -> str:
    return tool[:_LONGEST_NAME] + (f".{argument[:_LONGEST_NAME]}" if argument else "")
