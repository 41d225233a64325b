"""Observing a graph or chain without changing it."""

from langgraph_uq.callbacks.handler import UQCallbackHandler
from langgraph_uq.callbacks.usage import TokenUsage

__all__ = ["TokenUsage", "UQCallbackHandler"]
