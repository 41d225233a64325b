"""Fitting on the public runs. The floors are below docs/results.md, and above the baselines there."""

import json
import re

import numpy as np
import pytest

from benchmarks import data as public
from benchmarks.miss_rate import SPLITS, miss_rates
from langgraph_uq import fit
from langgraph_uq.evaluation.predictions import cross_validate, predict
from langgraph_uq.evaluation.report import quality
from langgraph_uq.risk.calibration import bundled
from langgraph_uq.signals import BUILT_IN
from langgraph_uq.training import metrics
from langgraph_uq.training.head_cases import CALL_HEADS
from langgraph_uq.training.held_out_scoring import held_out_calls
from langgraph_uq.training.priors import StartingPoint

# One worker measures the runs for all of these.
pytestmark = [pytest.mark.usefixtures("data"), pytest.mark.xdist_group("measured")]


def test_the_bundled_critic_reads_what_the_signals_give():
    assert bundled().signals == {signal.name: signal.version for signal in BUILT_IN}
    examples = [*public.examples("airline", 4), *public.examples("office", 30)]
    parts = (
        part for each in examples for turn in each.turns for part in (turn.shared, *(c.features for c in turn.calls))
    )
    given = {name.partition(".")[0] for part in parts for name in part}
    weighed = {name.partition(".")[0] for head in CALL_HEADS for name in bundled().heads[head].linear.weights}
    # Neither domain has a shell, a file or a database.
    assert weighed - given <= {"destruction", "overwrite", "sql_names"}


def test_among_runs_that_are_all_short_the_bundled_run_risk_still_ranks_as_well_as_length():
    ended = [each for each in public.examples("sql", 8) if each.success is not None]
    failed, weights = np.array([not each.success for each in ended]), np.ones(len(ended))
    both = [[predict(bundled().heads, each).run_risks[-1] for each in ended], [each.sizes[-1] for each in ended]]
    assert metrics.auroc_difference(failed, np.array(both), weights) > -0.02


def test_fitting_airline_ranks_and_calibrates_on_customers_it_has_not_seen():
    """The bundled critic has seen them, so this guards against a fault and measures nothing."""
    start = StartingPoint.of(bundled().heads)
    report = quality(cross_validate(public.examples("airline", 4), start, folds=3), start.heads)
    writes = report["call_risk"]["bad_writes"]
    assert writes["auroc"][0] > 0.72 and writes["baselines"]["bundled"][0] > 0.73
    assert report["call_risk"]["refused_writes"]["auroc"][0] > 0.88
    assert report["call_risk"]["bad_calls"]["ece"][0] < 0.05 and report["run_risk"]["tc_ece"][0] < 0.15


def test_a_retail_calibration_states_rules_and_names_no_customer(real_runs):
    runs = real_runs("retail")[::7]
    calibration = fit(runs)
    assert any("status" in rule.text and rule.bad == rule.calls for rule in calibration.rules)
    said = " ".join(message.text for run in runs for message in run.messages if message.role == "tool")
    private = set(re.findall(r'"(?:\w+_id|\w*name|email|address1|city|zip)": "([^"]{5,})"', said))
    stored = json.dumps(calibration.to_dict()).lower()
    assert len(private) > 300
    suspects = [value for value in private if value.lower() in stored]
    assert [
        value for value in suspects if re.search(rf"(?<![\w.]){re.escape(value.lower())}(?![\w.,\]])", stored)
    ] == []


@pytest.mark.parametrize("rate", [0.1, 0.2])
def test_the_miss_rate_holds_over_random_splits_of_retail(rate):
    rates = miss_rates(held_out_calls(public.examples("retail", 7), lambda group: bundled().heads), rate)
    assert len(rates.pop("good writes held")) == SPLITS
    # The mean of 200 splits is itself uncertain, by about 0.015.
    assert all(np.mean(each) <= rate + 0.03 for each in rates.values() if len(each) >= SPLITS / 2)
    assert rate / 3 < np.mean(np.concatenate(list(rates.values()))) <= rate
