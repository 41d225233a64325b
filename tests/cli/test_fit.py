import pytest

from langgraph_uq import Calibration
from tests.support.commands import json_lines, refusal, run_command, write_runs
from tests.support.library import make_run, make_runs


@pytest.fixture
def runs(tmp_path):
    return write_runs(tmp_path / "runs.jsonl", *make_runs(100))


def test_fit_tells_what_it_learned_and_a_rule_switched_off_survives_a_refit(runs, tmp_path, cli_json):
    file = tmp_path / "new" / "library.json"
    done = run_command("fit", runs, "-o", file)
    assert (done.returncode, done.stderr) == (0, "")
    for expected in ("100 runs in 20 groups", "bundled", "the loan's standing was overdue", "would make the figures"):
        assert expected in done.stdout
    assert all(head["verdict"] in done.stdout for head in Calibration.load(file).about["heads"].values())

    (rule,) = (rule for rule in cli_json("rules", file)[0] if "standing" in rule["text"])
    assert " off " in run_command("rules", file, "--disable", rule["id"]).stdout
    (summary,) = cli_json("fit", runs, "-o", file, "--split", "time")
    assert [each["id"] for each in summary["rules"] if not each["enabled"]] == [rule["id"]]
    assert {turn["calibration"] for turn in cli_json("score", runs, "--calibration", file)[0]["turns"]} == {
        summary["id"]
    }
    assert all(each["enabled"] for each in cli_json("rules", file, "--enable", rule["id"])[0])


def test_bad_input_is_one_line_and_harms_no_file(runs, full_fit, tmp_path, cli_refusal):
    file, before = tmp_path / "library.json", runs.read_text()
    full_fit.save(file)
    alike = write_runs(tmp_path / "alike.jsonl", *(make_run(n, "pay") for n in range(5)))
    assert "nothing to tell apart" in cli_refusal("fit", alike, "-o", file)
    assert "nothing to tell apart" in cli_refusal("evaluate", alike)
    assert "a file of its own" in cli_refusal("fit", runs, "-o", runs)
    assert "no rule 'nope'" in cli_refusal("rules", file, "--disable", full_fit.rules[0].id, "--disable", "nope")
    assert "runs.jsonl" in cli_refusal("rules", runs)
    assert (Calibration.load(file).id, runs.read_text()) == (full_fit.id, before)


def test_without_the_extra_fitting_names_its_install_command_and_scoring_works(runs, full_fit, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules.update(sklearn=None, scipy=None)\n")
    full_fit.save(tmp_path / "library.json")
    for command in ("fit", "evaluate"):
        assert 'pip install "langgraph-uq[fit]"' in refusal(command, runs, PYTHONPATH=tmp_path, cwd=tmp_path)
    assert len(json_lines("score", runs, "--calibration", tmp_path / "library.json", PYTHONPATH=tmp_path)) == 100


def test_evaluate_prints_every_figure_beside_its_baselines(runs):
    done = run_command("evaluate", runs, "--folds", 2)
    assert (done.returncode, done.stderr) == (0, "")
    for expected in ("2 folds by group", "step index", "survival product", "TC-ECE", "plain sum", "forest", "alone"):
        assert expected in done.stdout
    assert "expected_miss_rate=0.2" in done.stdout and "max_miss_rate=0.2" in done.stdout


def test_evaluate_measures_a_given_calibration_as_it_stands(full_fit, tmp_path):
    full_fit.save(tmp_path / "library.json")
    later = write_runs(tmp_path / "later.jsonl", *({**run, "group": "one"} for run in make_runs(40, seed=9)))
    (report,) = json_lines("evaluate", later, "--calibration", tmp_path / "library.json")
    writes = report["call_risk"]["bad_writes"]
    assert full_fit.id in report["method"] and writes["auroc"][0] > 0.95 > writes["baselines"]["bundled"][0]
