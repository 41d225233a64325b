"""Read-only tools that could supply a value, so that the user need not be asked for it."""

import re

from langgraph_uq.trajectory.options import thing_of
from langgraph_uq.trajectory.text import content_words, fold, name_words
from langgraph_uq.trajectory.tools import Tool
from langgraph_uq.trajectory.turn import ProposedCall
from langgraph_uq.trajectory.values import names_a_reference

_FILLERS = {"of", "to", "new", "name", "type"}


def supplier_of(argument: str, call: ProposedCall) -> Tool | None:
    """One that speaks of the thing, has not been tried for this request, and can be called with what is known."""
    thing = set(thing_of(argument)) - _FILLERS
    tried = {past.call.name for past in call.history.calls_since_request() if past.executed}
    for tool in call.history.toolbox.tools.values() if thing else ():
        if tool.writes or tool.is_thought or tool.name in tried:
            continue
        spoken = content_words(fold(f"{' '.join(name_words(tool.name))} {tool.description[:400]}"))
        about_it = thing <= spoken or (thing <= {"amount", "price", "total"} and _reads_a_named_record(tool, call))
        if about_it and all(set(thing_of(name)) != thing and _is_known(name, call) for name in tool.schema.required):
            return tool
    return None


def _reads_a_named_record(tool: Tool, call: ProposedCall) -> bool:
    """What something cost is in its record."""
    return not tool.schema.required.isdisjoint(reference.argument for reference in call.references)


def _is_known(parameter: str, call: ProposedCall) -> bool:
    history = call.history
    if any(value.argument == parameter and not seen.absent for value, seen in call.seen):
        return True
    if any(past.succeeded and parameter in (past.call.args or {}) for past in history.calls):
        return True
    if any(parameter in record.fields for record in history.records.roots):
        return True
    said = " ".join(history.evidence.documents[index].said for index in history.evidence.spoken)
    thing = thing_of(parameter)
    if "email" in thing:
        return "@" in said
    # "My customer number is C-7" names a customer, whatever the parameter is called.
    return bool(thing) and names_a_reference(parameter) and _names_one(thing[-1], said)


def _names_one(noun: str, said: str) -> bool:
    return re.search(rf"\b{re.escape(noun)}(?:[ _](?:id|number|no|code))?(?: is|:|=)? #?[\w-]*\d", said) is not None
