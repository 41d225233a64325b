"""On a Ray that the program has started."""

import os
import threading
from dataclasses import replace

import pytest

from langgraph_uq import InputError, Monitor, fit
from langgraph_uq.draft import service
from tests.support.commands import write_runs
from tests.support.library import make_runs
from tests.support.ray import private_ray, service_on_loopback
from tests.support.servers import free_port
from tests.support.shop import TOOLS, Breaks, ai, refund, user

pytestmark = pytest.mark.xdist_group("ray")

WRITE = [user(), ai(refund())]


@pytest.fixture(scope="module", autouse=True)
def ray(needs):
    needs("ray")
    with private_ray(cpus=2) as started:
        yield started


def test_a_draft_is_served_on_the_cluster_which_stays_on_loopback_and_calls_nobody(tiny_draft, monkeypatch):
    import psutil
    from ray import serve

    monkeypatch.setattr(service, "DraftService", service_on_loopback())
    with service.serving(tiny_draft, "127.0.0.1", free_port(), replicas=1) as url:
        served, local = (
            Monitor(draft=draft).assess(WRITE) for draft in (replace(tiny_draft, name=url, timeout=120), tiny_draft)
        )
        assert served == local and "draft.call_surprisal" in served.signals
        assert len(serve.status().applications) == 1
        children = psutil.Process().children(recursive=True)
        listening = {c.laddr.ip for child in children for c in child.net_connections() if c.status == "LISTEN"}
        assert listening and listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
        assert not any(part.endswith("dashboard.py") for child in children for part in child.cmdline())
    assert not serve.status().applications
    serve.shutdown()


def test_score_prints_and_reports_the_same(cli, tmp_path, tiny_draft, own_cache):
    # More than the 64 runs that are out at a time, and then just enough for both workers.
    many, few = (write_runs(tmp_path / f"{count}.jsonl", *make_runs(count)) for count in (70, 10))
    for given in ([many, "--json"], [few, "--json", "--draft", tiny_draft.name]):
        assert cli("score", *given, "--engine", "ray")[:2] == cli("score", *given)[:2] != (2, "")
    for engine in ("ray", "local"):
        cli("score", few, "--html", tmp_path / engine, "--engine", engine)
    assert (tmp_path / "ray").read_bytes() == (tmp_path / "local").read_bytes()


def test_real_runs_are_scored_the_same(cli, data):
    runs = data / "native" / "tau2-bench-results.json"
    assert cli("score", runs, "--json", "--engine", "ray")[:2] == (0, cli("score", runs, "--json")[1])


def test_fit_gives_the_same_calibration_though_a_worker_dies(tmp_path):
    driver, marker = os.getpid(), tmp_path / "died"

    class Fatal:
        name, version = "fatal", 1

        def measure(self, turn):
            if os.getpid() != driver and turn.step == 1 and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), 9)
            return ()

    monitor, runs = Monitor(tools=TOOLS, extra_signals=[Fatal()]), make_runs(60)
    fit(runs, monitor=monitor, engine="ray").save(tmp_path / "ray.json")
    fit(runs, monitor=monitor).save(tmp_path / "local.json")
    assert marker.exists() and (tmp_path / "ray.json").read_text() == (tmp_path / "local.json").read_text()


def test_what_goes_wrong_on_a_worker_or_on_the_way_is_an_input_error():
    class Failing:
        name, version = "failing", 1

        def measure(self, turn):
            raise RuntimeError("out of order")

    with pytest.raises(InputError, match=r"run run-0, message \d+: .*out of order"):
        fit(make_runs(9), monitor=Monitor(extra_signals=[Failing()]), engine="ray")
    (locked := Breaks()).lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent"):
        fit(make_runs(9), monitor=Monitor(extra_signals=[locked]), engine="ray")
    with pytest.raises(InputError, match="engine should be 'local' or 'ray'"):
        fit(make_runs(9), engine="spark")
