"""The one question that the end user is asked."""

from collections.abc import Sequence

from langgraph_uq.trajectory import ProposedCall
from langgraph_uq.trajectory.text import name_words

_SPOKEN = {"id": "ID", "ids": "IDs", "no": "number", "num": "number", "ref": "reference", "qty": "quantity"}


def question_about(call: ProposedCall, arguments: Sequence[str]) -> str:
    """It never quotes the guess: that may be another customer's, and invites a careless "yes"."""
    things = list(dict.fromkeys(_spoken(argument, call) for argument in arguments))
    if not things:
        return "Before I go ahead, could you confirm exactly what you would like me to do?"
    return f"Before I go ahead, could you give me the {' and the '.join(things[:3])}?"


def _spoken(argument: str, call: ProposedCall) -> str:
    parts = list(name_words(argument))
    if parts in (["id"], ["ids"]) and len(subject := name_words(call.name)) > 1:
        parts.insert(0, subject[-1])
    return " ".join(_SPOKEN.get(part, part) for part in parts) or "details"
