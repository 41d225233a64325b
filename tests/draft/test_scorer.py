import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

from langgraph_uq import DraftError, DraftModel, Monitor
from langgraph_uq.draft.scorer import DraftScorer
from tests.support.shop import TOOLS, ai, exchange, lookup, refund, user

SEGMENTS = [f"message {n}: {'lorem ipsum ' * (n % 5)}\n" for n in range(80)]


@pytest.fixture
def scorer(tiny_draft):
    return DraftScorer(tiny_draft)


def reference_statistics(source, tokens, missing):
    try:
        import torch
        import transformers
    except ImportError:
        missing("PyTorch is not installed: run `make reference`")
    model = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    with torch.no_grad():
        log_q = model(torch.tensor([tokens])).logits[0, :-1].log_softmax(-1)
    surprisal = -log_q[range(len(tokens) - 1), tokens[1:]]
    return torch.stack([surprisal, log_q.max(-1).values + surprisal, -(log_q.exp() * log_q).sum(-1)]).numpy()


def test_statistics_agree_with_transformers_on_a_random_model(scorer, tiny_source, missing):
    tokens = scorer.context_tokens(SEGMENTS[:9])
    assert len(tokens) > 256
    np.testing.assert_allclose(
        scorer.score_tokens(tokens, 1), reference_statistics(tiny_source, tokens, missing), atol=1e-3
    )


def test_surprisal_agrees_with_transformers_on_the_real_model_through_the_cache(real_draft, missing):
    scorer = DraftScorer(DraftModel(real_draft))
    tokens = scorer.context_tokens([*SEGMENTS[:40], 'refund({"order_id": "A-1001", "amount": 20})'])
    expected = reference_statistics(real_draft, tokens, missing)
    scorer.score_tokens([*tokens[:300], 5, 6, 7], 300)
    np.testing.assert_allclose(scorer.score_tokens(tokens, 280), expected[:, 279:], atol=0.01)
    assert scorer.tokens_read < len(tokens) + 30


def test_a_warm_cache_reads_only_what_is_new_and_agrees_with_a_cold_one(scorer, tiny_draft):
    for length in range(1, len(SEGMENTS)):
        warm = scorer.score(SEGMENTS[:length], ["why", "what"])
        if length % 13 == 0:
            cold = DraftScorer(tiny_draft).score(SEGMENTS[:length], ["why", "what"])
            np.testing.assert_allclose(np.hstack(warm), np.hstack(cold), atol=1e-4)
    assert scorer.tokens_read < 2.5 * len("".join(SEGMENTS))


def test_huge_text_stays_inside_the_window(scorer):
    reasoning, call = scorer.score(["x" * 1_000_000] * 3, ["y" * 1_000_000, "pay()"])
    assert scorer.tokens_read <= scorer.window
    assert call.shape == (3, 5) and 0 < reasoning.shape[1] < scorer.window // 4


def test_a_special_token_in_a_message_is_text(scorer):
    assert scorer.context_tokens(["<|start|>\ud800"]).count(256) == 1


def test_threads_get_the_same_scores_as_one_alone(scorer):
    def score(start):
        return scorer.score(SEGMENTS[start : start + 6], ["pay()"])[0]

    alone = [score(start) for start in range(12)]
    with ThreadPoolExecutor(6) as pool:
        np.testing.assert_allclose(list(pool.map(score, range(12))), alone, atol=1e-4)


@pytest.mark.skipif("CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="CUDA is present")
def test_without_cuda_auto_takes_the_cpu_and_asking_for_cuda_is_an_error(scorer, tiny_draft):
    assert scorer.device == "cpu"
    with pytest.raises(DraftError, match="onnxruntime-gpu"):
        DraftScorer(replace(tiny_draft, device="cuda"))


def test_the_draft_reads_writes_by_default_with_reasoning_and_call_apart(tiny_draft):
    monitor = Monitor(TOOLS, draft=tiny_draft)
    signals = monitor.assess([user(), ai(refund(), text="Refunding.")]).signals
    for statistic in ("surprisal", "gap", "entropy"):
        assert 0 < signals[f"draft.call_{statistic}"] != signals[f"draft.reasoning_{statistic}"] > 0
    assert monitor.assess([user(), ai(refund())]).signals["draft.reasoning_surprisal"] is None
    assert "draft.call_surprisal" not in monitor.assess([user(), ai(lookup())]).signals
    everything = Monitor(TOOLS, draft=replace(tiny_draft, turns="all"))
    assert everything.assess([user(), ai(lookup())]).signals["draft.call_surprisal"] > 0


def test_after_a_prefetch_only_the_action_is_read(tiny_draft):
    monitor = Monitor(TOOLS, draft=tiny_draft)
    context = [user(), *exchange(lookup(), {"order_id": "A-1001"})]
    monitor.prefetch(context)
    for thread in threading.enumerate():
        if thread.name == "langgraph-uq-prefetch":
            thread.join()
    before = monitor._draft.scorer.tokens_read
    monitor.assess([*context, ai(refund())])
    assert before > 100 and monitor._draft.scorer.tokens_read - before < 50


def test_the_real_draft_is_more_surprised_by_an_invented_identifier(real_draft):
    monitor = Monitor(TOOLS, draft=real_draft)
    given, invented = (
        monitor.assess([user(), ai(refund(20, order))]).signals["draft.call_surprisal"]
        for order in ("A-1001", "Q-7394")
    )
    assert invented > given + 0.3
