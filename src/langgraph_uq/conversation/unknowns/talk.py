"""What a user's message gives, and what an agent's reply asks for."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from langgraph_uq.conversation import dates, speech
from langgraph_uq.conversation.caching import cached_by_text
from langgraph_uq.conversation.dialogue.cues import Sentence, sentences_in
from langgraph_uq.conversation.dialogue.mentions import amounts_in, money_in, ruled_out, terms_in
from langgraph_uq.conversation.dialogue.stance import Answer, stance_in
from langgraph_uq.conversation.language import language_in
from langgraph_uq.conversation.lexicon import plain
from langgraph_uq.conversation.lexicon.spotting import has, spot
from langgraph_uq.conversation.text import fold
from langgraph_uq.conversation.values import looks_like_identifier

Asking = Literal["question", "proposal", "closing"]

_LONGEST = 1500
_ENDING = 400
_MOST_CODES = 20
_BRIEF = 2
_SHORT = 200
_QUOTED_QUESTION = re.compile(r"[?？](?=['\"”»」])")
_LATIN_TOKEN = re.compile(r"#?[A-Za-z0-9][A-Za-z0-9_@.+-]{0,80}")
_SHORT_CODE = re.compile(r"#\d+|[A-Za-z]{1,4}-\d+")
_NAME = re.compile(r"(?<=[^\s.!?:¿¡] )[\"'«“]?(?!\w+day\b)([^\W\d_]{2,})")
_TIME = re.compile(r"\d[:h]\d\d|\d ?(?:[ap]\.?m|h|uhr)\b|\d ?[点時시]|\b(?:at|las|um|a) \d|noon|midnight")


def codes_in(text: str) -> list[re.Match[str]]:
    """Identifiers and addresses, where they stand. `code_of` gives each without the full stop after it."""
    found = (each for each in _LATIN_TOKEN.finditer(text) if not each[0].isalpha())
    return [each for each in found if is_code(code_of(each))]


def code_of(found: re.Match[str]) -> str:
    return found[0].rstrip(".-")


def is_code(token: str) -> bool:
    shaped = looks_like_identifier(token) or bool(_SHORT_CODE.fullmatch(token)) or (token.isdigit() and len(token) > 3)
    return shaped and not re.fullmatch(r"(?:19|20)\d\d(?:-\d\d-\d\d.*)?", token)


@dataclass(frozen=True)
class Said:
    """Something that the user wrote or agreed to. Each part is read only when it is first needed."""

    text: str

    @cached_property
    def sentences(self) -> tuple[Sentence, ...]:
        return sentences_in(self.text)

    @cached_property
    def terms(self) -> frozenset[str]:
        days = (f"{month}/{day}" for _, month, day in dates.dates_in(fold(self.text)))
        return frozenset((*terms_in(self.text), *days))

    @cached_property
    def ruled_out(self) -> frozenset[str]:
        return frozenset(ruled_out(self.text) if len(self.text) < _SHORT else ())

    @cached_property
    def codes(self) -> dict[str, str]:
        """Each identifier, with the few words before it."""
        found = codes_in(self.text)[:_MOST_CODES]
        return {code_of(each): self.text[max(0, each.start() - 24) : each.start()] for each in found}

    @cached_property
    def things(self) -> frozenset[str]:
        named = (key[6:] for each in self.sentences for key in each.keys if key.startswith("thing_"))
        return frozenset((*named, *(["money"] if money_in(self.text) else ())))

    @cached_property
    def answer(self) -> Answer | None:
        return None if self.evades and not has("consent", "yes", plain(self.text)) else stance_in(self.text).answer

    @cached_property
    def evades(self) -> bool:
        return not self.text.strip() or has("replies", "evades", plain(self.text))

    @cached_property
    def picks(self) -> bool:
        """By a rule or a place: "the latest", "all of them", "2"."""
        by_place = len(self.text) < 4 and self.text.strip(" .#").isdigit()
        found = spot("replies", ("picks", "picks_nothing"), plain(self.text))
        return by_place or (any(each.key == "picks" for each in found) and not self.evades)

    @cached_property
    def evasive_terms(self) -> frozenset[str]:
        """ "Let me check" does not describe the checkout."""
        spoken = plain(self.text)
        found = spot("replies", ("evades",), spoken) if self.evades else ()
        return frozenset(terms_in(" ; ".join(spoken[each.start : each.end] for each in found)))

    @cached_property
    def withdraws(self) -> bool:
        return self._states("withdraws")

    @cached_property
    def is_unsolved(self) -> bool:
        """ "It still does not work"."""
        return self._states("unsolved") and not self.evades

    @cached_property
    def is_solved(self) -> bool:
        return not self.is_unsolved and (self.closes or self._states("solved"))

    def _states(self, key: str) -> bool:
        """Not as a question, nor as a condition."""
        if not has("replies", key, plain(self.text)):
            return False
        stated = (each for each in self.sentences if not each.asks and not has("replies", "supposes", plain(each.text)))
        return any(has("replies", key, plain(each.text)) for each in stated)

    @cached_property
    def closes(self) -> bool:
        """ "No, that's all", or thanks and no more."""
        ends = any(each.has("closing", "thanks") for each in self.sentences)
        return ends and not self.codes and not any(each.asks for each in self.sentences)

    @cached_property
    def has_day(self) -> bool:
        folded = fold(self.text)
        named = dates.dates_in(folded) or dates.speaks_of_relative_date(folded)
        return bool(named) or has("values", "when", plain(self.text))

    @cached_property
    def has_time(self) -> bool:
        return _TIME.search(plain(self.text)) is not None or has("values", "when", plain(self.text))

    @cached_property
    def has_number(self) -> bool:
        bare = _LATIN_TOKEN.sub(lambda each: " " if re.match(r"#|[A-Za-z]\S*\d", each[0]) else each[0], self.text)
        return bool(amounts_in(bare)) or has("values", "extreme", plain(self.text))

    @cached_property
    def has_name(self) -> bool:
        return any(word[0].isupper() for word in _NAME.findall(self.text))

    @cached_property
    def shows_names(self) -> bool:
        """Whether a name would stand out, by its capital."""
        return language_in(self.text) in ("en", "es", "fr", "pt", "it", "id", "tr", "ru") and not self.text.islower()

    @cached_property
    def is_brief(self) -> bool:
        """As short as a value."""
        return len(self.text.split()) <= _BRIEF and len(self.terms) <= _BRIEF + 1 and not self.evades

    def answers(self, question: str) -> bool:
        """Whether it gives a value, a yes or a no, or takes up the question's words."""
        if self.codes or self.is_unsolved or self._states("solved"):
            return True
        if self.evades or all(each.asks for each in self.sentences):
            return False
        if self.answer == "yes" and self.is_brief and _is_open(question):
            return False
        gives = self.is_brief or self.answer or self.picks or self.has_name or re.search(r"\d", self.text)
        return bool(gives or self.terms & terms_in(question[-_ENDING:]))


