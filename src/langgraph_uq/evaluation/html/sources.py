"""Where in the conversation a call's value was written, to the character."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from langgraph_uq.conversation import Value, alphabets, fields, numbers
from langgraph_uq.conversation.evidence import Evidence
from langgraph_uq.conversation.text import fold, name_words
from langgraph_uq.conversation.values import Kind, is_money
from langgraph_uq.messages import Message
from langgraph_uq.traces.answer_labels import Span

_UNSPACED = f"{alphabets.KANA}{alphabets.HAN}"
_LETTER = rf"[^\W{_UNSPACED}{alphabets.HANGUL}]"
_STARTS = re.compile(rf"(?<!{_LETTER})|(?<=\\[nrt])")
_GOES_ON = re.compile(rf"[-.@]?{_LETTER}")
_PIECE = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_PUNCTUATION = "\"'()[]{}*,.:;!?"
_FIELD_BEFORE = re.compile(r"(\w+)([\"']? ?[:=] ?)[\"']?$")
_CURRENCY = re.compile(r"[$€£¥₹₽]|\b(?:[A-Z]{3}\b|dollar|euro|pound)")
_LEAST_DISTINCTIVE = 100
_NEAR = 32
_MOST_TRIED = 8
_MOST_SPANS = 12
_LONGEST_SPAN = 120
_LONGEST_READ = 8000


class Source(NamedTuple):
    message: int
    spans: list[Span]


def sources_of(value: Value, holders: Sequence[int], messages: Sequence[Message]) -> list[Source]:
    """Of the messages that hold it, the user's latest and a tool's latest. The prompt is a last resort."""
    found: list[Source] = []
    for role in ("user", "tool", "system"):
        own = [index for index in holders if messages[index].role == role][::-1][:_MOST_TRIED]
        located = (Source(index, _spans(value, messages, index)) for index in own)
        if not (found and role == "system") and (source := next((each for each in located if each.spans), None)):
            found.append(source)
    return found


def _spans(value: Value, messages: Sequence[Message], index: int) -> list[Span]:
    text, role = messages[index].text, messages[index].role
    if value.kind != "number":
        return list(islice(_literals(value, text), _MOST_SPANS)) or _reworded(value.text, value.kind, text, role)
    amount = numbers.amount_key(numbers.as_amount(value.raw) or 0)
    spans = _numerals(text).get(amount) or (_reworded(value.text, "number", text, role) if role != "system" else [])
    # "Two, please" is about whatever was asked.
    is_reply = index and role == "user" and len(text) <= _NEAR
    asked = messages[index - 1].text[-4 * _NEAR :] if is_reply else ""
    related = (span for span in spans if _is_about(value, text, span, asked, in_prose=role != "system"))
    is_distinctive = role != "system" and (amount >= _LEAST_DISTINCTIVE or amount % 1)
    return list(islice(related, _MOST_SPANS)) or (spans[:_MOST_SPANS] if is_distinctive else [])


def _literals(value: Value, text: str) -> Iterator[Span]:
    for match in re.finditer(re.escape(value.text.lstrip("#") or value.text), text, re.I):
        goes_on = (
            text[match.end() : match.end() + 1].isdigit() if value.kind == "date" else _GOES_ON.match(text, match.end())
        )
        if _STARTS.match(text, match.start()) and not goes_on:
            yield match.span()


@lru_cache(maxsize=64)
def _numerals(text: str) -> dict[float, list[Span]]:
    # Folding must not move anything.
    aligned = re.sub(r"[^\x00-\x7f]", lambda char: each if len(each := fold(char[0])) == 1 else " ", text).lower()
    found: dict[float, list[Span]] = {}
    for start, end, readings in numbers.numerals_at(aligned):
        for amount in set(map(numbers.amount_key, readings)):
            found.setdefault(amount, []).append((start, end))
    return found


@lru_cache(maxsize=256)
def _reworded(written: str, kind: Kind, text: str, role: str) -> list[Span]:
    """The fewest words in which the monitor still finds it: "May 26" for 2024-05-26, "twenty" for 20."""
    if len(text) > _LONGEST_READ:
        return []
    pieces, value = [match.span() for match in _PIECE.finditer(text)], Value("", "", written, kind, {})

    def holds(first: int, last: int) -> bool:
        evidence = Evidence()
        evidence.add(0, "tool" if role == "tool" else "user", text[pieces[first][0] : pieces[last][1]])
        return bool(evidence.find(value).messages)

    every = range(len(pieces))
    first = bisect_left(every, True, key=lambda at: not holds(at, -1)) - 1
    if first < 0:
        return []
    last = bisect_left(every, True, first, every[-1], key=lambda at: holds(first, at))
    words = text[pieces[first][0] : pieces[last][1]]
    start = pieces[last][1] - len(words.lstrip(_PUNCTUATION))
    return [(start, start + len(words.strip(_PUNCTUATION)))] if len(words) <= _LONGEST_SPAN else []


def _is_about(value: Value, text: str, span: Span, asked: str, *, in_prose: bool) -> bool:
    """A small number turns up anywhere, so its field, or the words next to it, must be like the argument's name."""
    before, after = text[max(0, span[0] - _NEAR) : span[0]], text[span[1] : span[1] + _NEAR]
    names = name_words(value.path.rpartition(".")[2])
    if (field := _FIELD_BEFORE.search(before)) and (words := name_words(field[1])):
        is_a_sum = is_money(field[1]) or "." in text[span[0] : span[1]]
        if set(words) <= set(names) or set(names) <= set(words) or (value.is_money and is_a_sum):
            return True
        # A quoted field is another's, but "Total: 3 bags" is prose.
        in_prose &= field[2][0] not in "\"'"
    if not in_prose:
        return False
    if value.is_money and _CURRENCY.search(f"{before[-4:]} {after[:9]}"):
        return True
    near = (*name_words(before)[-2:], *name_words(after)[:3], *name_words(asked))
    stems = [stem for word in near if len(stem := word.removesuffix("s")) > 2]
    nouns = [name for name in names if len(name) > 2 and not fields.has(name, "count")][-1:] or names
    return any(noun.startswith(stem) or stem.startswith(noun) for noun in nouns for stem in stems)
