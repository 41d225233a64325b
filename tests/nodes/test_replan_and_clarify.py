import re

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.types import Command

from langgraph_uq import GateError, Policy
from tests.support.shop import Breaks, ai, call, cancel, lookup, refund


def malformed():
    return call("refund", order_id="A-1001", amount="plenty")


def answers(agent):
    return [message for message in agent.messages if isinstance(message, ToolMessage)]


def test_cleared_calls_run_once(agent_with):
    agent = agent_with(ai(lookup()), ai(refund(), cancel())).say()
    assert sorted(agent.ran) == [
        ("cancel_order", "B-2002"),
        ("lookup_order", "A-1001"),
        ("refund", "A-1001", 20),
    ]
    assert agent.messages[-1].content == "Done."


def test_replanned_turn_runs_nothing_and_the_agent_is_told_why(agent_with):
    agent = agent_with(ai(malformed(), cancel()), ai(refund())).say()
    assert agent.ran == [("refund", "A-1001", 20)]
    held, sibling, _ = answers(agent)
    assert "not executed" in held.content and "amount must be of type number" in held.content
    assert "not executed" in sibling.content and "Another call" in sibling.content


def test_the_agent_never_sees_a_score(make_agent, wiring):
    agent = make_agent(wiring, ai(refund()), policy=Policy(replan_risk=0.0)).say()
    assert agent.ran == []
    assert not re.search(r"\d\.\d|risk", agent.prompts[-1][-1].content)


def test_unparseable_and_unknown_calls_get_an_answer(agent_with):
    broken = {"name": "refund", "args": '{"order_id": "A-10', "id": "broken", "error": None}
    agent = agent_with(ai(cancel(), invalid_tool_calls=[broken]), ai(call("refnud")), ai(refund())).say()
    assert agent.ran == [("refund", "A-1001", 20)]
    assert "not a valid JSON object" in answers(agent)[1].content
    assert "the closest is refund" in answers(agent)[2].content


def test_calls_that_share_an_id_get_one_answer_and_do_not_run(make_agent, wiring):
    agent = make_agent(wiring, ai({**refund(), "id": "same"}, {**cancel(), "id": "same"})).say()
    assert agent.ran == []
    assert len(answers(agent)) == 1


def test_a_guess_becomes_a_question_with_no_checkpointer(agent_with):
    agent = agent_with(ai(cancel("C-3003"), lookup()), ai(cancel("D-4004")), checkpointer=False)
    agent.say("Cancel my order, not A-1001.")
    question = agent.messages[-1]
    assert agent.ran == []
    assert isinstance(question, AIMessage) and question.content.endswith("?")
    assert "C-3003" not in question.content and "order_id" not in question.content
    agent.say("It is D-4004.")
    assert agent.ran == [("cancel_order", "D-4004")]


@pytest.mark.parametrize("wiring", ["gate", "by_hand", "middleware"])
def test_the_question_is_streamed(make_agent, wiring):
    agent = make_agent(wiring, ai(cancel("C-3003")), mode="stream").say()
    assert [m.content for m in agent.streamed].count(agent.messages[-1].content) == 1


def test_clarifying_can_pause_instead(agent_with):
    agent = agent_with(ai(cancel("C-3003")), ai(cancel("D-4004")), interrupt_to_clarify=True).say()
    assert agent.ran == [] and "order" in agent.pause.value["question"]
    agent.send(Command(resume="D-4004"))
    assert agent.ran == [("cancel_order", "D-4004")]
    assert [m.content for m in agent.messages if isinstance(m, HumanMessage)][-1] == "D-4004"


def test_pausing_for_a_question_needs_a_checkpointer(make_agent, wiring):
    agent = make_agent(wiring, ai(cancel("C-3003")), interrupt_to_clarify=True, checkpointer=False)
    with pytest.raises(GateError, match="checkpointer"):
        agent.say()


def test_the_same_question_is_never_asked_twice(agent_with):
    agent = agent_with(ai(cancel("C-3003")), ai(cancel("C-3004")), checkpointer=False).say()
    question = agent.messages[-1].content
    agent.say("I don't know.")
    assert agent.ran == []
    assert [m.content for m in agent.messages].count(question) == 1
    assert "could not complete" in agent.messages[-1].content


def test_answers_to_a_pause_do_not_renew_the_question_budget(make_agent, wiring):
    guesses = ai(cancel("C-3003")), ai(refund(order_id="A-1001", amount=777))
    policy = Policy(max_questions=1, on_finding={"ungrounded_amount": "clarify"})
    agent = make_agent(wiring, *guesses, interrupt_to_clarify=True, policy=policy).say()
    agent.send(Command(resume="Never mind that one."))
    assert agent.ran == [] and "action_requests" in agent.pause.value


def test_replans_between_reads_still_spend_the_budget(agent_with):
    agent = agent_with(lambda prompt: ai(malformed()) if len(prompt) % 4 == 1 else ai(lookup())).say()
    assert agent.writes == []
    assert len(agent.prompts) == 5
    assert "limit of 2 replans" in agent.pause.value["action_requests"][0]["description"]


def test_a_spent_budget_ends_the_turn_where_it_cannot_escalate_and_a_new_message_renews_it(agent_with):
    agent = agent_with(lambda prompt: ai(malformed()), checkpointer=False).say()
    assert len(agent.prompts) == 3 and "could not complete" in agent.messages[-1].content
    agent.say("Try again, please.")
    assert len(agent.prompts) == 6 and agent.ran == []


def test_when_scoring_fails_only_declared_reads_proceed(make_agent, wiring):
    agent = make_agent(wiring, ai(lookup()), ai(refund()), extra_signals=[Breaks()], read_only=["lookup_order"])
    agent.say()
    assert agent.ran == [("lookup_order", "A-1001")]
    assert agent.pause.value["action_requests"][0]["name"] == "refund"


def test_when_scoring_fails_a_tool_that_only_looks_like_a_read_is_held(make_agent, wiring):
    agent = make_agent(wiring, ai(lookup()), extra_signals=[Breaks()]).say()
    assert agent.ran == [] and agent.pause


def test_always_escalate_holds_when_scoring_fails_and_errors_are_let_through(make_agent, wiring):
    policy = Policy(always_escalate=["refund"], on_error="proceed")
    agent = make_agent(wiring, ai(cancel()), ai(refund()), extra_signals=[Breaks()], policy=policy).say()
    assert agent.ran == [("cancel_order", "B-2002")] and agent.pause


def test_a_segment_named_in_the_config_gets_its_own_policy(make_agent, wiring):
    agent = make_agent(wiring, ai(refund()), policy=Policy(per_segment={"new": {"always_escalate": ["refund"]}}))
    agent.config["configurable"]["uq_segment"] = "new"
    assert agent.say().pause and agent.ran == []
