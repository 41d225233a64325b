"""A fact about a call, as one string that reads as a clause: "the order's status was pending".

Facts are stored in calibration files, so they name fields and states, never anybody's data.
"""

from typing import NamedTuple

_SEPARATOR = " | "
CALLED_BEFORE = "called first"
NEVER_FETCHED, MADE_UP, UNTOUCHED, APART = "never fetched", "the agent", "untouched so far", "never seen together"
FROM_ABSENCE = (NEVER_FETCHED, MADE_UP, UNTOUCHED, APART)
"""States that cannot be known where history was cut."""
HISTORY_CUT = f"{_SEPARATOR}the start of the conversation{_SEPARATOR}missing"


class Fact(NamedTuple):
    argument: str
    subject: str
    state: str


def fact(argument: str, subject: str, state: str) -> str:
    return _SEPARATOR.join((argument, subject, state))


def parts(text: str) -> Fact:
    argument, _, rest = text.partition(_SEPARATOR)
    subject, _, state = rest.rpartition(_SEPARATOR)
    return Fact(argument, subject, state)


def topic(text: str) -> str:
    """What a fact is about. Facts on one topic are its possible states."""
    return text.rpartition(_SEPARATOR)[0]


def is_about_a_field(text: str) -> bool:
    """Whether its state was read from a record, and not worked out by a comparison."""
    return "'s " in text and "beside" not in text
