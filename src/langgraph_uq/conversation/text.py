"""Text in a form where case, accents and script no longer matter."""

import re
import unicodedata
from functools import lru_cache

from anyascii import anyascii

from langgraph_uq.conversation import alphabets

# These scripts put no space around a Latin identifier or between the syllables of a name.
_UNSPACED = re.compile(f"([{alphabets.UNSPACED}]+)")
_SYLLABLE = re.compile(f"([{alphabets.HAN}{alphabets.HANGUL}])")
# Hebrew and Arabic join "and" and "to" onto the next word.
_ATTACHED_PREFIX = re.compile("(?<=[\u05d0-\u05ea\u0621-\u064a])-?(?=[0-9A-Za-z\u0660-\u0669])")
_SYMBOLS = str.maketrans({"€": "$", "£": "$", "¥": "$", "₹": "$", "₽": "$", "№": "#"})
# Most text that is not ASCII has only these, and replacing them is far quicker than transliterating it.
_PUNCTUATION = (("’", "'"), ("‘", "'"), ("“", '"'), ("”", '"'), ("–", "-"), ("—", " "), ("•", "*"))
_WORD = re.compile(r"[a-z0-9]+")
_TOKEN = re.compile(r"[a-z0-9]+(?:[-_.@+]+[a-z0-9]+)*")
_LETTER_DIGIT_GAP = re.compile(r"(?<=[a-z])[-_]+(?=[0-9])|(?<=[0-9])[-_]+(?=[a-z])")
_CAMEL_GAP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_FOREIGN_WORD = re.compile(r"[^\W\d_]*[^\W\d\x00-\x7f][^\W\d_]*")
_SOUND_ALIKE = str.maketrans("cqvzgp", "kkfskb", "aeiouyhwj")

_STOPWORDS = (
    "a an and are as at be been but by can could do does for from had has have i if in is it its just "
    "like me my of on or our please so that the their them then there these they this to us was we "
    "were will with would you your s t d ll m re ve"
)
STOPWORDS = frozenset(_STOPWORDS.split())


def fold(text: str) -> str:
    """Lower-case ASCII: "Иван Müller ١٢" becomes "ivan muller 12"."""
    if not text.isascii():
        for typographic, plain in _PUNCTUATION:
            text = text.replace(typographic, plain)
    return text.lower() if text.isascii() else _transliterated(text)


def _transliterated(text: str) -> str:
    spaced = _UNSPACED.sub(r" \1 ", unicodedata.normalize("NFKC", text).translate(_SYMBOLS))
    spaced = _ATTACHED_PREFIX.sub(" ", spaced)
    return anyascii(_SYLLABLE.sub(r" \1 ", spaced)).lower()


def words(folded: str) -> list[str]:
    return _WORD.findall(folded)


def content_words(folded: str) -> set[str]:
    """Words that carry meaning, without a plural ending."""
    return {word[:-1] if len(word) > 3 and word[-1] == "s" else word for word in set(_WORD.findall(folded)) - STOPWORDS}


def tokens(folded: str) -> list[str]:
    """Whole tokens: "a-101" is the token "a101", and no part of "a-1012"."""
    return _TOKEN.findall(_LETTER_DIGIT_GAP.sub("", folded))


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    """The words of a snake_case, kebab-case or camelCase name."""
    return tuple(words(fold(_CAMEL_GAP.sub(" ", name))))


def skeleton(word: str) -> str:
    """A word's consonants, on which different romanisations of a name agree."""
    return re.sub(r"(.)\1+", r"\1", word.replace("kh", "h").replace("x", "ks").translate(_SOUND_ALIKE))


def foreign_skeletons(text: str) -> set[str]:
    """Skeletons of the words in `text` that are not plain ASCII."""
    if text.isascii():
        return set()
    spaced = " ".join(word for word in re.findall(r"\S+", text) if len(word) < 60)
    found = (skeleton("".join(words(fold(word)))) for word in _FOREIGN_WORD.findall(spaced))
    return {consonants for consonants in found if len(consonants) > 1}


def place_of(phrase: str, text: str) -> int | None:
    """Where it first stands as whole words, in any case."""
    if phrase.lower() not in text.lower():
        return None
    found = re.search(rf"(?<![\w@.-]){re.escape(phrase)}(?![\w@-]|\.\w)", text, re.I)
    return found.start() if found else None


def overlap(these: set[str], those: set[str]) -> float:
    """The cosine of two sets of words."""
    return len(these & those) / (len(these) * len(those)) ** 0.5 if these and those else 0.0


def quoted(value: object, limit: int = 60) -> str:
    """A value made short and printable, for a sentence."""
    text = str(value)
    return repr(text if len(text) <= limit else text[: limit - 3] + "...")
