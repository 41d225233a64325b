"""Tool definitions in one shape, and which of them write."""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from langgraph_uq.assessment import EffectKind
from langgraph_uq.conversation import alphabets, declarations
from langgraph_uq.conversation.lexicon import phrases, plain
from langgraph_uq.conversation.schema import Schema
from langgraph_uq.conversation.text import name_words
from langgraph_uq.errors import InputError
from langgraph_uq.messages.blocks import as_dict

Verdict = Callable[[dict[str, Any]], EffectKind | None]

_READ_VERBS = re.compile(
    r"(?:get|list|search|find|look|lookup|read|fetch|retrieve|check|show|view|describe|count|browse|inspect"
    r"|quer(?:y|ie)|comput|calculat|estimat|compar|preview|grep)(?:e|s|es)?$"
)
_THOUGHT_VERBS = re.compile(r"(?:think|reflect|reason)(?:ing)?$|scratchpad$")
_WRITE_VERBS = re.compile(
    r"(?:add|append|apply|approve|archive|assign|book|buy|cancel|change|charge|checkin|checkout|claim|clear|close|create"
    r"|delete|deploy|destroy|drop|edit|erase|exec|execute|grant|insert|issue|kill|lock|mark|merge|modify"
    r"|move|pay|place|post|publish|purge|refund|remove|rename|replace|reserve|reset|revoke|run|save|schedule"
    r"|send|set|share|submit|transfer|update|upload|wipe|write)s?$"
)
_NEVER_A_NOUN = {"create", "delete", "destroy", "erase", "execute", "modify", "purge", "remove", "replace", "wipe"}
# As in "Charges on a card" and "Changes made to an account".
_AFTER_A_NOUN = {"by", "for", "made", "of", "on", "since"}
_JOINERS = {"and", "or", "then", "also", "will", "it"}
_LISTED_NAME = re.compile(r"^ *[-*] +[`\"'*]*([^\s:`\"'*][^:\n`\"'*]{0,60})[`\"'*]*:", re.M)
_SIDE_EFFECT = re.compile(
    r"\b(?:irreversibl|permanently|cannot be undone|side effect|for sale|checks?[ -](?:in|out)\b(?! date| time)|sql\b)",
    re.I,
)


@dataclass(frozen=True)
class Tool:
    """`declared_read_only` is what the user or the tool's author said, and None when nobody did."""

    name: str
    description: str = ""
    parameters: Mapping[str, Any] | None = None
    declared_read_only: bool | None = None
    model: Any = field(default=None, compare=False)
    """The tool's own Pydantic model, which has the last word on what it accepts."""
    destructive: bool | None = None
    """Its `destructiveHint`."""
    native: Any = field(default=None, compare=False, repr=False)
    """What a model is given for a tool that is no plain function. It is never logged. Empty if none may be given."""
    members: tuple["Tool", ...] = ()
    """The tools of a group that is declared as one entry."""

    @cached_property
    def writes(self) -> bool:
        if self.declared_read_only is not None:
            return not self.declared_read_only
        return not (self.is_thought or _looks_read_only(self.name, self.description))

    @property
    def writes_in_doubt(self) -> bool:
        """Taken to write only because nothing says what it does."""
        described = name_words(self.description[:400])
        opens_with_a_noun = not _AFTER_A_NOUN.isdisjoint(described[1:2])
        words = (*name_words(self.name), *(() if opens_with_a_noun else described[:1]))
        return self.declared_read_only is None and self.writes and not any(map(_WRITE_VERBS.match, words))

    @cached_property
    def name_says_nothing(self) -> bool:
        """Its name has no verb that tells what it does, unless that is to run what it is given."""
        verbs = (word for word in name_words(self.name) if word not in ("run", "exec", "execute", "query"))
        return not any(_WRITE_VERBS.match(word) or _READ_VERBS.match(word) for word in verbs)

    @cached_property
    def is_thought(self) -> bool:
        """A scratchpad: it changes nothing, and brings nothing back."""
        parts = name_words(self.name)
        return 0 < len(parts) <= 2 and bool(_THOUGHT_VERBS.match(parts[0])) and parts[1:] in ((), ("tool",))

    @cached_property
    def offered(self) -> frozenset[str]:
        """The names that its description lists to choose from, each on a line such as "- researcher: ..."."""
        return frozenset(_LISTED_NAME.findall(self.description)) - self.schema.properties.keys()

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.parameters or {}, self.model)

    def __reduce__(self) -> tuple[type["Tool"], tuple[object, ...]]:
        return Tool, (
            self.name,
            self.description,
            self.parameters,
            self.declared_read_only,
            self.model,
            self.destructive,
            self.native if isinstance(self.native, Mapping) else None,
            self.members,
        )

    def to_dict(self) -> dict[str, Any]:
        """An OpenAI tool dict that reads back as the same tool."""
        if self.members:
            return {"type": "namespace", "name": self.name, "tools": [member.to_dict() for member in self.members]}
        function: dict[str, Any] = {"name": self.name, "description": self.description}
        if self.parameters is not None:
            function["parameters"] = self.parameters
        definition: dict[str, Any] = {"type": "function", "function": function}
        hints = {"readOnlyHint": self.declared_read_only, "destructiveHint": self.destructive}
        if annotations := {name: hint for name, hint in hints.items() if hint is not None}:
            definition["annotations"] = annotations
        return definition


