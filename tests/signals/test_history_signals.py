import math

import pytest
from langchain_openai import ChatOpenAI

from tests.support.servers import calls, chat_server, says
from tests.support.shop import ai, exchange, kinds, lookup, refund, user


def test_one_retry_of_a_failed_write_passes_and_a_second_is_held(monitor):
    failure = exchange(refund(), "Error: timed out")
    assert kinds(monitor.assess([user(), *failure, ai(refund())])) == []
    assert kinds(monitor.assess([user(), *failure, *failure, ai(refund(20.0))])) == ["repeated_failure"]


def test_a_write_is_not_done_twice_unless_the_user_spoke_in_between(monitor):
    done = [user(), *exchange(refund(), "Refunded.")]
    assert monitor.assess([*done, ai(refund())]).decision == "replan"
    assert kinds(monitor.assess([user(), ai(refund(), refund())])) == ["repeated_write"]
    assert monitor.assess([*done, user("Once more, please."), ai(refund())]).decision == "proceed"


@pytest.mark.parametrize(
    ("result", "quality"),
    [
        ("ValueError: bad id", "error"),
        ({"success": False}, "error"),
        ("exit code: 2", "error"),
        ("[]", "empty"),
        ("", "empty"),
        ("the same again", "repeated"),
        ({"status": "cancelled", "error": None}, None),
        ({"status": "failed", "payment": "P-1"}, None),
        ("exit code: 0\nError: expected in this test", None),
        ("0", None),
    ],
)
def test_the_quality_of_the_last_result(monitor, result, quality):
    messages = [user(), *exchange(lookup("B-2002"), "the same again"), *exchange(lookup(), result), ai(text="So.")]
    signals = monitor.assess(messages).signals
    assert [name for name in ("error", "empty", "repeated") if signals[f"observation.{name}"]] == [quality] * bool(
        quality
    )


def token(text, *probabilities):
    top = [{"token": text, "logprob": math.log(p) if p else -9999.0, "bytes": None} for p in probabilities]
    return {**top[0], "top_logprobs": top}


def test_logprobs_from_chat_openai_give_likelihood_and_entropy(monitor):
    prose = {"content": [token("Su", 0.4, 0.4), token("re", 0.0, 0.9)]}
    replies = [says("Sure", logprobs=prose), calls("lookup_order", "{}", logprobs={"content": None, "refusal": None})]
    with chat_server(replies) as (url, _):
        model = ChatOpenAI(model="m", base_url=url, api_key="none", logprobs=True)
        spoken, called = (monitor.assess([user(), model.invoke("hi")]).signals for _ in replies)
    assert spoken["logprobs.nll"] == pytest.approx((-math.log(0.4) + 30) / 2)
    assert spoken["logprobs.entropy"] == pytest.approx(math.log(2) / 2)
    assert called["logprobs.nll"] is None and called["logprobs.entropy"] is None


def test_the_logprobs_of_prose_never_score_a_call(monitor):
    def assess(*tokens):
        return monitor.assess(
            [user(), ai(refund(), text="Ok", response_metadata={"logprobs": {"content": list(tokens)}})]
        )

    sure, unsure, covering = (
        assess(token("Ok", 1.0)),
        assess(token("Ok", 0.1)),
        assess(token("Ok", 1.0), token("refund(", 0.5)),
    )
    assert sure.risk == unsure.risk and "logprobs.call_nll" not in unsure.signals
    assert unsure.ledger.added - sure.ledger.added == pytest.approx(math.log(10))
    assert covering.signals["logprobs.call_nll"] == pytest.approx(math.log(2))
