"""The messages that the gate writes, each with its mark."""

import uuid
from collections.abc import Iterable
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from langgraph_uq.messages import Call, marks


def _marked(mark: str, **more: Any) -> dict[str, Any]:
    return {"id": f"uq-{uuid.uuid4()}", "additional_kwargs": {"uq": {"mark": mark, **more}}}


def is_ours(message_id: str | None) -> bool:
    return str(message_id).startswith("uq-")


def not_executed(call: Call, mark: str, detail: str = "", *, review: str | None = None) -> ToolMessage:
    return ToolMessage(
        f"{marks.HOLD_OPENINGS[mark]} {detail}".strip(),
        tool_call_id=call.id,
        name=call.name or None,
        status="error",
        **_marked(mark, **({"review": review} if review else {})),
    )


def outcome_unknown(call: Call) -> ToolMessage:
    text = "Error: this call was interrupted, and may or may not have taken effect. Check before making it again."
    return ToolMessage(text, tool_call_id=call.id, name=call.name, status="error", **_marked(marks.INTERRUPTED))


def reviewers_result(call: Call, text: str) -> ToolMessage:
    return ToolMessage(text, tool_call_id=call.id, name=call.name, **_marked(marks.RESPONDED, review="respond"))


def to_user(text: str, mark: str, **more: Any) -> AIMessage:
    return AIMessage(text, **_marked(mark, **more))


def users_answer(text: str) -> HumanMessage:
    return HumanMessage(text, **_marked(marks.ANSWER))


def reissued(calls: Iterable[tuple[str, dict[str, Any]]]) -> AIMessage:
    """Cleared calls in a message of their own: a tools node runs every call of the last AI message."""
    listed = [{"id": f"call_{uuid.uuid4().hex[:24]}", "name": name, "args": args} for name, args in calls]
    return AIMessage("", tool_calls=listed, **_marked(marks.REISSUED))


def as_brief(text: str, *, name: str | None = None) -> HumanMessage:
    """One agent's instructions to another, in the user's role. Unlike a user's words, they ground nothing."""
    return HumanMessage(text, name=name, **_marked(marks.BRIEF))


def one_per_id(calls: Iterable[Call]) -> list[Call]:
    return list({call.id: call for call in calls}.values())