def spaced_name(name: str) -> str:
    """A name as words in its own script, in the form in which the lexicon is searched."""
    return plain(re.sub(r"[_.-]|(?<=[a-z])(?=[A-Z])", " ", name[:200]))


def _looks_read_only(name: str, description: str) -> bool:
    named, described = name_words(name), name_words(description[:400])
    if _SIDE_EFFECT.search(description) or _NEVER_A_NOUN.intersection(named):
        return False
    if described and _WRITE_VERBS.match(described[0]):
        return False
    for parts in (named, described):
        if any(a in _JOINERS and _WRITE_VERBS.match(b) for a, b in pairwise(parts)):
            return False
    for position, word in enumerate(named):
        if _WRITE_VERBS.match(word):
            return False
        if _READ_VERBS.match(word):
            return named[position:][:2] not in (("check", "in"), ("check", "out"))
    return bool(described and _READ_VERBS.match(described[0])) or _reads_in_another_language(name, named)


def _reads_in_another_language(name: str, named: tuple[str, ...]) -> bool:
    """`buscar_cliente` and `datei_lesen`, but not `buscar_y_borrar`."""
    reading = phrases("effects", "read_only_tool")
    if re.match(f"[{alphabets.HAN}]", name):
        # Chinese puts no space after the verb.
        return bool(reading.match(name)) and not re.search("[并和后及与]", name)
    alone = len(named) > 1 and {"y", "e", "o", "ou", "et", "und"}.isdisjoint(named)
    return alone and bool(reading.fullmatch(named[0]) or (named[-1].endswith("en") and reading.fullmatch(named[-1])))


def read_tool(tool: object) -> Tool:
    """Read one entry of a list of tools: a LangChain tool, a function, a Pydantic class, or any provider's or MCP's."""
    if isinstance(tool, Tool):
        return tool
    if hasattr(tool, "to_bedrock_format"):
        return _from_dict(tool.to_bedrock_format())
    if isinstance(tool, str) and tool in ("nova_grounding", "nova_code_interpreter"):
        return _from_dict({"systemTool": {"name": tool}})
    if callable(tool) or hasattr(tool, "tool_call_schema"):
        return _from_langchain(tool)
    if not isinstance(entry := as_dict(tool), Mapping):
        raise InputError(f"expected a tool, a function or a tool dict, got {type(tool).__name__}")
    return _from_dict(entry)


def bound_tools(request: Mapping[str, Any] | None) -> Sequence[Any]:
    """Those in a chat model's invocation parameters. Bedrock keeps them a level down."""
    request = request or {}
    return request.get("tools") or (request.get("toolConfig") or {}).get("tools") or ()


def ungrouped(tools: Iterable[Tool]) -> Iterator[Tool]:
    for tool in tools:
        yield from ungrouped(tool.members) if tool.members else (tool,)


