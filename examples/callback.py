"""Watch an agent without changing it, and write runs.jsonl for `langgraph-uq score` and `fit`."""

from langchain.agents import create_agent
from shop import scripted, tools

from langgraph_uq import Monitor, UQCallbackHandler

model = scripted(("refund", {"order_id": "A-1001", "amount": 64}), "Your refund is on its way.")
handler = UQCallbackHandler(Monitor(tools=tools), log="runs.jsonl")

config = {"callbacks": [handler], "configurable": {"thread_id": "1"}}
create_agent(model, tools).invoke({"messages": [("user", "Refund the $64 that I paid for my kettle.")]}, config)

for turn in handler.assessments("1"):
    print(f"the gate would {turn.decision}: {turn.reason}")
handler.record_outcome("1", success=False, labels={"call_0": "wrong"})
