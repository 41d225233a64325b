import os

import pytest

from langgraph_uq import UQCallbackHandler
from langgraph_uq.traces import read_runs
from tests.support.conversation import play, scores


@pytest.mark.parametrize("background", [False, True])
@pytest.mark.parametrize("log", ["/dev/full", "a file/runs.jsonl", "."], ids=["full disk", "no folder", "a folder"])
def test_a_log_that_cannot_be_written_warns_and_stops_nothing(monitor, tmp_path, caplog, log, background):
    if log == "/dev/full" and not os.path.exists(log):
        pytest.skip("this system has no /dev/full")
    (tmp_path / "a file").touch()
    handler = UQCallbackHandler(monitor, log=tmp_path / log, background=background)
    assert play(handler)[-1].text == "Done."
    handler.record_outcome("t1", success=True)
    handler.flush()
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
