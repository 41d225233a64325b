import pytest

from langgraph_uq.messages import marks
from tests.support.shop import ai, call, cancel, exchange, held, lookup, refund, user

ORDER = {"order_id": "A-1001", "status": "delivered", "total": 49.5}
DONE = ai(text="Right.")


def ledgers(monitor, *messages):
    return [turn.ledger for _, turn in monitor.assess_run([user(), *messages])]


@pytest.mark.parametrize(
    ("action", "interactive", "evidential"),
    [
        (ai(lookup()), True, True),
        (ai(lookup("C-3003")), True, False),
        (ai(text="Which order do you mean?"), True, True),
        (ai(text="Is it C-3003?"), True, False),
        (ai(refund()), False, True),
        (ai(cancel("C-3003")), False, False),
        (DONE, False, True),
    ],
)
def test_each_action_is_classed(monitor, action, interactive, evidential):
    (ledger,) = ledgers(monitor, action)
    assert (ledger.interactive, ledger.evidential) == (interactive, evidential)


@pytest.mark.parametrize("then", [DONE, ai(refund())])
@pytest.mark.parametrize("step", [exchange(lookup(), ORDER), [ai(text="Which card?"), user("The Visa.")]])
def test_a_useful_lookup_or_an_answered_question_lowers_the_total(monitor, step, then):
    before, after = ledgers(monitor, *step, then)
    assert after.resolved > 0 and after.total < before.total


@pytest.mark.parametrize(
    "step",
    [
        exchange(lookup(), ORDER),
        exchange(lookup("B-2002"), "Error: try later"),
        exchange(lookup("B-2002"), "[]"),
        exchange(lookup("C-3003"), {"order_id": "C-3003", "status": "lost"}),
        exchange(call("think", thought="Hmm."), "A fine thought."),
        exchange(refund(), {"receipt": "R-5150"}),
        [ai(text="Which card?"), user("I don't know.")],
        [DONE, user("The Visa.")],
    ],
    ids=["repeat", "error", "empty", "guess", "thinking", "write", "non-answer", "unasked"],
)
def test_nothing_else_lowers_it(monitor, step):
    *_, before, after = ledgers(monitor, *exchange(lookup(), ORDER), *step, DONE)
    assert after.resolved == 0 and after.total > before.total


def test_an_answer_to_our_own_question_settles_the_guess(monitor):
    before, after = ledgers(monitor, *held(cancel("C-3003"), marks.CLARIFYING), user("D-4004."), ai(cancel("D-4004")))
    assert after.resolved > 0 and after.total < before.total
