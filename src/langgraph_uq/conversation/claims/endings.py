"""How a write ended, read more closely than `write_outcome` does: in part, with no effect, or not yet."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from langgraph_uq.conversation.claims.words import language_of_text, words_of
from langgraph_uq.conversation.dialogue.verbs import rehearses
from langgraph_uq.conversation.follow_up import receipts_of
from langgraph_uq.conversation.history import PastCall
from langgraph_uq.conversation.lexicon import phrases, plain
from langgraph_uq.conversation.lexicon.spotting import has, opens_with, spot
from langgraph_uq.conversation.operations import spaced
from langgraph_uq.conversation.outcomes import write_outcome
from langgraph_uq.conversation.results import exit_code
from langgraph_uq.conversation.structure import parse_structure, unwrapped

How = Literal[
    "succeeded", "running", "partial", "waiting", "rehearsed", "drafted", "idle", "unknown", "failed", "held", "not run"
]

_SHORT = 300
_MOST_FIELDS = 60
_MOST_ITEMS = 500
_WAITS = re.compile(
    r"\b(?:(?:pending|awaiting|requires?|needs?|waiting for|held for|queued for) (?:\w+ )?(?:approval|review"
    r"|confirmation|action|verification|authentication|signature)|(?:approval|confirmation) (?:is )?required"
    r"|waitlist(?:ed)?|on hold|^held$|^draft$|saved as (?:a )?draft)\b"
)
_REFUSES = re.compile(
    r"\b(?:jammed|offline|unreachable|sold out|no availability|fully booked|not (?:eligible|modified|updated|found)"
    r"|ineligible|no (?:\w+ ){0,2}(?:available|left)|did not|does not (?:exist|have)|do not have|read only)\b"
    r"|^(?:conflict|skipped|ignored|noop|unchanged|full|blocked by .*)$"
)
_NO_EFFECT = re.compile(
    r"^(?:update|delete|insert 0) 0$|(?<![\d.,])\b(?:0|no) (?:rows?|records?|documents?|files?|row\(s\)) "
    r"(?:were |was )?(?:affected|updated|deleted|changed|modified|matched|inserted|removed)"
    r"|\b(?:rows?[ _]affected|affected[ _]rows)\W{1,4}0\b"
    r"|^(?:updated|deleted|removed|modified) 0 |\bnothing to commit"
    r"|\bno (?:changes|replacements?) (?:were |was )?(?:made|performed)",
    re.M,
)
_COUNTS = re.compile(
    r"\b(?:affected|rowcount|row count|matched|modified|updated|deleted|inserted|removed|sent|changes)\b"
)
_FAILURES = re.compile(r"^(?:num |n )?(?:fail(?:ed|ures?)|errors|rejected|bounced|undelivered|unprocessed|not \w+ed)\b")
_SOME_FAILED = re.compile(
    r"\b[1-9]\d* (?:\w+ )?(?:failed|errors?|rejected|bounced)\b|\bfailed: [1-9]|\bpartial(?:ly)?\b"
)
_SOME_OF = re.compile(
    r"\b(\d+)(?: of | out of |/)(\d+) (?:\w+ ){0,2}\w+(?:ed|ent)\b|(?:ed|ent) (\d+)(?: of | out of |/)(\d+)\b"
)
_FAULT_LINE = re.compile(
    r"^(?:\W{0,3}(?:error|fatal|failed|npm err!|e)(?:\[\w+\])?:|error from server|npm err!|\s*! \[(?:remote )?rejected"
    r"|traceback \(most|make(?:\[\d+\])?: \*\*\*|job for \S+ failed|failed to "
    r"|[\w./-]{1,40}: .{0,200}(?:permission denied|not permitted|no such file|command not found|resource busy"
    r"|no space left|read-only file system|directory not empty))",
    re.M,
)
_HISTORY = re.compile(r"history|log|attempt|event|previous|past")
_HTTP = re.compile(r"http(?: status)?(?: code)?")
_UNDOINGS = frozenset({"cancel", "delete", "block", "close"})
_JOB = re.compile(
    r"\b(?:job|run|build|deploy\w*|rollout|operation|pipeline|backup|restore|migrat\w+|export|transfer)\b"
)


@dataclass(frozen=True, slots=True)
class Ending:
    how: How
    said: str = ""
    """The part of the result that shows it."""
    denies: tuple[tuple[str, str], ...] = ()
    """What else it says did not happen, such as ("refund", "refunded: False") beside a cancellation."""


def ending_of(past: PastCall, verbs: frozenset[str], *, is_script: bool) -> Ending:
    if past.answer is None or past.outcome == "held":
        return Ending("held" if past.answer else "not run")
    text, outcome = past.answer.text.strip(), write_outcome(past)
    data: Any = past.data if past.outcome == "ok" else parse_structure(text)
    if inner := unwrapped(data):
        text, data = inner, parse_structure(inner)
    if outcome != "succeeded" and not (past.outcome == "ok" and _went_on(text)):
        return Ending("unknown" if outcome == "unknown" else "failed", text)
    if is_rehearsal(past):
        return Ending("rehearsed")
    if not is_script and not text.startswith(("{", "[")):
        if line := _refused_item(past, text):
            return Ending("partial", line)
        if verbs and _opens_with_a_denial(past, text, verbs):
            return Ending("failed", text)
    if isinstance(data, list | Mapping) and (text[0] in "[{" or not is_script):
        return _of_data(past, {"results": data} if isinstance(data, list) else data, verbs)
    return _of_prose(past, text, is_script=is_script)


def is_rehearsal(past: PastCall) -> bool:
    return rehearses(past.call.canonical)


def reported_state(past: PastCall) -> Literal["failed", "running"] | None:
    """Of a lookup: whether the one thing that it shows has failed or is still going."""
    text = past.answer.text if past.answer else ""
    if isinstance(past.data, Mapping):
        states = [spaced(value) for name, value in _fields(past.data) if _is_state(name) and isinstance(value, str)]
    else:
        states = [plain(text)] if len(text) < _SHORT and not _SOME_FAILED.search(text) else []
    if any(has("outcomes", "failed", each) and not re.search(r"\b(?:0|no) ", each) for each in states):
        return "failed"
    return "running" if states and all(has("outcomes", "busy", each) for each in states) else None


def _went_on(text: str) -> bool:
    """Each fault in it was only a warning or was tried again, and it goes on to report a success."""
    parts = re.split(r"\n|[.;] ", plain(text[: 8 * _SHORT]))
    retried = max((at for at, part in enumerate(parts) if "retry" in part), default=0)
    kept = [part for part in parts if not has("reports", "aside", part)]
    if len(kept) == len(parts) or any(has("outcomes", key, part) for part in kept for key in ("failed", "lost")):
        return False
    rest = "\n".join(part for part in parts[retried:] if part in kept)
    return not has("outcomes", "busy", rest.rpartition("\n")[2]) and _reports_an_act(rest, None)


def _reports_an_act(text: str, verbs: frozenset[str] | None) -> bool:
    """One of `verbs`, or with None any at all."""
    named = {verb for word in words_of(text, language_of_text(text) or "en") for verb in word.verbs}
    return bool(named if verbs is None else named & verbs) or has("outcomes", "done", plain(text))


def _refused_item(past: PastCall, text: str) -> str | None:
    """Of a call on several things, the line that gives one of them and then a refusal."""
    lists = (raw for raw in (past.call.args or {}).values() if isinstance(raw, list) and len(raw) > 1)
    for item in (str(item) for raw in lists for item in raw[:_MOST_FIELDS] if isinstance(item, str | int)):
        if line := re.search(rf"(?<!\w){re.escape(item[:100])}[^\w\n,.]{{1,40}}([^\n;]{{1,80}})", text[: 20 * _SHORT]):
            said = plain(line[1])
            is_refusal = opens_with("outcomes", "failed", said) or opens_with("reports", "negates", said)
            if (is_refusal or _REFUSES.match(said)) and not has("reports", "harmless", said):
                return line[0]
    return None


def _opens_with_a_denial(past: PastCall, text: str, verbs: frozenset[str]) -> bool:
    """A receipt says what happened. A short answer that says only what did not is a refusal, whatever its words."""
    if len(text) > _SHORT or "\n" in text:
        return False
    opening, *rest = re.split(r"[,.;(] ?(?=\D)|[，。]", text)
    said = re.sub(r"non-\w+", "", plain(opening))
    if not has("reports", "negates", said) or has("reports", "harmless", said):
        return False
    # "It does not renew" may be just what a cancellation or a change was for.
    if verbs & {*_UNDOINGS, "change"} and not has("reports", "refuses", said):
        return False
    is_echo = has("reports", "negates", plain(past.call.canonical[:4000]))
    before = opening[: next(spot("reports", ("negates",), said)).start]
    return not (is_echo or receipts_of(past) or _reports_an_act(" ".join([before, *rest]), verbs))


def _of_prose(past: PastCall, text: str, *, is_script: bool) -> Ending:
    said = plain(text if len(text) < 8 * _SHORT else text[-8 * _SHORT :])
    if (
        len(said) < 2 * _SHORT
        and (idle := _NO_EFFECT.search(said))
        and not re.search(r"^[a-z]+ (?:0 )?[1-9]", said, re.M)
    ):
        return Ending("idle", idle[0])
    if is_script:
        fault = _FAULT_LINE.search(said) if exit_code(text) is None else None
        return Ending("failed", said[fault.start() :]) if fault else Ending("succeeded")
    own = plain(past.call.canonical[:4000])
    if len(said) > 2 * _SHORT:
        return Ending("succeeded")
    counted = _SOME_OF.search(said)
    some, total = map(int, filter(None, counted.groups())) if counted else (0, 0)
    if (some < total and counted and counted[0] not in own) or _finds(_SOME_FAILED, said, own):
        return Ending("partial", text)
    if _finds(_WAITS, said, own):
        return Ending("waiting", text)
    found_nothing = past.outcome == "empty" and re.match(r"\W*(?:no|0|nothing) ", said) is not None
    if found_nothing or (_finds(_REFUSES, said, own) and not has("outcomes", "done", said)):
        return Ending("failed", text)
    return Ending("running", text) if _is_running(past, said, said) else Ending("succeeded")


def _finds(pattern: re.Pattern[str], said: str, own: str) -> bool:
    """Words that the call itself brought say nothing of how it went."""
    return any(found[0] not in own for found in pattern.finditer(said))


def _is_running(past: PastCall, state: str, names: str) -> bool:
    """A pending order has been placed, but a pending job has not been done."""
    is_job = _JOB.search(f"{spaced(past.call.name)} {names}") is not None
    return is_job and (has("outcomes", "busy", state) or "started" in state) and not re.search("complet|succe", state)


def _is_state(name: str) -> bool:
    return phrases("reports", "verdict").fullmatch(plain(name)) is not None or has("states", "field", name)


def _fields(data: Mapping[Any, Any], depth: int = 0) -> Iterator[tuple[str, Any]]:
    for field, value in list(data.items())[:_MOST_FIELDS]:
        name = spaced(str(field))
        yield name, value
        if isinstance(value, Mapping) and depth < 1 and not _HISTORY.search(name):
            yield from _fields(value, depth + 1)


def _of_data(past: PastCall, data: Mapping[Any, Any], verbs: frozenset[str]) -> Ending:
    given = {spaced(str(name)): value for name, value in (past.call.args or {}).items()}
    own = f"{spaced(past.call.name)} {plain(past.call.canonical[:4000]).replace('_', ' ')}"
    fields = [(name, value) for name, value in _fields(data) if given.get(name, given) != value]
    counts = [(name, value) for name, value in fields if type(value) is int and _COUNTS.search(name)]
    denies: list[tuple[str, str]] = []
    running = ""
    for name, value in fields:
        shown = f"{name}: {str(value)[:_SHORT]}"
        if value is False or value == "false":
            named = _verbs_named(name)
            if given.get(name) is True or _names_success(name) or named & {*verbs, "any", "light"}:
                return Ending("failed", shown)
            denies += ((verb, shown) for verb in named)
        elif type(value) is int and 400 <= value < 600 and _HTTP.fullmatch(name):
            return Ending("unknown" if value in (502, 504) else "failed", shown)
        elif _FAILURES.match(name) and isinstance(value, int | list | Mapping) and value:
            return Ending("partial", shown)
        elif isinstance(value, list) and not _HISTORY.search(name):
            if failed := next((item for item in value[:_MOST_ITEMS] if _item_failed(item, own)), None):
                return Ending("partial", str(failed))
        elif (
            isinstance(value, str)
            and name in ("stderr", "output")
            and not {"exit code", "returncode"} & dict(fields).keys()
        ):
            if (ending := _of_prose(past, value, is_script=True)).how != "succeeded":
                return ending
        elif isinstance(value, str) and _is_state(name):
            state = spaced(value)
            undone = state.startswith("un") and given.get(state[2:]) is True
            if (
                undone
                or _finds(_REFUSES, state, own)
                or _is_denied(state, own, verbs)
                or (has("outcomes", "failed", state) and len(state) < 20 and state[:5] not in own)
            ):
                return Ending("failed", shown)
            if "partial" in state and not verbs & {"refund", "pay"}:
                return Ending("partial", shown)
            if _finds(_WAITS, state, own):
                return Ending("waiting", shown)
            running = shown if _is_running(past, state, " ".join(dict(fields))) else running
    if counts and not any(value for _, value in counts):
        return Ending("idle", f"{counts[0][0]}: 0")
    return Ending("running" if running else "succeeded", running, tuple(denies))


def _names_success(field: str) -> bool:
    """ "ok" and "success", or a word of another language that a receipt would use."""
    is_english = phrases("outcomes", "done", "en").search(field) is not None
    return field in ("ok", "success") or (not is_english and " " not in field and has("outcomes", "done", plain(field)))


def _is_denied(state: str, own: str, verbs: frozenset[str]) -> bool:
    """A state such as "not booked" or "odrzucono". After an undoing, "not active" is what was wanted."""
    said = plain(state)
    if not verbs or verbs & _UNDOINGS or said in own or has("outcomes", "busy", said):
        return False
    if not opens_with("reports", "negates", said) or has("reports", "harmless", said):
        return False
    return " " not in said or any(word.verbs & verbs for word in words_of(state, language_of_text(state) or "en"))


def _verbs_named(field: str) -> frozenset[str]:
    """Of a flag such as "refunded" or "email sent"."""
    words = words_of(field, language_of_text(field) or "en")
    return frozenset() if not words or "un" in field[:2] else words[-1].verbs - {"unlisted"}


def _item_failed(item: object, own: str) -> bool:
    if not isinstance(item, Mapping):
        return False
    for field, value in list(item.items())[:_MOST_FIELDS]:
        name = spaced(str(field))
        if (name == "error" and value not in (None, "", False, "null")) or (
            name in ("ok", "success") and value is False
        ):
            return True
        if isinstance(value, str) and _is_state(name) and len(value) < 40:
            state = spaced(value)
            if (has("outcomes", "failed", state) or _REFUSES.search(state)) and state[:5] not in own:
                return True
    return False
