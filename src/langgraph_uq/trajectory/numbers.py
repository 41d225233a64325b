"""The amounts that a text states, however they are written."""

import math
import re
from collections.abc import Iterable, Iterator

# Digits inside an identifier, a date or a time are not amounts.
_NUMERAL = re.compile(
    r"(?<![\w.,#])(?<!\w[-:/])(\d{1,18}(?:[.,']\d{1,9}){0,6})(?![\d_]|[-:/.,]\d|[a-z]+\d)"
    r" ?(k\b|thousand|million|billion|grand\b|%)?"
)
_CURRENCY_PREFIX = re.compile(r"\b(usd|eur|gbp|rs|chf|x)\.?(?=\d)")
_SPACED_THOUSANDS = re.compile(r"(?<![\w.,])\d{1,3}(?: \d{3}){1,4}(?:[.,]\d{1,2})?(?!\w)")
_SHORT_RANGE = re.compile(r"(?<![\w.,:/-])(\d{1,4})-(\d{1,4})(?![\w:/-])")
_SCALES = {"k": 1e3, "thousand": 1e3, "grand": 1e3, "million": 1e6, "billion": 1e9}
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {
    **{word: value for value, word in enumerate(_UNITS.split())},
    **{word: value * 10 for value, word in enumerate(_TENS.split(), start=2)},
    "both": 2,
    "couple": 2,
    "pair": 2,
    "twice": 2,
    "single": 1,
    "dozen": 12,
}
_ANY_NUMBER_WORD = "|".join([*_NUMBER_WORDS, "hundred", "thousand", "million"])
_SPELLED = re.compile(rf"\b(?:{_ANY_NUMBER_WORD})\b(?:(?: and |[ -])(?:{_ANY_NUMBER_WORD})\b){{0,8}}")
_MOST_OPERANDS = 60


def as_number(value: object) -> float | None:
    """A finite number, given as one or as plain digits."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def amount_key(number: float) -> float:
    """Amounts that agree to the cent are the same; a sign is a matter of wording."""
    return round(abs(number), 2)


def numerals_in(folded: str) -> set[float]:
    """Amounts written in digits. "1.200" gives both 1.2 and 1200."""
    found: set[float] = set()
    for numeral, suffix in set(_NUMERAL.findall(folded)):
        for number in _readings(numeral):
            found.add(amount_key(number * _SCALES.get(suffix, 1.0)))
            if suffix == "%":
                found.add(amount_key(number / 100))
    return found


def amounts_in(folded: str) -> set[float]:
    """Amounts as a person writes them: also "twelve hundred", "1 200", "USD50" and "2-3"."""
    found = numerals_in(_CURRENCY_PREFIX.sub(r"\1 ", folded))
    for spaced in _SPACED_THOUSANDS.findall(folded):
        found.update(map(amount_key, _readings(spaced.replace(" ", ""))))
    for low, high in _SHORT_RANGE.findall(folded):
        found.update((float(low), float(high)))
    for phrase in _SPELLED.findall(folded):
        found.add(_spelled_value(phrase))
        found.update(_spelled_value(part) for part in phrase.split(" and "))
    return found


def _readings(numeral: str) -> Iterator[float]:
    digits = numeral.replace("'", "")
    groups = re.split(r"[.,]", digits)
    if len(groups) == 1:
        yield float(digits)
        return
    grouped = all(len(group) in (2, 3) for group in groups[1:-1]) and len(groups[0]) <= 3
    if not grouped and len(groups) > 2:
        yield from map(float, groups if "." not in digits else ())
        return
    if grouped and len(groups[-1]) == 3 and groups[0] != "0":
        yield float("".join(groups))
        if "." not in digits:
            return
    yield float("".join(groups[:-1]) + "." + groups[-1])
    if "." not in digits:
        yield from map(float, groups)


def _spelled_value(phrase: str) -> float:
    total = current = 0.0
    for word in re.split(r"[ -]", phrase):
        if word == "hundred":
            current = (current or 1) * 100
        elif word == "dozen":
            current = (current or 1) * 12
        elif word in _SCALES:
            total, current = total + (current or 1) * _SCALES[word], 0.0
        else:
            current += _NUMBER_WORDS.get(word, 0)
    return total + current


def derivable(amount: float, known: Iterable[float]) -> bool:
    """Whether one step of arithmetic on the latest known amounts gives `amount`.

    A step is a sum, a difference, a small multiple, a half, or a change between units and cents.
    """
    operands = [number for number in known if number][-_MOST_OPERANDS:]
    pool = set(operands)
    factors = [2.0, 0.5, 100.0, 0.01, *(number for number in pool if number < 1 or 2 < number <= 12)]
    return any(amount_key(amount / factor) in pool for factor in factors) or any(
        amount_key(amount - number) in pool for number in operands
    )
