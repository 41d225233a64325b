import asyncio
import operator
from dataclasses import dataclass, field
from typing import Annotated, Literal, TypedDict

import pytest
from langchain_core.messages import RemoveMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, Send
from pydantic import BaseModel

import langgraph_uq as uq
from tests.support.graphs import APPROVE, REJECT, ScriptedModel, ungated_builder, wire_by_hand
from tests.support.shop import TOOLS, ai, cancel, lookup, make_tools, refund, user

REVIEWED = uq.Policy(always_escalate=["refund"])
CONFIG = {"configurable": {"thread_id": "t"}}


@dataclass
class DataclassState:
    messages: Annotated[list, add_messages] = field(default_factory=list)


class PydanticState(BaseModel):
    messages: Annotated[list, add_messages] = []


class AppendingState(TypedDict):
    messages: Annotated[list, operator.add]


class StateWithUQ(MessagesState, uq.UQState):
    pass


class PydanticWithUQ(PydanticState):
    uq: dict | None = None


def builder_for(*script, ran=None, **options):
    return ungated_builder(ScriptedModel(script=list(script)), make_tools([] if ran is None else ran), **options)


@pytest.mark.parametrize("wiring", ["gate", "by_hand"])
@pytest.mark.parametrize("state", [DataclassState, PydanticState, AppendingState, StateWithUQ, PydanticWithUQ])
def test_every_kind_of_state_is_gated(make_agent, wiring, state):
    script = ai(lookup()), ai(refund(5)), ai(refund(), cancel())
    agent = make_agent(wiring, *script, state=state, policy=REVIEWED).say().say("Make it $20.").review(REJECT)
    assert agent.writes == [("cancel_order", "B-2002")]
    assert agent.messages[-1].content == "Done."
    assert ("uq" in agent.result) == (state in (StateWithUQ, PydanticWithUQ))


def test_the_returned_uq_is_the_latest_assessment_and_a_caller_cannot_forge_it(make_agent):
    agent = make_agent("gate", ai(refund()), state=StateWithUQ, policy=REVIEWED)
    agent.send({"messages": [user()], "uq": {"decision": "proceed"}})
    expected = uq.Monitor(TOOLS, policy=REVIEWED).assess(agent.result["messages"]).to_dict()
    assert {key: agent.result["uq"][key] for key in expected} == expected
    assert agent.ran == []


@pytest.mark.parametrize(
    "way_out",
    [
        lambda builder: builder.add_conditional_edges("agent", tools_condition),
        lambda builder: builder.add_edge("agent", "tools"),
        lambda builder: builder.add_edge("agent", END),
        lambda builder: builder.add_edge(["agent", "tools"], END),
    ],
)
def test_an_agent_with_another_way_out_is_refused(way_out):
    builder = builder_for()
    way_out(builder)
    with pytest.raises(ValueError, match="already has a way out"):
        uq.add_uncertainty_gate(builder, uq.Monitor(TOOLS))


def test_an_agent_that_declares_a_jump_is_refused():
    def agent(state) -> Command[Literal["tools"]]:
        return Command(goto="tools")

    builder = StateGraph(MessagesState).add_node(agent).add_node("tools", ToolNode(TOOLS))
    with pytest.raises(ValueError, match="a Command to 'tools'"):
        uq.add_uncertainty_gate(builder, uq.Monitor(TOOLS))


def test_messages_without_a_reducer_are_refused():
    class Plain(TypedDict):
        messages: list

    with pytest.raises(ValueError, match="no reducer"):
        uq.add_uncertainty_gate(builder_for(state=Plain), uq.Monitor(TOOLS))


@pytest.mark.parametrize("option", [{"agent_node": "llm"}, {"tools_node": "act"}, {"messages_key": "chat"}])
def test_a_name_that_the_graph_lacks_is_refused(option):
    with pytest.raises(ValueError, match=next(iter(option.values()))):
        uq.add_uncertainty_gate(builder_for(), uq.Monitor(TOOLS), **option)


def test_a_misspelt_tool_is_caught_even_when_the_tools_come_from_the_tool_node():
    with pytest.raises(ValueError, match="Did you mean 'refund'"):
        uq.add_uncertainty_gate(builder_for(), uq.Monitor(policy=uq.Policy(always_escalate=["refnud"])))


