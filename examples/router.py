"""Wire the gate by hand. Refunds go to a reviewer, who lowers this one."""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command
from shop import scripted, tools

import langgraph_uq as uq

model = scripted(("refund", {"order_id": "A-7342", "amount": 64}), "I have refunded $32.")
monitor = uq.Monitor(tools=tools, policy=uq.Policy(always_escalate=["refund"]))

builder = StateGraph(uq.UQState)
builder.add_node("agent", lambda state: {"messages": [model.invoke(uq.repair_history(state["messages"]))]})
builder.add_node("tools", ToolNode(tools))
builder.add_node("uq", uq.UQNode(monitor))
# These three route themselves, so they get no edges.
builder.add_node("replan", uq.ReplanNode())
builder.add_node("clarify", uq.ClarifyNode())
builder.add_node("escalate", uq.EscalateNode())
builder.add_edge(START, "agent")
builder.add_edge("agent", "uq")
builder.add_conditional_edges("uq", uq.route_on_uncertainty, ["tools", "replan", "clarify", "escalate", END])
builder.add_edge("tools", "agent")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
(pause,) = graph.invoke({"messages": [("user", "Refund $64 on order A-7342.")]}, config)["__interrupt__"]
(request,) = pause.value["action_requests"]
print(f"reviewer sees: {request['name']} {request['args']}\n{request['description']}")

edit = {"type": "edit", "edited_action": {"name": "refund", "args": {**request["args"], "amount": 32}}}
state = graph.invoke(Command(resume={pause.id: {"decisions": [edit]}}), config)
print(f"agent: {state['messages'][-1].text}")
