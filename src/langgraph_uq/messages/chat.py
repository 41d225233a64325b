"""Any message as an OpenAI chat dict, with what that shape loses under `uq`."""

import json
from collections.abc import Mapping
from typing import Any

from langgraph_uq.errors import InputError
from langgraph_uq.messages import marks

_ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "aimessagechunk": "assistant",
    "humanmessagechunk": "user",
    "tool": "tool",
    "function": "tool",
}


def role_of(name: object) -> str:
    role = _ROLES.get(str(name).strip().lower())
    if role is None:
        raise InputError(f"unknown role {str(name)[:40]!r}: expected system, user, assistant or tool")
    return role


def to_chat(message: object) -> Mapping[str, Any]:
    """Convert a LangChain message, a (role, text) pair or a string. Chat dicts pass through."""
    if isinstance(message, Mapping):
        if message.get("type") == "constructor" and isinstance(fields := message.get("kwargs"), Mapping):
            # LangChain's dumpd names the class, and not always the type.
            classes = message["id"] if isinstance(message.get("id"), list) else []
            return {"type": str(classes[-1] if classes else "").removesuffix("Chunk").removesuffix("Message"), **fields}
        # LangChain's messages_to_dict keeps the fields one level down.
        return {"type": message.get("type"), **inner} if isinstance(inner := message.get("data"), Mapping) else message
    if isinstance(message, str):
        return {"role": "user", "content": message}
    if isinstance(message, tuple | list) and len(message) == 2:
        return {"role": message[0], "content": message[1]}
    if hasattr(message, "additional_kwargs"):
        return _from_langchain(message)
    if hasattr(message, "model_dump") and hasattr(message, "role"):
        return dict(message.model_dump(exclude_none=True))
    raise InputError(f"expected a LangChain message or an OpenAI chat dict, got {type(message).__name__}")


def _from_langchain(message: Any) -> dict[str, Any]:
    role = role_of(message.role if message.type == "chat" else message.type)
    chat: dict[str, Any] = {"role": role, "content": message.content}
    extra = message.additional_kwargs
    uq = dict(extra["uq"]) if isinstance(extra.get("uq"), Mapping) else {}
    if message.name:
        chat["name"] = message.name
    if message.id:
        uq["id"] = message.id
    if extra.get("lc_source") == "summarization":
        uq["mark"] = marks.SUMMARY
    if message.type == "tool":
        chat["tool_call_id"] = message.tool_call_id
        if message.status == "error":
            uq["status"] = "error"
    elif role == "assistant" and message.type != "chat":
        invalid = message.invalid_tool_calls
        if message.tool_calls or invalid:
            chat["tool_calls"] = [
                *(_chat_call(call, arguments_text(call["args"])) for call in message.tool_calls),
                *(_chat_call(call, call.get("args") or "") for call in invalid),
            ]
        if invalid:
            uq["invalid_calls"] = len(invalid)
        if message.response_metadata.get("logprobs"):
            uq["logprobs"] = message.response_metadata["logprobs"]
    if uq:
        chat["uq"] = uq
    return chat


def arguments_text(args: Mapping[str, Any]) -> str:
    """What JSON cannot hold becomes text that no tool accepts, so that the call is held."""
    try:
        return json.dumps(args, ensure_ascii=False, default=str)
    except (RecursionError, ValueError, TypeError):
        return "(arguments that cannot be written as JSON)"


def _chat_call(call: Mapping[str, Any], arguments: str) -> dict[str, Any]:
    function = {"name": call.get("name") or "", "arguments": arguments}
    return {"id": call.get("id") or "", "type": "function", "function": function}
