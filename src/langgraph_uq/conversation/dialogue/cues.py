"""Text as sentences, clauses and words, each word with what the lexicon says of it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from langgraph_uq.conversation import alphabets
from langgraph_uq.conversation.caching import cached_by_text
from langgraph_uq.conversation.language import language_in
from langgraph_uq.conversation.lexicon import by_language, plain

_TOPICS = ("consent", "actions")
_LONGEST = 4000
_MOST_WORDS = 300
_LETTER = rf"(?:[^\W{alphabets.UNSPACED}]|[{alphabets.INDIC}])"
_IS_UNSPACED = re.compile(f"[{alphabets.UNSPACED}]")
_ENDING = re.compile(f"{_LETTER}*")
_GOES_ON = re.compile(rf"{_LETTER}|[-'@./]{_LETTER}")
_WORD = re.compile(
    rf"{_LETTER}+(?:(?:[-'@./+]|(?<=\d)[,:](?=\d)){_LETTER}+)*|[{alphabets.UNSPACED}👍👎✅¿]|[,;:(、،]| - |[—–]"
)
_PRONOUN = re.compile(r"-(?:l[aeo]s?|moi|lui|me|[oa])\b")
_OPENS_A_CLAUSE = frozenset(("but", "pero", "mais", "aber", "mas", "но"))
_BREAKS = frozenset((*",;:(、،—–", " - "))
_SENTENCE_END = re.compile(
    r"(?<=[。！？؟।\n])|(?<=[!?])(?![!?)\"'*])"
    r"|(?<=\w\w\.)(?<!\b(?:Mr|Ms|Dr|Sr|St|Rs|ej|ex)\.)(?<!Mrs\.) |(?<=[\d)\"*€]\.) "
)
_ITEM = re.compile(r"\s*(?:[-•|]|\* |\d{1,2}[.)]\s)")
_NUMBERING = re.compile(r"^[ \t]*\d{1,2}[.)] ", re.M)


class Word(NamedTuple):
    """A word, or a listed phrase. `keys` are the lexicon's, and `languages` those that list it."""

    text: str
    keys: frozenset[str] = frozenset()
    languages: frozenset[str] = frozenset()

    def is_a(self, *keys: str) -> bool:
        return not self.keys.isdisjoint(keys)

    def kinds(self, prefix: str) -> frozenset[str]:
        """{"send"} for the prefix "verb_", of a word that is listed under "verb_send"."""
        return frozenset(key.removeprefix(prefix) for key in self.keys if key.startswith(prefix))

    @property
    def unspaced(self) -> bool:
        return _IS_UNSPACED.match(self.text) is not None


Clause = tuple[Word, ...]


@dataclass(frozen=True)
class Sentence:
    text: str
    language: str | None

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        clauses: list[list[Word]] = [[]]
        for word in islice(words_in(self.text, self.language), _MOST_WORDS):
            if word.text in _BREAKS or (word.text in _OPENS_A_CLAUSE and word.is_a("but")):
                clauses.append([])
            if word.text not in _BREAKS and word.text != "¿":
                clauses[-1].append(word)
        return tuple(tuple(clause) for clause in clauses if clause)

    @cached_property
    def words(self) -> Clause:
        return tuple(word for clause in self.clauses for word in clause)

    @cached_property
    def asks(self) -> bool:
        return re.search("[?？؟]|(?:吗|ますか|ですか|ょうか)。?$", self.text) is not None

    @property
    def is_item(self) -> bool:
        return _ITEM.match(self.text) is not None

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset().union(*(word.keys for word in self.words))

    def has(self, *keys: str) -> bool:
        return not self.keys.isdisjoint(keys)


def has(words: Sequence[Word], *keys: str) -> bool:
    return not all(word.keys.isdisjoint(keys) for word in words)


@cached_by_text
def sentences_in(text: str) -> tuple[Sentence, ...]:
    """Of a long text, only the start and the end are read."""
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]}\n{text[-_LONGEST // 2 :]}"
    language, parts = language_in(text, 2), _SENTENCE_END.split(_NUMBERING.sub("- ", text))
    return tuple(Sentence(part.strip(), language) for part in parts if part.strip())


def words_in(text: str, language: str | None = None) -> Iterator[Word]:
    """Where `language` is known, the phrases of others in the Latin script are not sought, English apart."""
    said, position = plain(text), 0
    while found := _WORD.search(said, position):
        start = found.start()
        word, candidates = _phrases_from(found[0], language)
        for listed, open_ended in candidates:
            if said.startswith(listed.text, start):
                end = start + len(listed.text)
                if open_ended and not listed.unspaced and (ending := _ENDING.match(said, end)):
                    end = ending.end()
                if listed.text[-1] == "'" or _IS_UNSPACED.match(listed.text[-1]) or not _goes_on(said, end, listed):
                    word = listed._replace(text=said[start:end]) if open_ended else listed
                    break
        yield word
        position = start + len(word.text)


@lru_cache(maxsize=8192)
def _phrases_from(written: str, language: str | None) -> tuple[Word, list[tuple[Word, bool]]]:
    """The word unlisted, and the phrases that could start with it, each with whether it takes any ending."""
    listed = _index(language).get(written[0], ())
    return Word(written), [
        each for each in listed if each[0].text.startswith(written) or written.startswith(each[0].text)
    ]


def _goes_on(said: str, end: int, listed: Word) -> bool:
    """French and Portuguese join pronouns to a verb with a hyphen."""
    if _GOES_ON.match(said, end) is None:
        return False
    return len(listed.text) < 3 or listed.languages.isdisjoint(("fr", "pt")) or _PRONOUN.match(said, end) is None


@cache
def _index(language: str | None) -> dict[str, list[tuple[Word, bool]]]:
    """The phrases by their first character, the longest first."""
    listed: defaultdict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for topic in _TOPICS:
        for code, table in by_language(topic).items():
            sought = language is None or code in (language, "en")
            for key, phrase in ((key, plain(p)) for key, phrases in table.items() if key != "common" for p in phrases):
                if sought or not phrase.isascii():
                    listed[phrase][0].add(key)
                    listed[phrase][1].add(code)
    index: dict[str, list[tuple[Word, bool]]] = {}
    for phrase in sorted(listed, key=lambda each: (-len(each.removesuffix("*")), each)):
        word = Word(phrase.removesuffix("*"), *map(frozenset, listed[phrase]))
        index.setdefault(word.text[0], []).append((word, phrase.endswith("*")))
    return index
