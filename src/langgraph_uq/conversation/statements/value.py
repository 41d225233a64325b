"""A value in the agent's text, and what the sources make of it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from langgraph_uq.conversation import alphabets
from langgraph_uq.conversation.lexicon import plain
from langgraph_uq.conversation.lexicon.spotting import has
from langgraph_uq.conversation.text import content_words, fold

Kind = Literal["amount", "measure", "number", "small_number", "date", "time", "name", "identifier", "link", "quotation"]
Status = Literal["seen", "derived", "unseen", "contradicted"]

_STEM = 5
_ADDRESS = re.compile(r"://[!-~]+|@[\w.-]+")
_IDEOGRAPHS = re.compile(f"[{alphabets.CJK}]+")


class Verdict(NamedTuple):
    status: Status
    firm: bool = False
    instead: str = ""
    """What a source says in its place, as a clause."""
    same_subject: bool = False
    """The source says that of this very thing, so that not even "usually" excuses the difference."""


SEEN, DERIVED = Verdict("seen"), Verdict("derived")


@dataclass(frozen=True, slots=True)
class StatedValue:
    text: str
    span: tuple[int, int]
    kind: Kind
    """An amount is money, and a measure has another unit. A small number is a whole one below 13, with no unit."""
    status: Status
    firm: bool
    """It is unseen or contradicted, and there is no innocent reading. Only these make a finding."""
    instead: str = ""
    """For a contradiction, a clause such as "the result of search gives '14 days'"."""


def stems(text: str) -> set[str]:
    """In a script without spaces, each two characters stand for a word."""
    runs = [] if text.isascii() else _IDEOGRAPHS.findall(text)
    spaced = content_words(fold(_IDEOGRAPHS.sub(" ", text) if runs else text))
    pairs = {run[at : at + 2] for run in runs for at in range(len(run) - 1)}
    return pairs | {word[:_STEM] for word in spaced if len(word) > 2 and not word.isdigit()}


@dataclass(frozen=True)
class Sentence:
    text: str
    start: int

    @cached_property
    def plain(self) -> str:
        """Without its addresses, whose words are no cues."""
        return plain(_ADDRESS.sub(" ", self.text))

    @cached_property
    def stems(self) -> set[str]:
        return stems(self.text)

    def has(self, cue: str) -> bool:
        """One of that key's phrases in lexicon/statements.toml."""
        return has("statements", cue, self.plain)
