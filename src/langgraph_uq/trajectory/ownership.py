"""Whether a record can be shown to the person in the conversation. In doubt it cannot."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial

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
    stated = [(field, value) for field, value in owners if _first_stated(value, history) is not None]
    if stated:
        # A user may name a friend's account as well. Their own is taken to be the first.
        return all(value == min(_seen(field, history), key=partial(_order_stated, history)) for field, value in stated)
    # With no owner that the user named, the whole conversation must be about one.
    gave_an_address = any("@" in history.messages[index].text for index in history.user_messages)
    return not any(len(_seen(field, history)) > 1 or (gave_an_address and "@" in value) for field, value in owners)


def _owners(record: Record) -> Iterator[tuple[str, str]]:
    for field, content in record.fields.items():
        if not names_a_person(str(field)):
            continue
        for inner, value in content.items() if isinstance(content, Mapping) else [("", content)]:
            if isinstance(value, str | int) and not isinstance(value, bool):
                yield f"{field}.{inner}", value_key(value)


def _first_stated(value: str, history: History) -> tuple[int, int] | None:
    """The message and the place where the user or the system gave it. A name does not count: two can share one."""
    if len(value) < 4 or not re.search(r"[\d@]", value):
        return None
    spoken = set(history.evidence.find_identifier(value).messages).intersection(history.evidence.spoken)
    return (min(spoken), history.evidence.documents[min(spoken)].said.find(value)) if spoken else None


def _order_stated(history: History, value: str) -> tuple[tuple[float, int], str]:
    return _first_stated(value, history) or (math.inf, 0), value


def _seen(field: str, history: History) -> set[str]:
    """Every value that an owner field has had."""
    read, seen = history.notes.get(__name__, (0, {}))
    for name, value in (owner for record in history.records.all[read:] for owner in _owners(record)):
        seen.setdefault(name, set()).add(value)
    history.notes[__name__] = (len(history.records.all), seen)
    return set(seen[field])
