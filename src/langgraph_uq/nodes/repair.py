"""Answering calls that a new message left without an answer."""

from collections.abc import Sequence
from typing import Any

from langgraph_uq.messages import Message, marks, parse_messages
from langgraph_uq.nodes.writing import not_executed, one_per_id


def repair_history(messages: Sequence[Any]) -> list[Any]:
    """`messages`, with "not executed" after each call that the conversation has moved past.

    A user who writes to a paused thread leaves such calls, and providers refuse them.
    `add_uncertainty_gate` and `UQMiddleware` do this for you; in a graph wired by hand, pass the
    agent's messages through it.
    """
    repaired: list[Any] = []
    asker: Message | None = None
    answered: set[str | None] = set()
    for raw, message in zip(messages, parse_messages(messages), strict=True):
        if message.role == "tool":
            expected = asker is not None and any(call.id == message.call_id for call in asker.calls)
            # A reducer appends our answer at the end, away from its call, when a subgraph returns it.
            if message.mark == marks.DROPPED and (not expected or message.call_id in answered):
                continue
            answered.add(message.call_id)
        else:
            for call in one_per_id(asker.calls if asker else ()):
                if call.id not in answered:
                    repaired.append(not_executed(call, marks.DROPPED))
            asker, answered = (message if message.calls else None), set()
        repaired.append(raw)
    return repaired


def repaired_or_none(messages: Sequence[Any]) -> list[Any] | None:
    repaired = repair_history(messages)
    unchanged = len(repaired) == len(messages) and all(a is b for a, b in zip(repaired, messages, strict=True))
    return None if unchanged else repaired
