from importlib.metadata import version

import pytest

from langgraph_uq import Monitor
from langgraph_uq.messages import to_chat
from tests.risk.test_ledger_items import ASK, DONE, FORECAST, SHOP, WHICH, listing
from tests.support.commands import json_lines, refusal, run_command, write_runs
from tests.support.shop import cancel, exchange, lookup, user

MESSAGES = [user(), *exchange(lookup(), {"order_id": "A-1001", "state": "open"}), *exchange(cancel("C-3003"), "Done")]
RUN = {"id": "r", "messages": [to_chat(message) for message in MESSAGES]}


@pytest.fixture
def runs(tmp_path):
    return write_runs(tmp_path / "runs.jsonl", RUN, {"id": "silent", "messages": [{"role": "user", "content": "?"}]})


def test_json_gives_one_line_a_run_with_the_monitors_own_assessments(runs):
    scored, silent = json_lines("score", runs)
    turns = [{"message": index, **Monitor().assess(MESSAGES[: index + 1]).to_dict()} for index in (1, 3)]
    assert "'C-3003'" in scored["riskiest_reason"] and scored["payoffs"]["guesses"][0]["message"] == 3
    assert scored == {
        **scored,
        "id": "r",
        "run_risk": turns[1]["run_risk"],
        "riskiest_message": 3,
        "riskiest_agent": None,
        "turns": turns,
    }
    assert silent == {
        **dict.fromkeys(("run_risk", "riskiest_message", "riskiest_agent", "riskiest_reason")),
        "id": "silent",
        "turns": [],
        "payoffs": {"steps": [], "guesses": [], "left_open": []},
    }
    assert json_lines("score", "-", stdin=runs.read_text())[0] == scored


def test_the_timeline_shows_action_decision_and_reason(runs):
    row = next(line for line in run_command("score", runs).stdout.splitlines() if "cancel_order {" in line)
    assert "clarify" in row and "The order_id 'C-3003'" in row


def test_it_says_which_lookups_and_questions_paid(tmp_path):
    messages = [ASK, *FORECAST, *listing(), WHICH, user("No idea."), WHICH, user("The rug."), DONE]
    runs = write_runs(tmp_path / "runs.jsonl", {"messages": list(map(to_chat, messages)), "tools": SHOP})
    shown = run_command("score", runs).stdout
    assert "Wasted: lookup 1, question 5" in shown and "question 7 (1.39)" in shown
    assert "argument cancel_order.order_id 1.39" in shown and "Left open: task cancel_order" in shown


def test_a_conversations_text_cannot_drive_the_terminal(tmp_path):
    hostile = "[red]:smile:[/oops]\x1b[2J\ud800"
    run = {"id": hostile, "messages": [{"role": "assistant", "content": hostile}]}
    shown = run_command("score", write_runs(tmp_path / "runs.jsonl", run)).stdout
    assert shown.count("[red]:smile:[/oops]") == 2 and "\x1b" not in shown


def test_a_users_own_monitor_and_a_draft_are_used(runs, tiny_draft):
    code = "from langgraph_uq import *\nmonitor = Monitor(policy=Policy(always_escalate=['cancel_order']))"
    (runs.parent / "mine.py").write_text(code)
    scored, _ = json_lines("score", runs, "--monitor", "mine:monitor", "--draft", tiny_draft.name, cwd=runs.parent)
    assert scored["turns"][1]["decision"] == "escalate" and scored["turns"][1]["signals"]["draft.call_surprisal"] > 0


def test_bad_input_exits_2_with_one_line(runs, tmp_path, cli_refusal):
    assert "nowhere.jsonl: cannot be read" in refusal("score", tmp_path / "nowhere.jsonl")
    assert "no runs" in cli_refusal("score", write_runs(tmp_path / "empty.jsonl"))
    assert "bad.jsonl:2: " in cli_refusal("score", write_runs(tmp_path / "bad.jsonl", RUN, {"messages": 5}))
    assert "calibration" in cli_refusal("score", runs, "--calibration", runs)
    assert "No module named 'nothing'" in cli_refusal("score", runs, "--monitor", "nothing:here")


def test_the_version_is_shown(cli):
    assert cli("--version")[:2] == (0, f"{version('langgraph-uq')}\n")
