"""A text's own words, as sentences and clauses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from langgraph_uq.conversation.claims.words import HIDDEN, Word, words_of

_MOST_WORDS = 120
_NOT_SPOKEN = re.compile(
    r"```.*?(?:```|\Z)|<(think|thinking|scratchpad)>.*?(?:</\1>|\Z)|^ {0,3}>[^\n]*|`[^`\n]{1,300}`"
    r"|“[^“”]{1,600}”|«[^«»]{1,600}»|「[^「」]{1,600}」|„[^„“]{1,600}“|(?<!\w)'(?=\w)(?:[^'\n]|'(?=\w)){1,300}'(?!\w)",
    re.S | re.M,
)
_MAY_QUOTE = re.compile(r"[`>“«「„\"]|'(?<!\w')")
_QUOTED = re.compile(r'"[^"]{1,600}"')
_SENTENCE_ENDS = frozenset(".!?\n。！？؟।")
_CLAUSE_ENDS = frozenset(",;:()、،—–|-¿")
_ITEM = re.compile(r"[ \t]*(?:[-*•|#]|\d{1,2}[.)] )")


@dataclass(frozen=True, slots=True)
class Clause:
    words: list[Word]
    text: str
    """The whole text, of which `words` are a part."""
    language: str
    opens: bool
    """It opens its sentence, which is no item of a list."""
    is_label: bool
    supposes: bool
    """An earlier clause of its sentence has an "if"."""

    def has(self, *keys: str) -> bool:
        return has(self.words, *keys)

    @property
    def span(self) -> tuple[int, int]:
        return self.words[0].start, self.words[-1].end


def plain_clauses(text: str, language: str) -> Iterator[list[Word]]:
    """The words of each clause that the text gives as a fact, in its own voice."""
    for sentence, is_question in sentences_of(words_of(spoken_part(text), language)):
        if sentence[0].start > 0 and sentence[0].is_a("letter"):
            return
        for clause in () if is_question else clauses_of(sentence, text, language):
            if not clause.supposes and not clause.has("if", "maybe", "by"):
                yield clause.words


def spoken_part(text: str) -> str:
    """The text at its own length, with quotations, code and thoughts hidden. A reply may be a JSON object."""
    if text.lstrip().startswith("{"):
        text = re.sub(r'\\n|\\"|"', lambda found: {'"': "\n", "\\n": " \n"}.get(found[0], "  "), text)
    for pattern in (_NOT_SPOKEN, _QUOTED) if _MAY_QUOTE.search(text) else ():
        text = pattern.sub(lambda found: HIDDEN * len(found[0]), text)
    return text


def sentences_of(words: list[Word]) -> Iterator[tuple[list[Word], bool]]:
    start = 0
    for at, word in enumerate(words):
        if word.text in _SENTENCE_ENDS:
            if at > start:
                yield words[start:at], word.text in "?؟"
            start = at + 1
    if start < len(words):
        yield words[start:], False


def clauses_of(sentence: list[Word], text: str, language: str) -> Iterator[Clause]:
    sentence = sentence[:_MOST_WORDS]
    line = text.rfind("\n", max(0, sentence[0].start - 8), sentence[0].start)
    opens = not ((line >= 0 or sentence[0].start < 8) and _ITEM.match(text, line + 1))
    start, supposes = 0, False
    for at, word in enumerate([*sentence, Word(",", 0, 0, frozenset())]):
        if word.text in _CLAUSE_ENDS or word.is_a("but", "so"):
            if words := sentence[start:at]:
                yield Clause(words, text, language, opens, word.text == ":", supposes)
                supposes |= has(words, "if")
                opens = opens and word.text in "—–-,;" and len(words) < 3
            start = at + (word.text in _CLAUSE_ENDS)


def has(words: Sequence[Word], *keys: str) -> bool:
    return any(not word.keys.isdisjoint(keys) for word in words)
