"""One worker of a service: `python -m tests.production.worker URL FOLDER start|review FIRST LAST`.

Each conversation guesses an order, which is held, and then asks for a refund, which needs a person.
"""

import asyncio
import sys
from pathlib import Path

from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.types import Command
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from langgraph_uq import Monitor, Policy, UQCallbackHandler, add_uncertainty_gate
from tests.support.graphs import APPROVE, REJECT, ScriptedModel, ungated_builder
from tests.support.shop import ai, cancel, make_tools, refund, user


class Ran:
    def __init__(self, file):
        self.file = file

    def append(self, entry):
        with self.file.open("a") as lines:
            lines.write(f"{entry[0]} {entry[1]}\n")


def reply(prompt):
    order, turns = prompt[0].text.split()[-1], sum(message.type == "ai" for message in prompt)
    # Long enough that a write which was not atomic would tear.
    return [ai(cancel("X-9999"), text="Hm. " * 2500), ai(refund(order_id=order)), ai(text="Done.")][turns]


async def converse(graph, number, job, handler):
    config = {"configurable": {"thread_id": f"t{number}"}, "callbacks": [handler]}
    state = await graph.aget_state(config)
    if not state.interrupts and not state.values:
        await graph.ainvoke({"messages": [user(f"Refund $20 on order A-{1000 + number}")]}, config, durability="sync")
    elif not state.interrupts:
        await graph.ainvoke(None, config, durability="sync")
    if job == "review":
        (pause,) = (await graph.aget_state(config)).interrupts
        await graph.ainvoke(Command(resume={pause.id: {"decisions": [REJECT if number % 2 else APPROVE]}}), config)


async def work(url, folder, job, first, last):
    tools = make_tools(Ran(Path(folder, "ran")))
    policy = Policy(always_escalate=["refund"], on_finding={"ungrounded_identifier": "replan"})
    monitor = Monitor(tools=tools, policy=policy)
    builder = add_uncertainty_gate(ungated_builder(ScriptedModel(script=reply), tools), monitor)
    handler = UQCallbackHandler(monitor, log=Path(folder, "runs.jsonl"))
    async with AsyncConnectionPool(url, kwargs={"autocommit": True, "row_factory": dict_row}, open=False) as pool:
        graph = builder.compile(checkpointer=AsyncPostgresSaver(pool))
        await asyncio.gather(*(converse(graph, number, job, handler) for number in range(int(first), int(last))))


if __name__ == "__main__":
    asyncio.run(work(*sys.argv[1:]))
