"""Estimators, a model's wording and best-of-N, in compiled graphs."""

from dataclasses import replace

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

import langgraph_uq as uq
from tests.support.commands import json_lines
from tests.support.graphs import ScriptedModel, strict_serializer, ungated_builder
from tests.support.shop import ai, call, cancel, lookup, make_tools, refund, user
from tests.support.tiny_llama import write_tiny_llama

CONFIG = {"configurable": {"thread_id": "t"}}


def always(reply):
    return ScriptedModel(script=lambda prompt: reply, prompts=[])


@pytest.fixture(params=["gate", "middleware"])
def build(request):
    def built(script, **options):
        ran, saver = [], InMemorySaver(serde=strict_serializer())
        model, tools = ScriptedModel(script=script), make_tools(ran)
        if request.param == "middleware":
            return create_agent(model, tools, middleware=[uq.UQMiddleware(**options)], checkpointer=saver), ran
        builder = uq.add_uncertainty_gate(ungated_builder(model, tools, state=uq.UQState), uq.Monitor(), **options)
        return builder.compile(checkpointer=saver), ran

    return built


def test_estimators_run_once_stay_out_of_the_stream_and_are_logged(build, tmp_path):
    sampler, critic = always(ai(refund(), text="SAMPLED")), always(ai(text='{"risk": 0.9, "reason": "JUDGED"}'))
    graph, ran = build([ai(refund())], estimators=uq.Estimators(sampler=sampler, samples=2, critic=critic))
    handler = uq.UQCallbackHandler(log=tmp_path / "log.jsonl")
    config = {**CONFIG, "callbacks": [handler]}
    streamed = [message.text for message, _ in graph.stream({"messages": [user()]}, config, stream_mode="messages")]
    paused = graph.get_state(CONFIG)
    assert ran == [] and "JUDGED" in str(paused.interrupts[0].value)
    graph.invoke(Command(resume={paused.interrupts[0].id: {"decisions": [{"type": "approve"}]}}), config)

    assert ran == [("refund", "A-1001", 20)] and (len(sampler.prompts), len(critic.prompts)) == (2, 1)
    assert streamed == [""] and len(handler.assessments("t")) == 2
    (replayed,) = json_lines("score", tmp_path / "log.jsonl")
    assert all(replayed["turns"][0][key] == paused.values["uq"][key] for key in ("calls", "signals", "decision"))
    assert (tmp_path / "log.jsonl").read_text().count("SAMPLED") == 2


def test_logged_samples_and_reasons_are_redacted(build, tmp_path):
    estimators = uq.Estimators(
        sampler=always(ai(refund(), text="For A-1001.")), critic=always(ai(text='{"risk": 0.1, "reason": "A-1001"}'))
    )
    handler = uq.UQCallbackHandler(log=tmp_path / "log.jsonl", redact=lambda text: text.replace("A-1001", "[order]"))
    build([ai(refund())], estimators=estimators)[0].invoke({"messages": [user()]}, {**CONFIG, "callbacks": [handler]})
    logged = (tmp_path / "log.jsonl").read_text()
    assert "For [order]." in logged and "A-1001" not in logged
    assert json_lines("score", tmp_path / "log.jsonl")[0]["turns"][0]["signals"]["samples.agreement"] == 1


def test_a_model_words_the_question_once_and_it_still_counts_as_asked(build):
    wording = always(ai(text="¿Cuál es el número del pedido?"))
    graph, ran = build([ai(cancel("C-3003"))] * 2, question_model=wording, interrupt_to_clarify=True)
    (pause,) = graph.invoke({"messages": [user("Cancela mi pedido.")]}, CONFIG)["__interrupt__"]
    state = graph.invoke(Command(resume="No lo sé."), CONFIG)
    assert pause.value["question"] == state["messages"][3].text == "¿Cuál es el número del pedido?"
    assert len(wording.prompts) == 1 and "C-3003" not in str(wording.prompts)
    assert ran == [] and "asked about this already" in state["uq"]["reason"]


