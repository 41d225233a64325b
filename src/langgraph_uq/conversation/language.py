"""The language in which to speak to the user."""

import re
from collections import Counter
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from langgraph_uq.conversation import alphabets
from langgraph_uq.conversation.caching import cached_by_text
from langgraph_uq.conversation.lexicon import by_language, plain

if TYPE_CHECKING:
    from langgraph_uq.conversation.history import History

_READ_CHARS = 600
_RECENT_MESSAGES = 6
_TAG = re.compile(r"([a-z]{2})(?:[-_.,;].*)?", re.I)
_WORD = re.compile(r"(?<![\w@./-])[a-z]+(?:'[a-z]+)?(?![\w@/-]|\.\w)")
# Each language, the letters that tell it, and how many of them make a word. The narrower comes first.
_SCRIPTS = (
    ("ja", f"[{alphabets.KANA}]", 1),
    ("ko", f"[{alphabets.HANGUL}]", 2),
    ("zh", f"[{alphabets.HAN}]", 2),
    ("hi", "[\u0900-\u0963\u0966-\u097f]", 4),
    ("bn", "[\u0980-\u09ff]", 4),
    ("ar", "[\u0620-\u06d3]", 4),
    ("ru", "[\u0400-\u04ff]", 5),
    ("el", "[\u0370-\u03ff]", 5),
    ("he", "[\u05d0-\u05ea]", 4),
    ("th", f"[{alphabets.THAI}]", 4),
)
_NEIGHBOURS = {"ar": (("ur", "[ٹڈڑںے]"), ("fa", "[پچژگکی]")), "ru": (("uk", "[іїєґ]"),)}
_LETTERS = {"es": "[ñ¿¡]|ión", "pt": "[ãõ]", "de": "[ßä]", "tr": "[ğış]", "fr": "[œêûù]"}


def language_of(history: "History") -> str | None:
    """An ISO 639-1 code: the one in the facts, else that of the user's latest message that shows one."""
    for name, value in history.facts.items():
        names_it = str(name).lower().endswith(("locale", "language", "lang"))
        if names_it and isinstance(value, str) and (code := _code_of(value.strip()[:40])):
            return code
    texts = [history.messages[index].text for index in reversed(history.user_messages[-_RECENT_MESSAGES:])]
    # A word or two, such as "ok" or a name, does not change the language of a conversation.
    return next((code for least in (3, 1) for text in texts if (code := language_in(text, least))), None)


def language_in(text: str, least: int = 1) -> str | None:
    """None unless one language has `least` telling words, and more than any other."""
    (code, count), (_, next_count) = _likeliest(text[:_READ_CHARS])
    return code if count >= least and count > next_count else None


@cached_by_text
def _likeliest(text: str) -> list[tuple[str, int]]:
    counts = Counter(code for word in _WORD.findall(plain(text)) for code in _common().get(word, ()))
    if not text.isascii():
        for code, letters in _LETTERS.items():
            counts[code] += re.search(letters, text) is not None
        for code, letters, per_word in _SCRIPTS:
            if (words := len(re.findall(letters, text)) / per_word) and 2 * words >= max(counts.values()):
                near = (other for other, own in _NEIGHBOURS.get(code, ()) if re.search(own, text))
                return [(next(near, code), max(1, int(words))), ("", 0)]
    return sorted([*counts.items(), ("", 0), ("", 0)], key=lambda pair: -pair[1])[:2]


@cache
def _common() -> dict[str, set[str]]:
    languages: dict[str, set[str]] = {}
    for code, table in by_language("consent").items():
        for word in table.get("common", ()):
            languages.setdefault(plain(word), set()).add(code)
    return languages


@lru_cache(maxsize=64)
def _code_of(given: str) -> str | None:
    """From a tag such as "pt-BR", or a name such as "Spanish" or "español"."""
    if tag := _TAG.fullmatch(given):
        return tag[1].lower()
    from babel import Locale

    names = {name: code for code, name in Locale("en").languages.items() if len(code) == 2}
    names |= {Locale(code).languages[code]: code for code in by_language("consent")}
    return next((code for name, code in names.items() if plain(name) == plain(given)), None)
