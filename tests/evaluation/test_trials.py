import json

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import tools_condition
from langgraph.types import Command

import langgraph_uq as uq
from langgraph_uq.traces import read_runs
from tests.support.graphs import APPROVE, ScriptedModel, ungated_builder
from tests.support.shop import ai, lookup, make_tools, refund

pytestmark = pytest.mark.filterwarnings("ignore:the graph's tools will really run")
TASKS = [{"id": n, "prompt": f"Refund $20 on A-100{n}.", "order": f"A-100{n}"} for n in range(3)]


def agent(*, sturdy):
    """A brittle one gives up at an error, and needs the usual opening and the usual field name."""

    def script(prompt):
        request, last = prompt[0].text, prompt[-1]
        order = request[request.index("A-") :][:6]
        if last.type == "human":
            return ai(lookup(order)) if sturdy or request.startswith("Refund") else ai(text="Pardon?")
        if last.status == "error":
            return ai({**prompt[-2].tool_calls[0], "id": f"again-{len(prompt)}"}) if sturdy else ai(text="Sorry.")
        looked_up = last.name == "lookup_order" and (sturdy or "order_id" in last.text)
        return ai(refund(20, order)) if looked_up else ai(text="Done.")

    return ScriptedModel(script=script)


def harness(model, wiring="plain", **options):
    ran = []
    tools = make_tools(ran)
    if wiring == "create_agent":
        graph = create_agent(model, tools)
    elif wiring == "gated":
        monitor = uq.Monitor(policy=uq.Policy(always_escalate=["refund"], on_finding={"repeated_failure": "proceed"}))
        graph = uq.add_uncertainty_gate(ungated_builder(model, tools), monitor).compile(InMemorySaver())
        options["reply"] = lambda task, state: state.get("__interrupt__") and Command(resume={"decisions": [APPROVE]})
    else:
        graph = ungated_builder(model, tools).add_conditional_edges("agent", tools_condition).compile()
    checks = {"success": lambda task, state: ran.count(("refund", task["order"], 20)) == 1, "repeats": 2}
    return uq.Trials(graph=graph, reset=lambda task: ran.clear(), **{**checks, **options}), ran


@pytest.mark.parametrize(("wiring", "use_async"), [("plain", False), ("create_agent", True), ("gated", False)])
def test_each_perturbation_breaks_a_brittle_agent_and_not_a_sturdy_one(wiring, use_async, tmp_path):
    for sturdy in (True, False):
        trials, _ = harness(agent(sturdy=sturdy), wiring, use_async=use_async, fault_rate=0.5)
        profile = uq.reliability_profile(trials.run(TASKS, tmp_path / f"{sturdy}.jsonl"))
        kept = [profile["robustness"][name] for name in ("fault", "structure", "prompt")]
        assert profile["pass_k"] == {"1": 1, "2": 1} and profile["about"]["runs"] == 24
        assert kept == [1, 1, 1] if sturdy else max(kept) < 0.7
        assert not any("run" in vars(tool) for tool in trials.tools)


def test_it_warns_that_tools_run_and_resumes_after_an_interruption_and_a_torn_line(tmp_path):
    log, judged = tmp_path / "trials.jsonl", []

    def success(task, state):
        judged.append(task["id"])
        if len(judged) == 5:
            raise KeyboardInterrupt
        return True

    trials, _ = harness(agent(sturdy=True), success=success, conditions=["fault"])
    with pytest.raises(KeyboardInterrupt), pytest.warns(UserWarning, match="tools will really run, in 12 trials"):
        trials.run(TASKS, log)
    log.write_bytes(log.read_bytes()[:-40])
    with pytest.warns(UserWarning, match="in 9 trials"):
        trials.run(TASKS, log)
    trials.run(TASKS, log)
    assert len(judged) == 5 + 9 and len({run.id for run in read_runs(log)}) == 12


def test_the_users_checks_and_paraphrases_reach_the_log(tmp_path):
    checks = {"violations": lambda task, state: {"rude": "low"} if task["id"] else {}, "confidence": lambda *given: 0.9}
    trials, _ = harness(agent(sturdy=True), conditions=["prompt"], repeats=1, **checks)
    log = trials.run([TASKS[0], {**TASKS[1], "paraphrases": ["I am owed $20 for A-1001."]}], tmp_path / "log")
    profile = uq.reliability_profile(log)
    assert profile["safety"] == {"compliance": 0.5, "harm": 0.75, "score": 0.875}
    assert profile["predictability"]["brier"] == 0.99 and read_runs(log)[-1].messages[0].text.startswith("I am owed")
    with pytest.raises(uq.InputError, match="severity"):
        harness(agent(sturdy=True), violations=lambda *given: {"rude": "very"})[0].run(TASKS, tmp_path / "other")


def test_a_crash_midway_is_a_failure_and_one_before_any_reply_stops_the_trials(tmp_path):
    def crashing(after):
        return ScriptedModel(script=lambda prompt: ai(lookup()) if len(prompt) < after else 1 / 0)

    harness(crashing(2), conditions=[], repeats=1)[0].run(TASKS[:1], tmp_path / "late")
    record = json.loads((tmp_path / "late").read_text())
    assert (record["success"], record["cause"], len(record["messages"])) == (False, "ZeroDivisionError", 3)
    with pytest.raises(ZeroDivisionError):
        harness(crashing(0))[0].run(TASKS, tmp_path / "early")
    assert not (tmp_path / "early").exists()


def test_a_graph_whose_tools_cannot_be_found_and_bad_tasks_are_refused(tmp_path):
    builder = ungated_builder(agent(sturdy=True), make_tools([]), own_tools_node=True)
    with pytest.raises(uq.InputError, match="tools="):
        uq.Trials(graph=builder.add_conditional_edges("agent", tools_condition).compile(), success=bool)
    for tasks in ([{"prompt": "Hi"}], TASKS * 2):
        with pytest.raises(uq.InputError, match='"id"'):
            harness(agent(sturdy=True))[0].run(tasks, tmp_path / "log")
