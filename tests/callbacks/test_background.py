import subprocess
import sys
import threading

from langgraph.prebuilt import tools_condition

from langgraph_uq import UQCallbackHandler
from langgraph_uq.traces import read_runs
from tests.conftest import ROOT
from tests.support.graphs import ScriptedModel, ungated_builder
from tests.support.shop import TOOLS, ai, cancel, lookup, user

SCRIPT = [ai(lookup()), ai(cancel("C-3003")), ai(text="Done.")]


def run(handler):
    builder = ungated_builder(ScriptedModel(script=list(SCRIPT)), TOOLS).add_conditional_edges("agent", tools_condition)
    return builder.compile().invoke({"messages": [user()]}, {"callbacks": [handler], "configurable": {"thread_id": 1}})


def test_the_run_does_not_wait_and_after_a_flush_all_is_as_in_the_foreground(tmp_path):
    release = threading.Event()
    behind = UQCallbackHandler(background=True, log=tmp_path / "behind", on_assessment=lambda turn: release.wait(60))
    run(behind)
    assert not behind.flush(0.01) and len(behind.assessments(1)) <= 1
    release.set()
    run(ahead := UQCallbackHandler(log=tmp_path / "ahead"))
    assert behind.flush() and ahead.flush()
    assert [turn.run_risk for turn in behind.assessments(1)] == [turn.run_risk for turn in ahead.assessments(1)]
    (first,), (second,) = read_runs(tmp_path / "behind"), read_runs(tmp_path / "ahead")
    assert [message.digest for message in first.messages] == [message.digest for message in second.messages]


def test_a_full_queue_makes_the_run_wait_and_loses_nothing():
    release = threading.Event()
    handler = UQCallbackHandler(background=True, max_waiting=1, on_assessment=lambda turn: release.wait(60))
    running = threading.Thread(target=run, args=(handler,))
    running.start()
    running.join(0.5)
    assert running.is_alive() and len(handler._worker._jobs) <= 1
    release.set()
    running.join()
    assert handler.flush() and len(handler.assessments(1)) == 3


def test_a_callback_that_fails_or_flushes_does_not_stop_the_queue(caplog):
    handler = UQCallbackHandler(background=True, on_assessment=lambda turn: 1 / handler.flush())
    run(handler)
    assert handler.flush(60) and len(handler.assessments(1)) == 3 and "the run goes on" in caplog.text


def test_a_program_that_ends_without_a_flush_still_logs_everything(tmp_path):
    code = (
        "import time; from tests.callbacks.test_background import *; slow = lambda turn: time.sleep(0.2);"
        f"run(UQCallbackHandler(background=True, log={str(tmp_path / 'log')!r}, on_assessment=slow))"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
    assert len(read_runs(tmp_path / "log")[0].messages) == 6
