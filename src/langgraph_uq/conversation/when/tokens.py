"""A text as the parts from which days and times are built, in whichever language it is written.

Each token's kind is one letter, so that a grammar is a regular expression over `Tokens.kinds`:

    N number       O ordinal      M month        W weekday      D days from today   I date in digits   T 15:30
    R this, next   U unit         E start, end   F "in"         L "later"           G "ago"            B "before"
    C "after"      S "from"       P day period   Q noon         A "at"              K "o'clock"        H hours or K
    h part of an hour, said after it ("y media")  j one said before it ("halb")     + "past"           - "to"
    t a range's "to"              n "on the"     , a pause      . a sentence's end  x any other word
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from langgraph_uq.conversation import alphabets
from langgraph_uq.conversation.caching import cached_by_text
from langgraph_uq.conversation.language import language_in
from langgraph_uq.conversation.lexicon import by_language, plain

Meaning = tuple[str, Any]

_UNITS = ("minute", "hour", "day", "night_stay", "working_day", "week", "fortnight", "weekend", "month", "year")
_MEANINGS: dict[str, Meaning] = {
    "today": ("D", (0,)),
    "tomorrow": ("D", (1,)),
    "in_two_days": ("D", (2,)),
    "in_three_days": ("D", (3,)),
    "yesterday": ("D", (-1,)),
    "two_days_ago": ("D", (-2,)),
    "a_day_away": ("D", (1, -1)),
    "two_days_away": ("D", (2, -2)),
    "two": ("N", 2),
    "this": ("R", 0),
    "next": ("R", 1),
    "after_next": ("R", 2),
    "last": ("R", -1),
    "start": ("E", "start"),
    "end": ("E", "end"),
    "hour_or_oclock": ("H", "hour"),
    **{period: ("P", period) for period in ("am", "pm", "morning", "afternoon", "evening", "night")},
    **{unit: ("U", unit) for unit in _UNITS},
    "month_number": ("m", "month"),
    "day_number": ("d", "day"),
    "ordinal_ending": ("o", None),
    "in": ("F", None),
    "hence": ("L", None),
    "ago": ("G", None),
    "before": ("B", None),
    "after": ("C", None),
    "from": ("S", None),
    "noon": ("Q", 12),
    "midnight": ("Q", 0),
    "at": ("A", None),
    "oclock": ("K", None),
    "half": ("h", 30),
    "quarter": ("h", 15),
    "three_quarters": ("h", 45),
    "half_to": ("j", -30),
    "half_past": ("j", 30),
    "quarter_past": ("j", 15),
    "quarter_to": ("j", -15),
    "half_past_one": ("T", (1, 30, False)),
    "half_past_two": ("T", (2, 30, False)),
    "plus": ("+", None),
    "minus": ("-", None),
    "to": ("t", None),
    "on": ("n", None),
    "filler": ("_", None),
    "common": ("x", None),
}
# The first value of each ordered list, and the step to the next.
_COUNTED = {"weekdays": ("W", 0, 1), "months": ("M", 1, 1), "short_months": ("M", 1, 1), "ordinals": ("O", 1, 1)}
_COUNTED |= {"numbers": ("N", 1, 1), "tens": ("N", 30, 10)}
_UNSPACED = f"\u3005{alphabets.CJK}"
_PIECE = re.compile(
    r"(?P<I>(?<![\d.])(?:\d{4}(?P<a>[-/.])\d\d?(?P=a)\d\d?|\d\d?(?P<b>[-/.])\d\d?(?P=b)(?:\d{4}|\d\d)"
    r"|\d\d?/\d\d?|\d\d?\.\d\d?\.(?!\d))(?![\d/]))"
    r"|(?P<T>(?:(?<=\d)t)?\d\d?(?::\d\d(?::\d\d(?:\.\d{1,9})?)?(?:z|(?<=:\d\d:\d\d)[+-]\d\d:?\d\d)?|[h.]\d\d)(?!\d))"
    rf"|(?P<N>\d+)|[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]|[{alphabets.INDIC}])+|[,.;!?\n@~–—、。।،؟-]"
)
_MARKS = {**dict.fromkeys(",、،—", ","), **dict.fromkeys(".;!?\n。।؟", "."), **dict.fromkeys("-–~", "t")}
_LONGEST_PHRASE = 7
_SHORTEST_STEM = 2


@dataclass(frozen=True, slots=True)
class Token:
    kind: str
    value: Any
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Tokens:
    plain: str
    language: str
    items: tuple[Token, ...]
    kinds: str
    source: str
    places: tuple[int, ...] | None

    def span(self, first: int, end: int) -> tuple[int, int]:
        """Where those tokens are in `source`."""
        start, stop = self.items[first].start, self.items[end - 1].end
        return (self.places[start], self.places[stop]) if self.places else (start, stop)

    @property
    def postpositions(self) -> bool:
        return bool(by_language("dates")[self.language].get("postpositions"))


@lru_cache(maxsize=4096)
def _plain_letter(letter: str) -> str:
    return str(unicodedata.decimal(letter)) if letter.isdecimal() else plain(letter)


def pieces_of(phrase: str) -> tuple[str, ...]:
    return tuple(piece[0] for piece in _PIECE.finditer(plain(phrase)))


def _entries(language: str) -> Iterator[tuple[str, Meaning]]:
    for table in (by_language("calendar")[language], by_language("dates")[language]):
        for key, (kind, first, step) in _COUNTED.items():
            for place, spellings in enumerate(table.get(key, ())):
                yield from ((phrase, (kind, first + place * step)) for phrase in spellings.split("|") if phrase)
    for key, meaning in _MEANINGS.items():
        yield from ((phrase, meaning) for phrase in by_language("dates")[language].get(key, ()))


@cache
def _vocabulary(language: str) -> dict[tuple[str, ...], list[Meaning]]:
    """A stem's last piece ends in "*". Each beginning of a phrase is listed too, with no meaning."""
    found: dict[tuple[str, ...], list[Meaning]] = {}
    for phrase, meaning in _entries(language):
        *head, last = pieces_of(phrase)
        for length in range(1, len(head) + 1):
            found.setdefault(tuple(head[:length]), [])
        meanings = found.setdefault((*head, last + "*" * phrase.endswith("*")), [])
        # A word that is a name and something else too, such as "sept" in French, is the something else.
        meanings[:] = [*(other for other in meanings if other[0] not in "MW" and other != meaning), meaning]
    if language != "en":
        # People mix these into any language.
        found |= {key: value for key, value in _vocabulary("en").items() if key not in found and _is_borrowed(value)}
    return found


