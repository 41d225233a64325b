"""The wording of a call, of the reasoning beside it and of what was just heard, as hashed n-grams."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from langgraph_uq.signals.base import Reading
from langgraph_uq.trajectory import Turn
from langgraph_uq.trajectory.text import fold

BUCKETS = 1 << 18
_PIECE = re.compile(r"[a-z]+|\d+|[^\w\s]{1,2}")
_MOST_PIECES = 120


@dataclass(frozen=True, kw_only=True)
class Ngrams:
    """Numbers all hash alike, and only the two ends of a long text are read."""

    name: str = "ngrams"
    version: int = 1

    def measure(self, turn: Turn) -> Iterator[Reading]:
        history = turn.history
        reasoning = _hashed("said", turn.text)
        heard: set[int] = set()
        for seen in history.fresh[-2:]:
            source = "user" if seen.call is None else "result"
            if seen.call is None or seen.call.data is None:
                heard |= _hashed(source, history.messages[seen.message].text, pairs=False)
        acted: set[int] = set()
        for call in turn.calls:
            written = " ".join(f"{name} {raw}" for name, raw in call.args.items()) or call.arguments
            own = {_bucket("tool", call.name), *_hashed("call", written)}
            acted |= own
            yield Reading(call_id=call.id, terms=sorted(own | reasoning | heard))
        yield Reading(terms=sorted(acted | reasoning | heard))


def _hashed(source: str, text: str, *, pairs: bool = True) -> set[int]:
    clipped = text if len(text) < 2400 else f"{text[:1200]} {text[-1200:]}"
    pieces = ["0" if piece.isdigit() else piece for piece in _PIECE.findall(fold(clipped))]
    if len(pieces) > _MOST_PIECES:
        pieces = pieces[: _MOST_PIECES // 2] + pieces[-_MOST_PIECES // 2 :]
    grams = {*pieces, *(map(" ".join, pairwise(["^", *pieces, "$"])) if pairs and pieces else ())}
    return {_bucket(source, gram) for gram in grams}


def _bucket(source: str, gram: str) -> int:
    return zlib.crc32(f"{source} {gram}".encode(errors="replace")) % BUCKETS
