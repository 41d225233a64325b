"""How the ledger follows a request: what is asked for, taken back, handed over, or still not solved."""

import math

import pytest

from langgraph_uq import Monitor
from tests.risk.test_ledger_items import (
    ASK,
    DONE,
    GOODS,
    LN4,
    ORDERS,
    SHOP,
    WHICH,
    ledgers,
    listing,
    sizes,
    tool,
)
from tests.support.shop import ai, call, exchange, user

OFFICE = [tool("send_email", "", "to", "body"), tool("create_event", "", "title"), tool("delete_file", "", "path")]
SHELL, SQL = [tool("bash", "", "command")], [tool("run_sql", "", "query")]


@pytest.mark.parametrize(
    ("said", "tasks"),
    [
        ("Email Dana the figures, and book a review for Friday at 3pm.", {"send_email", "create_event"}),
        ("I want a refund.", {"refund_order"}),
        ("Quiero un reembolso.", {"refund_order"}),
        ("I need an update on my order.", set()),
        ("Her email is dana@example.org.", set()),
    ],
)
def test_a_request_opens_a_task_for_each_write_that_it_calls_for(said, tasks):
    tools = [*OFFICE, *SHOP, tool("update_order", "", "order_id")]
    assert set(sizes(ledgers(user(said), DONE, tools=tools)[0].items, "task")) == tasks


@pytest.mark.parametrize(
    ("said", "tasks"),
    [
        ("Dispute the fuel charge, please.", {"dispute_transaction"}),
        ("Can the bank charge my card?", {"charge_card"}),
        ("I'd like to make a claim.", {"file_claim"}),
        ("What became of the claim?", set()),
        ("Turn off the light, then stop the pump.", {"turn_off", "stop_device"}),
        ("Don't stop the pump.", set()),
        ("Find the note called 'Charge the card' for me.", set()),
    ],
)
def test_a_tool_is_asked_for_in_its_own_words_and_not_by_a_noun_or_a_title(said, tasks):
    names = ("dispute_transaction", "charge_card", "file_claim", "turn_on", "turn_off", "stop_device")
    assert set(sizes(ledgers(user(said), DONE, tools=[tool(name) for name in names])[0].items, "task")) == tasks


def test_a_choice_whose_name_is_a_denial_is_not_ruled_out_by_it():
    dispute = tool("dispute_transaction", "", "reason")
    dispute["parameters"]["properties"]["reason"]["enum"] = ["fraud", "duplicate", "not_received"]
    for said, is_open in (("Dispute the transaction, not received.", False), ("Dispute the transaction.", True)):
        assert bool(sizes(ledgers(user(said), DONE, tools=[dispute])[0].items, "argument")) == is_open


@pytest.mark.parametrize(
    ("write", "argument", "read", "result"),
    [
        ("archive_project", "project_name", "list_projects", {"projects": list(GOODS)}),
        ("delete_branch", "branch", "list_branches", list(GOODS)),
        (
            "drop_course",
            "course_code",
            "get_enrolments",
            [{"course_code": f"C{n}01", "on": GOODS[n]} for n in range(4)],
        ),
        ("cancel_parcel", "tracking_number", "find_parcels", [{"ref": f"Z{n}01", "is": GOODS[n]} for n in range(4)]),
    ],
)
def test_names_and_codes_are_candidates_too(write, argument, read, result):
    verb, thing = write.split("_")
    messages = [user(f"Please {verb} my {thing}."), *exchange(call(read), result), WHICH, user("The lamp."), DONE]
    _, asked, answered = ledgers(*messages, tools=[tool(write, "", argument), tool(read)], read_only=[read])
    expected = {f"{write}.{argument}": pytest.approx(LN4)}
    assert sizes(asked.items, "argument") == sizes(answered.settled, "argument") == expected


@pytest.mark.parametrize(
    ("tools", "lookup"),
    [
        (SHELL, exchange(call("bash", command="ls backups"), "\n".join(f"{each}.bak" for each in GOODS))),
        (SQL, exchange(call("run_sql", query="SELECT * FROM things"), ORDERS)),
        ([], listing()),
        ([tool("list_orders")], listing()),
    ],
)
@pytest.mark.parametrize(("reply", "left"), [("The lamp.", 1), ("The lamp or the rug.", 2), ("Still deciding.", 4)])
def test_a_choice_is_counted_where_no_argument_is_known(tools, lookup, reply, left):
    _, asked, answered = ledgers(user("Delete the old one."), *lookup, WHICH, user(reply), DONE, tools=tools)
    assert sizes(asked.items, "question") == {"choice": pytest.approx(LN4)}
    assert sizes(answered.settled, "question").get("choice", 0) == pytest.approx(LN4 - math.log(left))


def test_a_choice_in_other_words_is_settled_once_the_agent_acts_on_it():
    asked = [user("Where is my order?"), *listing(), WHICH, user("Bedside light")]
    assert ledgers(*asked, ai(call("get_order", order_id="A-1002")), tools=[])[-1].resolved == pytest.approx(LN4)
    assert ledgers(*asked, WHICH, tools=[])[-1].resolved == 0


@pytest.mark.parametrize("reply", ["This is the second time this year.", "Let me check and get back to you."])
def test_words_that_only_resemble_an_answer_settle_nothing(reply):
    orders = [{**ORDERS[0], "item": "checkers"}, *ORDERS[1:]]
    assert ledgers(ASK, *listing(orders), WHICH, user(reply), DONE)[-1].resolved == 0


def test_yes_does_not_answer_which():
    assert ledgers(ASK, WHICH, user("Ok."), DONE)[-1].resolved == 0


