"""Conversion between message formats, and the marks on messages that the gate writes."""

from langgraph_uq.messages.chat import to_chat
from langgraph_uq.messages.model import Call, Message, fingerprint, parse_message, parse_messages

__all__ = ["Call", "Message", "fingerprint", "parse_message", "parse_messages", "to_chat"]
