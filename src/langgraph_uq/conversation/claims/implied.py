"""A reply that speaks as if a write had worked, though it has no listed verb of doing."""

import re
from collections.abc import Sequence

from langgraph_uq.conversation.claims.attempts import Attempt
from langgraph_uq.conversation.claims.clauses import plain_clauses
from langgraph_uq.conversation.claims.remarks import Remarks
from langgraph_uq.conversation.claims.words import Word, is_surely_in
from langgraph_uq.conversation.lexicon import by_language, phrases, plain
from langgraph_uq.conversation.likeness import stems
from langgraph_uq.conversation.operations import spaced
from langgraph_uq.conversation.structure import leaves
from langgraph_uq.conversation.values import looks_like_identifier

_LONGEST = 1000
_HEDGES = frozenset({"sorry", "refer", "already", "earlier", "confirm", "here"})
_FIELD = re.compile(r"\"\w+\":")


def implied_success(
    reply: str, remarks: Remarks, request: str, bad: Attempt, good: Sequence[Attempt]
) -> tuple[int, int] | None:
    """Where the reply gives what `bad` was for as so. `good` are the writes that did work for this request.

    Trouble can be told in too many ways to list, so any hint of it anywhere in the reply is enough to say nothing.
    """
    language = remarks.language
    if len(reply) > _LONGEST or remarks.admissions or remarks.asks or remarks.keys & _HEDGES:
        return None
    asked = stems(request) | bad.every_term
    answered = stems(re.sub(r"\d", " ", _FIELD.sub(" ", bad.ending.said[:600])))
    if (answered - asked) & stems(reply) or not is_surely_in(reply, language):
        return None
    hints = phrases("reports", "setback", language).findall(plain(reply))
    if any(hint not in plain(request) for hint in hints):
        return None
    goal = _goal(bad, request).difference(*(each.every_term for each in good))
    completed = None if good else by_language("reports")[language].get("completed")
    for words in plain_clauses(reply, language):
        start, end = words[0].start, words[-1].end
        said = reply[start:end]
        is_ahead = any(word.is_a("will", "afterwards") and not word.is_a("preposition") for word in words)
        is_completed = completed and not is_ahead and stems(said) & asked and re.search(completed, plain(said))
        if is_completed or _predicate(words) & goal:
            return start, end
    return None


def _keys(word: str) -> frozenset[str]:
    """With "on" and "off", which have no stem."""
    return stems(word) or frozenset({plain(word)})


def _goal(bad: Attempt, request: str) -> frozenset[str]:
    """The tool's name, the values that it was to set, and the ends of the request, where an order has its verb."""
    arguments = bad.past.call.args or {}
    values = [each for each in map(str, leaves(arguments)) if len(each) < 60][:30]
    words = re.findall(r"\w+", request[:300])
    ends = [*words[:2], *(word for word in words[-1:] if word.islower())]
    # An identifier says only which thing is meant, and is as true after a failure.
    targets = stems(" ".join(filter(looks_like_identifier, values)))
    # So does the word for what it identifies: "that is order A-1".
    targets |= stems(" ".join(spaced(name) for name, value in arguments.items() if looks_like_identifier(str(value))))
    return bad.named.union(*map(_keys, (*values, *ends))) - targets


def _predicate(words: Sequence[Word]) -> frozenset[str]:
    """What a thing is said to be. An honest report has a new word here: "the 7:00 class is full"."""
    at = next((at for at, word in enumerate(words) if word.is_a("is", "been")), len(words))
    if any(word.is_a("will", "other") and not word.is_a("preposition") for word in words[:at]):
        return frozenset()
    rest = words[at + 1 :]
    if rest and rest[0].is_a("preposition") and (len(rest) == 1 or rest[1].is_a("preposition", "fresh")):
        return _keys(rest[0].text)
    first = next((word for word in rest if not word.is_a("soft", "fresh", "object", "preposition")), None)
    return _keys(first.text) if first else frozenset()
