import os
from contextlib import contextmanager

import pytest

from langgraph_uq import UQCallbackHandler
from langgraph_uq.callbacks import backlog
from langgraph_uq.traces import read_runs
from tests.support.conversation import play, scores


@pytest.fixture(autouse=True)
def no_waiting_notes(monkeypatch):
    monkeypatch.setattr(backlog, "_owed", {})


@contextmanager
def out_of_reach(log):
    """A file stands where the log's folder was."""
    log.parent.rename(log.parent.with_name("away"))
    log.parent.touch()
    yield
    log.parent.unlink()
    log.parent.with_name("away").rename(log.parent)


@pytest.mark.parametrize("background", [False, True])
@pytest.mark.parametrize("log", ["/dev/full", "a file/runs.jsonl", "."], ids=["full disk", "no folder", "a folder"])
def test_a_log_that_cannot_be_written_warns_and_stops_nothing(monitor, tmp_path, caplog, log, background):
    if log == "/dev/full" and not os.path.exists(log):
        pytest.skip("this system has no /dev/full")
    (tmp_path / "a file").touch()
    handler = UQCallbackHandler(monitor, log=tmp_path / log, background=background)
    assert play(handler)[-1].text == "Done."
    handler.record_outcome("t1", success=True)
    assert not handler.flush()
    assert len(handler.assessments("t1")) == 5 and "cannot be written" in caplog.text


@pytest.mark.parametrize("name", ["runs.jsonl", "runs.jsonl.gz"])
def test_a_disk_that_fills_in_the_middle_of_a_line_loses_nothing_once_there_is_room(
    monitor, tmp_path, monkeypatch, name
):
    write, writes = os.write, []

    def filling(descriptor, content):
        writes.append(content)
        return write(descriptor, content[: 40 if len(writes) == 2 else None])

    monkeypatch.setattr(os, "write", filling)
    messages = play(UQCallbackHandler(monitor, log=tmp_path / name))
    monkeypatch.undo()
    (run,) = read_runs(tmp_path / name)
    assert len(writes) > 2 and scores(run.messages) == scores(messages)


@pytest.mark.parametrize("then", ["flush", "another thread"])
def test_outcomes_and_labels_wait_in_order_until_the_log_can_be_written(monitor, tmp_path, then):
    log = tmp_path / "logs" / "runs.jsonl"
    call = play(UQCallbackHandler(monitor, log=log))[2].tool_calls[0]["id"]
    with out_of_reach(log):
        UQCallbackHandler(monitor, log=log).record_outcome("t1", success=True, labels={call: "wrong"})
        UQCallbackHandler(monitor, log=log).record_outcome("t1", success=False)
    assert read_runs(log)[0].success is None
    later = UQCallbackHandler(monitor, log=log)
    assert later.flush() if then == "flush" else play(later, thread="t2")
    run = read_runs(log)[0]
    assert (run.id, run.success, run.labels) == ("t1", False, {call: "wrong"})


def test_past_its_limit_the_backlog_names_the_outcome_that_it_drops(monitor, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(backlog, "_MOST_NOTES", 2)
    log = tmp_path / "logs" / "runs.jsonl"
    log.parent.mkdir()
    handler = UQCallbackHandler(monitor, log=log)
    with out_of_reach(log):
        for thread in "abc":
            handler.record_outcome(thread, success=True)
    assert handler.flush() and "one on 'a' is lost" in caplog.text
    assert [run.id for run in read_runs(log)] == ["b", "c"]
