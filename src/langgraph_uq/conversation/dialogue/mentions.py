"""The names and amounts that a piece of talk mentions, in a form that can be compared with a call's."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from langgraph_uq.conversation import alphabets, numbers, text
from langgraph_uq.conversation.dialogue.cues import Word, has, sentences_in
from langgraph_uq.conversation.documents import LOCAL_DIGITS, PHONE
from langgraph_uq.conversation.lexicon import plain

_UNSPACED = re.compile(f"[{alphabets.UNSPACED}]+")
_CURRENCY = (
    r"(?:[$€£¥₹₽₩₺৳元円块원]|\b(?:usd|eur|gbp|inr|jpy|cny|brl|mxn|chf|cad|aud|aed|sar|rs|rp|tl|dollars?|dolares|bucks|euros?"
    r"|pounds?|quid|rupees?|pesos?|reais|francs?|yen|yuan|rupiah|lira)\b|руб|रुप|টাকা|ريال|درهم|دولار|جنيه|美元)"
)
_FIGURE = r"(?<![\w.,])\d{1,3}(?: \d{3}){1,4}(?:[.,]\d{1,2})?(?!\d)|(?<![\d.,])\d[\d.,]{0,20}"
_SCALE = r"(?: ?(?:k|m|thousand|million|mil|lakh)\b|[万千])?"
_MONEY = re.compile(rf"{_CURRENCY}[ .*]{{0,2}}((?:{_FIGURE}){_SCALE})|((?:{_FIGURE}){_SCALE}) ?{_CURRENCY}")
_DIGIT_OR_AT = re.compile(r"[\d@]")
_NOT = ("not", "pas", "nicht", "не", "bukan", "不是")
_STEM = 5
_EXCLUDED_WORDS = 5


def terms_in(raw: str) -> set[str]:
    """Words without their endings, whole identifiers and addresses, and pairs of characters of unspaced scripts."""
    runs = [] if raw.isascii() else _UNSPACED.findall(raw)
    folded = text.fold(_UNSPACED.sub(" ", raw) if runs else raw)
    pairs = {run[at : at + 2] for run in runs for at in range(len(run) - 1)}
    words = {word[:_STEM] if word.isalpha() else word for word in text.content_words(folded) if len(word) > 1}
    return pairs | words | identifiers_in(folded)


def stem_of(word: Word) -> str:
    """Cut as `terms_in` cuts it."""
    return word.text[:_STEM]


def identifiers_in(folded: str) -> set[str]:
    """A phone number is also given by its last nine digits, however it is spaced."""
    if not _DIGIT_OR_AT.search(folded):
        return set()
    phones = (re.sub(r"\D", "", each) for each in PHONE.findall(folded) if not each.isdigit())
    return {
        *filter(shape_of, text.tokens(folded)),
        *(each[-LOCAL_DIGITS:] for each in phones if len(each) > LOCAL_DIGITS),
    }


def joined(words: Iterable[Word]) -> str:
    return "".join(word.text if word.unspaced else f" {word.text} " for word in words).replace("  ", " ")


@lru_cache(maxsize=4096)
def shape_of(token: str) -> str | None:
    """What identifiers of one kind share: "bw9" for "bw20931", "@" for any address. None for other words."""
    if "@" in token:
        return "@"
    if token.isdigit():
        return f"{len(token)} digits" if len(token) > 5 else None
    return re.sub(r"\d+", "9", token) if re.match(r"[a-z][\w-]*\d\d", token) else None


def meant(words: Sequence[Word]) -> Iterator[Word]:
    """Less those that are named only to be ruled out: "rather than Ana", "of your $240"."""
    skipped = 0
    for word in words:
        if word.is_a("not_this"):
            skipped = _EXCLUDED_WORDS
        elif skipped and not word.is_a("but", "and"):
            skipped = 0 if word.text[0].isdigit() else skipped - 1
        else:
            skipped = 0
            yield word


def amounts_in(raw: str) -> set[float]:
    return numbers.amounts_in(text.fold(raw)) | numbers.chinese_numerals_in(raw)


def money_in(raw: str) -> set[float]:
    """The amounts that stand beside a currency."""
    return {amount for found in _MONEY.findall(plain(raw)) for amount in numbers.amounts_in(text.fold("".join(found)))}


def new_amounts(reply: str) -> set[float]:
    """Those that a reply puts in place of the proposed one: "make it 20", "yes, but only $20"."""
    found: set[float] = set()
    for sentence in sentences_in(reply) if re.search(r"\d", reply) else ():
        for clause in () if sentence.asks else sentence.clauses:
            said = list(meant(clause))
            if has(clause, "make_it", "but", "not_this"):
                rest = [word for word in said if not word.is_a("make_it", "but", "filler", "yes", "ok", "no")]
                is_bare = all(re.fullmatch(r"[\d.,]+", word.text) for word in rest)
                follows = [word for cue, word in pairwise(said) if cue.is_a("make_it") and word.text.isdigit()]
                figures = amounts_in(joined(said))
                found |= figures if is_bare else figures & (money_in(sentence.text) | amounts_in(joined(follows)))
    return found


def narrowed_to(reply: str) -> set[str]:
    """The terms of what a reply picks out of several: "just the first aid kit"."""
    opening = [each for each in sentences_in(reply)[:2] if not each.asks and not each.has("also", "not", "dont")]
    # "I just checked" picks nothing.
    clauses = (
        clause
        for each in opening
        for clause in each.clauses
        if any(word.is_a("only") and (word.text != "just" or word is clause[0]) for word in clause)
    )
    return terms_in(joined(word for word in meant(next(clauses, ())) if not word.is_a("only")))


def halves_it(reply: str) -> bool:
    """ "Half of that", and not "half an hour", "the other half" or "half now and half in May"."""
    words = [word for each in sentences_in(reply) if not each.asks for word in (*each.words, Word("."))]
    places = [at for at, word in enumerate(words) if word.is_a("half")]
    if len(places) != 1:
        return False
    at = places[0]
    is_a_measure = words[at].text == "half" and (words[at + 1].text in ("a", "an") or not words[at + 1].keys)
    is_other = has(words[max(0, at - 2) : at], "not", "not_this") or words[at - 1].text in (
        "other",
        "a",
        "first",
        "second",
    )
    return not is_other and (not is_a_measure or words[at + 1].text == ".")


def ruled_out(reply: str) -> set[str]:
    """The terms of a clause that only rules something out, "not the basic one", unless the rest has them too."""
    clauses = [clause for each in sentences_in(reply) if not each.asks for clause in each.clauses]
    against = [each for each in clauses if each[0].text.split()[0] in _NOT and len(each) <= 4]
    others = (word for each in clauses if each not in against for word in each)
    return terms_in(joined(word for each in against for word in each if not word.keys)) - terms_in(joined(others))
