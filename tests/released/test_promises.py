"""Programs written against a release keep working, and what they stored still opens."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest
from langgraph.types import Command

from langgraph_uq import Calibration
from langgraph_uq.traces import read_runs
from tests.released.api import breaks, public_api
from tests.released.write import POLICY, WIRINGS, fitted_risks, repeated_runs
from tests.support.commands import write_runs
from tests.support.graphs import APPROVE, REJECT, Agent

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def stored(release, name):
    return json.loads((release / f"{name}.json").read_text())


def test_this_version_is_stored():
    assert version("langgraph-uq") in [release.name for release in RELEASES]


@each_release
def test_nothing_public_is_gone_or_has_changed(release):
    assert list(breaks(stored(release, "api"), public_api())) == []


def test_each_kind_of_break_is_noticed_and_an_addition_is_not():
    released = {"f": {"0: a": "required", "b": "1"}}
    assert not list(breaks(released, {"f": {"0: a": "None", "b": "1", "c": "2"}, "g": {}}))
    for changed in ({"1: a": "required", "b": "1"}, {"0: a": "required", "b": "2"}, {**released["f"], "c": "required"}):
        assert list(breaks(released, {"f": changed}))
    assert list(breaks(released, {}))


@each_release
@pytest.mark.parametrize("name", ["runs.jsonl", "runs.jsonl.gz"])
def test_a_run_log_opens_whole(release, name, monitor):
    (run,) = read_runs(release / name)
    assert (run.id, run.success, len(run.messages), len(run.tools)) == ("t", False, 12, 3)
    assert [label for _, _, label, _ in run.labelled_calls()] == ["ok", None, "wrong", None]
    assert [turn.decision for _, turn in monitor.assess_run(run.messages)][:2] == ["proceed", "clarify"]


@each_release
def test_a_calibration_opens_whole_and_gives_the_same_risks(release):
    calibration = Calibration.load(release / "calibration.json")
    assert (
        calibration.rules
        and stored(release, "calibration").items() <= json.loads(json.dumps(calibration.to_dict())).items()
    )
    assert fitted_risks(calibration) == [pytest.approx(turn, abs=1e-6) for turn in stored(release, "risks")]


@each_release
@pytest.mark.parametrize("wiring", WIRINGS)
@pytest.mark.parametrize(("decision", "writes"), [(APPROVE, [("refund", "A-1001", 20)]), (REJECT, [])])
def test_a_paused_thread_resumes(release, wiring, decision, writes, tmp_path):
    agent = Agent(shutil.copy(release / f"paused-{wiring}.sqlite", tmp_path), wiring, [], policy=POLICY)
    agent.send(Command(resume={"decisions": [decision]}))
    assert agent.ran == writes and agent.messages[-1].text == "Done."


@each_release
def test_a_profile_is_still_a_baseline(release, cli, tmp_path):
    runs = write_runs(tmp_path / "runs.jsonl", *repeated_runs())
    status, out, _ = cli("reliability", runs, "--baseline", release / "profile.json", "--json")
    assert status == 0 and json.loads(out)["comparison"]["changes"]["pass_k.1"] == [0, 0, 0]