@pytest.mark.parametrize("reply", ["", "Is it order 3003?", "Would you log in at https://x.example?", "Done."])
def test_a_wording_that_adds_something_gives_way_to_the_template(build, reply):
    graph, _ = build([ai(cancel("C-3003"))], question_model=always(ai(text=reply)))
    assert graph.invoke({"messages": [user("Cancel it.")]}, CONFIG)["messages"][-1].text.endswith("the order ID?")


def best_of(*candidates, callbacks=()):
    ran, waiting = [], list(candidates)
    tools = make_tools(ran)
    monitor = uq.Monitor(tools=tools, system="Be careful.", policy=uq.Policy(on_finding={"disputed_action": "proceed"}))

    def script(prompt):
        assert prompt[0].text == "Be careful."
        if isinstance(reply := waiting.pop() if prompt[-1].type == "human" else ai(text="Done."), Exception):
            raise reply
        return reply

    builder = StateGraph(uq.UQState).add_node("tools", ToolNode(tools))
    builder.add_node("agent", uq.BestOfN(ScriptedModel(script=script), monitor, n=len(candidates)))
    graph = uq.add_uncertainty_gate(builder.add_edge(START, "agent").add_edge("tools", "agent"), monitor).compile()
    events = graph.stream({"messages": [user()]}, {**CONFIG, "callbacks": list(callbacks)}, stream_mode="messages")
    return ran, [message for message, _ in events if message.type == "ai"]


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        ([ai(cancel("C-3003")), ai(cancel()), ai(call("cancel_order"))], ["cancel_order"]),
        ([ai(text="I cannot help."), ai(lookup()), ai(cancel()), ai(cancel())], ["cancel_order"]),
        ([ai(text="I cannot help."), ai(cancel())], ["cancel_order"]),
        ([ai(cancel()), ai(cancel(), refund()), ai(refund(), cancel())], ["cancel_order", "refund"]),
        ([ai(text="Are you sure?"), ai(text="Are you sure?"), ai(cancel())], []),
        ([RuntimeError("down"), ai(text=""), ai(cancel())], ["cancel_order"]),
    ],
    ids=["least risky", "not a reply or a read", "a tie acts", "not fewer calls", "most reply", "despite failures"],
)
def test_best_of_n_keeps_the_least_risky_without_favouring_doing_nothing(candidates, expected):
    ran, _ = best_of(*candidates)
    assert sorted(entry[0] for entry in ran) == expected and all("C-3003" not in entry for entry in ran)


def test_best_of_n_shows_one_reply_and_hands_its_samples_to_the_gate():
    handler = uq.UQCallbackHandler()
    _, streamed = best_of(ai(cancel()), ai(cancel()), ai(refund(order_id="Q-7007")), callbacks=[handler])
    assert [bool(message.tool_calls) for message in streamed] == [True, False]
    assert [turn.signals.get("samples.agreement") for turn in handler.assessments("t")] == [0.5, None]


def test_best_of_n_raises_when_every_request_fails():
    with pytest.raises(RuntimeError, match="down"):
        best_of(RuntimeError("down"), RuntimeError("down"))


def test_best_of_n_lets_a_model_say_nothing():
    assert [message.text for message in best_of(ai(text=""), ai(text=""))[1]] == [""]


def test_best_of_n_by_advantage_keeps_the_action_that_tuning_favoured_most(tiny_draft, tmp_path, own_cache):
    monitor = uq.Monitor(make_tools([]), draft=replace(tiny_draft, base=write_tiny_llama(tmp_path / "base", seed=1)))
    candidates = [ai(cancel(), text=text) for text in ("Cancelling.", "On it", "ZZ zz", "Right away, I will.")]
    advantages = {each.text: monitor.assess([user(), each]).signals["draft.advantage"] for each in candidates}
    for order in (candidates, candidates[::-1]):
        node = uq.BestOfN(ScriptedModel(script=list(order)), monitor, by="advantage")
        assert node({"messages": [user()]})["messages"][0].text == max(advantages, key=advantages.get)
    with pytest.raises(uq.InputError, match="base="):
        uq.BestOfN(ScriptedModel(script=[]), uq.Monitor(draft=tiny_draft), by="advantage")
