from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from langgraph_uq import InputError, Monitor
from langgraph_uq.traces import read_runs
from langgraph_uq.training.examples import measure_runs
from langgraph_uq.training.folds import make_folds
from tests.support.library import make_run, make_runs


def measured(runs):
    return measure_runs(read_runs(runs), Monitor())


@cache
def examples():
    return measured(make_runs(60))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(size=st.integers(2, 60), count=st.integers(2, 8), seed=st.integers(0, 9))
def test_each_group_is_held_out_once_and_never_on_both_sides(size, count, seed):
    groups = {example.group for example in examples()[:size]}
    folds = make_folds(examples()[:size], "group", count, seed)
    assert sorted(group for fold in folds for group in fold.test) == sorted(groups)
    assert all(fold.test and fold.train == groups - fold.test for fold in folds)


def test_by_time_each_period_is_tested_on_what_came_before():
    runs = [make_run(n, "pay", member=f"m{n:02}") for n in reversed(range(24))]
    folds = make_folds(measured(runs), "time")
    assert len(folds) == 5 and all(max(fold.train) < min(fold.test) for fold in folds)


@pytest.mark.parametrize(("time", "cause"), [(None, 'give every run a "time"'), ("last week", "ISO 8601")])
def test_a_bad_time_is_named(time, cause):
    with pytest.raises(InputError, match=cause):
        make_folds(measured([*make_runs(5), {**make_run(9, "pay"), "time": time}]), "time")
