"""How surprising a small model finds the agent's reasoning, and each of its calls."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from langgraph_uq.draft import DraftModel
from langgraph_uq.messages import Call, Message
from langgraph_uq.signals.base import Reading
from langgraph_uq.trajectory import Turn

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_STATISTICS = ("surprisal", "gap", "entropy")
_OPENING = "assistant:\n"


class Draft:
    """Per span and statistic, in nats: the mean, then the maximum, the spread and the trend."""

    name = "draft"
    version = 1

    def __init__(self, model: DraftModel) -> None:
        from langgraph_uq.draft.scorer import DraftScorer

        self.model = model
        self.scorer = DraftScorer(model)

    @property
    def identity(self) -> dict[str, object]:
        """What a calibration's draft weights depend on."""
        exported = self.scorer.exported
        return {
            "name": exported.name,
            "digest": exported.digest,
            "turns": self.model.turns,
            "window": self.scorer.window,
        }

    def measure(self, turn: Turn) -> Iterator[Reading]:
        if self.model.turns == "writes" and not any(call.writes for call in turn.calls):
            return
        spans = [turn.text, *map(_call_text, turn.message.calls)]
        reasoning, *calls = self.scorer.score(_context(turn.history.messages), spans)
        yield Reading(features=_summary("reasoning", reasoning))
        for call, scores in zip(turn.calls, calls, strict=True):
            yield Reading(call_id=call.id, features=_summary("call", scores))

    def prefetch(self, messages: Sequence[Message]) -> None:
        self.scorer.prefetch(_context(messages))


def _context(messages: Sequence[Message]) -> list[str]:
    """Chat templates often drop tool calls, so the conversation is written out plainly."""
    segments = []
    for message in messages:
        calls = "".join(map(_call_text, message.calls))
        segments += [f"{message.role}:\n", f"{message.text}{calls}\n\n"]
    return [*segments, _OPENING]


def _call_text(call: Call) -> str:
    """Spacing and escapes are the provider's, not the agent's, so they are made uniform."""
    arguments = call.arguments if call.args is None else json.dumps(call.args, ensure_ascii=False)
    return f"\n{call.name}({arguments})"


def _summary(span: str, scores: "NDArray[np.float32]") -> dict[str, float | None]:
    features: dict[str, float | None] = {}
    for statistic, row in zip(_STATISTICS, scores, strict=True):
        name = f"{span}_{statistic}"
        if not len(row):
            features[name] = None
            continue
        half = max(1, len(row) // 2)
        trend = row[-half:].mean() - row[:half].mean()
        for suffix, value in (
            ("", row.mean()),
            ("_max", row.max()),
            ("_spread", row.std()),
            ("_trend", trend),
        ):
            # The last digits depend on how the cache split the reading.
            features[name + suffix] = round(float(value), 3)
    return features
