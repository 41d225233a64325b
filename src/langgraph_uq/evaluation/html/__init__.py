"""The HTML report: one file that works offline."""

from langgraph_uq.evaluation.html.conversation import Conversation, conversation
from langgraph_uq.evaluation.html.page import Report, TextTable

__all__ = ["Conversation", "Report", "TextTable", "conversation"]
