"""One agent in every way that a gate can be wired, over a strict SQLite checkpointer."""

import asyncio
import sqlite3
from contextlib import closing, contextmanager
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

import langgraph_uq as uq
from tests.support.shop import assert_each_call_has_one_answer, make_tools, user

WIRINGS = ["gate", "own_tools_node", "by_hand", "middleware", "subgraph"]
APPROVE, REJECT = {"type": "approve"}, {"type": "reject"}


class ScriptedModel(BaseChatModel):
    """Says its lines in order, then "Done.". Like a provider, it refuses a broken conversation."""

    script: Any
    prompts: Any = None

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, **options):
        assert_each_call_has_one_answer(messages)
        if self.prompts is not None:
            self.prompts.append(messages)
        if callable(self.script):
            reply = self.script(messages)
        else:
            reply = self.script.pop(0) if self.script else AIMessage("Done.")
        return ChatResult(generations=[ChatGeneration(message=reply.model_copy(deep=True))])


def strict_serializer():
    return JsonPlusSerializer(allowed_msgpack_modules=None)


def ungated_builder(model, tools, *, state=MessagesState, key="messages", own_tools_node=False, repair=False):
    def read(values):
        return values[key] if isinstance(values, dict) else getattr(values, key)

    def agent(values):
        assert isinstance(values, dict) or type(values) is state
        return {key: [model.bind_tools(tools).invoke(uq.repair_history(read(values)) if repair else read(values))]}

    def run_tools(values):
        by_name = {tool.name: tool for tool in tools}
        calls = read(values)[-1].tool_calls
        return {key: [ToolMessage(by_name[c["name"]].invoke(c["args"]), tool_call_id=c["id"]) for c in calls]}

    builder = StateGraph(state)
    builder.add_node("agent", agent)
    builder.add_node("tools", run_tools if own_tools_node else ToolNode(tools, messages_key=key))
    builder.add_edge(START, "agent")
    builder.add_edge("tools", "agent")
    return builder


def wire_by_hand(builder, monitor, *, interrupt=False):
    builder.add_node("uq", uq.UQNode(monitor))
    builder.add_node("replan", uq.ReplanNode())
    builder.add_node("clarify", uq.ClarifyNode(interrupt=interrupt))
    builder.add_node("escalate", uq.EscalateNode())
    builder.add_edge("agent", "uq")
    routes = {name: name for name in ("tools", "replan", "clarify", "escalate", END)}
    builder.add_conditional_edges("uq", uq.route_on_uncertainty, routes)
    return builder


class Agent:
    """Every step builds a new graph, monitor and database connection, as after a restart."""

    def __init__(self, path, wiring, script, *, mode="sync", state=MessagesState, **options):
        self.ran, self.prompts = [], []
        self.tools = make_tools(self.ran)
        self.model = ScriptedModel(script=script, prompts=self.prompts)
        self.path, self.wiring, self.mode, self.state = path, wiring, mode, state
        self.interrupt = options.pop("interrupt_to_clarify", False)
        self.middleware = options.pop("middleware", lambda ours: [ours])
        self.rewire = options.pop("rewire", lambda builder: None)
        self.options = options
        self.config = {"configurable": {"thread_id": "t"}, "recursion_limit": 200}
        self.result = {}

    def build(self, saver):
        monitor = uq.Monitor(tools=self.tools, **self.options)
        if self.wiring == "middleware":
            ours = uq.UQMiddleware(monitor, interrupt_to_clarify=self.interrupt)
            return create_agent(self.model, self.tools, middleware=self.middleware(ours), checkpointer=saver)
        by_hand, own = self.wiring == "by_hand", self.wiring == "own_tools_node"
        builder = ungated_builder(self.model, self.tools, state=self.state, own_tools_node=own, repair=by_hand)
        if by_hand:
            wire_by_hand(builder, monitor, interrupt=self.interrupt)
        else:
            uq.add_uncertainty_gate(builder, monitor, interrupt_to_clarify=self.interrupt)
        self.rewire(builder)
        if self.wiring == "subgraph":
            builder = StateGraph(self.state).add_node("support", builder.compile()).add_edge(START, "support")
        return builder.compile(checkpointer=saver)

    @contextmanager
    def graph(self):
        if self.path is None:
            yield self.build(None)
            return
        with closing(sqlite3.connect(self.path, check_same_thread=False)) as connection:
            yield self.build(SqliteSaver(connection, serde=strict_serializer()))

    def send(self, payload):
        if self.mode == "async":
            self.result = asyncio.run(self._send_async(payload))
            return self
        with self.graph() as graph:
            if self.mode == "stream":
                events = list(graph.stream(payload, self.config, stream_mode=["messages", "values"]))
                self.streamed = [event[0] for kind, event in events if kind == "messages"]
                self.result = [event for kind, event in events if kind == "values"][-1]
            else:
                self.result = graph.invoke(payload, self.config)
        return self

    async def _send_async(self, payload):
        if self.path is None:
            return await self.build(None).ainvoke(payload, self.config)
        import aiosqlite

        async with aiosqlite.connect(self.path) as connection:
            saver = AsyncSqliteSaver(connection, serde=strict_serializer())
            return await self.build(saver).ainvoke(payload, self.config)

    def say(self, *text):
        earlier = self.result.get("messages", []) if self.path is None else []
        return self.send({"messages": [*earlier, user(*text)]})

    def review(self, *decisions):
        return self.send(Command(resume={self.pause.id: {"decisions": list(decisions)}}))

    @property
    def pause(self):
        return next(iter(self.result.get("__interrupt__", ())), None)

    @property
    def messages(self):
        assert_each_call_has_one_answer(self.result["messages"])
        return self.result["messages"]

    @property
    def writes(self):
        return [entry for entry in self.ran if entry[0] != "lookup_order"]
