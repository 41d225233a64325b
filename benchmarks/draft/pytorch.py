"""The same model in transformers, scoring only the tokens that we score."""

from functools import cache
from typing import Any

import torch
import transformers

from benchmarks.draft.turns import THREADS
from langgraph_uq.draft import DEFAULT_DRAFT


@cache
def model() -> Any:
    torch.set_num_threads(THREADS)
    return transformers.AutoModelForCausalLM.from_pretrained(DEFAULT_DRAFT, dtype=torch.float32)


@torch.inference_mode()
def read(tokens: list[int], scored: int, kept: Any = None) -> Any:
    """Returns the cache, which holds `kept` and then `tokens`."""
    kept = transformers.DynamicCache() if kept is None else kept
    logits = model()(torch.tensor([tokens]), past_key_values=kept, logits_to_keep=scored).logits
    log_q = logits[0].log_softmax(-1)
    (log_q.exp() * log_q).sum(-1), log_q.max(-1)
    return kept
