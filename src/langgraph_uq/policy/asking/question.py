"""The one question that the end user is asked."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Question:
    """What a template puts into words. It never holds the agent's guess, which invites a careless "yes".

    `subject` is the thing wanted, as in "order ID", and None when the doubt is about the whole action.
    `options` are its candidates, where they are few enough to offer.
    """

    subject: str | None = None
    options: tuple[str, ...] = ()
    tool: str = ""
    argument: str | None = None


Template = Callable[[Question], str]


def in_english(question: Question) -> str:
    if question.subject is None:
        return "Before I go ahead, could you confirm exactly what you would like me to do?"
    if not question.options:
        return f"Before I go ahead, could you give me the {question.subject}?"
    *others, last = question.options
    if not others:
        return f"Before I go ahead, do you mean {last}?"
    return f"Before I go ahead, which would you like: {', '.join(others)}, or {last}?"
