"""Conversion between message formats, and the marks on messages that the gate writes."""

from langgraph_uq.messages.chat import to_chat
from langgraph_uq.messages.model import Call, Message, fingerprint, parse_message, parse_messages
from langgraph_uq.messages.outgoing import as_sent

__all__ = ["Call", "Message", "as_sent", "fingerprint", "parse_message", "parse_messages", "to_chat"]
