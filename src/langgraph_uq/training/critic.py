"""Fitting every head of the critic on measured runs."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from langgraph_uq.risk.critic import CallRisk, call_case
from langgraph_uq.risk.head import Head
from langgraph_uq.risk.metrics import Array
from langgraph_uq.risk.models import Linear, sigmoid
from langgraph_uq.training import stacking
from langgraph_uq.training.examples import Example, Track, untracked
from langgraph_uq.training.folds import Fold
from langgraph_uq.training.priors import Start
from langgraph_uq.training.table import Table
from langgraph_uq.training.tables import CALL_HEADS, call_table, run_table


@dataclass(frozen=True)
class FittedHead:
    """`held_out` and `before` are the log-odds of each case: after fitting, and from the starting head."""

    head: Head
    table: Table
    before: Array
    trial: stacking.Trial | None = None
    improved: bool = False

    @property
    def held_out(self) -> Array:
        return self.trial.blended if self.trial and self.improved else self.before


def fit_heads(
    examples: Sequence[Example], folds: Sequence[Fold], start: Start, track: Track = untracked
) -> dict[str, FittedHead]:
    """A head stays as it is in `start` unless fitting beats that on held-out groups."""
    fitted: dict[str, FittedHead] = {}
    for name in track((*CALL_HEADS, "run"), "Fitting"):
        table = run_table(examples, _HeldOutRisks(examples, fitted)) if name == "run" else call_table(examples, name)
        fitted[name] = _fit_head(name, table, folds, start.heads[name], start.priors[name])
    return fitted


def _fit_head(name: str, table: Table, folds: Sequence[Fold], start: Head, prior: Linear) -> FittedHead:
    before = np.array([start.judge(case)[0] for case in table.cases])
    rows = stacking.fold_rows(table, folds)
    # Runs that all ended alike more often mean that only those were recorded, than that all do.
    if not rows or (name == "run" and len(set(table.bad)) < 2):
        return FittedHead(start, table, before)
    trial = stacking.try_models(table, rows, prior, name)
    head = stacking.final_head(table, trial, prior, name)
    improved = stacking.loss(table, trial.blended) < stacking.loss(
        table, np.where(np.isnan(trial.blended), np.nan, before)
    )
    return FittedHead(head if improved else replace(start, rules=head.rules), table, before, trial, improved)


class _HeldOutRisks:
    """Call risks from models that never saw the call, so that the run head does not learn to over-trust them."""

    def __init__(self, examples: Sequence[Example], fitted: Mapping[str, FittedHead]) -> None:
        self._examples = examples
        self._heads = {name: fit.head for name, fit in fitted.items()}
        self._log_odds: dict[str, dict[Hashable, float]] = {
            name: {key: score for key, score in zip(fit.table.keys, fit.held_out, strict=True) if not np.isnan(score)}
            for name, fit in fitted.items()
        }

    def __call__(self, number: int, turn: int, position: int) -> CallRisk:
        example = self._examples[number]
        call = example.turns[turn].calls[position]

        def probability(target: str) -> float:
            name = f"{'write' if call.writes else 'read'}_{target}"
            known = self._log_odds[name].get((number, turn, position))
            if known is None:
                known = self._heads[name].judge(call_case(call, example.turns[turn], example.contexts[turn]))[0]
            return sigmoid(known)

        error, wrong = probability("error"), probability("wrong")
        return CallRisk(error + (1 - error) * wrong, (1 - error) * wrong, 0.0, call.findings)
