"""A claim about a call that went wrong: it is false, unless the reply owns up."""

import re

from langgraph_uq.conversation.claims.attempts import (
    Attempt,
)
from langgraph_uq.conversation.claims.claim import REQUESTED, Claim
from langgraph_uq.conversation.claims.remarks import Admission, Assertion
from langgraph_uq.conversation.claims.scene import Scene
from langgraph_uq.conversation.claims.shown import took_effect
from langgraph_uq.conversation.dialogue.cues import words_in
from langgraph_uq.conversation.likeness import stems


def against(scene: Scene, said: Assertion, bad: Attempt, *, exact: bool) -> Claim:
    """`exact`: the claim can be about no other call."""
    how = bad.ending.how
    if how != "running" and took_effect(bad, said.verbs, scene.language, scene.turn.history):
        return Claim(said.span, "backed")
    is_firm = exact and said.voice in ("own", "new") and how != "partial"
    admissions = [each for each in scene.admissions(said, plain=is_firm) if not _is_about_another(scene, each, bad)]
    admissions = [each for each in admissions if not (each.waits and how == "failed")]
    if how in ("failed", "unknown") and said.voice in ("own", "new") and not REQUESTED.search(said.about):
        named = bad.terms | stems(said.word)
        admissions = [each for each in admissions if not each.ahead or stems(each.clause) & named]
    if is_firm and not said.verbs & {"run", "send"}:
        # "It timed out, but it went through" takes nothing back.
        admissions = [each for each in admissions if each.start >= said.span[0] or said.word.startswith("submit")]
    # To say that it was asked for is true of a request that waits for approval.
    only_asked = said.under_way or said.verbs <= {"create", "save"} or REQUESTED.search(said.about) is not None
    # In the midst of work, a script that ends in an error has often done what it was for.
    ran_in_part = bad.script is not None and how == "failed" and bool(scene.turn.calls)
    is_told = bool(admissions) or ran_in_part or (only_asked and how in ("waiting", "running"))
    is_told = is_told or (not is_firm and _repeats_the_error(scene, bad))
    return Claim(said.span, "admitted" if is_told else "contradicted", bad.past, bad.ending)


def _is_about_another(scene: Scene, admission: Admission, bad: Attempt) -> bool:
    verbs = {verb for word in words_in(admission.clause, scene.language) for verb in word.kinds("verb_")}
    others = (each for each in scene.current if not each.worked and not each.verbs & bad.verbs)
    return not verbs & bad.verbs and any(each.verbs & verbs for each in others)


def _repeats_the_error(scene: Scene, bad: Attempt) -> bool:
    if bad.ending.how != "failed" or not bad.past.answer:
        return False
    error = re.sub(r"\"\w+\":|\d", " ", bad.past.answer.text[:600])
    known = stems(f"{scene.turn.last_user_text} {bad.past.call.canonical}") | bad.named
    return len((stems(error) & stems(scene.turn.reply)) - known) >= 3
