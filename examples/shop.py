"""The tools and the scripted model that the examples share. Any LangChain chat model can take its place."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool


@tool
def find_order(order_id: str) -> dict[str, Any]:
    """Look up an order."""
    return {"order_id": order_id, "status": "delivered", "total": 64.0}


@tool
def refund(order_id: str, amount: float) -> str:
    """Refund an amount on an order."""
    print(f"  the refund of ${amount:.2f} on {order_id} runs")
    return f"Refunded {amount:.2f} on {order_id}."


tools = [find_order, refund]


class ScriptedModel(FakeMessagesListChatModel):
    def bind_tools(self, tools: Sequence[Any], **options: Any) -> "ScriptedModel":
        return self


def scripted(*steps: str | tuple[str, dict[str, Any]]) -> ScriptedModel:
    """A model that says each string, and calls each (tool, arguments), in turn."""
    replies = [
        AIMessage(step)
        if isinstance(step, str)
        else AIMessage("", tool_calls=[{"name": step[0], "args": step[1], "id": f"call_{number}"}])
        for number, step in enumerate(steps)
    ]
    return ScriptedModel(responses=replies)
