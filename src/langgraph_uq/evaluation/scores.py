"""Predictions laid out as arrays beside their labels and the baselines."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from langgraph_uq.evaluation.predictions import Predicted
from langgraph_uq.risk import metrics
from langgraph_uq.risk.metrics import Array, Metric

Interval = list[float] | None
"""A value and the ends of its 95% interval, or None where the data leaves it undefined."""


@dataclass(frozen=True)
class Scores:
    """Columns of equal length. Each has "bad", "group" and "agent"."""

    columns: Mapping[str, Array]

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, Any]]) -> "Scores":
        return cls({name: np.array([row[name] for row in rows]) for name in (rows[0] if rows else ())})

    def __getitem__(self, name: str) -> Array:
        return self.columns[name] if self.columns else np.zeros(0, bool)

    def __len__(self) -> int:
        return len(self["bad"])

    def where(self, kept: Array) -> "Scores":
        return Scores({name: column[kept] for name, column in self.columns.items()})

    def beside(self, name: str, column: Array) -> "Scores":
        return Scores({**self.columns, name: column})

    def target(self, bad: str, risk: str) -> "Scores":
        return Scores({**self.columns, "bad": self[bad], "risk": self[risk]}) if self.columns else self

    def measure(self, metric: Metric, score: str = "risk") -> Interval:
        return metrics.with_interval(metric, self["bad"], self[score], self["group"])

    def lead(self, score: str, over: str) -> Interval:
        """The difference of two AUROCs, with both resampled together."""
        both = np.array([self[score], self[over]])
        return metrics.with_interval(metrics.auroc_difference, self["bad"], both, self["group"])

    def quality(self) -> dict[str, Interval]:
        """Average precision and Brier score each stand beside what the base rate alone would get."""
        return {
            "auroc": self.measure(metrics.auroc),
            "auroc_within_agents": self.within_agents(),
            "average_precision": self.measure(metrics.average_precision),
            "base_rate": self.measure(metrics.share_held, "bad"),
            "brier": self.measure(metrics.brier),
            "base_rate_brier": self.beside("risk", np.full(len(self), self["bad"].mean())).measure(metrics.brier),
        }

    def within_agents(self, score: str = "risk") -> Interval:
        """AUROC over the pairs of one agent's cases, since telling agents apart is no use to a team with one."""
        members = [np.flatnonzero(self["agent"] == agent) for agent in np.unique(self["agent"])]

        def pooled(bad: Array, risk: Array, weights: Array) -> float:
            pairs = [(rows, weights[rows] @ bad[rows] * (weights[rows] @ ~bad[rows])) for rows in members]
            ordered = sum(count * metrics.auroc(bad[rows], risk[rows], weights[rows]) for rows, count in pairs if count)
            return float(np.divide(ordered, sum(count for _, count in pairs)))

        return self.measure(pooled, score)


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
