"""Predictions as rows to measure: one a call, or one a turn, beside their labels and the baselines."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from langgraph_uq.evaluation.predictions import Predicted
from langgraph_uq.evaluation.scores import Scores


def call_scores(predicted: Sequence[Predicted]) -> Scores:
    """Every labelled call."""
    return Scores.of([row for run in predicted for row in _call_rows(run)])


def _call_rows(run: Predicted) -> Iterator[dict[str, Any]]:
    example, products = run.example, _products(run)
    for turn, position in example.calls():
        known, risk = example.labels[turn][position], run.calls[turn][position]
        if known.label is None:
            continue
        yield {
            "group": example.group,
            "agent": example.agent or "",
            "writes": example.turns[turn].calls[position].writes,
            "bad": known.label != "ok",
            "error": known.label == "error",
            "wrong": known.label == "wrong",
            "judged": known.judged,
            "risk": risk.risk,
            "risk_error": risk.risk - risk.wrong,
            "risk_if_accepted": risk.wrong / max(1 - risk.risk + risk.wrong, 1e-12),
            "step_index": turn,
            "length": example.sizes[turn],
            **{name: column[turn - 1] if turn else 0.0 for name, column in products.items()},
        }


def prefix_scores(predicted: Sequence[Predicted]) -> Scores:
    """Every turn of the runs whose outcome is known."""
    return Scores.of([row for run in predicted if run.example.success is not None for row in _prefix_rows(run)])


def _prefix_rows(run: Predicted) -> Iterator[dict[str, Any]]:
    example, products = run.example, _products(run)
    added = [ledger.added for ledger in run.ledgers]
    for turn, (total, highest) in enumerate(zip(accumulate(added), accumulate(added, max), strict=True)):
        yield {
            "group": example.group,
            "agent": example.agent or "",
            "bad": not example.success,
            "risk": run.run_risks[turn],
            "step_index": turn,
            "turns": len(added),
            "length": example.sizes[turn],
            **{name: column[turn] for name, column in products.items()},
            "ledger_total": run.ledgers[turn].total,
            "plain_sum": total,
            "mean": total / (turn + 1),
            "maximum": highest,
        }


def at_share(prefixes: Scores, share: float) -> Scores:
    """One turn of each run: the first by which `share` of its turns have been taken."""
    return prefixes.where(prefixes["step_index"] + 1 == np.ceil(prefixes["turns"] * share))


def _products(run: Predicted) -> dict[str, list[float]]:
    """One less the product of the step confidences so far: that each call is sound, and that none is wrong.

    The second is the product of survival factors, since an agent can recover from a refusal.
    """

    def one_less(risk_of: Callable[[Any], float]) -> list[float]:
        steps = (math.prod(1 - risk_of(call) for call in calls) for calls in run.calls)
        return [1 - product for product in accumulate(steps, lambda a, b: a * b)]

    return {"product": one_less(lambda call: call.risk), "survival_product": one_less(lambda call: call.wrong)}
