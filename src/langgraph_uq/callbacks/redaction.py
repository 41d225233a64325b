"""Applying a user's redaction to every piece of conversation text in a logged message."""

import json
from collections.abc import Callable, Mapping
from typing import Any

Redact = Callable[[str], str]

# These hold the log's structure, never what somebody said.
_STRUCTURAL = frozenset({"role", "id", "tool_call_id", "type", "mark", "status", "review", "message_id"})
_ASSESSMENT_TEXT = frozenset({"reason", "text", "question", "error"})


def redact_message(chat: Mapping[str, Any], redact: Redact) -> dict[str, Any]:
    clean = dict(chat)
    clean["content"] = _redact_content(chat.get("content"), redact)
    if chat.get("name") and chat["role"] == "user":
        clean["name"] = redact(chat["name"])
    if chat.get("tool_calls"):
        clean["tool_calls"] = [_redact_call(call, redact) for call in chat["tool_calls"]]
    if uq := chat.get("uq"):
        clean["uq"] = redact_extras(uq, redact)
    return clean


def redact_extras(uq: Mapping[str, Any], redact: Redact) -> dict[str, Any]:
    return {key: _redact_extra(key, value, redact) for key, value in uq.items()}


def _redact_content(content: Any, redact: Redact) -> Any:
    if not isinstance(content, list):
        return _redact_data(content, redact)
    return [
        {key: value if key == "type" else _redact_data(value, redact) for key, value in block.items()}
        if isinstance(block, Mapping)
        else _redact_data(block, redact)
        for block in content
    ]


def _redact_call(call: Mapping[str, Any], redact: Redact) -> dict[str, Any]:
    return {**call, "function": {**call["function"], "arguments": _redact_text(call["function"]["arguments"], redact)}}


def _redact_text(text: str, redact: Redact) -> str:
    """JSON is redacted by value, where no escape hides anything, and then whole, where keys show."""
    try:
        decoded = json.loads(text) if text.lstrip()[:1] in ("{", "[") else None
    except (ValueError, RecursionError):
        decoded = None
    if decoded is None:
        return redact(text)
    clean = _redact_data(decoded, redact)
    return redact(text if clean == decoded and "\\" not in text else json.dumps(clean, ensure_ascii=False))


def _redact_data(value: Any, redact: Redact) -> Any:
    if isinstance(value, Mapping):
        return {redact(str(key)): _redact_data(child, redact) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [_redact_data(child, redact) for child in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _redact_text(value, redact)
    # A card or phone number may be written as a number.
    redacted = redact(str(value))
    return value if redacted == str(value) else redacted


def _redact_extra(key: str, value: Any, redact: Redact) -> Any:
    if key in _STRUCTURAL or key in ("usage", "invalid_calls", "inherited", "about", "carried"):
        return value
    if key == "logprobs":
        return _numbers_only(value)
    if key == "samples" and isinstance(value, list) and all(isinstance(s, Mapping) and "role" in s for s in value):
        return [redact_message(sample, redact) for sample in value]
    return _without_sentences(value) if key in ("assessment", "estimates") else _redact_data(value, redact)


def _numbers_only(logprobs: Any) -> Any:
    """A secret split into tokens would match no pattern, so the tokens go."""
    if isinstance(logprobs, Mapping):
        return {key: _numbers_only(value) for key, value in logprobs.items() if key not in ("token", "bytes")}
    return [_numbers_only(entry) for entry in logprobs] if isinstance(logprobs, list) else logprobs


def _without_sentences(value: Any) -> Any:
    """Findings quote values shortened and escaped, where no pattern would match. Scoring the log restores them."""
    if isinstance(value, list):
        return [_without_sentences(child) for child in value]
    if not isinstance(value, Mapping):
        return value
    return {
        key: "[redacted]" if key in _ASSESSMENT_TEXT and child else _without_sentences(child)
        for key, child in value.items()
    }
