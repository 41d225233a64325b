"""Messages in any provider's shape as OpenAI chat dicts. One item can become several messages, and several one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from langgraph_uq.messages import to_chat

Chat = Mapping[str, Any]
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "AIMessageChunk")
_CALL_ITEMS = ("function_call", "custom_tool_call")
_RESULT_ITEMS = ("function_call_output", "custom_tool_call_output")
_RESULT_BLOCKS = ("tool_result", "tool_call_response")


def is_message(item: object) -> bool:
    if not isinstance(item, Mapping) or "messages" in item:
        return False
    kind = item.get("type")
    if kind == "constructor":
        return "Message" in str(item.get("id"))
    typed = kind in _LANGCHAIN_TYPES and ("content" in item or "data" in item)
    return "role" in item or typed or kind in (*_CALL_ITEMS, *_RESULT_ITEMS) or _is_providers_own(item)


def decoded(value: Any) -> Any:
    """Exports often hold JSON as a string."""
    try:
        return json.loads(value) if isinstance(value, str) and value.lstrip()[:1] in ("{", "[") else value
    except (ValueError, RecursionError):
        return value


def as_chats(items: Sequence[Any]) -> list[Any]:
    chats: list[Any] = []
    open_turn = False
    for item in items:
        if not isinstance(item, Mapping):
            chats.append(item)
            open_turn = False
            continue
        kind = item.get("type")
        if _is_providers_own(item):
            continue
        if kind in _CALL_ITEMS:
            # A response's text and its calls are separate items, and one turn.
            turn = chats.pop() if open_turn else {"role": "assistant", "content": ""}
            chats.append({**turn, "tool_calls": [*(turn.get("tool_calls") or ()), _responses_call(item)]})
        elif kind in _RESULT_ITEMS:
            chats.append({"role": "tool", "tool_call_id": item.get("call_id"), "content": item.get("output")})
        else:
            chats += _split(_from_parts(item) if isinstance(item.get("parts"), list) else to_chat(item))
        last = chats[-1] if chats and isinstance(chats[-1], Mapping) else {}
        open_turn = last.get("role") == "assistant" and isinstance(last.get("tool_calls") or [], list)
    return chats


def _is_providers_own(item: Chat) -> bool:
    """Reasoning, and the tools that a provider runs itself, which no gate could hold."""
    kind = str(item.get("type"))
    return "role" not in item and (
        kind in ("reasoning", "item_reference", "mcp_list_tools")
        or (kind.endswith("_call") and kind not in _CALL_ITEMS)
    )


def _responses_call(item: Chat) -> Chat:
    arguments = item.get("arguments") if item["type"] == "function_call" else {"input": item.get("input")}
    return {"id": item.get("call_id"), "function": {"name": item.get("name"), "arguments": arguments}}


def _from_parts(message: Chat) -> Chat:
    """OpenTelemetry's shape."""
    parts = [part for part in message["parts"] if isinstance(part, Mapping)]
    calls = [part for part in parts if part.get("type") == "tool_call"]
    content = [
        {"type": "text", "text": part.get("content")}
        if part.get("type") in ("text", "reasoning", "thinking")
        else part
        if part.get("type") in _RESULT_BLOCKS
        else {"type": "file"}
        for part in parts
        if "tool_call" not in str(part.get("type")) or part.get("type") in _RESULT_BLOCKS
    ]
    return {"role": message.get("role"), "name": message.get("name"), "content": content, "tool_calls": calls}


def _split(chat: Chat) -> Iterator[Chat]:
    """Anthropic and OpenTelemetry put tool results inside a message, where they would count as the user's words."""
    blocks = chat["content"] if isinstance(chat.get("content"), list) else []
    results = [block for block in blocks if isinstance(block, Mapping) and block.get("type") in _RESULT_BLOCKS]
    for block in results:
        content = next((block[key] for key in ("content", "response", "result") if key in block), "")
        answer = {"role": "tool", "tool_call_id": block.get("tool_use_id", block.get("id")), "content": content}
        yield {**answer, "status": "error"} if block.get("is_error") else answer
    if not results:
        yield chat
    elif rest := [block for block in blocks if not any(block is result for result in results)]:
        yield {**chat, "content": rest}
