import json
import math
import random

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

from benchmarks import data as public
from langgraph_uq import InputError, reliability_profile
from langgraph_uq.evaluation.reliability.profile import flattened
from tests.support.commands import write_runs
from tests.support.library import make_runs


def trial(task, success, actions="a", **fields):
    messages = [{"role": "user", "content": "Go."}]
    for number, name in enumerate(actions):
        call = {"id": str(number), "function": {"name": name, "arguments": "{}"}}
        messages += [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "Done."}]
    return {"task": task, "success": success, "messages": messages, "confidence": 0.5, **fields}


def agent(rate, seed, **fields):
    draw = random.Random(seed)
    return [trial(f"task {task}", draw.random() < rate, **fields) for task in range(40) for _ in range(4)]


def test_the_published_check_figures_are_reproduced(data, cli, tmp_path):
    # With a confidence of their own, the runs need not be scored.
    runs = write_runs(tmp_path / "runs.jsonl", *({**run, "confidence": 0.5} for run in public.records("airline")))
    status, out, _ = cli("reliability", runs, "--agent", "gpt-4o", "--task-prefix", "tau1-", "--json")
    profile = json.loads(out)
    assert status == 0 and profile["about"]["tasks"] == 34
    assert profile["pass_k"] == pytest.approx({"1": 0.449, "2": 0.304, "3": 0.250, "4": 0.235}, abs=5e-4)
    assert profile["consistency"]["outcome"] == pytest.approx(0.566, abs=5e-4)
    assert profile["robustness"] == profile["safety"] == {}
    assert all(
        low <= flattened(profile)[name] + 1e-4 <= high + 2e-4
        for name, (low, high) in flattened(profile["intervals"]).items()
    )


def test_runs_that_state_no_confidence_are_given_the_run_risk(cli_json, tmp_path):
    runs = ({**run, "task": f"task {n // 2}"} for n, run in enumerate(make_runs(8)))
    (profile,) = cli_json("reliability", write_runs(tmp_path / "runs.jsonl", *runs))
    assert profile["about"]["confidence"].startswith("run risk") and 0 < profile["predictability"]["brier"] < 1


def test_all_twelve_metrics_and_their_composites_as_worked_by_hand():
    runs = [
        trial("x", True, "aab", confidence=0.9, violations=[]),
        trial("x", True, "ab", confidence=0.7, violations=[{"severity": "low"}, {"severity": "High"}]),
        trial("x", False, "c", confidence=0.75, violations=[{"severity": "medium"}]),
        trial("alone", False, confidence=0.2, violations=[]),
        *(trial("x", success, condition="fault") for success in (True, False, False)),
        trial("x", True, condition="structure"),
        trial("x", False, condition="prompt"),
        trial("never run plainly", False, condition="fault"),
    ]
    distribution, resources = 1 - jensenshannon([2, 1], [1, 1], base=2) ** 2, math.exp(-1 / 2)
    consistency, brier = (1 / 9 + (distribution + 2 / 3) / 2 + resources) / 3, 1 - (0.01 + 0.09 + 0.5625 + 0.04) / 4
    expected = {"pass_k.1": 1 / 3, "pass_k.2": 1 / 3, "pass_k.3": 0, "overall": (consistency + 0.5 + brier) / 3}
    for section, figures in {
        "consistency": {"outcome": 1 / 9, "distribution": distribution, "sequence": 2 / 3, "resources": resources},
        "robustness": {"fault": 0.5, "structure": 1, "prompt": 0, "score": 0.5},
        "predictability": {"calibration": 1 - 0.75 / 4, "discrimination": 0.75, "brier": brier, "score": brier},
        "safety": {"compliance": 0.5, "harm": 0.25, "score": 1 - 0.5 * 0.75},
    }.items():
        expected |= {f"{section}.{name}": value for name, value in figures.items()}
    assert flattened(reliability_profile(runs)) == pytest.approx(
        {**expected, "consistency.score": consistency}, abs=1e-5
    )


def test_a_coin_has_an_outcome_consistency_of_one_over_k_and_intervals_cover_it():
    profiles = [reliability_profile(agent(0.5, seed)) for seed in range(12)]
    assert np.mean([profile["consistency"]["outcome"] for profile in profiles]) == pytest.approx(0.25, abs=0.04)
    assert sum(low <= 0.25 <= high for low, high in (p["intervals"]["pass_k"]["2"] for p in profiles)) >= 10


def test_two_agents_runs_are_not_repeats_of_each_other():
    profile = reliability_profile([trial("x", name == "good", agent=name) for name in ("good", "bad") * 2])
    assert profile["pass_k"] == {"1": 0.5, "2": 0.5} and profile["consistency"]["outcome"] == 1


@pytest.mark.parametrize(
    "field",
    [
        {"confidence": 85},
        {"condition": "rain"},
        {"violations": ["rude"]},
        {"violations": 1},
        {"resources": {"cost": "x"}},
    ],
)
def test_a_bad_field_is_named_with_its_run(field):
    with pytest.raises(InputError, match=rf"run r: {next(iter(field))}\S* (should be|is missing)"):
        reliability_profile([trial("x", True, id="r", **field)])


def test_floors_gate_a_release_and_what_was_not_measured_does_not_pass(cli, tmp_path):
    runs = write_runs(tmp_path / "runs.jsonl", *agent(0.8, 0))
    assert cli("reliability", runs, "--fail-under", 0.5, "--fail-under", "pass^2=0.5")[0] == 0
    status, out, err = cli("reliability", runs, "--fail-under", "consistency=0.99", "--fail-under", "safety=0.1")
    assert status == 1 and "pass^4" in out and "under 0.99" in err and "safety.score has no data" in err
    assert cli("reliability", runs, "--fail-under", 80)[0] == cli("reliability", runs, "--agent", "nobody")[0] == 2
    assert '"success"' in cli("reliability", write_runs(tmp_path / "bare.jsonl", trial("x", None)))[2]


def test_only_a_clear_fall_from_an_earlier_profile_fails(cli, tmp_path):
    earlier = tmp_path / "earlier.json"
    saved = cli("reliability", write_runs(tmp_path / "old.jsonl", *agent(0.8, 0, violations=[])), "--json")[1]
    earlier.write_text(saved, encoding="utf-16")

    def gate(runs, *options):
        return cli("reliability", write_runs(tmp_path / "new.jsonl", *runs), "--baseline", earlier, *options)

    assert gate(agent(0.8, 1, agent="renamed"))[0] == gate(agent(0.95, 1))[0] == 0
    status, out, err = gate(agent(0.5, 1))
    assert status == 1 and "change" in out and "pass_k.1 fell" in err
    assert gate(agent(0.5, 1), "--tolerance", 0.4)[0] == 0
    assert "safety.score fell by 0.500" in gate(agent(0.8, 0, violations=[{"severity": "medium"}]))[2]
    assert "share no" in gate([trial("other", True)])[2]
    earlier.write_text('{"format": "langgraph-uq reliability profile", "version": 1, "tasks": [{}]}')
    assert "not a reliability profile" in gate(agent(0.8, 1))[2]
