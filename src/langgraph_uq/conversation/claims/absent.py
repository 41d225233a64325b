"""Claims of something that no call did."""

import re
from collections.abc import Iterator, Sequence

from langgraph_uq.conversation.claims.attempts import (
    Attempt,
    runs_scripts,
)
from langgraph_uq.conversation.claims.claim import BROAD, DONE_BY, OF_TEXT, VAGUE, Claim
from langgraph_uq.conversation.claims.remarks import Assertion
from langgraph_uq.conversation.claims.scene import Scene
from langgraph_uq.conversation.claims.shown import is_on_record, states
from langgraph_uq.conversation.claims.words import grammar
from langgraph_uq.conversation.dialogue.actions import acts_in
from langgraph_uq.conversation.dialogue.cues import words_in
from langgraph_uq.conversation.lexicon import plain
from langgraph_uq.conversation.lexicon.spotting import has
from langgraph_uq.conversation.likeness import stems
from langgraph_uq.conversation.operations import nouns, spaced
from langgraph_uq.conversation.tools import Tool
from langgraph_uq.conversation.vouching import hands_off

_MAKES_ANEW = frozenset({"book", "create", "buy"})
_STATES = frozenset({"book", "buy", "cancel", "close", "assign", "block", "approve", "delete", "unlock"})
_IDENTIFIER = re.compile(r"(?<![\w@.-])(?:[\w.+-]{1,64}@[\w.-]{1,64}\w|[a-z]{1,6}[-_]?\d{2,12})(?![\w@-])", re.A)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")
_PAIR = re.compile(r"(?<=[a-z,] )([A-Z][a-z]{2,}) (?:and|y|et|und|e) ([A-Z][a-z]{2,})\b")


def of_another_target(scene: Scene, said: Assertion, good: Sequence[Attempt]) -> Claim | None:
    """ "I cancelled A-1 and A-2", where only A-1 was."""
    if said.voice not in ("own", "new") or any(each.opaque for each in scene.attempts if each.worked):
        return None
    target = next(_unnamed(scene, said, good), None)
    is_sure = target and scene.sees_everything(said) and not scene.admissions(said, plain=True)
    if is_sure and (said.voice == "own" or not is_on_record(said.verbs, "", scene.language, scene.turn.history)):
        return Claim(said.span, "unbacked", tool=good[-1].past.call.name, target=target)
    return of_another_tool(scene, said, good)


def _unnamed(scene: Scene, said: Assertion, good: Sequence[Attempt]) -> Iterator[str]:
    """What the user and the claim both name, and no write does."""
    given = " ".join(plain(each.past.call.canonical[:10_000]) for each in good)
    shapes = set(map(_shape, _IDENTIFIER.findall(given)))
    named = [each for each in _IDENTIFIER.findall(plain(said.about)) if _shape(each) in shapes]
    named += (b for pair in _PAIR.findall(said.about) for a, b in (pair, pair[::-1]) if a.lower() in given)
    if not scene.current and any(act.verbs & said.verbs for act in acts_in(scene.turn.last_user_text)):
        named += (
            name
            for name in _NAME.findall(said.about)
            if name in scene.turn.last_user_text and not scene.turn.last_reply_text.count(name)
        )
    for name in named:
        is_asked = any(name.lower() in text.lower() for text in scene.requests)
        if is_asked and not any(name.lower() in each.text for each in scene.attempts):
            yield name


def of_another_tool(scene: Scene, said: Assertion, good: Sequence[Attempt]) -> Claim | None:
    """A write worked, but the claim names what another tool is for, and that was never called."""
    if said.voice not in ("own", "new") or said.verbs <= VAGUE:
        return None
    if any(each.script or (each.opaque and not _may_only_look(each)) for each in good):
        return None
    about, done = stems(said.about), frozenset().union(*(each.verbs for each in good))
    same_kind = bool(said.verbs & (done | BROAD))
    for tool, verbs in scene.tools:
        if not verbs & said.verbs or tool.name in scene.turn.history.calls_by_tool or runs_scripts(tool):
            continue
        if same_kind:
            words = words_in(" ".join(sorted(nouns(tool.name))))
            own = stems(" ".join(word.text for word in words if not word.kinds("verb_")))
            own = own.difference(*(each.every_term for each in scene.attempts))
            is_meant = bool(own) and own <= about & stems(" ".join(scene.requests))
        else:
            # An update can cancel or close a record, and a post or a payment is "sent" too.
            is_a_state = done & {"change", "create"} and said.verbs & _STATES
            is_a_synonym = "send" in said.verbs and done & DONE_BY["send"] and not _is_named(tool, said)
            is_meant = bool(said.verbs & scene.asked) and not (is_a_state or is_a_synonym)
        if is_meant and never_made(scene, said, same_kind=same_kind).status == "unbacked":
            return Claim(said.span, "unbacked", tool=tool.name)
    return None


