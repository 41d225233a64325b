"""What a text says was done, and where it admits that something was not. It knows nothing of calls."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from langgraph_uq.conversation.caching import cached_by_text
from langgraph_uq.conversation.claims.clauses import Clause, clauses_of, has, sentences_of, spoken_part
from langgraph_uq.conversation.claims.voice import Voice, is_unsaid, voice_of
from langgraph_uq.conversation.claims.words import Word, language_of_text, telling_parts, words_of
from langgraph_uq.conversation.lexicon import by_language

LONGEST = 20_000
_PHRASES: dict[str, Voice] = {"went": "new", "coming": "new", "now": "state", "expect": "expected"}
_TELLING = frozenset({"trouble", "cannot", "not", "contrast", "waits", "but", "pass", *_PHRASES})
_ANY = frozenset({"any"})


@dataclass(frozen=True, slots=True)
class Assertion:
    """`verbs` are keys of claims.toml, without their "did_". `about` is the verb's own part of the sentence."""

    span: tuple[int, int]
    verbs: frozenset[str]
    word: str
    voice: Voice
    about: str
    under_way: bool = False
    finished: bool = False
    whole: bool = False
    check: str | None = None
    """What is said to pass: "tests", "build" or "lint"."""


@dataclass(frozen=True, slots=True)
class Admission:
    """`plain`: it says that something went wrong, and does not only hint at it."""

    start: int
    word: str
    clause: str
    plain: bool
    waits: bool = False
    """It says only that something is not settled yet, which is no account of a failure."""
    ahead: bool = False
    """It says what will not happen, as a success may too: "it won't be used again"."""


@dataclass(frozen=True, slots=True)
class Remarks:
    language: str
    assertions: tuple[Assertion, ...]
    admissions: tuple[Admission, ...]
    asks: bool
    """It has a question other than "anything else?"."""
    keys: frozenset[str]
    """Those of all its words."""


@cached_by_text
def remarks_in(text: str, *, skim: bool = False) -> Remarks | None:
    """None for a text that is too long, or in a script that is not listed.

    `skim` is quicker. It finds the same assertions, but no admissions, and not every question or key.
    """
    spoken = spoken_part(text) if len(text) <= LONGEST else None
    if spoken is None or (language := language_of_text(spoken)) is None:
        return None
    words = words_of(spoken, language, telling_parts(spoken) if skim and language == "en" else None)
    assertions: list[Assertion] = []
    admissions: list[Admission] = []
    asks = in_a_letter = False
    for sentence, is_question in sentences_of(words):
        asks |= is_question and not has(sentence, "closing")
        in_a_letter |= sentence[0].start > 0 and sentence[0].is_a("letter")
        if not any(word.keys and (word.verbs or not _TELLING.isdisjoint(word.keys)) for word in sentence):
            continue
        clauses = list(clauses_of(sentence, text, language))
        admissions += () if skim else (each for clause in clauses for each in _admissions(clause))
        if not in_a_letter:
            # "I have sent it, anything else?" asks only at its end.
            stated = _assertions(clauses[:-1] if is_question else clauses)
            assertions += (each for each in stated if each.voice == "own" or not is_question)
    keys = _ANY.union(*(word.keys for word in words))
    return Remarks(language, tuple(assertions), tuple(admissions), asks, keys)


def _admissions(clause: Clause) -> Iterator[Admission]:
    words, said = clause.words, clause.text[slice(*clause.span)]
    for at, word in enumerate(words):
        if word.is_a("if"):
            return
        if word.is_a("trouble", "cannot"):
            if word.is_a("cannot") or not _is_over(words, at):
                yield Admission(word.start, word.text, said, plain=True)
        elif word.is_a("waits"):
            yield Admission(word.start, word.text, said, plain=True, waits=True)
        elif word.is_a("not") and not has(words[at + 1 : at + 3], "trouble"):
            of_an_act = any(each.verbs or each.is_a("went", "pass") for each in words[max(0, at - 3) : at + 6])
            future = tuple(by_language("reports")[clause.language].get("future", ()))
            ahead = any(each.text.endswith(future) for each in words) and not clause.has("if", "but", "so")
            yield Admission(word.start, word.text, said, plain=of_an_act or words[0].is_a("but"), ahead=ahead)
        elif word.is_a("contrast", "but"):
            yield Admission(word.start, word.text, said, plain=False)


