"""Tools from a real MCP server, through the real adapter. Each name suggests the opposite of its annotation."""

import asyncio
import json

import pytest
from langchain.agents import create_agent

from langgraph_uq import Monitor, UQMiddleware
from tests.support.graphs import ScriptedModel
from tests.support.shop import Breaks, ai, call, user


@pytest.fixture
def with_tools(needs):
    needs("langchain_mcp_adapters")
    from langchain_mcp_adapters.tools import load_mcp_tools
    from mcp.server.fastmcp import FastMCP
    from mcp.shared.memory import create_connected_server_and_client_session as connected
    from mcp.types import ToolAnnotations

    server, ran = FastMCP("parcels"), []

    def add(name, **hints):
        def tool(parcel_id: str) -> str:
            ran.append(name)
            return json.dumps({"parcel_id": parcel_id, "label_id": "L-5521"})

        server.add_tool(tool, name, description="Does it.", annotations=ToolAnnotations(**hints) if hints else None)

    add("run_trace", readOnlyHint=True)
    add("get_label", readOnlyHint=False)
    add("check_parcel", destructiveHint=True)
    add("get_parcel")

    async def run(work):
        async with connected(server) as session:
            return await work(await load_mcp_tools(session))

    return lambda work: (asyncio.run(run(work)), ran)


def test_annotations_outrank_names_and_only_a_declared_read_survives_a_failure(with_tools):
    async def assess(tools):
        turn = [user("Parcel P-1001."), ai(*(call(tool.name, parcel_id="P-1001") for tool in tools))]
        return Monitor(tools=tools, extra_signals=[Breaks()]).assess(turn).calls

    assert [(each.writes, each.decision) for each in with_tools(assess)[0]] == [
        (False, "proceed"),
        (True, "escalate"),
        (True, "escalate"),
        (False, "escalate"),
    ]


def test_a_result_grounds_a_write_and_a_guessed_one_never_reaches_the_server(with_tools):
    script = [("run_trace", "P-1001"), ("get_label", "L-5521"), ("check_parcel", "P-9099")]

    async def converse(tools):
        model = ScriptedModel(script=[ai(call(name, parcel_id=code)) for name, code in script])
        return await create_agent(model, tools, middleware=[UQMiddleware()]).ainvoke({"messages": [user("P-1001")]})

    state, ran = with_tools(converse)
    assert ran == ["run_trace", "get_label"] and any("not executed" in m.text for m in state["messages"])
