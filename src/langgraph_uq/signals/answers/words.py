"""A text as words with their places, in a form in which an answer's can be sought in its sources."""

import re
from functools import lru_cache
from typing import NamedTuple

from langgraph_uq.conversation import alphabets
from langgraph_uq.conversation.lexicon import plain

_UNSPACED = f"{alphabets.THAI}{alphabets.KANA}{alphabets.HAN}"
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[{alphabets.INDIC}])"
_WORD = re.compile(rf"\d+(?:[.,]\d+)*|[A-Za-z][a-z]+(?=[A-Z][a-z])|{_LETTER}+|[{_UNSPACED}]")
_SENTENCE = re.compile(r"(?:[^.!?\n。！？؟।]+|[.!?](?![\s\"')*]|$)|(?<=\b\w)\.)+[.!?。！？؟।]*")
_PADDING = re.compile(r"^0+(?=\d)|\.0+$")
_STEM = 5


class Word(NamedTuple):
    start: int
    end: int
    key: str
    sentence: int


def words_of(text: str) -> list[Word]:
    return [
        Word(*word.span(), _key(word[0]), number)
        for number, sentence in enumerate(_SENTENCE.finditer(text))
        for word in _WORD.finditer(text, *sentence.span())
    ]


def keys_of(text: str) -> list[str]:
    return list(map(_key, _WORD.findall(text)))


@lru_cache(maxsize=32_768)
def _key(word: str) -> str:
    """The start of a word stands for it, since endings differ, and a number goes without its padding."""
    if word[0].isdigit():
        return _PADDING.sub("", word.replace(",", ""))
    return (plain(word).removesuffix("s") if len(word) > 3 else plain(word))[:_STEM]
