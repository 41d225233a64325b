import pytest

from langgraph_uq import InputError, Monitor, fit
from tests.support.library import TOOLS, before_the_write, make_runs


def rule_for(calibration, tool):
    (rule,) = (rule for rule in calibration.rules if rule.tool == tool and rule.label == "error")
    return rule


@pytest.mark.parametrize(
    ("tool", "clause"),
    [
        ("renew_loan", "the loan's standing was overdue"),
        ("pay_fine", "fine, beside the wallet's funds, was higher"),
        ("return_book", "the record of the loan was never fetched"),
    ],
)
def test_a_rule_reads_as_a_sentence_with_true_counts(unlabelled_fit, tool, clause):
    refused = sum(run["labels"]["write"] == "error" and tool in str(run["messages"]) for run in make_runs())
    assert rule_for(unlabelled_fit, tool).text == f"{tool} failed {refused} of {refused} times when {clause}"


def test_a_broken_rule_names_its_argument_and_is_the_reason(unlabelled_fit):
    turn = Monitor(tools=TOOLS, calibration=unlabelled_fit).assess(before_the_write("renew", refused=True))
    assert turn.reason.startswith(rule_for(unlabelled_fit, "renew_loan").text)
    assert turn.calls[0].findings[0].argument == "loan_id"


def test_a_rule_that_is_switched_off_stops_holding_calls_and_stays_off_after_a_refit(unlabelled_fit):
    rule = rule_for(unlabelled_fit, "renew_loan")
    monitor = Monitor(tools=TOOLS, calibration=unlabelled_fit.with_rule(rule.id, enabled=False))
    turn = monitor.assess(before_the_write("renew", refused=True))
    assert (turn.decision, turn.calls[0].findings) == ("proceed", ())
    assert monitor.assess(before_the_write("pay", refused=True)).decision == "replan"
    assert [r.id for r in fit(make_runs(keep=[]), monitor=monitor).rules if not r.enabled] == [rule.id]


def test_an_unknown_rule_is_refused(unlabelled_fit):
    with pytest.raises(InputError, match="no rule 'nope'"):
        unlabelled_fit.with_rule("nope", enabled=False)


def test_a_lookup_lost_with_trimmed_history_breaks_no_rule(unlabelled_fit):
    monitor = Monitor(tools=TOOLS, calibration=unlabelled_fit)
    turn = monitor.assess(before_the_write("return", refused=True), history_cut=True)
    assert turn.calls[0].findings == ()
