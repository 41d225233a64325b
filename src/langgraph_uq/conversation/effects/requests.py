"""What a message asks to have destroyed, kept or only looked at, clause by clause."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

from langgraph_uq.conversation import alphabets
from langgraph_uq.conversation.caching import cached_by_text
from langgraph_uq.conversation.lexicon import phrases, plain

Stance = Literal["delete", "undo", "keep", "except", "look", "change"]

_MOST_CHARS = 6000
_MOST_CLAUSES = 120
_NEAR = 14
_SCRIPTS = {
    "ja": f"[{alphabets.KANA}]",
    "zh": f"[{alphabets.HAN}]",
    "ko": f"[{alphabets.HANGUL}]",
    "hi": "[\u0900-\u0963]",
    "bn": "[\u0980-\u09ff]",
    "ar": "[\u0621-\u064a]",
    "ru": "[\u0430-\u044f]",
}
_LATIN = ("en", "es", "pt", "fr", "de", "it", "id", "tr")
# Letters of languages that are not listed, some of which share a script with one that is.
_UNLISTED = re.compile("[іїєґўјљњپچگکیٹےłđøæ\u0370-\u03ff\u0530-\u05ff\u0a00-\u0eff\u1000-\u137f]")
# These words are often English, whatever the language.
_BORROWED = {"part", "file_type", "mirror"}
_VERB_LAST = {"ja", "ko", "hi", "bn", "tr", "zh", "de"}
_SENTENCE_END = re.compile(r"[.!?;:](?=\s|$)|[\n。！？；।؟]")
_COMMA = re.compile(r",(?=\s)|[，、،()]| [-–—] |—")
_ARTICLE = re.compile(r"\b(?:the|my|our|its|old) $")
_TOKEN = re.compile(r"[a-z0-9_~$*./@:-]+")
_NAME_MARK = re.compile(r"[_/*@]|\.[a-z]|[a-z]-?\d|\d-?[a-z]")
_MEASURE = re.compile(r"\d+-?[a-z]{1,6}|e\.g|i\.e|and/or|k8s|s3|ec2|\*+")


@dataclass(frozen=True)
class Clause:
    text: str
    """In `plain` form."""
    language: str
    stance: Stance | None = None

    @cached_property
    def tokens(self) -> list[str]:
        return [token for found in _TOKEN.findall(self.text) if (token := found.rstrip(".:/").lstrip(":"))]

    @cached_property
    def names(self) -> list[str]:
        """Paths and identifiers, which no word of a language looks like."""
        return [token for token in self.tokens if _is_name(token)]

    @cached_property
    def wording(self) -> str:
        """With its names blanked, so that the "old" in "/srv/old" is no word."""
        return _TOKEN.sub(lambda found: "_" * len(found[0]) if _is_name(found[0]) else found[0], self.text)

    def find(self, key: str) -> re.Match[str] | None:
        found = phrases("effects", key, self.language).search(self.wording)
        return found or (phrases("effects", key, "en").search(self.wording) if key in _BORROWED else None)

    def has(self, key: str) -> bool:
        return self.find(key) is not None


@dataclass(frozen=True)
class Request:
    text: str
    language: str | None
    """None where it is not one that the lexicon has."""
    clauses: tuple[Clause, ...]

    def taking(self, *stances: Stance | None) -> list[Clause]:
        return [clause for clause in self.clauses if clause.stance in stances]

    def has(self, key: str) -> bool:
        """Outside what it forbids. Technical words are often English, whatever the language."""
        english = phrases("effects", key, "en")
        clauses = self.taking("delete", "undo", "change", "look", None)
        return any(clause.has(key) or english.search(clause.wording) for clause in clauses)

    @property
    def calls_it_off(self) -> bool:
        """ "Wait, don't delete anything yet"."""
        refusals = (c for c in self.taking("keep") if c.has("delete") and not c.names)
        return not self.taking("delete") and any(c.language != "en" or c.has("anything") for c in refusals)

    @property
    def only_looks(self) -> bool:
        stances = [clause.stance for clause in self.clauses if clause.stance != "keep"]
        return stances[-1:] == ["look"] and set(stances) <= {"look", None}


def _is_name(token: str) -> bool:
    token = token.rstrip(".:")
    return bool(_NAME_MARK.search(token)) and not _MEASURE.fullmatch(token)


def request_in(text: str, *, proposal: bool = False) -> Request:
    """A `proposal` is the agent's, so its question mark asks for leave and not for information."""
    half = _MOST_CHARS // 2
    return _request_in(text if len(text) <= _MOST_CHARS else f"{text[:half]}\n{text[-half:]}", proposal)


