"""Giving every call that the conversation has moved past exactly one answer, straight after it.

A held answer that it has moved past is marked as never sent.
"""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from langgraph_uq.gate import writing
from langgraph_uq.gate.state import GateState
from langgraph_uq.gate.turn import LastTurn
from langgraph_uq.messages import Message, marks

_PLACEHOLDERS = (marks.DROPPED, marks.INTERRUPTED)


@dataclass
class _Exchange:
    raw: Any
    message: Message
    answers: dict[object, tuple[Any, Message]] = field(default_factory=dict)


def repaired(
    given: Sequence[Any],
    parsed: Sequence[Message],
    states: Callable[[], Sequence[GateState]],
    as_message: Callable[[writing.Chat], Any],
) -> list[Any]:
    """`states` tell a cleared call, which a crash cut off perhaps after it had acted, from a held one."""
    if len(given) != len(parsed):
        return list(given)
    if _is_in_order(parsed):
        return _with_answer_dropped(given, parsed, states, as_message)
    exchanges, result = _exchanges(given, parsed), []
    for exchange in exchanges:
        message, answers = exchange.message, exchange.answers
        result.append(exchange.raw)
        if not message.calls:
            continue
        # Other middleware says of any orphan that it was cut off, where the gate may know that it never ran.
        patched = [key for key, (_, m) in answers.items() if _is_patch(m) and not writing.is_ours(m.id)]
        if patched and any(state.is_about(message) and not state.clears(message) for state in states()):
            answers = {key: answer for key, answer in answers.items() if key not in patched}
        result += [raw for raw, _ in answers.values()]
        left = {call.id: call for call in message.calls if call.id not in answers}
        if left and exchange is not exchanges[-1]:
            cleared = any(state.clears(message) for state in states())
            for call in left.values():
                answer = writing.outcome_unknown(call) if cleared else writing.not_executed(call, marks.DROPPED)
                result.append(as_message(writing.with_id(answer, str(uuid.uuid4()))))
    return result


def _with_answer_dropped(
    given: Sequence[Any],
    parsed: Sequence[Message],
    states: Callable[[], Sequence[GateState]],
    as_message: Callable[[writing.Chat], Any],
) -> list[Any]:
    """A run can die between scoring an answer and acting on it, and the user then write again."""
    end = last = len(parsed) - (bool(parsed) and parsed[-1].by_agent)
    while end and parsed[end - 1].by_user:
        end -= 1
    follows_an_answer = 0 < end < last and parsed[end - 1].by_agent
    if not (follows_an_answer and any(state.holds_answer(LastTurn(parsed[end - 1])) for state in states())):
        return list(given)
    said = (writing.not_sent(marks.DROPPED), writing.to_user(writing.UNCONFIRMED, marks.NOTICE))
    return [*given[:end], *(as_message(writing.with_id(chat, str(uuid.uuid4()))) for chat in said), *given[end:]]


def _is_patch(answer: Message) -> bool:
    return answer.mark == marks.INTERRUPTED or marks.is_chat_ui_filler(answer.text, None)


def _is_in_order(messages: Sequence[Message]) -> bool:
    """The usual case, checked without building anything."""
    waiting: set[str | None] = set()
    for message in messages:
        if message.role == "tool":
            if message.call_id not in waiting or _is_patch(message):
                return False
            waiting.remove(message.call_id)
        elif waiting:
            return False
        elif message.calls:
            waiting = {call.id for call in message.calls}
    return True


def _exchanges(given: Sequence[Any], parsed: Sequence[Message]) -> list[_Exchange]:
    exchanges: list[_Exchange] = []
    asked: dict[str | None, _Exchange] = {}
    for raw, message in zip(given, parsed, strict=True):
        if message.role != "tool":
            exchanges.append(_Exchange(raw, message))
            for call in message.calls:
                asked[call.id] = exchanges[-1]
        elif message.id and marks.is_chat_ui_filler(message.text, message.id):
            continue
        elif (exchange := asked.get(message.call_id)) is None:
            if message.mark not in _PLACEHOLDERS:
                exchanges.append(_Exchange(raw, message))
        elif (earlier := exchange.answers.get(message.call_id)) is None or earlier[1].mark in _PLACEHOLDERS:
            if earlier is None or message.mark not in _PLACEHOLDERS:
                exchange.answers[message.call_id] = (raw, message)
        elif not (earlier[1].mark or message.mark):
            # Both are a tool's own, and the gate deletes no result.
            exchange.answers[id(raw)] = (raw, message)
    return exchanges
