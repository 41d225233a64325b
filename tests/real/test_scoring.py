"""The public runs, through the command, a compiled graph and the handler's log."""

import pytest
from langchain_core.messages import convert_to_messages
from langgraph.graph import END, START, StateGraph

from benchmarks import data as public
from benchmarks.asking import share_asked
from benchmarks.out_of_the_box import KEPT_MESSAGES, judge, share_held
from benchmarks.twins import read_cases, results
from langgraph_uq import Monitor, UQCallbackHandler, UQNode, UQState
from tests.support.commands import write_runs
from tests.support.graphs import ScriptedModel


@pytest.mark.parametrize("domain", public.DOMAINS)
def test_every_turn_of_a_run_is_scored(data, domain, tmp_path, cli_json):
    """Of a sample."""
    runs = public.records(domain)[::53]
    scored = cli_json("score", write_runs(tmp_path / "runs.jsonl", *runs))
    assert [line["id"] for line in scored] == [run["id"] for run in runs]
    for line, run in zip(scored, runs, strict=True):
        by_agent = [index for index, message in enumerate(run["messages"]) if message["role"] == "assistant"]
        assert [turn["message"] for turn in line["turns"]] == by_agent
        plain_sum = 0.0
        for turn in line["turns"]:
            plain_sum += turn["ledger"]["added"]
            assert turn["error"] is None and 0 < turn["run_risk"] < 1
            assert 0 <= turn["ledger"]["total"] <= plain_sum + 1e-9
            assert all(0 <= call["risk_wrong"] <= call["risk"] <= 1 for call in turn["calls"])


def test_the_real_draft_scores_the_writes_of_real_runs(data, real_draft, tmp_path, cli_json):
    runs = write_runs(tmp_path / "runs.jsonl", *public.records("retail")[:1])
    turns = [turn for line in cli_json("score", runs, "--draft", real_draft) for turn in line["turns"]]
    writes = [call for turn in turns for call in turn["calls"] if call["writes"]]
    assert writes and all(call["signals"]["draft.call_surprisal"] > 0 for call in writes)


def play(run, handler):
    """The recorded agent, customer and tools, as the nodes of a graph. Returns `uq` after each turn."""
    recorded = convert_to_messages(run["messages"])
    turns = [index for index, message in enumerate(recorded) if message.type == "ai"]
    model = ScriptedModel(script=lambda prompt: recorded[len(prompt)]).bind_tools(run.get("tools") or [])

    def others(state):
        start = len(state["messages"])
        return {"messages": recorded[start : next((index for index in turns if index >= start), None)]}

    builder = StateGraph(UQState)
    builder.add_node("others", others)
    builder.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_node("uq", UQNode(Monitor(tools=run.get("tools"))))
    builder.add_edge(START, "others")
    builder.add_conditional_edges("others", lambda state: "agent" if len(state["messages"]) in turns else END)
    builder.add_edge("agent", "uq").add_edge("uq", "others")
    config = {"callbacks": [handler], "configurable": {"thread_id": run["id"]}, "recursion_limit": 2000}
    return [update["uq"]["uq"] for update in builder.compile().stream({"messages": []}, config) if "uq" in update]


def comparable(turns):
    return [{key: turn[key] for key in turn.keys() - {"gate", "message", "message_id"}} for turn in turns]


@pytest.mark.parametrize(("domain", "step"), [("retail", 270), ("airline", 180), ("assistant", 140), ("coding", 360)])
def test_a_graph_the_handler_its_log_and_the_command_agree(data, domain, step, tmp_path, cli_json):
    runs = public.records(domain)[::step]
    handler = UQCallbackHandler(log=tmp_path / "log.jsonl")
    in_graph = [play(run, handler) for run in runs]
    scored = cli_json("score", write_runs(tmp_path / "runs.jsonl", *runs))
    rescored = cli_json("score", tmp_path / "log.jsonl")
    for run, live, offline, again in zip(runs, in_graph, scored, rescored, strict=True):
        watched = [turn.to_dict() for turn in handler.assessments(run["id"])]
        assert live and comparable(live) == comparable(offline["turns"]) == comparable(again["turns"])
        assert comparable(watched) == comparable(live)[-100:]


@pytest.mark.parametrize("domain", public.SUPPORT)
def test_out_of_the_box_it_holds_many_bad_writes_and_few_good_calls(real_runs, domain):
    calls = list(judge(Monitor(), real_runs(domain)[::7]))
    assert share_held(calls, writes=True, bad=True)[0] >= 0.2
    assert share_held(calls, writes=True, bad=False)[0] <= 0.05
    assert share_held(calls, writes=False, bad=False)[0] <= 0.01


def test_trimming_history_does_not_hold_most_good_writes(real_runs):
    calls = list(judge(Monitor(), real_runs("airline")[::7], keep=KEPT_MESSAGES))
    assert share_held(calls, writes=True, bad=False)[0] <= 0.08


def test_it_asks_where_a_request_lacks_a_value_and_seldom_elsewhere(data):
    assert share_asked("request_for_info")[0] >= 0.72 and share_asked("tool_call")[0] <= 0.05


def test_it_tells_most_twins_apart_and_holds_few_good_turns(data):
    twins, good = results(read_cases(data / "pairs.jsonl"))
    assert len(twins) == 54 and sum(right for _, right in twins) >= 48
    assert sum(held for _, held in good) <= 0.03 * len(good)
