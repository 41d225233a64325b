import sqlite3

import pytest
from langchain.agents.middleware import before_model
from langchain_core.messages import RemoveMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver

from langgraph_uq import InputError, Policy
from langgraph_uq.traces import read_runs
from tests.support.conversation import play, scores
from tests.support.graphs import REJECT, WIRINGS, Agent
from tests.support.postgres import PASSWORD
from tests.support.shop import ai, refund


def assert_has_both_threads(source):
    runs = read_runs(source)
    assert [run.id for run in runs] == ["t1", "t2"]
    assert [scores(run.messages) for run in runs] == [scores(play())] * 2


def test_a_saver_object():
    saver = InMemorySaver()
    play(saver=saver), play(saver=saver, thread="t2")
    assert_has_both_threads(saver)


def test_a_sqlite_file_under_any_name_is_read_while_in_use_and_left_unchanged(tmp_path):
    path = tmp_path / "state of play?#1"
    with SqliteSaver.from_conn_string(str(path)) as saver:
        play(saver=saver), play(saver=saver, thread="t2")
        assert_has_both_threads(path)
    before = path.read_bytes()
    assert_has_both_threads(f"sqlite:///{path}")
    assert_has_both_threads(tmp_path)
    assert path.read_bytes() == before


def test_postgres_is_read_by_a_role_that_can_only_read(postgres, cli, tmp_path):
    from langgraph.checkpoint.postgres import PostgresSaver

    with PostgresSaver.from_conn_string(postgres) as saver:
        play(saver=saver), play(saver=saver, thread="t2")
        saver.conn.execute("CREATE ROLE reader LOGIN PASSWORD 'reading-only' IN ROLE pg_read_all_data")
    url = postgres.replace(f"uq:{PASSWORD}", "reader:reading-only").replace("postgresql:", "postgresql+psycopg:")
    assert_has_both_threads(url)
    assert cli("score", url, "--html", tmp_path / "report.html")[0] == 0


@pytest.mark.parametrize(
    "change",
    [(PASSWORD, "mistyped-secret"), ("/db_", "/absent_"), ("@127", "%zz@127"), ("@127", "@mistyped-secret%zz@127")],
)
def test_an_error_never_shows_the_password(postgres, cli, change):
    status, _, error = cli("score", postgres.replace(*change))
    assert status == 2 and len(error.splitlines()) == 1
    assert "127.0.0.1" in error and PASSWORD not in error and "mistyped-secret" not in error


def test_messages_that_were_trimmed_from_the_state_come_from_earlier_checkpoints():
    @before_model
    def keep_the_latest_request(state, runtime):
        start = max(index for index, message in enumerate(state["messages"]) if message.type == "human")
        return {"messages": [RemoveMessage(id=message.id) for message in state["messages"][1:start]]}

    saver = InMemorySaver()
    assert len(play(saver=saver, middleware=[keep_the_latest_request])) < len(play())
    (run,) = read_runs(saver)
    assert scores(run.messages) == scores(play())


@pytest.mark.parametrize("wiring", WIRINGS)
def test_a_reviewers_rejection_is_a_label_and_a_subgraph_is_not_read_twice(tmp_path, wiring):
    agent = Agent(tmp_path / "db", wiring, [ai(refund())], policy=Policy(always_escalate=["refund"]))
    agent.say().review(REJECT)
    (run,) = read_runs(tmp_path / "db")
    assert [label for _, _, label, _ in run.labelled_calls()] == ["wrong"]


def test_another_database_is_refused_by_name(tmp_path):
    sqlite3.connect(tmp_path / "shop.db").executescript("CREATE TABLE orders (id)").connection.close()
    with pytest.raises(InputError, match=r"shop\.db: cannot be read as a LangGraph checkpointer"):
        read_runs(tmp_path / "shop.db")


def test_a_damaged_thread_is_named_and_can_be_skipped(tmp_path):
    with SqliteSaver.from_conn_string(str(tmp_path / "db")) as saver:
        play(saver=saver), play(saver=saver, thread="t2")
        saver.conn.executescript("UPDATE checkpoints SET checkpoint = x'c1' WHERE thread_id = 't1'")
    with pytest.raises(InputError, match="thread t1"):
        read_runs(tmp_path / "db")
    assert [run.id for run in read_runs(tmp_path / "db", skip_bad=True)] == ["t2"]
