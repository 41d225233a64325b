"""What later calls showed of a write: that it took effect after all, that it did not, or that it was undone."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

from langgraph_uq.conversation.dates import dates_in
from langgraph_uq.conversation.history import History, PastCall
from langgraph_uq.conversation.lexicon import plain
from langgraph_uq.conversation.lexicon.spotting import has
from langgraph_uq.conversation.likeness import Gist, gist_of, is_count, stems
from langgraph_uq.conversation.numbers import amount_key, as_number, numerals_in
from langgraph_uq.conversation.operations import ADDS, UNDOES, nouns, only_looks, operation_of, spaced
from langgraph_uq.conversation.outcomes import write_outcome
from langgraph_uq.conversation.rows import contents_of
from langgraph_uq.conversation.state_words import kinds_named
from langgraph_uq.conversation.structure import leaves
from langgraph_uq.conversation.text import fold
from langgraph_uq.conversation.values import looks_like_identifier, names_a_reference

_RECENT_CALLS = 100
_MOST_ENTRIES = 300
_TOKEN = re.compile(r"[A-Za-z0-9][\w@-]{3,80}", re.A)
_LEDGER = re.compile(
    r"transac|history|ledger|statement|activity|sent|outbox|movim|mouvement|umsatz|buchung|extra[ct]+o|операци|交易|取引"
)
_NOT_DONE = re.compile(r"\b(?:available|free|unpaid|awaiting|overdue|due|draft|disponible|libre|frei)\b")
_GONE = {"cancelled", "deleted", "refunded", "expired", "rejected"}


def calls_after(past: PastCall, history: History) -> list[PastCall]:
    return [each for each in history.calls[-_RECENT_CALLS:] if each.message > past.message and each.executed]


def is_lookup(past: PastCall) -> bool:
    return not past.tool.is_thought and (not past.writes or only_looks(past.tool))


def checked(past: PastCall, gist: Gist, history: History) -> tuple[Literal["shown", "not shown"], PastCall] | None:
    """For a write whose outcome is unknown, what a later lookup says. None where there has been none."""
    checks = [each for each in calls_after(past, history) if _could_tell(each, past, gist)]
    for check in reversed(checks[-5:]):
        if check.outcome == "ok" and _shows(check, past, gist, history):
            return "shown", check
    return ("not shown", checks[-1]) if checks else None


def was_undone(past: PastCall, gist: Gist, history: History) -> bool:
    """Or came to nothing, or what it acts on has changed since: in each case there is reason to do it again."""
    receipts, adds = receipts_of(past), operation_of(past.tool) in ADDS
    for later in calls_after(past, history):
        operation = operation_of(later.tool)
        if is_lookup(later):
            if _shows_setback(later, receipts, gist, history, adds=adds):
                return True
        elif later.writes and operation != "wait" and write_outcome(later) != "failed":
            given = {plain(str(leaf)[:200]).lstrip("#") for leaf in leaves(later.call.args or {})}
            related = not given or bool(given & {*receipts, *gist.names, *map(plain, gist.texts.values())})
            if later.call.name == past.call.name and adds:
                continue
            if (
                not adds
                or operation == "switch"
                or (related and (operation in UNDOES or "checkout" in later.call.name))
            ):
                return True
            if not gist.amounts and operation not in ADDS and (related or not (gist.names or gist.texts)):
                return True
    return False


def receipts_of(past: PastCall) -> set[str]:
    """The identifiers that its result brought."""
    text = past.answer.text[:2000] if past.answer else ""
    found = {token for token in _TOKEN.findall(text) if looks_like_identifier(token) or token.isdigit()}
    found |= set(re.findall(r"(?:#|(?:id|number)\W{1,4})(\d{1,3})\b", text, re.I))
    return {token.lower() for token in found if token not in past.call.canonical}


def _shows_setback(lookup: PastCall, receipts: set[str], gist: Gist, history: History, *, adds: bool) -> bool:
    asked = plain(lookup.call.canonical[:2000])
    if not adds:
        return (
            lookup.failed or not any(receipt in asked for receipt in receipts) or _went_wrong(_text_of(lookup)[:1000])
        )
    if any(receipt in asked for receipt in receipts) and (
        lookup.outcome != "ok" or _went_wrong(_text_of(lookup)[:1000])
    ):
        return True
    marks = receipts or set(gist.names)
    return any(any(mark in text for mark in marks) and _went_wrong(text) for _, _, text in _entries(lookup, history))


def _text_of(past: PastCall) -> str:
    values = " ; ".join(map(str, leaves(past.data))) if past.data is not None else ""
    return plain((values or (past.answer.text if past.answer else ""))[:5000])


def _went_wrong(text: str) -> bool:
    return has("outcomes", "failed", text) or bool(_GONE & kinds_named(text))


def _could_tell(check: PastCall, past: PastCall, gist: Gist) -> bool:
    """Any lookup might, except one that broke down, or that is plainly about something else."""
    same_script = check.call.name == past.call.name and check.call.key != past.call.key and not gist.values
    unclear = check.writes and check.tool.writes_in_doubt and operation_of(check.tool) is None
    if not (is_lookup(check) or same_script or (unclear and check.call.name != past.call.name)):
        return False
    if operation_of(check.tool) == "wait" or write_outcome(check) == "unknown":
        return False
    if check.failed and has("outcomes", "passing", _text_of(check)):
        return False
    if is_about_another_record(check, past):
        return False
    own = stems(f"{spaced(past.call.name)} {past.call.canonical}")
    theirs = stems(f"{spaced(check.call.name)} {check.call.canonical} {_text_of(check)}")
    return bool(own & theirs or _LEDGER.search(check.call.name)) or not gist_of(check.call.args or {}, check.tool).names


def is_about_another_record(check: PastCall, past: PastCall) -> bool:
    """It passes another identifier in the write's own argument, and the write's is not in what came back."""
    written, asked = past.call.args or {}, check.call.args or {}
    shared = [name for name in written if names_a_reference(name) and isinstance(asked.get(name), str | int)]
    own, shown = plain(past.call.canonical), plain(check.answer.text if check.answer else "")
    return bool(shared) and not any(
        plain(str(asked[name])).lstrip("#") in own or plain(str(written[name])).lstrip("#") in shown for name in shared
    )


def _entries(past: PastCall, history: History) -> Iterator[tuple[Mapping[str, object], str, str]]:
    """Each row or line of a result: its fields, where it sits, and its values as text."""
    contents = contents_of(past, history)
    for row in contents.rows[:_MOST_ENTRIES]:
        own = [
            value
            for value in row.fields.values()
            if not (isinstance(value, list) and any(isinstance(each, Mapping) for each in value[:1]))
        ]
        yield row.fields, row.path, plain(" ; ".join(map(str, leaves([row.key, own], 37)))[:1000])
    if not any(row.listed for row in contents.rows):
        for line in contents.prose.split("\n", _MOST_ENTRIES)[:_MOST_ENTRIES]:
            yield {}, "", plain(line[:1000])


def _shows(check: PastCall, past: PastCall, gist: Gist, history: History) -> bool:
    """Whether the lookup has an entry that the write left. The thing that it acts on was there before."""
    operation = operation_of(past.tool)
    if operation not in (*ADDS, None) and not (gist.amounts or any(map(is_count, gist.values))):
        # It makes nothing new. Whether it left its record cancelled or closed is a matter of that record's state.
        return False
    asked, made = plain(check.call.canonical), _what_it_makes(past)
    names = [name for name in gist.names if name not in asked]
    is_about_it = len(names) < len(gist.names) or any(name in _text_of(check) for name in names)
    before = [each for each in history.calls[-_RECENT_CALLS:] if each.message < past.message and each.answer][-10:]
    known = plain(" ".join(each.answer.text[:20_000] for each in before if each.answer) + past.call.canonical)
    told = " ".join(message.text[:5000] for message in history.messages[:3] if message.role == "system")
    today, own_days = _days(told), _days(past.call.canonical[:3000])
    for fields, path, text in _entries(check, history):
        is_record, words = len(fields) > 1 or bool(path), stems(text)
        worded = any(
            len(each := stems(part)) > 1 and len(each & words) >= 0.8 * len(each) for part in gist.texts.values()
        )
        amounts = numerals_in(fold(text)) if gist.amounts else set()
        counted = all({amount_key(a), amount_key(a / 100)} & amounts for a in gist.amounts)
        named = not names or any(name in text for name in names)
        is_fresh = is_about_it and has("outcomes", "fresh", text) and (bool(path) or not is_record)
        if not (worded or (counted and (gist.amounts or gist.names or gist.dates) and (named or is_fresh))):
            continue
        days = _days(text)
        other_day = days and (today or gist.dates) and not days & (own_days if gist.dates else today | own_days)
        denied = not is_record and has("states", "none", text) and not worded
        unworded = " ".join(word for word in text.split() if word not in known)
        not_done = _went_wrong(unworded) or (_NOT_DONE.search(unworded) and not worded)
        if other_day or denied or not_done or _contradicts(fields, gist, past):
            continue
        if (worded and named and counted and text not in known) or _records_the_sum(fields, gist, operation):
            return True
        place = f"{check.call.name} {path}"
        in_a_list = (_LEDGER.search(place) and operation != "refund") or made.search(spaced(path))
        tokens = _identifiers(fields, text) - (set(gist.names) if in_a_list else set())
        is_new = any(token not in known for token in tokens)
        if tokens and not is_new and not worded and not is_fresh:
            continue
        is_paid = operation == "pay" and "paid" in kinds_named(text)
        # In prose, a new identifier may be anyone's, unless the line also says that something was done.
        is_trace = is_fresh or (is_new and (is_record or has("outcomes", "done", text)))
        is_trace = is_trace or bool(days & own_days and (is_new or made.search(spaced(path))))
        of_its_kind = in_a_list or is_fresh or is_paid or made.search(f"{spaced(check.call.name)} {text}")
        if of_its_kind and (counted if gist.amounts else is_trace and not gist.texts):
            return True
    return False


def _days(text: str) -> set[tuple[int, int]]:
    return {day[1:] for day in dates_in(fold(text))}


def _identifiers(fields: Mapping[str, object], text: str) -> set[str]:
    numbered = {str(value) for name, value in fields.items() if names_a_reference(str(name)) and isinstance(value, int)}
    return numbered | {token for token in _TOKEN.findall(text) if looks_like_identifier(token) and not dates_in(token)}


def _records_the_sum(fields: Mapping[str, object], gist: Gist, operation: str | None) -> bool:
    """ "amount_refunded": 20, after a refund of 20."""
    holders = (str(name) for name, value in fields.items() if as_number(value) in gist.amounts)
    return operation == "refund" and any("refunded" in kinds_named(spaced(name)) for name in holders)


def _what_it_makes(past: PastCall) -> re.Pattern[str]:
    """The words of its name, less those for what it acts on: an order is no sign of "refund_order"."""
    words = nouns(past.call.name)
    if (operation := operation_of(past.tool)) in ("pay", "refund", "ship"):
        words = frozenset(word for word in words if has("operations", operation, word))
    targets = (nouns(name) for name in past.call.args or {} if names_a_reference(name))
    starts = sorted(stems(" ".join(words.difference(*targets))))
    return re.compile(rf"(?<![a-z])(?:{'|'.join(map(re.escape, starts)) or '(?!)'})(?![a-z]{{0,9}}(?:able|ee)\b)")


def _contradicts(fields: Mapping[str, object], gist: Gist, past: PastCall) -> bool:
    """A field that the entry shares with the call holds something else."""
    shown = gist_of({name: fields[name] for name in past.call.args or {} if name in fields}, past.tool)
    if any(path in gist.values and values != gist.values[path] for path, values in shown.values.items()):
        return True
    return bool(shown.words and gist.words and not shown.words & gist.words)
