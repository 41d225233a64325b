"""Words that no parser or locale data can give, such as "yes" and "cancelled", as one TOML file a topic.

Each table is a language, and each key a list of phrases. A final "*" stands for any ending. Text in a language that
is not listed matches nothing, so a check that rests on these words does nothing there.
"""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

from langgraph_uq.conversation import alphabets

_UNSPACED = re.compile(f"[{alphabets.UNSPACED}]")
_LETTER = rf"[^\W{alphabets.THAI}{alphabets.KANA}{alphabets.HAN}]|[{alphabets.INDIC}]"
_ACCENTS = dict.fromkeys((*range(0x300, 0x370), *range(0x64B, 0x656))) | {ord("’"): ord("'"), ord("ı"): ord("i")}


def plain(text: str) -> str:
    """Lower case and without accents, in its own script: the form in which phrases are sought."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text.casefold()).translate(_ACCENTS))


@cache
def by_language(topic: str) -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name(f"{topic}.toml").read_text(encoding="utf-8"))


@cache
def phrases(topic: str, key: str, language: str | None = None) -> re.Pattern[str]:
    """Finds any of them as whole words in `plain` text, the longest first. With no `language`, those of all."""
    tables = [table for name, table in by_language(topic).items() if language in (None, name)]
    listed = sorted({plain(phrase) for table in tables for phrase in table.get(key, ())}, key=lambda p: (-len(p), p))
    unspaced = [re.escape(phrase.removesuffix("*")) for phrase in listed if _UNSPACED.search(phrase)]
    spaced = [phrase for phrase in listed if not _UNSPACED.search(phrase)]
    # The class of letters is slow to compile, so all the stems share one copy of it.
    stems = "|".join(re.escape(phrase[:-1]) for phrase in spaced if phrase.endswith("*"))
    whole = [re.escape(phrase) for phrase in spaced if not phrase.endswith("*")]
    several, single = [each for each in whole if " " in each], [each for each in whole if " " not in each]
    words = "|".join([*several, *([f"(?:{stems})(?:{_LETTER})*"] if stems else ()), *single])
    return re.compile("|".join([rf"(?<!{_LETTER})(?:{words})(?!{_LETTER})" if words else "(?!)", *unspaced]))
