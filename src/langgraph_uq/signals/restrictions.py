"""Sentences of the system prompt that restrict this kind of action on this kind of record."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from langgraph_uq.signals.base import Reading
from langgraph_uq.signals.preconditions.fields import state_of
from langgraph_uq.trajectory import Turn
from langgraph_uq.trajectory.text import fold, name_words, words

_FORBIDS = re.compile(r"\b(?:cannot|can't|can not|must not|may not|never|do not|don't|not allowed|not permitted)\b")
_RESTRICTS = re.compile(r"\b(?:only if|only when|can only|unless|if and only if|otherwise)\b")


@dataclass(frozen=True, kw_only=True)
class Restrictions:
    name: str = "restrictions"
    version: int = 1

    def measure(self, turn: Turn) -> Iterator[Reading]:
        messages = turn.history.messages
        if not messages or messages[0].role != "system":
            return
        forbidding, restricting = _sentences(messages[0].text)
        for call in turn.calls:
            if not call.writes:
                continue
            topic = [word[:5] for word in name_words(call.name)]
            states = {
                f" {' '.join(name_words(state))} "
                for reference in call.references
                for record in reference.known
                for field, content in record.fields.items()
                if isinstance(content, str) and len(content) > 3 and (state := state_of(str(field), content))
            }
            about = [sentence for sentence in forbidding if any(f" {stem}" in sentence for stem in topic)]
            features = {
                "state_forbidden": any(state in sentence for sentence in about for state in states),
                "conditional": any(f" {topic[0]}" in sentence for sentence in restricting) if topic else False,
            }
            yield Reading(call_id=call.id, features=features)


@lru_cache(maxsize=16)
def _sentences(prompt: str) -> tuple[list[str], list[str]]:
    sentences = re.split(r"[.\n]", fold(prompt))
    forbidding, restricting = (
        [f" {' '.join(words(sentence))} " for sentence in sentences if pattern.search(sentence)]
        for pattern in (_FORBIDS, _RESTRICTS)
    )
    return forbidding, restricting
