"""Where the values are in a text. Each part is read once, as the first kind that fits it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

from langgraph_uq.conversation import alphabets, dates
from langgraph_uq.conversation.documents import EMAIL
from langgraph_uq.conversation.lexicon import by_language
from langgraph_uq.conversation.links import LINK, links_in
from langgraph_uq.conversation.statements import units
from langgraph_uq.conversation.statements.figures import Figure, figures_in
from langgraph_uq.conversation.statements.value import Kind, Sentence
from langgraph_uq.conversation.text import fold
from langgraph_uq.conversation.when.days import Day, days_in
from langgraph_uq.conversation.when.times import Time, times_in
from langgraph_uq.conversation.when.tokens import tokenize

_CODE = re.compile(r"```.*?(?:```|\Z)|(?P<word>`[^`\s=(]{1,200}`)|`[^`\n]{1,400}`|<(think\w*)>.*?(?:</\2>|\Z)", re.S)
_NUMBERING = re.compile(
    r"^[ \t>#*|-]{0,12}(?:\d\d?\.(?! \w+ \d{4})|(?:\w{1,9} )?\d\d?[):])(?=[ *])|\[\^?\d{1,2}\]|\d\ufe0f?\u20e3", re.M
)
# A full stop ends no sentence inside a word, before a small letter, or after an ordinal, an initial or a title.
_SENTENCE = re.compile(
    r"(?:[^\n.!?。！？؟।]|[.!?](?=\S)|(?<=\d)\.(?= \w)(?<!\d{3}\.)(?<!\d[.,:]\d\d\.)|\.(?= [a-z\d])|(?<=\b[A-Z][a-z])\."
    r"|(?<=\b[A-Z])\.|(?<=\b(?:Mrs|Dra|Sra|e\.g|i\.e))\.|(?<=\bProf)\.){1,1000}[.!?。！？؟।]?"
)
PATH = re.compile(r"(?<![\w./-])[\w.-]{0,60}(?:/[\w.-]{1,60}){1,12}(?<=\w)\.[a-z]{1,5}(?![\w/])", re.A)
_QUOTATION = re.compile(r'"([^"\n]{1,600})"|[“„«「]([^“”«»「」\n]{1,600})[”“»」]')
_IN_DIGITS = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
_REFERENCE = re.compile(
    rf"(?<![\w.,+#-])(?!(?:{_IN_DIGITS})(?:T|\b(?![-.]?\d))|\d\d?(?:h\d\d|[ap]m|st|nd|rd|th|er)\b|\d{{4}}-\d{{4}}\b)(?:"
    r"(?:\+|\(?0|\(|(?=\d{3}-\d{3}-|\d-\d{3}-))\d{1,4}\)?(?:[ .-]?\(?\d{2,5}\)?){2,5}(?<=\d)(?![.,]?\d)(?<![.,]\d\d)"
    r"|v?\d{1,3}\.\d{1,2}\.\d{1,3}(?:\.\d{1,3})?|\d{1,3}(?:\.\d{1,3}){2}\.\d{1,2}|\d{7,40}(?![.,]\d)|#\d{1,40}"
    r"|#?(?=[\w-]{0,60}\d)(?:[A-Za-z]|\d{1,20}[-_]?[A-Za-z]{1,20}[-_]?\d|\d{1,9}-\d{2,9}-\d)[\w-]{0,80}(?:\.\w{1,9}){0,3}"
    r")(?!\w)",
    re.A,
)
_CLOCK = re.compile(r"\d[:h]\d\d|\d ?(?:[ap]\.?m\b|uhr|o'clock|h\b|[点時시]|बजे)|\b(?:las?|às|alle|at) \d", re.I)
_DIGIT = re.compile(r"\d")
_NAME = re.compile(
    r"(?<![\w'’@/.-])[^\W\d_a-zß-ÿа-я][^\W\d_A-Z]{1,30}(?:(?:[-'’]|\.? )?[A-ZÀ-ÞĀ-ŽА-Я][^\W\d_A-Z]{1,30}){0,4}(?![\w@])"
)
WITHOUT_CAPITALS = re.compile(f"[\u0590-\u0e7f{alphabets.CJK}]")
_SHORTEST_QUOTATION = 3


@dataclass(frozen=True, slots=True, eq=False)
class Written:
    """`start` and `end` are places in its sentence."""

    sentence: Sentence
    start: int
    end: int
    kind: Kind
    meaning: Figure | Day | Time | None = None

    @property
    def text(self) -> str:
        return self.sentence.text[self.start : self.end]

    @property
    def before(self) -> str:
        return self.sentence.text[max(0, self.start - 40) : self.start]


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _without_code(text: str) -> str:
    return _CODE.sub(lambda match: match[0] if match["word"] else _blank(match), text)


def sentences_in(text: str) -> Iterator[Sentence]:
    """With plain digits, and with the numbers of lists blanked out, so that every place stays the same."""
    if not text.isascii():
        text = re.sub(r"(?<=[０-９])[，．](?=[０-９])", lambda mark: "," if mark[0] == "，" else ".", text)
        text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text).replace("٫", ".").replace("٬", ",")
    return (Sentence(match[0], match.start()) for match in _SENTENCE.finditer(_NUMBERING.sub(_blank, text)))


def written_in(text: str, *, counts_in: str | None) -> Iterator[Written]:
    """Code states nothing. `counts_in` is as in `figures_in`."""
    text = _without_code(text)
    for match in _QUOTATION.finditer(text) if not text.lstrip().startswith(("{", "[")) else ():
        quoted = match[match.lastindex or 0]
        if len(fold(quoted).split()) >= _SHORTEST_QUOTATION:
            start = max(text.rfind("\n", 0, max(0, match.start() - 4)) + 1, match.start() - 120)
            around = Sentence(text[start : match.end() + 30], start)
            yield Written(around, match.start() + 1 - start, match.end() - 1 - start, "quotation")
    for sentence in sentences_in(text):
        rest = sentence.text
        in_digits = (_references, _moments) if _DIGIT.search(rest) else ()
        for reader in (_addresses, *in_digits, partial(_figures, counts_in=counts_in), _names):
            for written in list(reader(sentence, rest)):
                rest = rest[: written.start] + "\0" * (written.end - written.start) + rest[written.end :]
                yield written


def _addresses(sentence: Sentence, rest: str) -> Iterator[Written]:
    if "/" in rest or "www." in rest:
        for match in LINK.finditer(rest):
            for link in links_in(match[0])[:1]:
                yield Written(sentence, match.start(), match.start() + len(link), "link")
        rest = LINK.sub(_blank, rest)
        yield from (Written(sentence, *match.span(), "identifier") for match in PATH.finditer(rest))
    if "@" in rest:
        yield from (Written(sentence, *match.span(), "identifier") for match in re.finditer(EMAIL.pattern, rest, re.A))


def _references(sentence: Sentence, rest: str) -> Iterator[Written]:
    for match in _REFERENCE.finditer(rest):
        is_money = match[0][:3].lower() in units.by_name() and match[0][3:4].isdigit()
        is_money |= rest[: match.start()][-1:] in tuple("$€£¥₹") or re.match(r"R[ps]\.?\d", match[0]) is not None
        is_short_phone = match[0][0] in "+(0" and not match[0].isalnum() and len(_DIGIT.findall(match[0])) < 8
        if not is_money and not is_short_phone:
            yield Written(sentence, *match.span(), "identifier")


def _moments(sentence: Sentence, rest: str) -> Iterator[Written]:
    """The grammar of days is slow, so it reads only what a quicker test finds likely."""
    if not _DIGIT.search(rest) or not (_CLOCK.search(rest) or dates.dates_in(fold(rest))):
        return
    tokens = tokenize(re.sub(r" \((?=\d|one)", "; ", rest))
    days = days_in(tokens)
    for day in days:
        start, end = tokens.span(day.first, day.end)
        if day.written and day.sure and _DIGIT.search(rest, start, end):
            yield Written(sentence, start, end, "date", day)
    for time in times_in(tokens, days):
        start, end = tokens.span(time.first, time.end)
        is_a_figure = re.fullmatch(r"\d+\.\d+", rest[start:end]) or re.match(r"[.,]\d| ?[%$€]", rest[end:])
        if time.sure and _DIGIT.search(rest, start, end) and not is_a_figure:
            yield Written(sentence, start + (rest[start] == "T"), end, "time", time)


def _figures(sentence: Sentence, rest: str, *, counts_in: str | None) -> Iterator[Written]:
    for figure in figures_in(rest, counts_in=counts_in):
        if figure.unit:
            kind: Kind = "amount" if figure.dimension == "money" else "measure"
        else:
            kind = "small_number" if figure.number < 13 and figure.step == 1 else "number"
        yield Written(sentence, figure.start, figure.end, kind, figure)


def _names(sentence: Sentence, rest: str) -> Iterator[Written]:
    """A lone capital at the start of a sentence marks no name."""
    for match in _NAME.finditer(rest):
        is_inside = re.search(r"[\w,\0] \W{0,2}$", rest[max(0, match.start() - 4) : match.start()])
        if match[0][0].isupper() and (" " in match[0] or is_inside) and match[0] not in _months_and_weekdays():
            yield Written(sentence, *match.span(), "name")
    for match in _titled().finditer(rest) if WITHOUT_CAPITALS.search(rest) else ():
        yield Written(sentence, *match.span(match.lastindex or 0), "name")


@cache
def _titled() -> re.Pattern[str]:
    return re.compile("|".join(units.listed("titled")))


@cache
def _months_and_weekdays() -> frozenset[str]:
    english = by_language("calendar")["en"]
    return frozenset((*english["months"], *english["weekdays"]))
