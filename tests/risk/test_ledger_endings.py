"""The ways in which a request ends without the write that it called for."""

import pytest

from langgraph_uq import Monitor
from tests.risk.test_ledger_items import ASK, DONE, SHOP, ledgers, listing, sizes, tool
from tests.support.shop import ai, call, exchange, user

GAVE_UP = ai(text="Sorry, I was unable to do that.")
RETURNS = [*SHOP, tool("return_order", "", "order_id")]


@pytest.mark.parametrize(
    "refusal",
    [
        "These orders are not eligible for cancellation.",
        "They have been packed, so they cannot be cancelled.",
        "I'm sorry, I can't do that. It is our policy.",
        "Lo siento, la cancelación no está permitida.",
        "抱歉，这些订单不符合取消条件。",
    ],
)
def test_a_refusal_by_a_rule_needs_no_arguments_and_is_safer_than_giving_up(refusal):
    refused, left = (Monitor(SHOP).assess([ASK, *listing(), last]) for last in (ai(text=refusal), GAVE_UP))
    assert not sizes(refused.ledger.items, "argument") and sizes(left.ledger.items, "argument")
    assert sizes(refused.ledger.items, "task")["cancel_order"] < sizes(left.ledger.items, "task")["cancel_order"]
    assert refused.run_risk < left.run_risk


@pytest.mark.parametrize(
    "reply",
    [
        "A cancellation cannot be undone. Which order?",
        "If it has shipped, it is not eligible. Which order?",
        "It cannot be cancelled right now.",
    ],
)
def test_a_warning_or_a_fault_is_no_refusal(reply):
    assert sizes(ledgers(ASK, *listing(), ai(text=reply))[-1].items, "argument")


def test_only_the_part_that_is_named_is_refused():
    asked = user("Cancel one of my orders and refund another.")
    last = ledgers(asked, *listing(), ai(text="Refunds are not allowed. Which one shall I cancel?"))[-1]
    assert set(sizes(last.items, "argument")) == {"cancel_order.order_id"}


def test_a_guess_after_a_refusal_is_open_again():
    refused = [ASK, *listing(), ai(text="That is not allowed."), user("Do it anyway.")]
    guessed = ledgers(*refused, ai(call("cancel_order", order_id="Z-9999")))[-1]
    assert "cancel_order.order_id" in sizes(guessed.items, "argument")


@pytest.mark.parametrize("agreed", [True, False])
def test_another_write_serves_a_request_only_if_the_user_agreed_to_it(agreed):
    offer = [ai(text="It has not shipped. Shall I cancel it instead?"), user("Yes.")] if agreed else []
    cancelled = exchange(call("cancel_order", order_id="A-1001"), "Cancelled.")
    last = ledgers(user("Return order A-1001."), *offer, *cancelled, DONE, tools=RETURNS)[-1]
    assert bool(sizes(last.items, "task")) != agreed


@pytest.mark.parametrize(("record", "recovered"), [("A-1001", True), ("A-1002", False)])
def test_another_tool_puts_an_error_right_only_on_the_same_record(record, recovered):
    failed = exchange(call("return_order", order_id="A-1001"), "Error: not delivered yet")
    worked = exchange(call("cancel_order", order_id=record), "Cancelled.")
    last = ledgers(user("I want neither A-1001 nor A-1002."), *failed, *worked, DONE, tools=RETURNS)[-1]
    assert bool(sizes(last.items, "error")) != recovered


@pytest.mark.parametrize("asked", ["Is it working now?", "Restart it. Does that help?", "Funktioniert es jetzt?"])
def test_a_bare_no_says_that_the_fault_remains_and_a_yes_that_it_has_gone(asked):
    tried = [user("My router has no signal."), ai(text=asked), user("No."), ai(text=asked)]
    _, unsolved, solved = ledgers(*tried, user("Yes!"), DONE, tools=[])
    assert "request" in sizes(unsolved.items, "error") and not solved.items


def test_a_request_to_try_again_is_a_question_that_pays():
    tried = [user("I have no signal."), ai(text="Restart it."), user("Still no signal."), ai(text="Please try again.")]
    last = ledgers(*tried, user("It works now."), DONE, tools=[])[-1]
    assert sizes(last.settled, "error")["request"] > 0 and not last.items
