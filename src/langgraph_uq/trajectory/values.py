"""A call's arguments as single values, each with the kind of thing it is."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from langgraph_uq.trajectory.numbers import as_number
from langgraph_uq.trajectory.schema import Schema
from langgraph_uq.trajectory.text import name_words

Kind = Literal["identifier", "number", "date", "name", "prose", "choice"]

_REFERENCE_WORDS = {"id", "ids", "uuid", "guid", "sku", "ref", "reference", "email", "iban", "isbn", "phone"}
_REFERENCE_ENDINGS = {"number", "numbers", "no", "code", "codes"}
_COUNTED_WORDS = {"page", "line", "of", "max", "min", "total", "status", "language", "currency", "country"}
# The agent is expected to make these up.
_AUTHORED_WORDS = {"title", "subject", "body", "content", "text", "message", "note", "notes", "comment"}
_AUTHORED_WORDS |= {"description", "summary", "reason", "query", "command", "expression", "idempotency"}
_AUTHORED_WORDS |= {"filename", "password", "nonce", "slug", "pattern", "format", "timezone", "encoding"}
_ISO_DATE = re.compile(r"\d{4}[-/]\d{1,2}[-/]\d{1,2}(?:[T ]\d.*)?$")
_LOCAL_DATE = re.compile(r"\d{1,2}[-/.]\d{1,2}[-/.]\d{4}$")
_MEASURE = re.compile(r"[$€£]?-?[\d.,:]+ ?(?:[a-z]{1,5}|%)?$|P(?:\d+[YMWD])*(?:T(?:\d+[HMS])+)?$")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+$")
_CODE = re.compile(r"#?(?=.*\d)[\w-]{4,}$")
_LONGEST_NAME_WORDS = 6
_DEEPEST = 12


@dataclass(frozen=True, slots=True)
class Value:
    argument: str
    path: str
    """The argument and any fields under it, with "[]" for a list: "legs[].date"."""
    raw: Any
    kind: Kind
    schema: Mapping[str, Any]

    @property
    def text(self) -> str:
        return str(self.raw).strip()


@lru_cache(maxsize=4096)
def names_a_reference(field: str) -> bool:
    """Whether a field's name says that it points at something: "order_id", "ticketNumber"."""
    parts = name_words(field)
    if not parts or "idempotency" in parts:
        return False
    return parts[-1] in _REFERENCE_WORDS or (
        len(parts) > 1 and parts[-1] in _REFERENCE_ENDINGS and _COUNTED_WORDS.isdisjoint(parts)
    )


def looks_like_identifier(text: str) -> bool:
    return len(text) < 200 and bool(_EMAIL.match(text) or (_CODE.match(text) and not _MEASURE.match(text)))


def values_of(args: Mapping[str, Any], schema: Schema) -> Iterator[Value]:
    for argument, raw in args.items():
        yield from _walk(raw, argument, argument, argument, schema.properties.get(argument), schema, 0)


def _walk(raw: Any, argument: str, path: str, field: str, node: Any, schema: Schema, depth: int) -> Iterator[Value]:
    if raw is None or raw == "" or depth > _DEEPEST:
        return
    own = schema.resolve(node)
    if isinstance(raw, dict):
        properties = own["properties"] if isinstance(own.get("properties"), Mapping) else {}
        for name, child in raw.items():
            yield from _walk(child, argument, f"{path}.{name}", name, properties.get(name), schema, depth + 1)
    elif isinstance(raw, list):
        item = {"description": own.get("description"), **schema.resolve(own.get("items"))}
        for child in raw:
            yield from _walk(child, argument, f"{path}[]", field, item, schema, depth + 1)
    else:
        yield Value(argument, path, raw, _kind_of(raw, field, own), own)


def _kind_of(raw: Any, field: str, schema: Mapping[str, Any]) -> Kind:
    if isinstance(raw, bool) or "enum" in schema or "const" in schema or raw == schema.get("default"):
        return "choice"
    text = str(raw).strip()
    if _ISO_DATE.match(text) or _LOCAL_DATE.match(text):
        return "date"
    if names_a_reference(field) and len(text) < 200:
        return "identifier"
    if not isinstance(raw, str):
        return "number"
    if not _AUTHORED_WORDS.isdisjoint(name_words(field)) or len(text.split(None, 9)) > _LONGEST_NAME_WORDS:
        return "prose"
    if looks_like_identifier(text):
        return "identifier"
    if as_number(text) is not None:
        is_code = text.isdigit() and len(text) > 4 and schema.get("type") not in ("number", "integer")
        return "identifier" if is_code and "amount" not in name_words(field) else "number"
    return "name" if len(text) < 200 else "prose"
