"""From risks and findings to a decision."""

from langgraph_uq.policy.settings import Policy

__all__ = ["Policy"]
