import json

import pytest

from langgraph_uq import Monitor, Policy, fit
from langgraph_uq.messages import bounds, to_chat
from tests.support.commands import write_runs
from tests.support.graphs import REJECT, WIRINGS, Agent
from tests.support.library import make_runs
from tests.support.shop import REQUEST, TOOLS, ai, call, exchange, lookup, refund, user


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def conversation(limit, over):
    """At a limit, or just past it. Its last call is a good refund."""
    if limit == "characters":
        return [user(REQUEST), *exchange(lookup(), "x" * (bounds.MOST_CHARS + over)), ai(refund())]
    if limit == "nested":
        return [user(), ai(call("lookup_order", order_id=nested(bounds.MOST_DEPTH - 1 + over)), refund())]
    if limit == "calls":
        return [user(), ai(*(lookup() for _ in range(bounds.MOST_CALLS - 1 + over)), refund())]
    return [user(), *[{"role": "assistant", "content": "Hm."}] * (bounds.MOST_TURNS - 1 + over), ai(refund())]


class Counts:
    name, version, turns = "counts", 1, 0

    def measure(self, turn):
        self.turns += 1
        return ()


@pytest.mark.parametrize("limit", ["characters", "nested", "calls", "turns"])
def test_a_turn_at_a_limit_is_scored_and_one_past_it_is_held_unread(limit):
    counts, lenient = Counts(), Policy(on_error="proceed", on_finding={"over_limit": "proceed"})
    monitor = Monitor(tools=TOOLS, policy=lenient, read_only=["lookup_order"], extra_signals=[counts])
    refused = monitor.assess(conversation(limit, over=1))
    assert (refused.decision, refused.risk, counts.turns) == ("escalate", None, 0)
    assert limit in refused.error and limit in refused.reason
    assert {(each.writes, each.decision) for each in refused.calls} <= {(True, "escalate"), (False, "proceed")}
    assert monitor.assess(conversation(limit, over=0)).error is None


def test_a_replay_agrees_with_the_live_gate_on_both_sides_of_the_excess(monitor):
    messages = conversation("characters", over=1)
    replayed = list(monitor.assess_run(messages))
    assert replayed == [(index, monitor.assess(messages[: index + 1])) for index in (1, 3)]
    assert [turn.decision for _, turn in replayed] == ["proceed", "escalate"]


@pytest.mark.parametrize("wiring", WIRINGS)
def test_no_call_of_a_flood_runs(tmp_path, wiring):
    agent = Agent(tmp_path / "db", wiring, [ai(*(refund(n + 1) for n in range(bounds.MOST_CALLS + 1)))]).say()
    agent.review(*[REJECT] * (bounds.MOST_CALLS + 1))
    assert agent.ran == [] and agent.messages[-1].text == "Done."


def test_fit_leaves_such_a_run_out_by_name_and_a_report_shows_it(tmp_path, cli, caplog):
    runs = [*make_runs(20), {"id": "flood", "messages": list(map(to_chat, conversation("calls", over=1)))}]
    assert fit(runs).about["runs"] == 20 and "run flood is left out" in caplog.text
    assert cli("score", write_runs(tmp_path / "runs.jsonl", runs[-1]), "--html", tmp_path / "report.html")[0] == 0


def test_a_value_is_found_however_old_it_is_and_however_often_it_was_repeated(monitor):
    filler = [message for n in range(300) for message in exchange(lookup("B-2002"), {"order_id": "B-2002", "page": n})]
    for order, decision in (("A-1001", "proceed"), ("B-2002", "proceed"), ("C-3003", "clarify")):
        assert monitor.assess([user(), *filler, ai(refund(order_id=order))]).decision == decision
