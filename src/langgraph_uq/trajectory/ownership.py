"""Whether a record can be shown to the person in the conversation. In doubt it cannot."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from langgraph_uq.trajectory.history import History
from langgraph_uq.trajectory.records import Record, value_key
from langgraph_uq.trajectory.text import name_words
from langgraph_uq.trajectory.values import values_of

_PERSON = re.compile(
    r"(?:customer|user|username|owner|client|member|holder|cardholder|account|patient|guest|passenger|buyer"
    r"|employee|person|people|contact|recipient|tenant|subscriber|email|phone|surname|dob)s?$"
)
_PERSONAL_NAMES = {("first", "name"), ("last", "name"), ("full", "name")}


@lru_cache(maxsize=4096)
def names_a_person(name: str) -> bool:
    words = name_words(name)
    return words in _PERSONAL_NAMES or any(map(_PERSON.match, words))


def is_own(record: Record, history: History) -> bool:
    """It came from a lookup with no guess in it, and nothing says that it belongs to somebody else."""
    past = history.call_answered_by[record.message]
    asked = [v for v in values_of(past.call.name, past.call.args or {}, past.tool.schema) if v.kind == "identifier"]
    if not past.call.name or not all(any(m < past.message for m in history.evidence.find(v).messages) for v in asked):
        return False
    owners = [owner for each in record.lineage() for owner in _owners(each)]
    if any(_was_stated(value, history) for _, value in owners if _tells_apart(value)):
        return True
    # With no owner that the user named, the whole conversation must be about one.
    return not any(_has_a_rival(field, value, history) for field, value in owners)


def _owners(record: Record) -> Iterator[tuple[str, str]]:
    for field, content in record.fields.items():
        if not names_a_person(str(field)):
            continue
        for inner, value in content.items() if isinstance(content, Mapping) else [("", content)]:
            if isinstance(value, str | int) and not isinstance(value, bool):
                yield f"{field}.{inner}", value_key(value)


def _tells_apart(value: str) -> bool:
    """Two customers can share a name."""
    return len(value) > 3 and re.search(r"[\d@]", value) is not None


def _was_stated(value: str, history: History) -> bool:
    return not history.evidence.find_identifier(value).sources.isdisjoint({"user", "system"})


def _has_a_rival(field: str, value: str, history: History) -> bool:
    if "@" in value and any("@" in history.messages[index].text for index in history.user_messages):
        return True
    read, seen = history.notes.get(__name__, (0, {}))
    for name, other in (owner for record in history.records.all[read:] for owner in _owners(record)):
        seen.setdefault(name, set()).add(other)
    history.notes[__name__] = (len(history.records.all), seen)
    return len(seen[field]) > 1