def _is_borrowed(meanings: list[Meaning]) -> bool:
    return all(kind in "MWDP" for kind, _ in meanings)


@cache
def _speakers() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for language in by_language("dates"):
        for piece in {piece for phrase, _ in _entries(language) for piece in pieces_of(phrase) if piece not in _MARKS}:
            found.setdefault(piece, []).append(language)
    return found


def _language(source: str, pieces: list[str]) -> str:
    """The one with most of the text's words. One text of a conversation is often in another language than the rest."""
    votes = Counter(dict.fromkeys(by_language("dates"), 0))
    if (likely := language_in(source)) and likely in votes:
        votes[likely] += 3
    for piece in dict.fromkeys(pieces):
        for language in _speakers().get(piece, ()):
            votes[language] += 2 if piece.isascii() else 3
    return votes.most_common(1)[0][0]


def _look_up(pieces: list[str], at: int, language: str) -> tuple[int, list[Meaning]]:
    """The length and the meanings of the longest phrase that starts there."""
    words, head, best = _vocabulary(language), tuple[str, ...](), (1, list[Meaning]())
    for piece in pieces[at : at + _LONGEST_PHRASE]:
        # Arabic joins "and", "at" and "for" onto the next word.
        if piece[0] in "وبل" and (*head, piece) not in words and (*head, piece[1:]) in words:
            piece = piece[1:]
        stems = (f"{piece[:length]}*" for length in range(min(len(piece), 14), _SHORTEST_STEM, -1))
        meanings = words.get((*head, piece)) or next(filter(None, (words.get((*head, stem)) for stem in stems)), None)
        head = (*head, piece)
        best = (len(head), meanings) if meanings else best
        if head not in words:
            break
    return best


def _unlisted(piece: re.Match[str]) -> Meaning:
    if piece["T"]:
        hour, minute = re.findall(r"\d+", piece[0])[:2]
        kind = "T" if int(hour) <= 24 and int(minute) < 60 else "x"
        return kind, (int(hour), int(minute), hour[0] == "0" or "h" in piece[0])
    if piece["I"]:
        return "I", tuple(map(int, re.findall(r"\d+", piece[0])))
    if piece["N"] and len(piece[0]) <= 4:
        return "N", int(piece[0])
    return _MARKS.get(piece[0], "x"), None


def _joined(before: list[Token], token: Token, language: str) -> Token | None:
    """The one token that two make, as in "3rd", "3月" and "twenty-one"."""
    last, after_at = before[-1], len(before) > 1 and before[-2].kind in "Aj"
    if last.kind not in "NTMW":
        return None
    whole = replace(last, end=token.end, text=last.text + token.text)
    if last.kind == "N" and token.kind in "odm":
        return replace(whole, kind="M" if token.kind == "m" else "O")
    if last.kind == "N" and last.value in (20, 30, 40, 50) and token.kind in "NO" and token.value < 10:
        return None if whole.text[0].isdigit() else replace(whole, kind=token.kind, value=last.value + token.value)
    if token.text == "-" and last.end == token.start and last.kind in "NT":
        spelled = last.text.isalpha() or (language == "ru" and last.kind == "N")
        return replace(last, end=token.end) if spelled else None
    if token.text == "." and last.end == token.start:
        if last.kind == "N" and language == "de" and last.text.isdigit() and last.value <= 31 and not after_at:
            return replace(whole, kind="O")
        if last.kind in "MW" and len(last.text) <= 4:
            return last
    return None


@cached_by_text
def tokenize(source: str) -> Tokens:
    text, places = source.lower(), None
    if not source.isascii():
        letters = list(map(_plain_letter, source))
        text = "".join(letters)
        places = (*(place for place, letter in enumerate(letters) for _ in letter), len(source))
    found = list(_PIECE.finditer(text))
    pieces = [piece[0] for piece in found]
    language, items, at = _language(source, pieces), list[Token](), 0
    while at < len(found):
        length, meanings = (1, []) if found[at].lastgroup else _look_up(pieces, at, language)
        start, end = found[at].start(), found[at + length - 1].end()
        for kind, value in meanings or [_unlisted(found[at])]:
            token = Token(kind, value, start, end, text[start:end])
            if items and (joined := _joined(items, token, language)):
                items[-1] = joined
            elif kind != "_":
                items.append(replace(token, kind="U" if kind == "m" else "x") if kind in "mdo" else token)
        at += length
    return Tokens(text, language, tuple(items), "".join(token.kind for token in items), source, places)