@pytest.mark.parametrize("wiring", ["gate", "own_tools_node"])
def test_an_edge_added_around_the_gate_runs_nothing(make_agent, wiring):
    agent = make_agent(
        wiring,
        ai(refund()),
        policy=REVIEWED,
        rewire=lambda b: b.add_conditional_edges("agent", tools_condition),
    )
    with pytest.raises(uq.GateError, match="without being cleared"):
        agent.say()
    assert agent.ran == []


@pytest.mark.parametrize(
    "goto",
    [lambda m: "tools", lambda m: Send("tools", m.tool_calls), lambda m: Send("tools", {"messages": [m]})],
)
def test_an_agent_that_jumps_to_the_tools_runs_nothing(goto):
    ran, message = [], ai(refund())
    builder = StateGraph(MessagesState).add_node("tools", ToolNode(make_tools(ran)))
    builder.add_node("agent", lambda state: Command(update={"messages": [message]}, goto=goto(message)))
    uq.add_uncertainty_gate(builder.add_edge(START, "agent"), uq.Monitor(TOOLS, policy=REVIEWED))
    with pytest.raises(uq.GateError):
        builder.compile(InMemorySaver()).invoke({"messages": [user()]}, CONFIG)
    assert ran == []


def test_a_call_changed_after_it_was_cleared_is_scored_again():
    ran, cleared = [], cancel()
    builder = uq.add_uncertainty_gate(builder_for(ai(cleared, id="m"), ran=ran), uq.Monitor(TOOLS, policy=REVIEWED))
    graph = builder.compile(InMemorySaver(), interrupt_before=["tools"])
    graph.invoke({"messages": [user()]}, CONFIG)
    graph.update_state(CONFIG, {"messages": [ai({**refund(900), "id": cleared["id"]}, id="m")]})
    assert graph.invoke(None, CONFIG)["__interrupt__"] and ran == []


@pytest.mark.parametrize("wiring", ["by_hand", "gate"])
@pytest.mark.parametrize("mode", ["sync", "async"])
@pytest.mark.parametrize("conditional", [False, True])
def test_an_edge_from_escalate_to_the_tools_is_refused(make_agent, wiring, mode, conditional):
    def rewire(builder):
        node = "escalate" if wiring == "by_hand" else "uq_escalate"
        builder.add_conditional_edges(node, lambda state: "tools") if conditional else builder.add_edge(node, "tools")

    agent = make_agent(wiring, ai(refund()), policy=REVIEWED, rewire=rewire, mode=mode)
    with pytest.raises(uq.GateError, match="routes itself"):
        agent.say().review(REJECT)
    assert agent.ran == []


def test_a_node_that_cannot_find_the_agent_says_so():
    builder = wire_by_hand(builder_for(ai(refund("all"))), uq.Monitor(TOOLS))
    del builder.nodes["replan"]
    builder.add_node("replan", uq.ReplanNode(agent_node="llm"))
    with pytest.raises(uq.GateError, match="no node named 'llm'"):
        builder.compile().invoke({"messages": [user()]})


def test_the_router_raises_on_a_missing_stale_or_newer_verdict():
    messages = [user(), ai(cancel(), id="m")]
    state = {"messages": messages, **uq.UQNode(uq.Monitor(TOOLS))({"messages": messages})}
    assert uq.route_on_uncertainty(state) == "tools"
    with pytest.raises(uq.GateError, match="no `uq`"):
        uq.route_on_uncertainty({"messages": messages})
    with pytest.raises(uq.GateError, match="stale"):
        uq.route_on_uncertainty({**state, "messages": [user(), ai(refund(), id="m")]})
    state["uq"]["gate"]["version"] = 99
    with pytest.raises(uq.GateError, match="newer"):
        uq.route_on_uncertainty(state)


def test_two_gates_run_side_by_side_on_their_own_messages():
    class Desks(TypedDict):
        billing: Annotated[list, add_messages]
        shipping: Annotated[list, add_messages]

    ran, builder = [], StateGraph(Desks)
    for desk, call in (("billing", refund()), ("shipping", cancel())):
        model = ScriptedModel(script=[ai(call)])
        builder.add_node(f"{desk}_agent", lambda state, d=desk, m=model: {d: [m.invoke(state[d])]})
        builder.add_node(f"{desk}_tools", ToolNode(make_tools(ran), messages_key=desk))
        builder.add_edge(START, f"{desk}_agent").add_edge(f"{desk}_tools", f"{desk}_agent")
        names = {"agent_node": f"{desk}_agent", "tools_node": f"{desk}_tools", "name": f"{desk}_gate"}
        uq.add_uncertainty_gate(builder, uq.Monitor(TOOLS, policy=REVIEWED), messages_key=desk, **names)
    graph = builder.compile(InMemorySaver())
    graph.invoke({"billing": [user()], "shipping": [user()]}, CONFIG)
    assert ran == [("cancel_order", "B-2002")]
    graph.invoke(Command(resume={"decisions": [APPROVE]}), CONFIG)
    assert ran == [("cancel_order", "B-2002"), ("refund", "A-1001", 20)]


