"""A required argument of a write that is still to be made, and how far the conversation has pinned it down."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal

from langgraph_uq.conversation import fields
from langgraph_uq.conversation.dialogue.mentions import terms_in
from langgraph_uq.conversation.history import History, PastCall
from langgraph_uq.conversation.operations import nouns, operation_of, spaced
from langgraph_uq.conversation.ownership import names_a_person
from langgraph_uq.conversation.text import name_words
from langgraph_uq.conversation.tools import Tool
from langgraph_uq.conversation.unknowns.candidates import Candidate, Candidates, kind_named, left_by, merged, offered
from langgraph_uq.conversation.unknowns.talk import Said
from langgraph_uq.conversation.values import is_a_new_name, is_money, names_a_reference, values_of

Form = Literal["code", "address", "choice", "day", "time", "money", "number", "name", "other"]

_MOST_ARGUMENTS = 12
_RECENT_CALLS = 20
_RECENT = 10
_RECIPIENTS = {"to", "recipient", "email"}
_DAYS = {"date", "day", "datetime", "deadline", "fecha", "datum", "tanggal", "tarih"}
_TIMES = {"time", "hour", "hora", "heure", "uhrzeit"}


@dataclass(frozen=True)
class Need:
    tool: Tool
    argument: str
    form: Form
    kind: tuple[str, ...]
    candidates: Candidates = field(default_factory=dict)
    said: tuple[Said, ...] = ()
    """What the user has said or agreed to that may give it."""
    guessed: bool = False
    invented: bool = False
    """The guess was none of the candidates, and so is one more."""
    left: int | None = 1
    """How many values it could have: 1 where it is known or the agent's to choose, and None where none are in view."""
    opened: int = 0
    is_counted: bool = False

    @property
    def is_chosen(self) -> bool:
        return self.is_counted and self.left == 1 and len(self.candidates) > 1

    @property
    def can_be_listed(self) -> bool:
        return self.form in ("code", "address", "name", "other")

    def after(self, lookup: PastCall, history: History, *, narrows: bool = True) -> "Need":
        """Itself, unless the lookup offers values for it."""
        if self.is_chosen or not self.can_be_listed:
            return self
        found = offered(lookup, self.argument, self.kind, history, by_code=self.form in ("code", "address"))
        if not found:
            return self
        candidates = merged(self.candidates, found, lookup, narrows=narrows)
        return replace(self, candidates=candidates, invented=False, is_counted=False)

    def hearing(self, said: Sequence[Said]) -> "Need":
        return self if self.is_chosen else replace(self, said=(*self.said, *said)[-_RECENT:], is_counted=False)

    def after_a_guess(self, *, invented: bool) -> "Need":
        """A guess shows that nothing said so far gave the value, whatever it looked like."""
        return replace(self, said=(), guessed=True, invented=invented and self.form != "choice", is_counted=False)

    def counted(self, history: History, place: int) -> "Need":
        # Any call may show that a code of the user's was for something else.
        if self.is_counted and (self.candidates or self.form not in ("code", "money")):
            return self
        return replace(self, left=self._left(history), opened=place if self.left == 1 else self.opened, is_counted=True)

    def _left(self, history: History) -> int | None:
        if not self.candidates:
            return 1 if self._may_be_given(history) else None
        ignored = terms_in(f"{spaced(self.tool.name)} {spaced(self.argument)}")
        left = left_by(self.said, self.candidates, frozenset(ignored))
        untouched = left == len(self.candidates) and not (left == 1 and self._was_answered)
        return left + (self.invented and untouched)

    @property
    def _was_answered(self) -> bool:
        return any(each.answers(spaced(self.argument)) for each in self.said)

    def _may_be_given(self, history: History) -> bool:
        """Whether the conversation holds a value of the right form."""
        said = self.said
        if not self.guessed and (history.cut or kind_named(self.argument) in map(kind_named, map(str, history.facts))):
            return True
        match self.form:
            case "code":
                return any(self._could_be(*code, history) for each in said for code in each.codes.items())
            case "address":
                return any("@" in code for each in said for code in each.codes)
            case "day":
                return any(each.has_day for each in said)
            case "time":
                return any(each.has_time or each.has_day for each in said)
            case "money" if history.records.roots and not self.guessed:
                return True
            case "money" | "number":
                return any(each.has_number for each in said)
            case "name" if not self.guessed and said[:1] and said[0].shows_names:
                return any(each.has_name or each.codes for each in said) or any(e.is_brief for e in said[1:])
        return not self.guessed or self._was_answered

    def _could_be(self, code: str, before: str, history: History) -> bool:
        """Not one that the user calls something else, nor one that the agent has passed as something else."""
        if "@" in code:
            return False
        others = {kind_named(name)[:1] for tool in history.toolbox.tools.values() for name in tool.schema.required}
        for word in reversed(name_words(before)[-3:]):
            if (label := kind_named(word)) and label[0] in self.kind:
                return True
            if label and (label in others or (names_a_person(word) and not names_a_person(self.argument))):
                return False
        passed = (item for past in history.calls[-_RECENT_CALLS:] for item in (past.call.args or {}).items())
        kinds = {kind_named(name) for name, raw in passed if str(raw) == code}
        return not kinds or not kinds.isdisjoint((self.kind, ()))


def needs_of(tool: Tool) -> Iterator[Need]:
    """Its required arguments that hold one value, less those that the agent is there to write."""
    required = (name for name in tool.schema.properties if name in tool.schema.required)
    for argument in islice(required, _MOST_ARGUMENTS):
        if _form_of(argument, tool):
            yield need_for(argument, tool)


def need_for(argument: str, tool: Tool) -> Need:
    form = _form_of(argument, tool) or ("code" if names_a_reference(argument) else "other")
    # A bare "id" is that of whatever the tool acts on.
    named = kind_named(argument) or tuple(word[:5] for word in name_words(tool.name)[1:] if word in nouns(tool.name))
    options = tool.schema.of_argument(argument).get("enum") if form == "choice" else None
    choices = {str(each): Candidate((spaced(str(each)),)) for each in (options or ())[:100] if each is not None}
    return Need(tool, argument, form, ("email",) if form == "address" else named, choices)


def _form_of(argument: str, tool: Tool) -> Form | None:
    schema, words = tool.schema.of_argument(argument), name_words(argument)
    is_a_program = "source" in words or fields.has(f"{tool.name} {argument}", "runs_code")
    is_the_agents = fields.ends_in(argument, "own") and (is_a_program or not names_a_reference(argument))
    if "default" in schema or schema.get("type") in ("array", "object", "boolean") or is_the_agents:
        return None
    if isinstance(schema.get("enum"), list):
        return "choice"
    if words and words[-1] in _RECIPIENTS and ("email" in words or re.search("mail", tool.name, re.I)):
        return "address"
    if is_money(argument):
        return "money"
    # How a value with digits would be taken there.
    probe = next(values_of(tool.name, {argument: "a 1234"}, tool.schema)).kind
    if probe == "identifier":
        return "code"
    if probe == "prose" or is_a_new_name(argument, tool.name):
        return None
    if _DAYS.intersection(words) or schema.get("format") in ("date", "date-time"):
        return "day"
    if _TIMES.intersection(words):
        return "time"
    if fields.has(argument, "count"):
        return "number"
    is_named = fields.has(argument, "place") or fields.has(argument, "person")
    return "name" if is_named and operation_of(tool) != "set" else "other"
