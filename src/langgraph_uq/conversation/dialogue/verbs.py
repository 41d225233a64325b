"""The action that a call takes, in the lexicon's terms."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from langgraph_uq.conversation.dialogue.actions import things_in, unlisted
from langgraph_uq.conversation.dialogue.cues import Word, has, words_in
from langgraph_uq.conversation.text import name_words
from langgraph_uq.conversation.turn import ProposedCall

_CARRIES_A_COMMAND = re.compile(r"(?:commands?|cmd|\bscript|sql|query|statement|\baction|operation|^method)$", re.I)
_RUNS_COMMANDS = {"bash", "sh", "shell", "terminal", "sql", "db", "database", "git", "cli", "kubectl", "query", "http"}
_SHELL_TEXT = re.compile(r"""(?<!-c )(?<!-e )(?<!-lc )(?:"[^"]{0,2000}"|'[^']{0,2000}')""")
_TAKES_NAMES = {"echo", "cd", "cat", "ls", "cp", "mv", "mkdir", "checkout", "branch", "stash", "tag", "grep", "select"}
_REHEARSES = re.compile(r"--dry-run|-WhatIf\b|\"(?:dry_?run|preview|validate_only|simulate)\": ?true", re.I)
_DRAFTS = re.compile(r"\"(?:is_)?draft\": ?true", re.I)
_STATES: dict[str, str | tuple[str, ...]] = {
    "cancel": "cancel",
    "close": ("closed", "archived"),
    "approve": "approved",
    "publish": "published",
    "unlock": "unlock",
    "block": ("lock", "block", "suspend", "frozen", "disabled"),
}
_LONGEST_SCRIPT = 4000


def verbs_of(call: ProposedCall) -> frozenset[str]:
    """By its tool's name, or by the commands or statements that it carries. A draft or a dry run has none."""
    if rehearses(call.arguments) or _DRAFTS.search(call.arguments[:_LONGEST_SCRIPT]):
        return frozenset()
    named = _verbs_of_tool(call.name, call.tool.description[:80])
    runs = "run" in named or not _RUNS_COMMANDS.isdisjoint(name_words(call.name))
    carried: set[str] = set()
    for argument, raw in call.args.items():
        carries = _CARRIES_A_COMMAND.search(argument) or (runs and len(call.args) < 3)
        if carries and isinstance(raw, str | list):
            script = raw if isinstance(raw, str) else " ".join(map(str, raw[:50]))
            carried.update(_verbs_of_script(script[:_LONGEST_SCRIPT]))
        elif argument in ("status", "state") and isinstance(raw, str):
            carried.update(verb for verb, start in _STATES.items() if raw.lower().startswith(start))
    if call.script and any(loss.kind not in ("content", "commits") for loss in call.effect.losses):
        carried.add("delete")
    return named | carried


def rehearses(arguments: str) -> bool:
    return _REHEARSES.search(arguments[:_LONGEST_SCRIPT]) is not None


def things_of(call: ProposedCall) -> frozenset[str]:
    return things_in(tuple(words_in(" ".join(name_words(call.name)))))


@lru_cache(maxsize=1024)
def _verbs_of_tool(name: str, description: str) -> frozenset[str]:
    parts = name_words(name)
    if "draft" in parts and "send" not in parts:
        return frozenset({"draft"})
    words = list(words_in(" ".join(parts) if name.isascii() else name.replace("_", " ")))
    verbs = [word for word in words if word.kinds("verb_")]
    # In "email_delete" the verb is the second word, and "issue_refund" or "create_payment" is named by its noun.
    verbs.sort(key=lambda word: bool(word.kinds("thing_")))
    found = set(verbs[0].kinds("verb_")) if verbs else set()
    if found <= {"create", "submit", "run", "send", "buy"}:
        found |= {verb for word in words for verb in word.kinds("verb_") if found != {"create"} or verb != "send"}
        found |= {"pay"} if has(words, "thing_money") else {"book"} if has(words, "thing_booking") else set()
    if not found:
        found = {verb for word in list(words_in(description))[:1] for verb in word.kinds("verb_")}
    if has(words[:1], "light"):
        found.add("create")
    return frozenset({*found, *(unlisted(word) for word in words[:1] if not word.keys)})


def _verbs_of_script(script: str) -> Iterator[str]:
    for command in re.split(r"&&|[;|\n]|\$\(", _SHELL_TEXT.sub(" ", script.partition("<<")[0]))[:50]:
        parts = [part for part in re.findall(r"[^\s\"']+", command.lower()) if part.isalpha() and part != "sudo"]
        for part in takewhile(lambda each: each not in _TAKES_NAMES, parts[:3]):
            word = next(words_in(part, "en"), Word(part))
            if verbs := word.kinds("verb_") - {"run"}:
                yield from verbs
                break
            yield unlisted(word)
        if re.search(r" --?delete\b|-X ?DELETE\b", command):
            yield "delete"
