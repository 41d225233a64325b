"""A gated agent for `langgraph dev`, which brings its own checkpointer. Run that in this folder, then `review.py`."""

from langchain.agents import create_agent
from shop import scripted, tools

from langgraph_uq import Monitor, Policy, UQMiddleware

model = scripted(("refund", {"order_id": "A-7342", "amount": 64}), "That is dealt with.")
monitor = Monitor(tools=tools, policy=Policy(always_escalate=["refund"]))
graph = create_agent(model, tools, middleware=[UQMiddleware(monitor)])
