"""Reading a tool's result: its structure, and whether it is an answer at all."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import yaml

from langgraph_uq.messages import Call, Message, marks

Outcome = Literal["ok", "empty", "error", "held"]

# Past these, a result is still searched as text, but not as records.
_MOST_STRUCTURED_CHARS = 2_000_000
_MOST_LITERAL_CHARS = 200_000
_DEEPEST = 40

_YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_YAML_OPENING = re.compile(r"(?:---\n)?(?:- )?[^\s:{}\[\]<>][^:\n]{0,80}:\s|- \S")
_YAML_ALIAS = re.compile(r"[:\-\[,] *\*\w+ *(?:[,\]]|$)", re.M)
_DEEP_NESTING = re.compile(r"(?:[\[{]\s*){40}|(?:- ){40}")
_FAILURE_OPENING = re.compile(
    r"\W{0,4}(?:(?:[\w.]*(?:error|exception)|fatal|failure)\b(?! (?:rate|count|log|budget)|: (?:none|null|0)\b)"
    r"|traceback \(|failed\b(?!: 0)|invalid\b|unable to\b|cannot\b|can't\b|could ?n[o']t\b|unknown \w+"
    r"|(?:permission|access) denied|unauthori[sz]ed|forbidden|timed out|not executed|no such\b"
    r"|an? (?:\w+ )?error (?:has )?occurred|sorry\b|(?:http )?[45]\d\d:? (?:bad|not|un|forb|int|serv|too))",
    re.I,
)
_NOT_FOUND = re.compile(
    r"\bnot (?:be )?found\b|\b(?:does|do|did) ?n[o']t (?:exist|find|match)|\bcould ?n[o']t (?:find|locate)"
    r"|\bis (?:not (?:a )?valid|invalid|unknown)\b|\bno such\b|\bunable to (?:find|locate)",
    re.I,
)
_NOTHING = re.compile(
    r"\W*(?:(?:there (?:is|are|were)|found) )?(?:no|0|zero) (?:[\w'-]+ ){0,4}?"
    r"(?:found|results?|match\w*|records?|with|for|named|exists?)\b|\W*nothing\b",
    re.I,
)
_EXIT_CODE = re.compile(r"(?:return|exit(?:ed with)?)[ _]?(?:code|status)\W{1,3}(\d{1,3})\b", re.I)
_FAILED_STATES = {"error", "not_found", "not found", "notfound", "invalid"}
_BLANKS = {"", "none", "null", "[]", "{}", "0", "false"}
_SHORT_RESULT = 300


@dataclass(frozen=True, slots=True)
class Result:
    outcome: Outcome
    data: Any
    """The parsed JSON, YAML or Python literal; None for prose."""


def read_result(message: Message, call: Call | None) -> Result:
    if message.mark in marks.HOLD_OPENINGS:
        return Result("held", None)
    text = message.text.strip()
    if message.is_error:
        return Result("error", None)
    data = parse_structure(text)
    if _reports_failure(text, data):
        return Result("error", None)
    if _says_nothing(text, data, call):
        return Result("empty", None)
    return Result("ok", data)


def parse_structure(text: str) -> Any:
    """The dict or list that `text` spells, or None."""
    if not text or len(text) > _MOST_STRUCTURED_CHARS:
        return None
    bracketed = text[0] in "[{("
    try:
        data = _parse_bracketed(text) if bracketed else _parse_yaml(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, yaml.YAMLError):
        return None
    return data if isinstance(data, dict | list | tuple) else None


def _parse_bracketed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        if len(text) > _MOST_LITERAL_CHARS:
            return None
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        return ast.literal_eval(text)


def _parse_yaml(text: str) -> Any:
    if len(text) > _MOST_LITERAL_CHARS or not _YAML_OPENING.match(text):
        return None
    # Aliases can expand without bound, and deep nesting overflows the C parser's stack.
    if _YAML_ALIAS.search(text) or _DEEP_NESTING.search(text) or text.count("[") + text.count("{") > 5000:
        return None
    return yaml.load(text, Loader=_YAML_LOADER)


def leaves(data: Any, depth: int = 0) -> Iterator[Any]:
    if not isinstance(data, Mapping | list | tuple):
        yield data
    elif depth < _DEEPEST:
        for child in data.values() if isinstance(data, Mapping) else data:
            yield from leaves(child, depth + 1)


def _reports_failure(text: str, data: Any) -> bool:
    if exit_code := _EXIT_CODE.search(text, 0, 60):
        return int(exit_code[1]) != 0
    if isinstance(data, Mapping):
        fields = {str(key).lower(): str(value).lower() for key, value in data.items() if len(data) < 12}
        if any(fields.get(key, "") not in _BLANKS for key in ("error", "errors", "exception")):
            return True
        if any(fields.get(key) == "false" for key in ("ok", "success", "found", "exists")):
            return True
        if fields.get("status") in _FAILED_STATES or "true" in (
            fields.get("iserror"),
            fields.get("is_error"),
        ):
            return True
        if any(_NOT_FOUND.search(fields.get(key, "")[:_SHORT_RESULT]) for key in ("message", "detail")):
            return True
        if "error" in fields:
            return False
    if text[:1] in ("{", "[") and data is not None:
        return False
    one_line = len(text) < _SHORT_RESULT and "\n" not in text
    return bool(_FAILURE_OPENING.match(text[:_SHORT_RESULT]) or (one_line and _NOT_FOUND.search(text)))


def _says_nothing(text: str, data: Any, call: Call | None) -> bool:
    """A result that is blank, or only repeats what it was asked, shows nothing to exist."""
    if data is None and len(text) < _SHORT_RESULT and _NOTHING.match(text):
        return True
    blanks = _BLANKS if data is not None else _BLANKS - {"0", "false"}
    echoes = {str(leaf).lower() for leaf in leaves(call.args)} if call and call.args else set()
    return all(
        (shown := str(leaf).lower()) in blanks or shown in echoes
        for leaf in (leaves(data) if data is not None else [text])
    )
