"""One conversation of two requests, played through a real agent, for each format's own library to record."""

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from langgraph_uq import Monitor
from tests.support.graphs import ScriptedModel
from tests.support.shop import TOOLS, ai, cancel, lookup, refund, user

SYSTEM = "You work for a shop."
REQUESTS = ("Refund $20 on order A-1001, café included.", "Now cancel my other order.")


def play(*callbacks, saver=None, thread="t1", middleware=(), **options):
    """Returns the thread's messages. The order in the last call is a guess."""
    script = [ai(lookup(), lookup("Z-9"), text="Looking."), ai(refund()), ai(text="Refunded."), ai(cancel("C-3003"))]
    agent = create_agent(
        ScriptedModel(script=script), TOOLS, checkpointer=saver or InMemorySaver(), middleware=middleware, **options
    )
    config = {"callbacks": list(callbacks), "configurable": {"thread_id": thread}}
    for number, request in enumerate(REQUESTS):
        opening = [("system", SYSTEM)] if number == 0 else []
        messages = agent.invoke({"messages": [*opening, user(request)]}, config)["messages"]
    return messages


def scores(messages):
    """All that the gate says of a conversation, less the ids, which differ between plays and formats."""
    return [
        (index, turn.decision, turn.reason, turn.risk, turn.run_risk, turn.ledger)
        for index, turn in Monitor(tools=TOOLS).assess_run(messages)
    ]
