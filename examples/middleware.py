"""Gate LangChain's `create_agent`. The agent invents an amount, is told so, and looks it up."""

from langchain.agents import create_agent
from shop import scripted, tools

from langgraph_uq import Monitor, UQMiddleware

model = scripted(
    ("refund", {"order_id": "A-7342", "amount": 640}),
    ("find_order", {"order_id": "A-7342"}),
    ("refund", {"order_id": "A-7342", "amount": 64}),
    "Your refund is on its way.",
)
agent = create_agent(model, tools, middleware=[UQMiddleware(Monitor(tools=tools))])

for message in agent.invoke({"messages": [("user", "Refund order A-7342 in full.")]})["messages"]:
    print(f"{message.type}: {message.text or message.tool_calls[0]['args']}")
