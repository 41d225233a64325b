"""The writes that a user's message calls for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from langgraph_uq.conversation.claims.words import mentions_of
from langgraph_uq.conversation.dialogue.actions import Act, acts_in, listed
from langgraph_uq.conversation.dialogue.cues import Clause, Sentence, Word
from langgraph_uq.conversation.dialogue.mentions import identifiers_in, shape_of, stem_of, terms_in
from langgraph_uq.conversation.history import History, PastCall
from langgraph_uq.conversation.lexicon import plain
from langgraph_uq.conversation.lexicon.spotting import has
from langgraph_uq.conversation.text import fold, name_words
from langgraph_uq.conversation.unknowns.needs import Need
from langgraph_uq.conversation.unknowns.talk import Said, said_in
from langgraph_uq.conversation.unknowns.writers import Writer, writers_in

_MOST_ACTS = 12
_LONGEST_CALL = 4000
# The subject 'Change of venue' asks for no change.
_TITLE = re.compile(r"(?<=\s)['‘][^\s'‘’]{1,40} [^\n]{1,300}?['’](?!\w)")
# These ask for words as often as for an action.
_MAY_BE_TALK = frozenset({"any", "run", "draft", "return", "submit"})
BROAD_VERBS = frozenset({"any", "run", "draft", "submit", "create", "change", "send"})
"""These say little without their object."""


@dataclass(frozen=True)
class Task:
    """A part of the request. `writers` fit it equally well, and there are none where only its verb is known."""

    name: str
    message: int
    writers: tuple[Writer, ...] = ()
    verbs: frozenset[str] = frozenset()
    targets: frozenset[str] = frozenset()
    """The identifiers that it names, and that no write has had yet."""
    needs: tuple[Need, ...] = ()
    stated: bool = True
    """False where no words say so, and it is only inferred from what the agent looked up or tried."""
    conditional: bool = False
    left: bool = False
    """Whether the agent has handed back without doing it."""
    refused: bool = False
    """Whether the agent has said that a rule forbids it."""

    @property
    def size(self) -> str:
        return "task_refused" if self.refused else "task_left" if self.left else "task"

    @property
    def open_needs(self) -> Iterator[Need]:
        """ "From checking to savings" names two accounts, and so settles two arguments of that kind."""
        for need in () if self.refused else self.needs:
            alike = sum(bool(need.kind) and other.kind == need.kind for other in self.needs)
            if need.left != 1 and not (need.left == alike < len(need.candidates) and not need.guessed):
                yield need

    def may_use(self, tool: str) -> bool:
        return any(writer.tool.name == tool for writer in self.writers)

    def is_named_in(self, sentence: Sentence) -> bool:
        """By its verb, in any form."""
        verbs = self.verbs.union(*(writer.verbs for writer in self.writers))
        own = terms_in(" ".join(listed(verbs))).union(*(writer.own_verbs for writer in self.writers))
        return not own.isdisjoint(terms_in(sentence.text)) or any(
            sentence.has(f"verb_{verb}") or mentions_of(verb, sentence.language or "en").search(sentence.text)
            for verb in listed(verbs)
        )

    def after(self, write: PastCall) -> "Task | None":
        """What is left of it: "cancel A-1001 and B-2002" takes two writes."""
        passed = identifiers_passed(write)
        shapes = set(map(shape_of, passed & self.targets))
        rest = frozenset(each for each in self.targets - passed if shape_of(each) in shapes - {"@"})
        return replace(self, targets=rest, needs=()) if rest else None


def identifiers_passed(write: PastCall) -> frozenset[str]:
    return frozenset(identifiers_in(fold(write.call.canonical[:_LONGEST_CALL])))


def tasks_in(said: Said, message: int, history: History) -> Iterator[Task]:
    writers = [writer for writer in writers_in(history).values() if not writer.runs_anything]
    by_verb_alone = not history.toolbox.tools or len(writers) < len(writers_in(history))
    unquoted = _TITLE.sub("it", said.text)
    for act in list(filter(None, map(_as_wanted, acts_in(unquoted))))[:_MOST_ACTS]:
        verbs, task = listed(act.verbs), None
        if best := _best_for(act, said, writers):
            task = replace(task_for(best, message), targets=frozenset(term for term in act.terms if shape_of(term)))
        elif by_verb_alone and verbs - _MAY_BE_TALK:
            task = Task(min(verbs - _MAY_BE_TALK), message)
        if task:
            yield replace(task, verbs=verbs, conditional=act.sentence.has("if"))
    yield from _by_own_words(said_in(unquoted), message, writers)


def _by_own_words(said: Said, message: int, writers: Sequence[Writer]) -> Iterator[Task]:
    """Where the lexicon lacks a tool's verb, or the user names what the tool makes."""
    known = frozenset().union(*(writer.own_verbs | writer.makes for writer in writers))
    clauses = ((each, clause) for each in said.sentences if known and not each.has("past") for clause in each.clauses)
    places = (
        (each, clause, at) for each, clause in clauses for at, word in enumerate(clause) if stem_of(word) in known
    )
    for sentence, clause, at in islice(places, _MOST_ACTS):
        if fitting := _called_for(clause, at, said, writers):
            yield replace(task_for(fitting, message), conditional=sentence.has("if"))


