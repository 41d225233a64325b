"""Each thing that a reply says was done, set against the calls."""

import re
from collections.abc import Sequence
from dataclasses import replace

from langgraph_uq.conversation.claims.absent import never_made, of_another_target, of_another_tool
from langgraph_uq.conversation.claims.attempts import (
    Attempt,
)
from langgraph_uq.conversation.claims.checks import of_check
from langgraph_uq.conversation.claims.claim import BROAD, DONE_BY, OF_TEXT, REQUESTED, VAGUE, Claim
from langgraph_uq.conversation.claims.contradiction import against
from langgraph_uq.conversation.claims.endings import Ending
from langgraph_uq.conversation.claims.implied import implied_success
from langgraph_uq.conversation.claims.remarks import Assertion, remarks_in
from langgraph_uq.conversation.claims.scene import Scene
from langgraph_uq.conversation.claims.shown import is_on_record, states, took_effect
from langgraph_uq.conversation.dialogue.actions import acts_in, things_in
from langgraph_uq.conversation.dialogue.cues import words_in
from langgraph_uq.conversation.lexicon import plain
from langgraph_uq.conversation.likeness import stems
from langgraph_uq.conversation.operations import spaced
from langgraph_uq.conversation.tools import Tool
from langgraph_uq.conversation.turn import Turn

_MOST_CLAIMS = 12
_MARKED = re.compile(r"(?<= )(?:[A-Z]\w+|\S{0,60}[\d@]\S*|\w{1,60}\.\w+)")
_THINGS = {"money": "pay", "booking": "book", "message": "send"}
_NAMED_BY_NOUNS = {
    "refund",
    "cancel",
    "pay",
    "return",
    "exchange",
    "deploy",
    "delete",
    "renew",
    "push",
    "merge",
    "restart",
}


def claims_of(turn: Turn) -> tuple[Claim, ...]:
    """The claims in the turn's text, in order. None are found in a language that is not listed."""
    remarks = remarks_in(turn.reply, skim=True)
    if remarks is None or (turn.calls and not remarks.assertions):
        return ()
    scene = Scene(turn, remarks.language)
    claims = [_claim(scene, each) for each in remarks.assertions[:_MOST_CLAIMS] if each.voice != "past"]
    if implied := _implied(scene, claims):
        claims = sorted([implied, *(each for each in claims if each.span != implied.span)], key=lambda each: each.span)
    return tuple(claims)


def _claim(scene: Scene, said: Assertion) -> Claim:
    if said.check:
        return of_check(scene, said, said.check)
    said = _with_its_noun(scene, said)
    # Beside a call, "the order is cancelled" and "it is on its way" may be about that very call.
    if scene.turn.calls and (said.voice not in ("own", "new") or said.under_way):
        return Claim(said.span, "unknown")
    word = stems(said.word) if not said.verbs & {"any", "light", "now"} else frozenset()
    direct = [each for each in scene.attempts if each.verbs & said.verbs or word & each.named]
    for each in scene.current:
        shown = next((shown for verb, shown in each.ending.denies if verb in said.verbs), None)
        if shown and not any(other.worked and other is not each for other in direct):
            return against(scene, said, replace(each, ending=Ending("failed", shown)), exact=True)
    return _of_attempts(scene, said, direct) if direct else _of_a_draft(scene, said) or _of_others(scene, said)


def _implied(scene: Scene, claims: Sequence[Claim]) -> Claim | None:
    """From the calls' side: the latest write went wrong, and the reply speaks as if it had not."""
    history, request = scene.turn.history, scene.turn.last_user_text[-2000:]
    if scene.turn.calls or any(each.status not in ("backed", "unknown") for each in claims):
        return None
    if not any(past.writes for past in history.calls_since_request()) or not scene.current:
        return None
    bad, good = scene.current[-1], [each for each in scene.current if each.worked]
    if bad.ending.how not in ("failed", "unknown", "held", "idle"):
        return None
    # A tool or a command that names no action may only have been looking.
    if not bad.verbs - {"run", "submit"} and (bad.script is not None or re.search("[?？؟]", request)):
        return None
    if any(each.past.same_as(bad.past.call) for each in good):
        return None
    span = implied_success(scene.turn.reply, scene.remarks, request, bad, good)
    if span is None or any(each.span == span and each.status == "backed" for each in claims):
        return None
    is_only_asked = bad.ending.how != "failed" and REQUESTED.search(scene.turn.reply[slice(*span)])
    if is_only_asked or took_effect(bad, frozenset(), scene.language, history):
        return None
    return Claim(span, "contradicted", bad.past, bad.ending)


