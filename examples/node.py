"""Gate a graph in one line. The agent guesses an order number, so the customer is asked for it."""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode
from shop import scripted, tools

from langgraph_uq import Monitor, UQState, add_uncertainty_gate

model = scripted(
    ("refund", {"order_id": "A-1001", "amount": 64}),
    ("refund", {"order_id": "A-7342", "amount": 64}),
    "Your refund is on its way.",
)

builder = StateGraph(UQState)
builder.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
builder.add_node("tools", ToolNode(tools))
builder.add_edge(START, "agent")
builder.add_edge("tools", "agent")
add_uncertainty_gate(builder, Monitor(tools=tools))
graph = builder.compile(checkpointer=InMemorySaver())

for said in ("Please refund the $64 that I paid for my kettle.", "It is A-7342."):
    print(f"customer: {said}")
    state = graph.invoke({"messages": [("user", said)]}, {"configurable": {"thread_id": "1"}})
    print(f"  {state['uq']['decision']}: {state['uq']['reason']}")
    print(f"agent: {state['messages'][-1].text}")
