"""The HTML report: one file that works offline."""

from langgraph_uq.evaluation.html.page import Report, TextTable

__all__ = ["Report", "TextTable"]