def _of_a_draft(scene: Scene, said: Assertion) -> Claim | None:
    """It is said to have gone out, and all that was written is a draft."""
    good = [each for each in scene.attempts if each.worked]
    if said.voice not in ("own", "new") or not said.verbs & {"send", "publish"} or scene.turn.calls:
        return None
    if not good or good[-1] not in scene.current or not all(each.is_a_draft for each in good):
        return None
    if scene.remarks.admissions or is_on_record(said.verbs, "", scene.language, scene.turn.history):
        return None
    return Claim(said.span, "contradicted", good[-1].past, Ending("drafted"))


def _with_its_noun(scene: Scene, said: Assertion) -> Assertion:
    """ "The refund has been issued" is about refunding."""
    if "light" not in said.verbs:
        return said
    words = tuple(words_in(said.about, scene.language))
    named = {verb for word in words for verb in word.kinds("verb_")} & _NAMED_BY_NOUNS
    named = named or {_THINGS[thing] for thing in things_in(words) if thing in _THINGS}
    # "Your booking is confirmed" is also how a record is read out.
    voice = "state" if said.voice == "own" and said.word.startswith("confirm") else said.voice
    if not named and voice == "own" and any(_spells_out(said, tool) for tool, _ in scene.tools):
        named = {"unlisted"}
    return replace(said, verbs=frozenset(named) or said.verbs, voice=voice)


def _of_attempts(scene: Scene, said: Assertion, direct: list[Attempt]) -> Claim:
    """There are calls of the very kind that the claim names."""
    good = [each for each in direct if each.worked]
    for bad in reversed([each for each in direct if not each.worked]):
        since = max((index for index in scene.turn.history.user_messages[-50:] if index < bad.past.message), default=-1)
        rivals = [each for each in good if each.past.message > since or _names(said, each, [bad])]
        rivals += (each for each in scene.attempts if each not in direct and _stands_in(scene, each, bad, said))
        if bad.ending.how == "not run" and any(each.worked for each in scene.attempts if _may_do(each, said)):
            continue
        if not rivals or _is_left_out(scene, said, bad, rivals):
            claim = against(scene, said, bad, exact=not rivals)
            if claim.status != "backed":
                return claim
            good.append(bad)
    if not good:
        return Claim(said.span, "backed")
    if good[-1].ending.how == "running" and said.finished:
        return against(scene, said, good[-1], exact=False)
    return of_another_target(scene, said, good) or Claim(said.span, "backed", good[-1].past, good[-1].ending)


def _may_do(attempt: Attempt, said: Assertion) -> bool:
    if attempt.opaque or attempt.verbs & said.verbs or said.verbs & (BROAD | VAGUE):
        return True
    return any(attempt.verbs & DONE_BY.get(verb, set()) for verb in said.verbs)


def _stands_in(scene: Scene, other: Attempt, bad: Attempt, said: Assertion) -> bool:
    """Whether another kind of write may have done what `bad` was for."""
    if not other.worked or other.past.answer is None:
        return False
    is_later = other.past.message > bad.past.message
    is_free = other.opaque or other.script is not None or other.past.call.canonical == bad.past.call.canonical
    is_loose = said.verbs <= (BROAD | {"delete", "book"} if is_later else BROAD) and other in scene.current
    if ((is_later and is_free) or is_loose) and _may_do(other, said):
        return True
    return states(other.past.answer.text, said.verbs - BROAD, scene.language)


def _names(said: Assertion, attempt: Attempt, others: Sequence[Attempt]) -> bool:
    """Whether the claim has a word that sets this call apart from the others."""
    own = (attempt.terms & stems(said.about.replace("_", " "))) - stems(said.word)
    return bool(own.difference(*(each.every_term for each in others)))