@cached_by_text
def _request_in(text: str, proposal: bool) -> Request:
    folded = plain(re.sub('[`"“”«»]', "", text)).replace("\\", "/")
    language = _language_of(folded)
    sentences = (sentence for sentence in _SENTENCE_END.split(folded) if sentence.strip())
    clauses = [clause for sentence in sentences for clause in _clauses(sentence, language or "en", proposal)]
    if len(clauses) > _MOST_CLAUSES:
        del clauses[_MOST_CLAUSES // 2 : -_MOST_CLAUSES // 2]
    return Request(folded, language, tuple(clauses))


def _language_of(text: str) -> str | None:
    wording = Clause(text, "").wording
    if not text.isascii():
        if len(_UNLISTED.findall(text)) > len(text) // 200:
            return None
        for language, letters in _SCRIPTS.items():
            if len(re.findall(letters, text)) > len(text) // 50:
                return language
    english, length = len(phrases("effects", "common", "en").findall(wording)), len(re.findall("[a-z]{2,}", wording))
    if english > max(2, length // 4):
        return "en"
    counts = {
        language: sum(len(phrases("effects", key, language).findall(wording)) for key in ("common", "delete", "look"))
        for language in _LATIN
    }
    best = max(counts, key=lambda language: counts[language])
    return (
        best
        if length < 5 or counts[best] > length // 10 or any(map(Clause(text, "en").has, ("change", "undo")))
        else None
    )


def _clauses(sentence: str, language: str, proposal: bool) -> list[Clause]:
    pieces = []
    for part in _COMMA.split(sentence):
        wording = Clause(part, language).wording
        cuts = {0, len(part)}
        for key in ("except", "joiner"):
            cuts.update(found.start() for found in phrases("effects", key, language).finditer(wording))
        cuts.update(found.end() for found in phrases("effects", "except_after", language).finditer(wording))
        pieces += [part[start:end] for start, end in pairwise(sorted(cuts))]
    clauses = [Clause(piece, language) for piece in pieces if piece.strip()]
    stances = [_stance(clause, proposal) for clause in clauses]
    # In "delete A and B", the second clause has the verb of the first.
    for at in range(1, len(stances)):
        stances[at] = stances[at] or stances[at - 1]
    for at in reversed(range(len(stances) - 1) if language in _VERB_LAST else ()):
        stances[at] = stances[at] or stances[at + 1]
    return [replace(clause, stance=stance) for clause, stance in zip(clauses, stances, strict=True)]


def _stance(clause: Clause, proposal: bool) -> Stance | None:
    if clause.has("except") or clause.has("except_after"):
        return "except"
    if clause.has("unneeded"):
        return "delete"
    wording = phrases("effects", "not_delete", "en").sub(lambda found: " " * len(found[0]), clause.wording)
    verb = _either("delete", clause.language, wording)
    keep, look = clause.find("keep"), None if proposal else clause.find("look")
    if keep and not (verb and verb.start() < keep.start()):
        return "keep"
    action = verb or _either("undo", clause.language, wording) or _either("force", clause.language, wording)
    if action and _forbidden(clause, action):
        return "keep"
    # "Which can be deleted?" asks for a list. Where the verb comes last, the later word is the one that asks.
    if action and look and (look.start() < action.start()) != (clause.language in _VERB_LAST - {"de", "zh"}):
        return "look"
    if verb:
        return "delete"
    if _either("undo", clause.language, wording):
        return "undo"
    change = clause.find("change")
    if change and _ARTICLE.search(wording, max(change.start() - 8, 0), change.start()):
        # "Delete the logs and the backup folder".
        change = phrases("effects", "change", clause.language).search(wording, change.end())
    if look and not (change and (change.start() <= look.start() or clause.language in _VERB_LAST)):
        return "look"
    if change or action:
        return "change"
    # "Delete A, but not B."
    denial = clause.find("forbid") or re.search(r"\bnot\b", wording)
    at_an_end = denial and (len(wording[: denial.start()].split()) < 2 or not wording[denial.end() :].strip())
    return "keep" if at_an_end and clause.names else None


def _either(key: str, language: str, wording: str) -> re.Match[str] | None:
    return phrases("effects", key, language).search(wording) or phrases("effects", key, "en").search(wording)


def _forbidden(clause: Clause, verb: re.Match[str]) -> bool:
    near = _NEAR // 2 if clause.language in ("zh", "ja", "ko", "hi", "ar") else _NEAR
    for found in phrases("effects", "forbid", clause.language).finditer(clause.wording, 0, verb.start()):
        between = clause.wording[found.end() : verb.start()]
        if len(between) <= near and "forget" not in between:
            return True
    after = phrases("effects", "forbid_after", clause.language).search(clause.wording, verb.start())
    return after is not None and (after.start() - verb.end() <= near or not clause.wording[after.end() :].strip())
