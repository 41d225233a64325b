"""The values that a lookup offers for an argument, and those that the user's words leave."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from langgraph_uq.conversation import fields
from langgraph_uq.conversation.dates import iso_dates_in
from langgraph_uq.conversation.dialogue.mentions import shape_of, terms_in
from langgraph_uq.conversation.history import History, PastCall
from langgraph_uq.conversation.lexicon import plain
from langgraph_uq.conversation.lexicon.spotting import has
from langgraph_uq.conversation.operations import spaced
from langgraph_uq.conversation.options import thing_of
from langgraph_uq.conversation.records import value_key
from langgraph_uq.conversation.rows import Contents, Row, contents_of
from langgraph_uq.conversation.structure import leaves
from langgraph_uq.conversation.text import name_words
from langgraph_uq.conversation.unknowns.talk import Said, code_of, codes_in, is_code
from langgraph_uq.conversation.values import names_a_reference

MOST_CANDIDATES = 200
_MOST_ROWS = 400
_LONGEST_DESCRIPTION = 600
_LONGEST_PROSE = 20_000
_STEM = 5
_ROLES = {"from", "to", "source", "target", "destination"}
_ENVELOPES = {"", "result", "results", "data", "items", "rows", "records", "matches", "values", "content", "output"}


@dataclass(frozen=True)
class Candidate:
    """`parts` are the records or lines that speak of it."""

    parts: tuple[Any, ...] = field(repr=False)

    @cached_property
    def terms(self) -> frozenset[str]:
        texts = (" ; ".join(str(leaf)[:120] for leaf in islice(leaves(part), 60)) for part in self.parts)
        text = " ; ".join(each[:_LONGEST_DESCRIPTION] for each in texts)
        return frozenset((*terms_in(text), *(f"{month}/{day}" for _, month, day in iso_dates_in(text))))


Candidates = Mapping[str, Candidate]


@lru_cache(maxsize=4096)
def kind_named(name: str) -> tuple[str, ...]:
    """("order",) for "order_id" and "Orders". Only the start of each word counts, since endings differ."""
    return tuple(word[:_STEM] for word in thing_of(name) if word not in _ROLES)


def offered(past: PastCall, argument: str, kind: tuple[str, ...], history: History, *, by_code: bool) -> Candidates:
    """From records, tables or lines. Only an argument that is given `by_code` is sought under other names."""
    known: dict[object, Candidates] = history.notes.setdefault(__name__, {})
    if (key := (past, argument, kind, by_code)) not in known:
        known[key] = _offered(past, argument, kind, contents_of(past, history), by_code)
    return known[key]


def _offered(past: PastCall, argument: str, kind: tuple[str, ...], contents: Contents, by_code: bool) -> Candidates:
    rows = contents.rows[:_MOST_ROWS]
    found = [each for row in rows for each in _named(row, argument, kind, by_code)]
    if not found and by_code and kind and speaks_of(past, kind):
        found = [each for row in rows if row.key in _ENVELOPES for each in _identified(row)]
        found = found or ([] if any(row.listed for row in rows) else list(_listed(past, contents.prose)))
    if not found and not by_code and kind and speaks_of(past, kind):
        found = [(row.fields["name"], row.fields) for row in rows if row.listed and _is_scalar(row.fields.get("name"))]
        found = found or _bare_values(past.data)
    if not found and fields.has(argument, "file"):
        found = _files(past, contents.prose)
    return _keyed(found)


def listed_in(past: PastCall, history: History) -> Candidates:
    """Whatever it lists, for a question that no known argument is behind. Of nested lists, the outermost."""
    contents = contents_of(past, history)
    rows = [row for row in contents.rows[:_MOST_ROWS] if row.listed]
    if rows:
        siblings = (row for row in rows if row.path == rows[0].path)
        return _keyed([next(_identified(row), (f"row {at}", row.fields)) for at, row in enumerate(siblings)])
    return _keyed(_files(past, contents.prose) or _bare_values(past.data) or list(_listed(past, contents.prose)))


def _keyed(found: Sequence[tuple[Any, Any]]) -> Candidates:
    return {value_key(value): Candidate((value, part)) for value, part in found[:MOST_CANDIDATES]}


def _bare_values(data: Any) -> list[tuple[Any, Any]]:
    """A list of names, alone or as the only list of an envelope."""
    lists = [each for each in (data.values() if isinstance(data, dict) else [data]) if isinstance(each, list)]
    return [(each, each) for each in lists[0][:MOST_CANDIDATES] if _is_scalar(each)] if len(lists) == 1 else []


def _files(past: PastCall, prose: str) -> list[tuple[Any, Any]]:
    if all(use.action != "list" for use in past.effect.files):
        return []
    lines = prose[:_LONGEST_PROSE].splitlines()
    names = [line.split()[-1] for line in lines if line.strip() and not line.startswith("total ")]
    return [(name, name) for name in (lines[0].split() if len(lines) == 1 else names) if name.strip(".")]


def _named(row: Row, argument: str, kind: tuple[str, ...], by_code: bool) -> Iterator[tuple[Any, Any]]:
    """Under a field that is named for the kind, or as the identifier of a record in a collection that is."""
    if not by_code:
        if row.listed and _is_scalar(row.fields.get(argument)):
            yield row.fields[argument], row.fields
        return
    named = False
    for name, value in row.fields.items():
        if name == argument or _is_of(str(name), kind):
            if _is_scalar(value) and (name == argument or names_a_reference(str(name)) or is_code(str(value))):
                named = True
                yield value, row.fields
            elif isinstance(value, list):
                yield from ((each, each) for each in value[:MOST_CANDIDATES] if _is_scalar(each))
    collection = row.path.split()[-1 - is_code(row.key) :][:1] if not named else []
    if collection and _is_of(collection[0], kind):
        yield from _identified(row)


@lru_cache(maxsize=8192)
def _is_of(name: str, kind: tuple[str, ...]) -> bool:
    """ "saved_cards" and "card_type" are both about a card."""
    return bool(kind) and kind in (kind_named(name)[-len(kind) :], kind_named(name)[:-1])


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | int) and not isinstance(value, bool) and 0 < len(str(value)) < 100


def _identified(row: Row) -> Iterator[tuple[Any, Any]]:
    bare = (value for name, value in row.fields.items() if not kind_named(str(name)) and _is_scalar(value))
    first = next(iter(row.fields.values()), None)
    otherwise = row.key if is_code(row.key) else first if row.listed and is_code(str(first)) else None
    if (value := next(bare, otherwise)) is not None:
        yield value, row.fields


def speaks_of(past: PastCall, kind: tuple[str, ...]) -> bool:
    about = f"{past.call.name} {past.tool.description[:60]} {' '.join(map(str, (past.call.args or {}).values()))[:300]}"
    return kind[0] in {word.removesuffix("s")[:_STEM] for word in name_words(about)}


def _listed(past: PastCall, prose: str) -> Iterator[tuple[Any, Any]]:
    """A bare list, the rows that a database driver prints, or the commonest shape of identifier in a text."""
    if isinstance(past.data, list):
        cells = ((next(leaves(each), None), each) for each in past.data[:MOST_CANDIDATES])
        yield from ((first, each) for first, each in cells if _is_scalar(first))
        return
    text = prose[:_LONGEST_PROSE]
    codes = [each for each in codes_in(text) if code_of(each) not in past.call.canonical]
    shapes = [re.sub(r"\d+", "9", code_of(each))[:4] for each in codes]
    usual = next((shape for shape, _ in Counter(shapes).most_common(1)), None)
    kept = [each for each, shape in zip(codes, shapes, strict=True) if shape == usual]
    for each, following in zip(kept, [*kept[1:], None], strict=False):
        line_start, line_end = text.rfind("\n", 0, each.start()) + 1, text.find("\n", each.end())
        end = min(following.start() if following else len(text), line_end if line_end > 0 else len(text))
        yield code_of(each), text[line_start if "\n" in text.strip() else each.start() : end]


def merged(known: Candidates, found: Candidates, past: PastCall, *, narrows: bool) -> Candidates:
    """A search that returns some of the known ones narrows them. Fetching one by its identifier only describes it."""
    described = {
        key: Candidate((*known[key].parts[:2], *each.parts[1:])) if key in known else each
        for key, each in found.items()
    }
    asked_for = {value_key(leaf) for leaf in islice(leaves(past.call.args or {}), 100)}
    by_identifier = any(key in asked_for or (len(key) > 3 and key in past.call.canonical.lower()) for key in found)
    if narrows and found.keys() <= known.keys() and not by_identifier:
        return described
    return dict(islice({**known, **described}.items(), MOST_CANDIDATES))


def left_by(said: Sequence[Said], candidates: Candidates, ignored: frozenset[str]) -> int:
    """How many the user could still mean. To name several, or to pick by a rule, leaves no doubt either."""
    left = list(candidates)
    for each in said:
        if len(left) == 1:
            break
        codes = {value_key(code): before for code, before in each.codes.items()}
        named = [key for key in candidates if key in codes and not terms_in(key) & each.ruled_out]
        if named:
            is_either = any(has("consent", "or", plain(codes[key][-6:])) for key in named)
            left = named if is_either else named[:1]
        elif {_shape(code) for code in codes if code not in candidates} & {_shape(left[0])} - {None, "@"}:
            left = left[:1]
        else:
            left = _described(each, left, candidates, ignored)[: 1 if each.picks else None]
    return len(left)


def _shape(code: str) -> str | None:
    return shape_of(code.replace("-", ""))


def _described(said: Said, left: list[str], candidates: Candidates, ignored: frozenset[str]) -> list[str]:
    heard = said.terms - said.evasive_terms - ignored
    shared = {key: heard & candidates[key].terms for key in left}
    common = frozenset.intersection(*shared.values())
    if all(terms == common for terms in shared.values()):
        return left
    # "Not received" does not rule out not_received.
    denials = {key for key in left if said.ruled_out and has("negation", "denies", plain(spaced(key)))}
    hits = {
        key: len(terms) if key in denials else len(terms - said.ruled_out) - len(terms & said.ruled_out)
        for key, terms in shared.items()
    }
    return [key for key in left if hits[key] == max(hits.values())]
