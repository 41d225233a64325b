"""Which of several lists a text draws on, and where, in one pass."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

from langgraph_uq.conversation import alphabets
from langgraph_uq.conversation.lexicon import by_language, plain

UNSPACED = re.compile(f"[{alphabets.CJK}]")
LETTER = "[a-z0-9\u00df-\u05ff\u0620-\u0963\u0966-\u09ff]"
# Arabic joins "and", "so" and "the" onto the next word.
_WORD_START = f"(?<!{LETTER})(?:[\u0648\u0641]?(?:\u0627\u0644)?)??"
_ENDING = re.compile(f"{LETTER}*")


class Spotted(NamedTuple):
    key: str
    start: int
    end: int


def spot(topic: str, keys: tuple[str, ...], text: str) -> Iterator[Spotted]:
    """The phrases in `plain` text. The longest wins, so "thanks again" hides "again"; then the earliest key."""
    pattern, key_of = _compiled(topic, keys, text.isascii())
    for match in pattern.finditer(text):
        group = match.lastindex or 0
        ending = _ENDING.match(text, match.end()) if group == 1 else None
        yield Spotted(key_of[match[group]], match.start(), (ending or match).end())


def has(topic: str, key: str, text: str) -> bool:
    return _short_text_has(topic, key, text) if len(text) < 50 else _text_has(topic, key, text)


def _text_has(topic: str, key: str, text: str) -> bool:
    return _compiled(topic, (key,), text.isascii())[0].search(text) is not None


# The same few field names are asked about in every record.
_short_text_has = lru_cache(maxsize=8192)(_text_has)


def opens_with(topic: str, key: str, text: str) -> bool:
    return _compiled(topic, (key,), text.isascii())[0].match(text) is not None


@cache
def _compiled(topic: str, keys: tuple[str, ...], ascii_only: bool) -> tuple[re.Pattern[str], dict[str, str]]:
    listed = [(plain(p), key) for key in keys for table in by_language(topic).values() for p in table.get(key, ())]
    listed = [(phrase, key) for phrase, key in listed if phrase.isascii() or not ascii_only]
    key_of = {phrase.removesuffix("*"): key for phrase, key in reversed(listed)}
    stems = {phrase[:-1] for phrase, _ in listed if phrase.endswith("*")}
    unspaced = {phrase for phrase in key_of if UNSPACED.search(phrase)}
    start = "(?<![a-z0-9])" if ascii_only else _WORD_START
    spaced = _any_of({phrase: "" if phrase in stems else _end_of(phrase) for phrase in key_of.keys() - unspaced})
    return re.compile(f"{start}({spaced})|({_any_of(dict.fromkeys(unspaced, ''))})"), key_of


def _end_of(phrase: str) -> str:
    """Only the letters of the phrase's own script, since a wide class is slow to compile."""
    block = ord(phrase[-1]) & ~0x7F
    return {0x600: "(?![\u0620-\u0669])", 0x900: "(?![\u0900-\u0963])"}.get(
        block, f"(?![{chr(block)}-{chr(block + 0x7F)}])" if block else "(?![a-z0-9])"
    )


def _any_of(endings: dict[str, str]) -> str:
    """Grouped by first letter, so that few are tried at each place."""
    ordered = sorted(endings, key=lambda phrase: (phrase[0], -len(phrase), phrase))
    groups = (
        f"{re.escape(first)}(?:{'|'.join(re.escape(phrase[1:]) + endings[phrase] for phrase in phrases)})"
        for first, phrases in groupby(ordered, key=lambda phrase: phrase[0])
    )
    return "|".join(groups) or "(?!)"
