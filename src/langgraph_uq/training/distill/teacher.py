"""A teacher's logged logprobs as targets for a student whose tokenizer differs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any

from langgraph_uq.draft.tokens import Encoder
from langgraph_uq.signals.logprobs import top_logprobs

_MOST_CHARS = 4000
_SHORTEST_MATCH = 3


def teacher_targets(
    logged: Sequence[Mapping[str, Any]], tokens: Sequence[int], encoder: Encoder
) -> dict[int, dict[int, float]]:
    """Where a token of each starts at the same place in the text, the teacher's choices by their first student token.

    The two texts are matched, not assumed equal: a teacher spells a call in its own syntax.
    """
    theirs, ours = [str(entry.get("token", "")) for entry in logged], encoder.pieces(tokens)
    entry_at = dict(zip(accumulate(map(len, theirs), initial=0), logged, strict=False))
    position_at: dict[int, int] = {}
    for position, offset in enumerate(accumulate(map(len, ours[:-1]), initial=0)):
        position_at.setdefault(offset, position)
    matcher = SequenceMatcher(None, "".join(ours), "".join(theirs)[:_MOST_CHARS], autojunk=False)
    targets = {}
    for own, other, size in matcher.get_matching_blocks():
        for step in range(size if size >= _SHORTEST_MATCH else 0):
            if own + step in position_at and other + step in entry_at:
                position = position_at[own + step]
                targets[position] = _distribution(entry_at[other + step], tokens[position], encoder)
    return {position: shares for position, shares in targets.items() if len(shares) > 1}


def _distribution(entry: Mapping[str, Any], actual: int, encoder: Encoder) -> dict[int, float]:
    shares: defaultdict[int, float] = defaultdict(float)
    for text, logprob in top_logprobs(entry).items():
        for token in [actual] if text == entry.get("token") else encoder.encode(text)[:1]:
            shares[token] += math.exp(logprob)
    total = sum(shares.values())
    return {token: share / total for token, share in shares.items()}