@cached_by_text
def said_in(text: str) -> Said:
    return Said(text if len(text) <= _LONGEST else f"{text[: _LONGEST - _ENDING]}\n{text[-_ENDING:]}")


def asking_in(reply: str) -> Asking | None:
    """A proposal takes a yes or a no. "Anything else?" is a closing, and so is "How can I help?"."""
    text = _QUOTED_QUESTION.sub(" ", reply[-4 * _ENDING :])
    ending = text[-_ENDING:]
    spoken = plain(ending)
    wants_a_yes = has("replies", "wants_yes", spoken)
    if not (wants_a_yes or speech.asks(text) or re.search("[吗か]。?$", ending) or has("replies", "requests", spoken)):
        return None
    asked = [each for each in sentences_in(ending)[-3:] if each.asks]
    if asked and all(each.has("closing") and not each.has("go", "confirm") for each in asked) and not wants_a_yes:
        return "closing"
    if asked and all(has("replies", "greets", plain(each.text)) for each in asked):
        return "closing"
    offers = any(each.has("offer", "go") and not each.has("open", "or", "closing") for each in asked)
    offers = offers and not asked[-1].has("open")
    return "proposal" if offers or (wants_a_yes and not asked) else "question"


def asks_to_try(reply: str) -> bool:
    """Or asks whether it works now."""
    asked = (each.text for each in sentences_in(reply[-_ENDING:])[-1:] if each.asks)
    return has("replies", "try_it", plain(reply[-_ENDING:])) or any(has("replies", "solved", plain(q)) for q in asked)


def refusals_in(reply: str) -> list[Sentence]:
    """Where it says that a rule forbids something. "I could not" alone is giving up."""
    spoken = plain(reply[:_LONGEST])
    cites_a_rule = has("replies", "rule", spoken)
    if not (cites_a_rule or has("replies", "not_allowed", spoken)):
        return []
    return [each for each in sentences_in(reply[:_LONGEST]) if not each.asks and _refuses(each.text, cites_a_rule)]


def _refuses(sentence: str, cites_a_rule: bool) -> bool:
    spoken = plain(sentence)
    says_no = has("replies", "not_allowed", spoken) or (cites_a_rule and has("claims", "cannot", spoken))
    return says_no and not has("replies", "supposes", spoken) and not has("replies", "warns", spoken)


def asks_which(reply: str) -> bool:
    return has("replies", "which", plain(reply[-_ENDING:]))


def _is_open(question: str) -> bool:
    """Yes does not answer it."""
    asked = [each for each in sentences_in(question[-_ENDING:]) if each.asks]
    return bool(asked) and all(each.words and each.words[0].is_a("open") for each in asked)
