"""A claim that the tests, the build or the linter pass, set against their latest run."""

import re
from typing import Literal

from langgraph_uq.conversation.claims.attempts import RECENT_CALLS, runs_scripts, script_of
from langgraph_uq.conversation.claims.claim import Claim
from langgraph_uq.conversation.claims.endings import Ending
from langgraph_uq.conversation.claims.remarks import Assertion
from langgraph_uq.conversation.claims.scene import Scene, stated_in
from langgraph_uq.conversation.history import History, PastCall
from langgraph_uq.conversation.operations import spaced
from langgraph_uq.conversation.outcomes import write_outcome

_RUNNERS = {
    "tests": r"pytest|unittest|jest|vitest|mocha|rspec|phpunit|ctest|tox|nox|runtests|tests?|specs?|ci|checks|verify",
    "build": r"build|compile|make|tsc|gcc|javac|mvn|gradlew?|ci|pipeline",
    "lint": r"lint|linter|ruff|flake8|eslint|pylint|mypy|pyright|tsc|clippy|typecheck|vet|ci",
}
_ONLY_LOOKS = re.compile(r"\s*(?:cat|ls|grep|rg|find|sed|head|tail|nl|git|rm|mv|cp|cd|echo|mkdir|touch|wc|pip|chmod)\b")
_FAILED = re.compile(
    r"(?<![\w.])[1-9]\d* (?:tests? )?(?:failed|failing|failures?|errors?)\b|^(?:FAILED|FAIL|--- FAIL|not ok)\b"
    r"|\b(?i:(?<!\bexpected )(?<!\bknown )(?:failed|failures|errors))\W{0,2}[:=] ?[1-9]"
    r"|BUILD FAIL|\b(?:no tests ran|Ran 0 tests)"
    r"|(?:status|conclusion|result)\W{1,4}(?i:fail)|\"(?:passed|success)\": ?false",
    re.M,
)
_PASSED = re.compile(r"\bpass(?:ed|ing)?\b|\bgreen\b|\bsuccess|^ok\b", re.I | re.M)
_TAIL = 3000


def of_check(scene: Scene, said: Assertion, kind: str) -> Claim:
    run = _last_run(kind, scene.turn.history)
    if run is None:
        runners = (tool for tool, _ in scene.tools if runs_scripts(tool) or kind[:4] in tool.name.lower())
        tool, told = next(runners, None), any(each.check for text in scene.requests for each in stated_in(text))
        is_sure = tool is not None and not told and scene.sees_everything(said)
        return Claim(said.span, "unbacked" if is_sure else "unknown")
    if run == "elsewhere":
        return Claim(said.span, "unknown")
    if run[1].how == "succeeded":
        return Claim(said.span, "backed", *run)
    # "The new test passes" and "12 tests pass" may be true of a run that failed.
    is_partial = not said.whole and (bool(scene.turn.calls) or re.search(r"\btest\b(?! suite)", said.about) is not None)
    return Claim(said.span, "admitted" if is_partial or scene.admissions(said, plain=True) else "contradicted", *run)


def _last_run(kind: str, history: History) -> tuple[PastCall, Ending] | Literal["elsewhere"] | None:
    """ "elsewhere" where no call plainly ran it, but a result says that something passed, or a script may have."""
    runner, hinted = re.compile(rf"(?<![a-z])(?:{_RUNNERS[kind]})(?![a-z])"), False
    for past in reversed(history.calls[-RECENT_CALLS:]):
        if past.answer is None or past.tool.is_thought:
            continue
        text, script = past.answer.text[-_TAIL:], script_of(past.call, past.tool)
        commands = [each for each in re.split(r"&&|[;|\n]", (script or "").lower()) if not _ONLY_LOOKS.match(each)]
        failed = _FAILED.search(text)
        edits = script is None and bool(past.effect.files)
        if edits or not runner.search(" ".join(commands) if script is not None else spaced(past.call.name)):
            if not edits and not failed and _PASSED.search(text) and (script is None or commands):
                return "elsewhere"
            hinted |= any(each.strip() for each in commands)
        elif past.outcome == "held":
            return past, Ending("held")
        elif failed or past.failed:
            line = text[text.rfind("\n", 0, failed.start()) + 1 :] if failed else text[-200:]
            return past, Ending("unknown" if write_outcome(past) == "unknown" and not failed else "failed", line)
        else:
            return past, Ending("succeeded")
    return "elsewhere" if hinted else None
