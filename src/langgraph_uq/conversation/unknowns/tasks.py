"""The writes that a user's message calls for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

from langgraph_uq.conversation import fields
from langgraph_uq.conversation.dialogue.actions import Act, acts_in, listed, things_in
from langgraph_uq.conversation.dialogue.cues import Word, words_in
from langgraph_uq.conversation.dialogue.mentions import identifiers_in, shape_of, terms_in
from langgraph_uq.conversation.dialogue.verbs import verbs_of
from langgraph_uq.conversation.effects import Effect
from langgraph_uq.conversation.history import History, PastCall
from langgraph_uq.conversation.lexicon import plain
from langgraph_uq.conversation.lexicon.spotting import has
from langgraph_uq.conversation.operations import only_looks, spaced
from langgraph_uq.conversation.text import fold
from langgraph_uq.conversation.tools import Tool, Toolbox
from langgraph_uq.conversation.turn import ProposedCall
from langgraph_uq.conversation.unknowns.needs import Need, needs_of
from langgraph_uq.conversation.unknowns.talk import Said
from langgraph_uq.conversation.vouching import hands_off

_MOST_TOOLS = 200
_MOST_ACTS = 12
# These ask for words as often as for an action.
_MAY_BE_TALK = frozenset({"any", "run", "draft", "return", "submit"})
BROAD_VERBS = frozenset({"any", "run", "draft", "submit", "create", "change", "send"})
"""These say little without their object."""


@dataclass(frozen=True)
class Writer:
    """A tool that writes, in the terms in which people ask for it."""

    tool: Tool
    verbs: frozenset[str]

    @cached_property
    def objects(self) -> frozenset[str]:
        """What its name and the opening of its description say that it acts on."""
        return self.named | (_objects_in(self._namings[1]) - self.own_verbs)

    @cached_property
    def named(self) -> frozenset[str]:
        return _objects_in(self._namings[0]) - self.own_verbs

    @cached_property
    def own_verbs(self) -> frozenset[str]:
        """The first word of each, for a verb that the lexicon lacks."""
        firsts = (next(words_in(text), None) for text in self._namings)
        return frozenset(term for word in firsts if word and not word.keys for term in terms_in(word.text))

    @cached_property
    def needs(self) -> tuple[Need, ...]:
        return tuple(needs_of(self.tool))

    @cached_property
    def runs_anything(self) -> bool:
        """A shell, or a database's console."""
        tool = self.tool
        takes_a_script = any(fields.ends_in(name, "code") for name in tool.schema.properties)
        return tool.name_says_nothing and not listed(self.verbs) - {"run"} and (takes_a_script or not tool.parameters)

    @property
    def _namings(self) -> tuple[str, str]:
        return spaced(self.tool.name.rpartition(".")[2]), " ".join(self.tool.description[:60].split()[:4])


def _objects_in(text: str) -> frozenset[str]:
    words = list(words_in(text))
    nouns = " ".join(word.text for word in words if word.kinds("thing_") or not word.keys)
    return frozenset({*terms_in(nouns), *(f"={thing}" for thing in things_in(words))})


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

    @property
    def open_needs(self) -> Iterator[Need]:
        """ "From checking to savings" names two accounts, and so settles two arguments of that kind."""
        for need in self.needs:
            alike = sum(bool(need.kind) and other.kind == need.kind for other in self.needs)
            if need.left != 1 and not (need.left == alike < len(need.candidates) and not need.guessed):
                yield need

    def may_use(self, tool: str) -> bool:
        return any(writer.tool.name == tool for writer in self.writers)

    def after(self, write: PastCall) -> "Task | None":
        """What is left of it: "cancel A-1001 and B-2002" takes two writes."""
        passed = identifiers_in(fold(write.call.canonical[:4000]))
        shapes = set(map(shape_of, passed & self.targets))
        rest = frozenset(each for each in self.targets - passed if shape_of(each) in shapes - {"@"})
        return replace(self, targets=rest, needs=()) if rest else None


_WRITERS: WeakKeyDictionary[Toolbox, dict[str, Writer]] = WeakKeyDictionary()


def writers_in(history: History) -> dict[str, Writer]:
    if (known := _WRITERS.get(history.toolbox)) is None:
        tools = (tool for tool in history.toolbox.tools.values() if tool.writes and not only_looks(tool))
        kept = [tool for tool in tools if not hands_off(tool.name)][:_MOST_TOOLS]
        known = _WRITERS[history.toolbox] = {tool.name: _writer(tool, history) for tool in kept}
    return known


def writer_for(tool: Tool, history: History) -> Writer:
    return writers_in(history).get(tool.name) or _writer(tool, history)


def _writer(tool: Tool, history: History) -> Writer:
    name = tool.name.rpartition(".")[2]
    return Writer(tool, verbs_of(ProposedCall("", name, {}, "", "", True, tool, history, Effect("write"))))


def tasks_in(said: Said, message: int, history: History) -> Iterator[Task]:
    writers = [writer for writer in writers_in(history).values() if not writer.runs_anything]
    by_verb_alone = not history.toolbox.tools or len(writers) < len(writers_in(history))
    for act in list(filter(None, map(_as_wanted, acts_in(said.text))))[:_MOST_ACTS]:
        verbs, task = listed(act.verbs), None
        if best := _best_for(act, said, writers):
            task = replace(task_for(best, message), targets=frozenset(term for term in act.terms if shape_of(term)))
        elif by_verb_alone and verbs - _MAY_BE_TALK:
            task = Task(min(verbs - _MAY_BE_TALK), message)
        if task:
            yield replace(task, verbs=verbs, conditional=act.sentence.has("if"))
    for writer in writers:
        if writer.own_verbs & said.terms and _shared(writer, said.terms, said.things):
            yield task_for([writer], message)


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
    for before, word, after in zip((Word(""), *words), words, (*words[1:], Word("")), strict=False):
        is_a_noun = after.text == "of" or after.is_a("thing_address") or has("replies", "before_noun", before.text)
        asks_for_it = after.text != "of" and is_asked_for and not word.kinds("thing_")
        if word.kinds("verb_") & act.verbs and not word.is_a("tell") and (asks_for_it or not is_a_noun):
            # To "email Dana" is to send her a message.
            return replace(act, things=act.things | word.kinds("thing_"))
    return None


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