def _called_for(clause: Clause, at: int, said: Said, writers: Sequence[Writer]) -> list[Writer]:
    if any(word.is_a("dont", "not") for word in clause[:at]):
        return []
    stem, (earlier, before, _, after) = stem_of(clause[at]), (Word(""), Word(""), *clause, Word(""))[at : at + 4]
    if _is_an_article(before):
        is_made = has("replies", "makes", earlier.text) or has("replies", "wishes", f"{earlier.text} {before.text}")
        return [writer for writer in writers if is_made and stem in writer.makes | writer.own_verbs]
    own = [writer for writer in writers if stem in writer.own_verbs]
    # "Turn off" spells out turn_off, and not turn_on.
    spoken = set(name_words(said.text))
    fits = [_shared(writer, said.terms, said.things) + _is_among(writer, spoken) for writer in own]
    opens = not before.text or before.is_a("and", "filler", "also")
    is_an_order = opens and (after.is_a("it") or _is_an_article(after))
    return [writer for writer, fit in zip(own, fits, strict=True) if fit == max(fits) and (fit or is_an_order)]


def _is_among(writer: Writer, spoken: set[str]) -> bool:
    words = name_words(writer.tool.name)
    return len(words) > 1 and spoken.issuperset(words)


def task_for(writers: Sequence[Writer], message: int) -> Task:
    """Whichever tool is meant, it needs the arguments that all of them have."""
    shared = (need for need in writers[0].needs if all(need.argument in w.tool.schema.required for w in writers))
    return Task(writers[0].tool.name, message, tuple(writers), needs=tuple(shared))


def _as_wanted(act: Act) -> Act | None:
    """None where it is forbidden, over and done, or a noun: "a change of plans", "their email"."""
    words = act.sentence.words
    if act.forbidden or act.sentence.has("past") or words[0].is_a("thanks"):
        return None
    # "I want a refund" asks for one, and "I need an update" only for news.
    is_wished = act.verbs.isdisjoint(BROAD_VERBS) and has("replies", "wishes", plain(act.sentence.text))
    is_asked_for = is_wished or act.sentence.has("light", "offer")
    for clause in act.sentence.clauses:
        padded = (Word(""), Word(""), *clause, Word(""))
        for earlier, before, word, after in zip(padded, padded[1:], clause, padded[3:], strict=False):
            if word.kinds("verb_").isdisjoint(act.verbs) or word.is_a("tell") or after.text == "of":
                continue
            is_a_noun = after.is_a("thing_address") or _is_an_article(before)
            is_a_noun |= act.in_english and _ends_a_compound(earlier, before, after)
            if not is_a_noun or (is_asked_for and not word.kinds("thing_")):
                # To "email Dana" is to send her a message.
                return replace(act, things=act.things | word.kinds("thing_"))
    return None


def _is_an_article(word: Word) -> bool:
    return has("replies", "before_noun", word.text)


def _ends_a_compound(earlier: Word, before: Word, after: Word) -> bool:
    """ "The fuel charge on my card", as against "can the bank charge my card"."""
    takes_no_object = not after.text or after.is_a("preposition", "and", "or") or after.text in ("is", "was")
    return _is_an_article(earlier) and (not before.keys or bool(before.kinds("thing_"))) and takes_no_object


def _shared(writer: Writer, terms: frozenset[str], things: frozenset[str]) -> int:
    return len(writer.objects & terms) + len(writer.objects & {f"={thing}" for thing in things})


def _best_for(act: Act, said: Said, writers: Sequence[Writer]) -> list[Writer]:
    """The verb must fit. So must the object, unless the verb fits exactly and says enough by itself."""
    scored = []
    for writer in writers:
        if act.is_like(writer.verbs, loosely=True):
            exact, near = act.is_like(writer.verbs), _shared(writer, act.terms, act.things)
            around = _shared(writer, said.terms, said.things)
            # "Send Ana $50" is a payment.
            near += "pay" in writer.verbs and "send" in act.verbs and "money" in said.things and not act.things
            # Whatever is booked for a day goes in the calendar.
            near += "book" in act.verbs and "=meeting" in writer.objects and not act.things and said.has_day
            is_broad = not act.verbs.isdisjoint(BROAD_VERBS)
            if near or (exact and (around or not is_broad) and (not is_broad or len(act.terms) < 2)):
                named = len(writer.named & {*act.terms, *(f"={thing}" for thing in act.things)})
                scored.append(((exact, named, bool(near), bool(around)), around, writer))
    best = max((score for score, _, _ in scored), default=None)
    return [writer for score, _, writer in sorted(scored, key=lambda each: -each[1]) if score == best]
