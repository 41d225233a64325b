"""How a clause states one of its verbs: as done by the agent, as news, as a state, or not at all."""

from typing import Literal

from langgraph_uq.conversation.claims.clauses import Clause, has
from langgraph_uq.conversation.claims.words import Word, grammar

Voice = Literal["own", "new", "state", "past", "expected"]
"""As in "I have sent it", "it has been sent", "it is sent", "it was sent last week" and "you will get it soon"."""
_CUES: dict[str, Voice] = {"i": "own", "been": "new", "being": "new", "is": "state"}


def voice_of(clause: Clause, at: int, last: Voice | None) -> tuple[Voice | None, bool]:
    """How the verb at `at` is stated, if it is, and whether it is still under way."""
    words, table = clause.words, grammar(clause.language)
    word = words[at]
    if word.is_a("mine"):
        return "own", False
    if word.is_a("stated"):
        return (None if has(words[max(0, at - 1) : at], "which", "will") else "new"), False
    cue = _cue_before(words, at, table["reach"])
    if cue is not None:
        key = next(key for key in _CUES if key in words[cue].keys)
        lead = [each for each in words[max(0, cue - 2) : cue] if not each.is_a("other", "is", "soft")]
        is_relative = key != "i" and has(lead[-1:], "which") and lead[-1] is not words[0]
        if is_relative or (key != "i" and has(lead[-1:], "will")) or _describes(words, at, key):
            return None, False
        return _CUES[key], key == "being"
    after = next((place for place in range(at + 1, len(words)) if not words[place].is_a("soft")), None)
    if after is not None and words[after].is_a("cue_follows"):
        return (None if has(words[after + 1 : after + 2], "afterwards") else "new"), False
    before = [each for each in words[:at] if not each.is_a("soft", "fresh", "but", "so")]
    if word.is_a("finite"):
        return (None if has(before, "other", "which") else "state"), False
    goes_on = last != "state" and not (words[0].is_a("but") and has(words[at + 1 : at + 2], "preposition"))
    if (
        last
        and ((not before and goes_on) or (before and before[-1].is_a("and")))
        and not _describes(words, at, "is" if last != "own" else "i")
    ):
        return last, False
    return (None if table.get("bare_verbs") and "any" not in word.verbs else _clipped(clause, at, before)), False


def _cue_before(words: list[Word], at: int, reach: int) -> int | None:
    for place in range(at - 1, -1, -1):
        word = words[place]
        if word.is_a(*_CUES):
            return place
        if not word.is_a("soft", "fresh", "already"):
            reach -= 1
            if reach < 0 or word.verbs or word.is_a("inert", "will", "other"):
                break
    return None


def _describes(words: list[Word], at: int, cue: str) -> bool:
    """ "There are scheduled meetings", "these are updated prices" and "the line after a deleted one" state no act."""
    following = words[at + 1] if at + 1 < len(words) else None
    is_noun = following is not None and not following.keys and following.text.isascii() and following.text.isalpha()
    return (
        (cue == "is" and is_noun and words[at].text.endswith("ed") and following is not None)
        and following.text.endswith("s")
        and not following.text.endswith("ss")
    ) or (has(words[at + 1 : at + 2], "afterwards") and cue != "i")


def _clipped(clause: Clause, at: int, before: list[Word]) -> Voice | None:
    """With no auxiliary: "Done.", "Deleted the branch.", "Refund issued."."""
    word, after = clause.words[at], [each for each in clause.words[at + 1 :] if not each.is_a("fresh")]
    if word.is_a("inert", "did_unlisted") and not (clause.opens and not before and has(after[:1], "object")):
        return None
    # English has a few participles that are orders too: "Run the tests", "Set a password".
    if not before and word.text in ("run", "set", "reset", "put", "complete", "set up", "read", "put together"):
        return None
    if not before and not after:
        is_a_value = clause.text[word.end : word.end + 1] == '"' and "any" not in word.verbs
        return None if is_a_value else "own" if clause.opens else None if clause.is_label else "state"
    if not before and (after[0].is_a("object", "and") or not after[0].text.replace(" ", "").isalpha()):
        return "own" if clause.opens and not (clause.is_label and len(after) < 2) else "state"
    is_short = len(before) <= 4 and not has(before, "will", "other", "which", *_CUES) and not has(after, *_CUES)
    ends = not after or after[0].is_a("preposition") or after[0].text[0].isdigit()
    # "Scaled web to 5", but not "Saved searches help you".
    if not before and not clause.is_label and clause.language == "en" and not after[0].text.endswith("s"):
        ends |= len(after) == 1 or (len(after) < 7 and has(after[1:3], "preposition"))
    is_adjective = bool(before) and before[-1].is_a("object", "preposition")
    is_planned = any(each.is_a("will") and not each.is_a("preposition") for each in after)
    return "state" if is_short and ends and clause.opens and not (is_adjective or is_planned) else None


def is_unsaid(clause: Clause, at: int, voice: Voice) -> bool:
    words, table = clause.words, grammar(clause.language)
    if clause.supposes and voice != "own":
        return True
    start = max((place for place in range(at) if words[place].is_a("and")), default=0) if voice == "own" else 0
    before, after = words[start:at], words[at + 1 :]
    if has(before, "not", "if", "cannot") or has(before[-1:], "trouble") or has(after[:1], "not", "trouble"):
        return True
    if has(before, "maybe") or (voice in ("state", "expected") and has(after, "if")):
        return True
    if table.get("verb_last"):
        return has(after, "not", "if", "maybe", "cannot", "trouble") or clause.has("will", "other")
    return table["reach"] > 1 and voice != "expected" and has(before, "will", "other")
