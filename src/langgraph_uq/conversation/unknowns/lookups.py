"""Whether a lookup bears on the request, or on a write whose answer was lost."""

import re
from collections.abc import Collection, Sequence

from langgraph_uq.conversation import fields
from langgraph_uq.conversation.dialogue.actions import things_in
from langgraph_uq.conversation.dialogue.cues import words_in
from langgraph_uq.conversation.dialogue.mentions import shape_of, terms_in
from langgraph_uq.conversation.follow_up import checked, is_about_another_record
from langgraph_uq.conversation.history import History, PastCall
from langgraph_uq.conversation.language import language_in
from langgraph_uq.conversation.likeness import gist_of
from langgraph_uq.conversation.operations import nouns, spaced
from langgraph_uq.conversation.structure import leaves
from langgraph_uq.conversation.unknowns.programs import script_run_by
from langgraph_uq.conversation.unknowns.talk import Said
from langgraph_uq.conversation.unknowns.tasks import Task

_LONGEST = 2000
_SYNTAX = frozenset({"selec", "where", "limit", "group", "count", "run", "sql", "query", "execu", "curre"})


def bears_on(lookup: PastCall, said: Sequence[Said], tasks: Collection[Task], history: History) -> bool:
    """It shares an identifier, a kind of thing or a search term with the request. Other words count if no tool fits."""
    terms = frozenset().union(*(each.terms for each in said))
    passed, sought = _passed(lookup), _sought(lookup)
    objects = {term for task in tasks for writer in task.writers for term in writer.objects}
    if any(map(shape_of, passed & terms)) or sought & (terms | objects):
        return True
    args = lookup.call.args or {}
    queries = (
        str(raw)[:200] for name, raw in args.items() if fields.ends_in(name, "sought") or fields.has(name, "person")
    )
    if not script_run_by(lookup) and terms & terms_in(" ; ".join(queries)):
        return True
    things = things_in(tuple(words_in(" ".join(nouns(lookup.call.name)), "en")))
    if {*things, *(["file"] if lookup.effect.files else ())} & {thing for each in said for thing in each.things}:
        return True
    if objects:
        return False
    shared = terms & (passed | _returned(lookup))
    if script_run_by(lookup):
        # Tables and files are seldom named in any language but English.
        return bool(shared) or language_in(said[-1].text) not in ("en", None)
    return len(shared) > 1


def what_check_shows(check: PastCall, write: PastCall, history: History) -> bool | None:
    """Whether the write took effect. None where the lookup is about something else."""
    if is_about_another_record(check, write):
        return None
    own = _passed(write) | _sought(write)
    is_related = own & (_passed(check) | _sought(check)) or any(map(shape_of, own & _returned(check)))
    verdict = checked(write, gist_of(write.call.args or {}, write.tool), history)
    if verdict and verdict[0] == "shown":
        return True
    if not is_related or (check.failed and verdict is None):
        return None
    if script_run_by(write):
        literals = re.findall(r"'([^']{1,80})'", write.call.canonical[:_LONGEST])
        return bool(literals and check.answer and all(each in check.answer.text for each in literals))
    # "Cancelled", after cancel_order.
    return bool(terms_in(spaced(write.call.name).partition(" ")[0]) & _returned(check))


def _sought(past: PastCall) -> set[str]:
    """What its tool is named for, or its script names."""
    script = script_run_by(past) or ""
    # "ORDER BY" names no orders.
    named = script[:_LONGEST].lower().replace("order by", " ").replace("_", " ")
    return terms_in(f"{' '.join(nouns(past.call.name))} {named}") - _SYNTAX


def _passed(past: PastCall) -> set[str]:
    return terms_in(" ; ".join(map(str, leaves(past.call.args or {})))[:_LONGEST])


def _returned(past: PastCall) -> set[str]:
    return terms_in(past.answer.text[: 2 * _LONGEST]) if past.answer else set()