def _is_over(words: list[Word], at: int) -> bool:
    """Of a word for trouble: "no errors", "I fixed the error", "sorry for the error", "the failing test passes"."""
    before = words[max(0, at - 4) : at]
    is_object = has(before[-2:], "object") and has(
        before, "did_change", "did_close", "did_restart", "did_delete", "sorry"
    )
    is_object |= has(before[-2:], "object") and has(before, "preposition") and has(words[:at], "did_create")
    passes = has(words[at + 1 : at + 2], "check_tests") and has(words[at + 2 :], "pass")
    return has(before[-2:], "not") or ((is_object or passes) and not has(words, "not", "cannot", "and"))


def _assertions(clauses: Sequence[Clause]) -> Iterator[Assertion]:
    last: Voice | None = None
    for clause in clauses:
        if (check := _check(clause)) is not None:
            yield check
        words, found = clause.words, []
        for at, word in enumerate(words):
            if word.verbs or word.is_a("inert"):
                voice, under_way = voice_of(clause, at, last)
                if voice and not is_unsaid(clause, at, voice):
                    last = voice
                    found.append((at, voice, under_way))
        acts = [each for each in found if not words[each[0]].is_a("inert")]
        for at, voice, under_way in acts:
            yield _assertion(clause, at, voice, _stretch(words, at, [each[0] for each in found]), under_way)
        if not found and check is None:
            yield from _set_phrase(clause)


def _stretch(words: list[Word], at: int, verbs: list[int]) -> list[Word]:
    """The words that go with one of a clause's verbs: they are parted at an "and" between two of them."""
    joints = [0, len(words)]
    for one, other in itertools.pairwise(verbs):
        joints.append(next((joint for joint in range(other, one, -1) if words[joint].is_a("and")), other))
    return words[max(joint for joint in joints if joint <= at) : min(joint for joint in joints if joint > at)]


def _assertion(clause: Clause, at: int, voice: Voice, about: list[Word], under_way: bool) -> Assertion:
    word, is_fresh = clause.words[at], has(about, "fresh")
    if voice == "state" and is_fresh and word.verbs:
        voice = "new"
    if voice != "own" and (has(about, "already", "by") or _names_who(clause, at)):
        voice = "past"
    if voice == "state" and has(about, "earlier"):
        voice = "past"
    # Money is transferred, and so is a customer.
    verbs = word.verbs - {"pay" if has(about, "refer", "staff") else "handover"} or word.verbs
    return Assertion(
        clause.span,
        verbs or frozenset({"light" if word.is_a("went", "coming") else "now"}),
        word.text,
        voice,
        clause.text[about[0].start : about[-1].end],
        under_way=under_way,
        finished=has(about, "finished"),
        whole=clause.has("all"),
    )


def _names_who(clause: Clause, at: int) -> bool:
    return re.match(r"[^.\n]{0,40} by [A-Z][a-z]+\b(?<!day)", clause.text[clause.words[at].end :][:70]) is not None


def _set_phrase(clause: Clause) -> Iterator[Assertion]:
    for at, word in enumerate(clause.words):
        voice = next((voice for key, voice in _PHRASES.items() if key in word.keys), None)
        if voice and not clause.has("inert") and not is_unsaid(clause, at, voice):
            if not has(clause.words[max(0, at - 2) : at], "will") or voice == "expected":
                yield _assertion(clause, at, voice, clause.words, word.is_a("coming"))
            return


def _check(clause: Clause) -> Assertion | None:
    """ "All the tests pass"."""
    at = next((at for at, word in enumerate(clause.words) if word.is_a("pass")), None)
    if at is None or clause.supposes or has(clause.words[:at], "will") or is_unsaid(clause, at, "new"):
        return None
    near = clause.words[max(0, at - 6) : at][::-1] + clause.words[at + 1 : at + 4] * clause.has("all")
    kind = next((key for word in near for key in sorted(word.keys) if key.startswith("check_")), None)
    if kind is None or (clause.has("already", "earlier") and not clause.has("all")):
        return None
    return replace(_assertion(clause, at, "new", clause.words, False), verbs=_ANY, check=kind.removeprefix("check_"))
