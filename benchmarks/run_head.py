"""The bundled run risk. Its form does best against length on its worst domain, with each left out in turn."""

from collections.abc import Collection, Sequence
from itertools import product

import numpy as np

from langgraph_uq.risk.head import Head
from langgraph_uq.risk.models import Linear, Weight
from langgraph_uq.training import logistic, metrics
from langgraph_uq.training.examples import Example
from langgraph_uq.training.table import Table

LENGTH = "run.long"
_EFFORT = ("effort.user_said", "effort.written", "effort.agent_said", "items.fruitless", "relations.propagated")
_OPEN = ("unanswered", "put_off", "left_undone", "left_failed", "error", "outcome", "argument", "question")
_ACTED_ON = ("guessed", "unchecked", "claimed_action", "claimed_fact")
# What each is expected to add to the log-odds, and how far the data may move that. More of each can only raise the
# risk: a reversal in a few domains will not carry to others.
_EXPECTED = {
    **dict.fromkeys(_EFFORT, (0.05, 0.03)),
    **dict.fromkeys((*(f"items.{name}" for name in (*_OPEN, *_ACTED_ON)), "claims.gave_up"), (0.6, 0.3)),
    "effort.second_thoughts": (0.2, 0.05),
    "items.call_risk": (0.3, 0.1),
    "run.peak_wrong": (1.0, 0.1),
}
FEATURES = (LENGTH, *_EXPECTED)
FORMS = (1.0, 1.3)
"""The weight of length, which is fixed in each fit."""
_FIXED = 1e-4
_DOUBT_OF_LENGTH = 0.1
_CASES_A_DOMAIN = 200
_END_SHARE = 0.7
# A new domain has no base rate of its own. At their full size, the weights would make every long run sure to fail.
_CARRIES_OVER = 0.6


def fit_run_head(table: Table, examples: Sequence[Example], typical: Collection[str]) -> Head:
    """The `typical` domains set the base rate. One in which every run ends alike is left out."""
    domains = np.array([str(examples[key[0]].domain) for key in table.keys])
    names = [name for name in sorted(set(domains)) if len(set(table.bad[domains == name])) == 2]
    columns = dict(zip(table.names, table.features.T, strict=True))
    raw = np.column_stack([columns.get(name, np.zeros(len(domains))) for name in FEATURES])
    x, lengths = np.nan_to_num(raw), np.array([examples[key[0]].sizes[-1] for key in table.keys])
    centre = np.where(np.isnan(raw).any(axis=0), 0.0, x[np.isin(domains, names)].mean(axis=0))
    weights = np.zeros(len(domains))
    for name, (part, share) in product(names, ((table.final, _END_SHARE), (~table.final, 1 - _END_SHARE))):
        rows = part & (domains == name)
        weights[rows] = _CASES_A_DOMAIN * share / max(1, rows.sum())

    centred = x - centre

    def base_rates(seen: Sequence[str]) -> list[np.ndarray]:
        return [np.ones(len(domains)), *(domains == name for name in seen if name not in typical)]

    def fitted(form: float, seen: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The weights of the features, and then the base rate."""
        rows = np.isin(domains, seen)
        rates = base_rates(seen)
        design = np.column_stack([centred, *rates])[rows]
        mean, deviation = np.array([(form, _FIXED), *_EXPECTED.values(), *[(0.0, 3.0)] * len(rates)]).T
        while True:
            mode, spread = logistic.posterior(design, table.bad[rows], weights[rows], mean, deviation)
            turned = np.flatnonzero(((mode < 0) & (deviation > _FIXED))[: len(FEATURES)])
            if not len(turned):
                return mode, spread
            mean[turned], deviation[turned] = 0.0, _FIXED

    def worst_lead(form: float) -> float:
        leads = []
        for name in names:
            mode, rows = fitted(form, [each for each in names if each != name])[0], table.final & (domains == name)
            both = np.array([x[rows] @ mode[: len(FEATURES)], lengths[rows]])
            leads.append(metrics.auroc_difference(table.bad[rows], both, np.ones(rows.sum())))
        # The mean breaks near ties.
        return min(leads) + 0.2 * float(np.mean(leads))

    form = max(FORMS, key=worst_lead)
    mode, spread = fitted(form, names)
    spread[0] = _DOUBT_OF_LENGTH
    # The form is chosen for how it ranks. One factor on all its weights then makes a probability of it.
    design = np.column_stack([centred @ mode[: len(FEATURES)], *base_rates(names)])
    mean, doubt = np.zeros(design.shape[1]), np.full(design.shape[1], 3.0)
    mean[0], doubt[0] = _CARRIES_OVER * logistic.posterior(design, table.bad, weights, mean, doubt)[0][0], _FIXED
    (factor, bias, *_), (_, bias_spread, *_) = logistic.posterior(design, table.bad, weights, mean, doubt)
    mode *= factor
    chosen = {
        name: Weight(*map(logistic.short, (mode[at], spread[at], centre[at], low, high)))
        for at, (name, low, high) in enumerate(zip(FEATURES, x.min(axis=0), x.max(axis=0), strict=True))
        if mode[at] > 1e-3 and low < high
    }
    return Head(linear=Linear(logistic.short(bias), logistic.short(bias_spread), chosen))