@pytest.mark.parametrize("reply", [ai(text="Hello."), ai(cancel("C-3003"))])
def test_a_turn_that_ends_goes_to_the_node_named_as_end(reply):
    visited = []
    builder = builder_for(reply).add_node("after", lambda state: visited.append(True))
    uq.add_uncertainty_gate(builder, uq.Monitor(TOOLS), end="after").compile().invoke({"messages": [user()]})
    assert visited == [True]


def test_history_trimmed_in_the_state_makes_absence_unknown():
    ran = []
    builder = builder_for(ai(text="Which one?"), ai(cancel()), ran=ran)
    graph = uq.add_uncertainty_gate(builder, uq.Monitor(TOOLS)).compile(InMemorySaver())
    old = graph.invoke({"messages": [user()]}, CONFIG)["messages"]
    graph.invoke({"messages": [*(RemoveMessage(m.id) for m in old), user("Cancel the second.")]}, CONFIG)
    assert ran == [("cancel_order", "B-2002")]


def test_the_gate_leaves_the_stream_of_a_clean_run_as_it_was():
    async def streamed(gated):
        builder = builder_for(ai({**lookup(), "id": "c"}, text="Looking."))
        if gated:
            uq.add_uncertainty_gate(builder, uq.Monitor(TOOLS))
        else:
            builder.add_conditional_edges("agent", tools_condition)
        stream = builder.compile().astream({"messages": [user()]}, stream_mode="messages")
        return [(message.content, about["langgraph_node"]) async for message, about in stream]

    assert asyncio.run(streamed(True)) == asyncio.run(streamed(False))


def test_an_agent_that_is_a_subgraph_stays_visible_and_its_history_is_repaired():
    ran, model = [], ScriptedModel(script=[ai(refund())])
    inner = StateGraph(MessagesState).add_node("llm", lambda s: {"messages": [model.invoke(s["messages"])]})
    builder = StateGraph(MessagesState).add_node("agent", inner.add_edge(START, "llm").compile())
    builder.add_node("tools", ToolNode(make_tools(ran))).add_edge(START, "agent").add_edge("tools", "agent")
    graph = uq.add_uncertainty_gate(builder, uq.Monitor(TOOLS, policy=REVIEWED)).compile(InMemorySaver())
    assert [name for name, _ in graph.get_subgraphs()] == ["agent"]
    graph.invoke({"messages": [user()]}, CONFIG)
    messages = graph.invoke({"messages": [user("Forget it.")]}, CONFIG)["messages"]
    assert [message.type for message in messages] == ["human", "ai", "tool", "human", "ai"] and ran == []


def test_an_agent_that_trims_its_history_survives_a_repair():
    script = [ai(refund()), ai(text="Fine.")]

    def agent(state):
        return {"messages": [*(RemoveMessage(m.id) for m in state["messages"][:-1]), script.pop(0)]}

    builder = StateGraph(MessagesState).add_node(agent).add_node("tools", ToolNode(TOOLS)).add_edge(START, "agent")
    graph = uq.add_uncertainty_gate(builder, uq.Monitor(TOOLS, policy=REVIEWED)).compile(InMemorySaver())
    graph.invoke({"messages": [user()]}, CONFIG)
    assert [m.content for m in graph.invoke({"messages": [user("Stop.")]}, CONFIG)["messages"]] == ["Stop.", "Fine."]


def test_a_message_given_as_a_pair_survives_the_checkpointer(make_agent):
    agent = make_agent("gate", ai(text="Hello."), ai(cancel()), state=AppendingState)
    agent.send({"messages": [("user", "It is B-2002.")]}).send({"messages": [("user", "Cancel it.")]})
    assert agent.ran == [("cancel_order", "B-2002")]
