import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool

import langgraph_uq as uq
from tests.support.graphs import ScriptedModel
from tests.support.shop import TOOLS, ai, call, cancel, exchange, lookup, make_tools, refund, user


@pytest.mark.parametrize(("order", "runs"), [("B-2002", True), ("C-3003", False)])
def test_a_supervisors_guess_is_not_its_workers_fact_nor_its_own_when_it_comes_back(order, runs):
    ran, monitor = [], uq.Monitor()
    lines = [ai(cancel(order)), ai(text=f"Order {order} is cancelled.")]
    worker = create_agent(ScriptedModel(script=lines), make_tools(ran), middleware=[uq.UQMiddleware()], name="worker")

    @tool
    def ask_worker(task: str, runtime: ToolRuntime):
        """Get the worker to do a task."""
        done = worker.invoke({"messages": [uq.hand_off(task, runtime.state["messages"], monitor)]})["messages"]
        return uq.hand_off(f"About {order}: {done[-1].text}", done, monitor, tool_call_id=runtime.tool_call_id)

    lines = [
        ai(call("ask_worker", task=f"Please would you cancel order {order} for the customer.")),
        ai(refund(20, order)),
    ]
    gate = uq.UQMiddleware(uq.Monitor(read_only=["ask_worker"]))
    boss = create_agent(ScriptedModel(script=lines), [ask_worker, *make_tools(ran)], middleware=[gate], name="boss")
    handler = uq.UQCallbackHandler()
    boss.invoke({"messages": [user()]}, {"callbacks": [handler], "configurable": {"thread_id": "t"}})

    assert ran == [("cancel_order", order), ("refund", order, 20)] * runs
    agents = handler.by_agent("t")
    assert list(agents) == ["boss", "worker"] and agents["worker"][0].ledger.total > agents["boss"][0].ledger.total


@pytest.mark.parametrize(
    ("args", "grounded"),
    [
        ({"amount": 1200}, True),
        ({"amount": 75}, False),
        ({"day": "2031-05-20"}, True),
        ({"day": "2031-06-02"}, False),
        ({"city": "New York"}, True),
        ({"city": "Boston"}, False),
        ({"parcel_id": "P-7781"}, True),
        ({"to": "jo@example.com"}, False),
    ],
)
def test_a_brief_grounds_what_its_sender_had_evidence_for(args, grounded):
    sender = [user("I paid $1,200 for A-1001 on May 20th in New York."), *exchange(lookup(), {"parcel_id": "P-7781"})]
    text = "Pay 1200 or $75, on 2031-05-20 or June 2nd, in New York or Boston, for P-7781, to jo@example.com."
    brief = uq.hand_off(text, sender, uq.Monitor())
    assert brief.text == text
    assert (not uq.Monitor().assess([brief, ai(call("pay", **args))]).calls[0].findings) == grounded


def test_a_hand_off_tool_that_repeats_its_brief_grounds_no_guess(monitor):
    task = "The customer wants us to cancel order C-3003 today."
    shared = [user(), *exchange(call("transfer_to_billing", task=task), f"Transferred to billing. Task: {task}")]
    turn = uq.Monitor(tools=TOOLS).assess([*shared, ai(cancel("C-3003"), name="billing")])
    assert (turn.agent, turn.decision) == ("billing", "clarify")


PROPOSALS = {**{f"twin{n}": ai(refund(20.0 if n else 20)) for n in range(3)}, "ann": ai(cancel()), "bob": ai(cancel())}


def test_correlated_agents_count_for_less_and_the_dissent_is_kept():
    assert uq.arbitrate(PROPOSALS, correlation=0.0).chosen.votes == 3
    twins = {("twin0", "twin1"): 0.9, ("twin0", "twin2"): 0.9, ("twin2", "twin1"): 0.9, ("ann", "bob"): 0.1}
    result = uq.arbitrate(PROPOSALS, correlation=twins)
    assert (result.chosen.agents, result.chosen.votes) == (("ann", "bob"), pytest.approx(2 / 1.1))
    assert [(len(p.agents), p.votes) for p in result.dissent] == [(3, pytest.approx(3 / 2.8))]
    assert result.support == pytest.approx((2 / 1.1) / (2 / 1.1 + 3 / 2.8))


def test_a_sound_call_outweighs_a_shared_guess(monitor):
    proposals = {"ann": ai(cancel("C-3003")), "bob": ai(cancel("C-3003")), "cy": ai(cancel())}
    assessments = {name: monitor.assess([user(), message]) for name, message in proposals.items()}
    assert uq.arbitrate(proposals, assessments=assessments).chosen.message is proposals["cy"]


def test_answers_in_words_agree_only_if_their_figures_do():
    answers = ["The total due is 12 dollars.", "The total due is 13 dollars.", "So the total due is 13 dollars."]
    assert uq.arbitrate({str(n): ai(text=text) for n, text in enumerate(answers)}).chosen.agents == ("1", "2")


@pytest.mark.parametrize("options", [{"correlation": 2}, {"correlation": {("ann", "nobody"): 0.1}}])
def test_a_bad_correlation_is_refused(options):
    with pytest.raises(uq.InputError):
        uq.arbitrate(PROPOSALS, **options)