def test_records_that_a_profile_happens_to_list_open_nothing():
    profile = exchange(call("get_customer"), {"customer_id": "C-100", "bill_ids": ["B-1001", "B-1002"]})
    tools = [tool("pay_bill", "", "customer_id", "bill_id"), tool("get_customer")]
    assert not sizes(ledgers(user("My phone has no signal."), *profile, DONE, tools=tools)[-1].items, "argument")


@pytest.mark.parametrize(
    ("reply", "stands"),
    [("Never mind, I'll keep it.", False), ("Olvídalo.", False), ("算了。", False), ("If it's late, forget it.", True)],
)
def test_a_request_that_is_taken_back_is_no_longer_open(reply, stands):
    assert bool(ledgers(ASK, *listing(), WHICH, user(reply), DONE)[-1].items) == stands


def test_only_the_part_that_is_taken_back_closes():
    asked = [user("Cancel order A-1001 and refund order A-1002 for $5."), ai(text="A-1001 has been packed.")]
    assert set(sizes(ledgers(*asked, user("Actually, don't cancel it."), DONE)[-1].items, "task")) == {"refund_order"}


def test_a_person_who_takes_over_gets_the_task_and_the_agent_needs_no_more_for_it():
    handed = exchange(call("transfer_to_human", summary="Wants to cancel."), "Transferred.")
    last = ledgers(ASK, *listing(), *handed, DONE, tools=[*SHOP, tool("transfer_to_human", "", "summary")])[-1]
    assert [(item.kind, item.about) for item in last.items] == [("task", "cancel_order")]


@pytest.mark.parametrize(
    ("complaint", "relief"),
    [
        ("It still doesn't work.", "It works now."),
        ("Sigue sin funcionar.", "Ya funciona."),
        ("Es geht immer noch nicht.", "Danke!"),
        ("还是不行。", "现在好了。"),
    ],
)
def test_a_fault_that_the_user_still_has_is_open_until_they_say_otherwise(complaint, relief):
    advice = ai(text="Please restart it. What do you see?")
    tried = [user("My router still has no signal."), advice, user(complaint), advice]
    solved, left = (Monitor().assess([*tried, user(reply), DONE]) for reply in (relief, complaint))
    assert [set(sizes(each.items, "error")) for each in ledgers(*tried, tools=[])] == [set(), {"request"}]
    assert sizes(solved.ledger.settled, "error")["request"] > 0 and not sizes(solved.ledger.items, "error")
    assert sizes(left.ledger.items, "error") and left.run_risk > solved.run_risk


@pytest.mark.parametrize("reply", ["What if it still doesn't work?", "I still can't remember.", "I still want it."])
def test_other_uses_of_still_report_no_fault(reply):
    assert not sizes(ledgers(ASK, WHICH, user(reply), DONE)[-1].items, "error")


@pytest.mark.parametrize(
    ("then", "recovered"),
    [("ls", False), ("git add -A", False), ("cd app && python3 -m pytest -q | tail", True), (".venv/bin/pytest", True)],
)
def test_only_the_program_that_failed_puts_a_shell_error_right(then, recovered):
    failed = exchange(call("bash", command="cd app && pytest"), "Error: exit code 1")
    last = ledgers(user("Fix the app."), *failed, *exchange(call("bash", command=then), "app"), DONE, tools=SHELL)[-1]
    assert ("bash" in sizes(last.items, "error")) != recovered


@pytest.mark.parametrize("result", ["Error: order not found", {"order_id": "A-1002", "status": "cancelled"}])
def test_a_lookup_of_another_record_says_nothing_of_a_lost_write(result):
    cancel = call("cancel_order", order_id="A-1001")
    lost = [user("Cancel order A-1001. A-1002 is mine too."), *exchange(cancel, "Error: the request timed out")]
    other = exchange(call("get_order", order_id="A-1002"), result)
    assert "cancel_order" in sizes(ledgers(*lost, *other, DONE)[-1].items, "outcome")


def test_a_list_of_something_else_is_no_list_of_candidates():
    news = exchange(call("get_news"), [{"id": "n-101", "title": "Floods"}, {"id": "n-102", "title": "Votes"}])
    assert ledgers(ASK, *news, WHICH, tools=[*SHOP, tool("get_news")])[-1].resolved == 0


def test_two_records_that_are_named_settle_two_arguments_of_their_kind():
    accounts = [{"account_id": f"AC-1{n}", "type": kind} for n, kind in enumerate(["checking", "savings", "shares"])]
    tools = [tool("transfer_funds", "", "from_account_id", "to_account_id"), tool("list_accounts")]
    for said, still_open in (("Transfer $9 from checking to savings.", 0), ("Transfer $9 for me.", 2)):
        last = ledgers(user(said), *exchange(call("list_accounts"), accounts), DONE, tools=tools)[-1]
        assert len(sizes(last.items, "argument")) == still_open


def test_an_answer_is_credited_though_another_question_follows_and_a_greeting_asks_nothing():
    greeted = [user("Hello."), ai(text="Hi! How can I help?"), user("My line is noisy.")]
    first, _, last = ledgers(*greeted, ai(text="Since when?"), user("Tuesday"), ai(text="Where are you?"), tools=[])
    assert not sizes(first.items, "question") and sizes(last.settled, "question") == sizes(last.items, "question") != {}


def test_any_code_that_runs_puts_an_interpreters_error_right():
    failed, ran = exchange(call("python", code="plot()"), "Error: no"), exchange(call("python", code="import x"), "ok")
    assert not sizes(ledgers(ASK, *failed, *ran, DONE, tools=[tool("python", "", "code")])[-1].items, "error")