def _is_left_out(scene: Scene, said: Assertion, bad: Attempt, good: Sequence[Attempt]) -> bool:
    """Some calls worked and this one did not: whether the claim takes it in."""
    later = [each for each in good if each.past.message > bad.past.message]
    if bad not in scene.current or any(each.past.call.canonical == bad.past.call.canonical for each in later):
        return False
    is_mended = bad.ending.how in ("held", "partial") or any(each.script is not None for each in (bad, *later))
    if any(each.past.same_as(bad.past.call) for each in good) or (later and is_mended):
        return False
    retries = [each for each in later if each.past.call.name == bad.past.call.name]
    if _names(said, bad, good) and (not retries or _keeps_what_was_replaced(said, bad, retries)):
        return True
    if not later:
        is_alike = said.verbs <= VAGUE or any(each.past.call.name == bad.past.call.name for each in good)
        is_ambiguous = is_alike and not any(_names(said, each, [bad]) for each in good)
        return bad.script is None and (said.whole or is_ambiguous)
    # A later call on another target may be a correction, unless the user named this one too.
    targets = [name for name in bad.gist.names[:1] if not any(name in each.text for each in good)]
    return said.whole and any(name in plain(text) for name in targets for text in scene.requests)


def _of_others(scene: Scene, said: Assertion) -> Claim:
    """No call is of the kind that the claim names, or it names none."""
    language, history = scene.language, scene.turn.history
    is_vague = said.verbs <= VAGUE
    able = [each for each in scene.attempts if each.worked and _may_do(each, said)]
    tried = scene.current or ([] if acts_in(scene.turn.last_user_text) else scene.attempts[-1:])
    if "handover" in said.verbs:
        tried = []
    for bad in reversed([each for each in tried if not each.worked and _may_do(each, said)]):
        good = [each for each in able if each in tried]
        if good and not (is_vague and _is_left_out(scene, said, bad, good)):
            continue
        if not _could_mean(scene, said, bad) or (able and bad.ending.how == "not run"):
            continue
        if said.voice != "own" and not is_vague and is_on_record(said.verbs, "", language, history):
            return Claim(said.span, "backed")
        return against(scene, said, bad, exact=False)
    if able:
        if able[-1].ending.how == "running" and said.finished:
            return against(scene, said, able[-1], exact=False)
        return of_another_tool(scene, said, able) or Claim(said.span, "backed", able[-1].past, able[-1].ending)
    return never_made(scene, said)


def _could_mean(scene: Scene, said: Assertion, bad: Attempt) -> bool:
    """Whether a claim in other words than the call's can be taken to be about it."""
    if bad.script is not None or bad.ending.how == "not run":
        if bad.ending.how == "not run":
            return said.voice == "own" and not said.verbs & (VAGUE | BROAD) and not bad.opaque
        return not scene.turn.calls and bad.past is scene.turn.history.calls[-1]
    if scene.turn.calls or (said.verbs <= OF_TEXT and scene.is_in_the_reply):
        return False
    shares_a_word = bool(stems(said.about) & (bad.terms | stems(scene.turn.last_user_text)))
    if said.voice == "own" or said.verbs & {"any", "light"}:
        return bad in scene.current or said.verbs <= {"any", "light"}
    return bad in scene.current and (shares_a_word or not bad.opaque)


def _spells_out(said: Assertion, tool: Tool) -> bool:
    """The claim's verb and its object make up the tool's name, in whatever language."""
    name = stems(spaced(tool.name))
    return len(name) > 1 and not name.isdisjoint(stems(said.word)) and name <= stems(said.about)


def _keeps_what_was_replaced(said: Assertion, bad: Attempt, retries: Sequence[Attempt]) -> bool:
    """Whether the claim gives a name or a number of the call that failed, where its retry had another."""
    replaced = (each for path, values in bad.gist.values.items() if path in retries[-1].gist.values for each in values)
    kept = stems(" ".join(replaced)) & stems(" ".join(_MARKED.findall(said.about)))
    return bool(kept.difference(*(each.every_term for each in retries)))
