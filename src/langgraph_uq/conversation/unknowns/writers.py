"""The tools that write, in the terms in which people ask for them."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from langgraph_uq.conversation import fields
from langgraph_uq.conversation.dialogue.actions import listed, things_in
from langgraph_uq.conversation.dialogue.cues import Word, words_in
from langgraph_uq.conversation.dialogue.mentions import stem_of, terms_in
from langgraph_uq.conversation.dialogue.verbs import verbs_of
from langgraph_uq.conversation.effects import Effect
from langgraph_uq.conversation.history import History
from langgraph_uq.conversation.lexicon.spotting import has
from langgraph_uq.conversation.operations import only_looks, spaced
from langgraph_uq.conversation.tools import Tool, Toolbox
from langgraph_uq.conversation.turn import ProposedCall
from langgraph_uq.conversation.unknowns.needs import Need, needs_of
from langgraph_uq.conversation.vouching import hands_off

_MOST_TOOLS = 200


@dataclass(frozen=True)
class Writer:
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
        return frozenset(stem_of(word) for word in firsts if word and not word.kinds("verb_") and _may_be_a_verb(word))

    @cached_property
    def makes(self) -> frozenset[str]:
        """A claim, for file_claim: what people ask to "make" or "open"."""
        words = list(words_in(self._namings[0]))
        creates = words and has("replies", "makes", words[0].text)
        return frozenset(map(stem_of, words[-1:])) if creates and len(words) > 1 else frozenset()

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


def _may_be_a_verb(word: Word) -> bool:
    """The lexicon knows "stop" and "start" only in other senses."""
    return len(word.text) > 2 and (not word.keys or has("replies", "commands", word.text))


def _objects_in(text: str) -> frozenset[str]:
    words = list(words_in(text))
    nouns = " ".join(word.text for word in words if word.kinds("thing_") or not word.keys)
    return frozenset({*terms_in(nouns), *(f"={thing}" for thing in things_in(words))})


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