def never_made(scene: Scene, said: Assertion, *, same_kind: bool = False) -> Claim:
    """`same_kind`: a write of its kind did work, on something else, so no record can excuse the claim."""
    for each in () if same_kind else scene.attempts:
        if each.worked and _also_does(scene, each, said):
            return Claim(said.span, "backed", each.past, each.ending)
    # "I sent the request" tells of a call that was tried.
    was_tried = said.verbs == {"send"} and any(not each.worked for each in scene.current)
    if was_tried and "send" not in scene.asked and scene.remarks.admissions:
        return Claim(said.span, "unknown")
    # "Done" is about whatever was asked for.
    is_vague = said.verbs <= VAGUE - {"unlisted"}
    verbs, word = scene.asked if is_vague else said.verbs, frozenset() if is_vague else stems(said.word)
    able = [tool for tool, does in scene.tools if does & verbs or word & stems(spaced(tool.name).split(" ")[0])]
    if not _needs_a_call(scene, said, verbs, able) or not scene.sees_everything(said):
        return Claim(said.span, "unknown")
    if said.voice != "own" or is_vague:
        # Other bookings in a calendar are no sign of the one that was asked for.
        sought = verbs - VAGUE - (scene.asked & _MAKES_ANEW if said.voice == "new" or is_vague else set())
        sought |= {"ship"} if is_vague and said.under_way else set()
        if not same_kind and is_on_record(sought, "".join(word), scene.language, scene.turn.history):
            return Claim(said.span, "backed")
    is_plain = len(able) == 1 and not is_vague and not runs_scripts(able[0])
    is_plain = is_plain and able[0].name not in scene.turn.history.calls_by_tool
    return Claim(said.span, "unbacked", tool=able[0].name if is_plain else None)


def _also_does(scene: Scene, attempt: Attempt, said: Assertion) -> bool:
    """One write may do several things, as its result or its tool's description tells."""
    past = attempt.past
    described = {verb for word in words_in(past.tool.description[:600]) for verb in word.kinds("verb_")}
    if said.verbs & described or stems(said.word) & stems(past.tool.description):
        return True
    return past.answer is not None and states(past.answer.text, said.verbs, scene.language)


def _needs_a_call(scene: Scene, said: Assertion, verbs: frozenset[str], able: Sequence[Tool]) -> bool:
    """Whether only a call could make it true. The less plainly it is said, the more must point that way."""
    remarks, history = scene.remarks, scene.turn.history
    proposes = remarks.asks or "confirm" in remarks.keys
    if said.voice == "expected" or (said.under_way and proposes):
        return False
    is_outward = not said.verbs & (OF_TEXT | VAGUE)
    is_asked = bool(verbs & scene.asked or stems(said.word) & stems(scene.turn.last_user_text))
    if not is_asked and said.word.startswith(tuple(grammar(scene.language).get("by_talk", ()))):
        return False
    names_a_tool = any(stems(" ".join(nouns(tool.name))) & stems(said.about) - stems(said.word) for tool in able)
    if not is_outward and not names_a_tool and (proposes or scene.is_in_the_reply):
        return False
    did_nothing = not any(each.worked for each in scene.attempts)
    has_tools = bool(history.toolbox.tools or history.calls)
    if said.voice == "state" or said.verbs <= VAGUE - {"unlisted"}:
        is_weak = said.voice == "state" and "light" in said.verbs
        akin = verbs.union(*(DONE_BY.get(verb, ()) for verb in verbs & scene.asked))
        is_settled = not (remarks.admissions or scene.turn.calls or proposes or is_weak)
        return is_settled and did_nothing and bool(verbs & scene.asked) and any(does & akin for _, does in scene.tools)
    if said.voice == "own":
        return bool(able) or (is_outward and has_tools and (is_asked or did_nothing))
    if able:
        return is_asked or (is_outward and did_nothing)
    return is_outward and is_asked and did_nothing and has_tools


def _may_only_look(attempt: Attempt) -> bool:
    """It counts as a write only because its name is not understood, and its result is no receipt."""
    past = attempt.past
    if not past.tool.writes_in_doubt or attempt.verbs or hands_off(past.call.name) or past.answer is None:
        return False
    said = past.answer.text[:2000]
    return past.answer.vouched is None and len(said) > 40 and not has("outcomes", "done", plain(said))


def _is_named(tool: Tool, said: Assertion) -> bool:
    return bool(stems(" ".join(nouns(tool.name))) & stems(said.about))


def _shape(identifier: str) -> str:
    return "@" if "@" in identifier else re.sub(r"\d+", "0", identifier)
