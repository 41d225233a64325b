import asyncio
import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from langgraph_uq import Policy, UQNode
from tests.support.graphs import APPROVE, WIRINGS, Agent
from tests.support.shop import ai, lookup, refund, user


@pytest.mark.parametrize("wiring", WIRINGS)
@pytest.mark.parametrize("asynchronous", [False, True])
def test_each_turn_is_streamed_once_and_resuming_repeats_none(wiring, asynchronous):
    agent = Agent(None, wiring, [ai(lookup()), ai(refund())], policy=Policy(always_escalate=["refund"]))
    graph, options = agent.build(InMemorySaver()), {"stream_mode": "custom", "subgraphs": True}

    async def collect(payload):
        return [event async for event in graph.astream(payload, agent.config, **options)]

    def streamed(payload):
        events = asyncio.run(collect(payload)) if asynchronous else graph.stream(payload, agent.config, **options)
        return [(event["type"], event["decision"]) for _, event in json.loads(json.dumps(list(events)))]

    assert streamed({"messages": [user()]}) == [("uq_assessment", "proceed"), ("uq_assessment", "escalate")]
    assert streamed(Command(resume={"decisions": [APPROVE]})) == [("uq_assessment", "proceed")]


def test_the_node_still_works_outside_a_graph(monitor):
    assert UQNode(monitor)({"messages": [user(), ai(refund())]})["uq"]["decision"] == "proceed"
