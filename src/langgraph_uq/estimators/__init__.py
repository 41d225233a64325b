"""Opt-in estimators that call a model. They know LangChain's models and the `openai` client, and no graph."""

from langgraph_uq.estimators.chat import OpenAIChat
from langgraph_uq.estimators.suite import Estimators

__all__ = ["Estimators", "OpenAIChat"]