def _from_dict(entry: Mapping[str, Any]) -> Tool:
    if (listed := declarations.members_of(entry)) is not None:
        members = tuple(map(read_tool, listed)) or (Tool("", native={}),)
        return members[0] if len(members) == 1 else Tool(", ".join(each.name for each in members), members=members)
    if not isinstance(name := declarations.name_of(entry), str):
        raise InputError("a tool has no name")
    function = declarations.function_in(entry)
    read_only, destructive = declarations.hints_in(entry, function)
    native = {} if declarations.is_remote(entry) else entry if declarations.is_built_in(entry) else None
    description = str(function.get("description") or "")
    return Tool(name, description, declarations.schema_of(entry), read_only, destructive=destructive, native=native)


def _from_langchain(tool: Any) -> Tool:
    from langchain_core.tools import StructuredTool
    from langchain_core.utils.function_calling import convert_to_openai_tool

    if not hasattr(tool, "tool_call_schema") and not isinstance(tool, type):
        tool = StructuredTool.from_function(tool, description=tool.__doc__ or "")
    model, read = getattr(tool, "tool_call_schema", tool), _from_dict(convert_to_openai_tool(tool))
    read_only, destructive = declarations.hints_in(getattr(tool, "metadata", None))
    # Only LangChain knows how to give each provider its free-text tools and Anthropic's predefined ones.
    is_special = read.native is not None or "provider_tool_definition" in (getattr(tool, "extras", None) or ())
    return replace(
        read,
        declared_read_only=read_only,
        destructive=destructive,
        model=model if hasattr(model, "model_validate") else None,
        native=tool if is_special else None,
    )


class Toolbox:
    """The tools of a turn. An empty one means that they are unknown, not that there are none."""

    def __init__(
        self,
        tools: Iterable[Tool] = (),
        declared: Mapping[str, bool] | None = None,
        effects: Mapping[str, Verdict] | None = None,
        always_write: Collection[str] = (),
        commands: tuple[tuple[str, EffectKind], ...] = (),
    ) -> None:
        self.commands = commands
        """The user's additions to the table of shell commands."""
        self._declared = dict(declared or {})
        self.effects = dict(effects or {})
        self.always_write = frozenset(always_write)
        """The tools in `Monitor(writes=)`, of which no call is taken for a read."""
        given = list(tools)
        self.entries = list(ungrouped(given))
        """In the order given, with the cache points and the built-in tools that share a name."""
        # A tool that was given by itself says more than a namesake that is built in, or in a group.
        chosen = {tool.name: tool for tool in self.entries if tool.name}
        chosen |= {tool.name: tool for tool in given if not tool.members and not isinstance(tool.native, Mapping)}
        self.tools = {
            tool.name: replace(tool, declared_read_only=self._declared[tool.name])
            if tool.name in self._declared
            else tool
            for tool in chosen.values()
        }
        self.definitions = [tool.to_dict() for tool in self.tools.values()]
        models = [id(tool.model) for tool in self.tools.values() if tool.model]
        described = json.dumps([self.definitions, models], default=str)
        self.digest = hashlib.blake2b(described.encode(), digest_size=16).digest()

    @property
    def for_models(self) -> list[Any]:
        """Functions without our annotations, which a provider may refuse, and built-in tools as they were given."""
        built_in = {tool.native.get("name") for tool in self.entries if isinstance(tool.native, Mapping)}
        listed: list[Any] = []
        for tool in self.entries:
            entry = tool.native
            if entry is None and tool.name not in built_in:
                entry = {"type": "function", "function": self.tools[tool.name].to_dict()["function"]}
            if entry and entry not in listed:
                listed.append(entry)
        return listed

    def lacks(self, name: str) -> bool:
        """The tools of OpenAI's remote MCP servers are not listed, so with one of those any name may be right."""
        called = "computer_use_preview" if name == "computer" else name
        return bool(self.tools) and self.tools.keys().isdisjoint((name, called, "mcp"))

    def get(self, name: str) -> Tool:
        """The named tool, or what can be told from its name alone."""
        return self.tools.get(name) or Tool(name, declared_read_only=self._declared.get(name))
