"""A shell is many tools in one, so its failure is that of one program, which only that program can put right."""

import re

from langgraph_uq.conversation.effects.bash import Step, steps_of
from langgraph_uq.conversation.history import PastCall
from langgraph_uq.conversation.operations import spaced
from langgraph_uq.conversation.turn import script_in

_LONGEST = 20_000
_BUILT_IN = frozenset({"cd", "echo", "printf", "true", "exit", "export", "set", "source", "."})
_INTERPRETER = re.compile(r"\b(?:code|python|javascript|repl|notebook)\b")
_VERSION = re.compile(r"[\d.]+$")


def script_run_by(past: PastCall) -> str | None:
    return script_in(past.call.args or {}) if past.tool.name_says_nothing and past.tool.writes else None


def programs_of(past: PastCall) -> list[str]:
    """Those that start its pipelines, in order: the last gave the exit code. Any other tool has only ""."""
    script = script_run_by(past)
    if script is None or _INTERPRETER.search(spaced(" ".join([past.call.name, *(past.call.args or ())])[:200])):
        return [""]
    named = (_program(step) for step in steps_of(script[:_LONGEST])[0] if step.argv and not step.feeder)
    return [name for name in named if name not in _BUILT_IN] or [""]


def _program(step: Step) -> str:
    name = step.argv[2] if step.argv[1:2] == ["-m"] and step.argv[2:] else step.argv[0]
    return _VERSION.sub("", name.rpartition("/")[2][:80].lower()) or name[:80]
