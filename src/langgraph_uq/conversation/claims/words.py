"""A text as words that keep their place, each with what claims.toml says of it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from langgraph_uq.conversation import alphabets
from langgraph_uq.conversation.language import language_in
from langgraph_uq.conversation.lexicon import by_language, plain
from langgraph_uq.conversation.text import STOPWORDS

HIDDEN = "\ufffc"
"""Stands for each character of a quotation or of code."""

_LETTERS = rf"(?:[^\W{alphabets.CJK}]+|[\u0300-\u036f\u064b-\u0655{alphabets.INDIC}]+)++"
_TOKEN = re.compile(
    rf"(?:[MD]rs?|Ms|Sra?|St)\.|{_LETTERS}(?:(?:[-@./]|(?<=\d)[,:](?=\d)){_LETTERS})*+"
    rf"|[{alphabets.CJK}.!?\n。！？؟।,;:()，；：（）、،—–|¿&]|{HIDDEN}+|(?<= )-(?= )"
)
_SENTENCE = re.compile(r"(?:[^.!?\n]+|\.(?=\w)|(?<=\b[MDS][rst])\.|(?<=Mrs)\.)++[.!?\n]?")
_PLAIN_WORD = re.compile("[a-z]+")
_TELLING = ("went", "coming", "now", "expect", "pass", "cannot", "refer", "letter")
_ONLY_ENGLISH = re.compile(r" (?:the|your|you|with|have) ")
_IN_LATIN = ("en", "es", "pt", "fr", "it", "de", "id", "tr", "nl", "pl")
_ENDINGS = ("participle", "mine", "finite")
_NOT_PHRASES = (*_ENDINGS, "unlisted", "trouble_endings", "common", "by_talk")
# Arabic joins "and", "so" and "with" onto the next word.
_JOINED = "وفب"
_NO_KEYS: frozenset[str] = frozenset()


class Word(NamedTuple):
    """A word, a mark of punctuation or a listed phrase."""

    text: str
    start: int
    end: int
    keys: frozenset[str]

    def is_a(self, *keys: str) -> bool:
        return not self.keys.isdisjoint(keys)

    @property
    def verbs(self) -> frozenset[str]:
        return _verbs(self.keys)


class _Phrase(NamedTuple):
    parts: tuple[str, ...]
    open_ended: bool
    keys: frozenset[str]


def grammar(language: str) -> dict[str, Any]:
    return by_language("claims")[language]


def language_of_text(text: str) -> str | None:
    """None for a script that is not listed. A reply may be two words, so those of claims.toml count too."""
    text = text[:600]
    opening = text[:300]
    if len(_ONLY_ENGLISH.findall(opening)) > len(opening) / 100 > 0.5 or (told := language_in(text, 2)) == "en":
        return "en"
    if (script := told or language_in(text)) and script not in _IN_LATIN:
        return script if script in by_language("claims") else None
    tokens = {_normal(token) for token in _TOKEN.findall(text)}
    return max(
        _IN_LATIN, key=lambda code: sum(len(each) > 1 for each in tokens & _vocabulary(code)) + 1.5 * (code == told)
    )


def is_surely_in(text: str, language: str) -> bool:
    """`language_of_text` gives the nearest language for any text in the Latin script, listed or not."""
    if language not in _IN_LATIN or language_in(text, 4) == language == "en":
        return True
    tokens = {_normal(token) for token in _TOKEN.findall(text[:600]) if token.isalpha() and len(token) > 1}
    known = _vocabulary(language)
    return sum(each in known or plain(each) in known for each in tokens) >= max(2, len(tokens) / 5)


def telling_parts(text: str) -> Iterator[tuple[int, int]]:
    """The sentences of an English text that could hold a claim, or a word for giving up. Most cannot."""
    telling, inert = _telling()
    for sentence in _SENTENCE.finditer(text):
        words = _PLAIN_WORD.findall(sentence[0].lower())
        if not telling.isdisjoint(words) or not inert.issuperset(word for word in words if word[-2:] == "ed"):
            yield sentence.span()


@cache
def _telling() -> tuple[frozenset[str], frozenset[str]]:
    """The longest word of each telling phrase, and the verbs that claim nothing."""
    table = grammar("en")
    phrases = (each for key in table if key.startswith("did_") or key in _TELLING for each in table[key])
    parts = (reversed(_PLAIN_WORD.findall(phrase)) for phrase in phrases)
    longest = (max(words, key=lambda word: len(word) * (word not in STOPWORDS)) for words in parts)
    return frozenset(longest), frozenset(table["inert"])


def words_of(text: str, language: str, parts_to_read: Iterable[tuple[int, int]] | None = None) -> list[Word]:
    """The longest phrase wins, so "no problem" hides the "no" in it."""
    spans = [(0, len(text))] if parts_to_read is None else parts_to_read
    found = [match for span in spans for match in _TOKEN.finditer(text, *span)]
    looked_up = [_lookup(match[0], language) for match in found]
    words, at = [], 0
    while at < len(found):
        token, keys, longer = looked_up[at]
        last = at
        for parts, open_ended, phrase_keys in longer:
            following = looked_up[at + 1 : at + len(parts)]
            if len(following) == len(parts) - 1 and following[0][0].startswith(parts[1]):
                said = (parts[0], *(each[0] for each in following))
                if said == parts or (open_ended and said[:-1] == parts[:-1] and said[-1].startswith(parts[-1])):
                    token, keys, last = " ".join(said), phrase_keys, at + len(parts) - 1
                    break
        words.append(Word(token, found[at].start(), found[last].end(), keys))
        at = last + 1
    return words


@cache
def mentions_of(verb: str, language: str) -> re.Pattern[str]:
    """Finds where a text may have a form of the verb, far faster than `words_of`."""
    listed = sorted({phrase.rstrip("*-") for phrase in grammar(language).get(f"did_{verb}", ())})
    return re.compile(f"(?<![a-z])(?:{'|'.join(map(re.escape, listed)) or '(?!)'})", re.I)


@lru_cache(maxsize=1024)
def _verbs(keys: frozenset[str]) -> frozenset[str]:
    return frozenset(key.removeprefix("did_") for key in keys if key.startswith("did_"))


def _normal(token: str) -> str:
    """Accents tell "cancelé" from "cancele", so the Latin script keeps them."""
    return unicodedata.normalize("NFC", token.replace("İ", "i").lower()) if token < "\u0370" else plain(token)


@lru_cache(maxsize=16384)
def _lookup(written: str, language: str) -> tuple[str, frozenset[str], list[_Phrase]]:
    """The token, its own keys, and the longer phrases that open with it."""
    token, index, table = _normal(written[:60]), _index(language), grammar(language)
    for form in (token, token[1:]) if token and token[0] in _JOINED else (token,):
        longer = [phrase for phrase in index.get(form, ()) if len(phrase.parts) > 1]
        single = (
            phrase.keys
            for size in range(len(form), 0, -1)
            for phrase in index.get(form[:size], ())
            if len(phrase.parts) == 1 and (phrase.open_ended or size == len(form))
        )
        if (keys := next(single, _NO_KEYS)) or longer:
            break
    if not keys and len(token) > 4 and token.isalpha():
        if token.endswith(tuple(table.get("trouble_endings", ()))):
            keys = frozenset({"trouble"})
        elif token.endswith(tuple(table.get("unlisted", ()))):
            keys = frozenset({"did_unlisted"})
        elif token.endswith(("ly", "mente")):
            keys = frozenset({"soft"})
    return token, keys, longer


@cache
def _index(language: str) -> dict[str, list[_Phrase]]:
    """The phrases by their first token, the longest first."""
    keys_of: defaultdict[tuple[tuple[str, ...], bool], set[str]] = defaultdict(set)
    for phrase, keys in _forms(grammar(language)):
        keys_of[tuple(map(_normal, _TOKEN.findall(phrase))), phrase.endswith("*")].update(keys)
    index: dict[str, list[_Phrase]] = {}
    for parts, open_ended in sorted(keys_of, key=lambda each: (-len(each[0]), each[1])):
        index.setdefault(parts[0], []).append(_Phrase(parts, open_ended, frozenset(keys_of[parts, open_ended])))
    return index


def _forms(table: dict[str, Any]) -> Iterator[tuple[str, tuple[str, ...]]]:
    for key, phrases in table.items():
        for phrase in phrases if isinstance(phrases, list) and key not in _NOT_PHRASES else ():
            if phrase.endswith("-"):
                yield from ((phrase[:-1] + end, (key, form)) for form in _ENDINGS for end in table.get(form, ()))
            else:
                yield phrase, (key,)


@cache
def _vocabulary(language: str) -> frozenset[str]:
    return frozenset((*_index(language), *by_language("consent").get(language, grammar(language)).get("common", ())))
