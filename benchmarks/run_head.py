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
# More of each can only raise the risk: a reversal in a few domains will not carry to others.
_EFFORT = ("effort.user_said", "effort.written", "effort.agent_said", "effort.second_thoughts", "items.fruitless")
_CALLS = ("items.call_risk", "run.peak_wrong", "relations.propagated")
_OPEN = tuple(
    f"items.{name}"
    for name in ("unanswered", "put_off", "left_undone", "left_failed", "error", "outcome", "argument", "question")
)
_ACTED_ON = ("items.guessed", "items.unchecked", "items.claimed_action", "items.claimed_fact")
FEATURES = (LENGTH, *_EFFORT, *_CALLS, *_OPEN, *_ACTED_ON, "claims.gave_up")
# In log-odds for one standard deviation: the fixed weight of length, and how far the others may move from _EXPECTED.
FORMS = tuple(product((0.5, 0.7), (0.03, 0.06)))
_EXPECTED = 0.05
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
    scale = np.maximum(np.sqrt(np.mean([x[domains == name].var(axis=0) for name in names], axis=0)), 0.1)
    centre = np.where(np.isnan(raw).any(axis=0), 0.0, x[np.isin(domains, names)].mean(axis=0))
    weights = np.zeros(len(domains))
    for name, (part, share) in product(names, ((table.final, _END_SHARE), (~table.final, 1 - _END_SHARE))):
        rows = part & (domains == name)
        weights[rows] = _CASES_A_DOMAIN * share / max(1, rows.sum())

    standard = (x - centre) / scale

    def base_rates(seen: Sequence[str]) -> list[np.ndarray]:
        return [np.ones(len(domains)), *(domains == name for name in seen if name not in typical)]

    def fitted(form: tuple[float, float], seen: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The weights of the features, and then the base rate."""
        rows = np.isin(domains, seen)
        rates = base_rates(seen)
        design = np.column_stack([standard, *rates])[rows]
        mean = np.array([form[0], *[_EXPECTED] * (len(FEATURES) - 1), *[0.0] * len(rates)])
        deviation = np.array([1e-4, *[form[1]] * (len(FEATURES) - 1), *[3.0] * len(rates)])
        while True:
            mode, spread = logistic.posterior(design, table.bad[rows], weights[rows], mean, deviation)
            turned = np.flatnonzero((mode < 0) & (deviation == form[1]))
            if not len(turned):
                return mode, spread
            mean[turned], deviation[turned] = 0.0, 1e-4

    def worst_lead(form: tuple[float, float]) -> float:
        leads = []
        for name in names:
            mode, rows = fitted(form, [each for each in names if each != name])[0], table.final & (domains == name)
            both = np.array([(x[rows] / scale) @ mode[: len(FEATURES)], lengths[rows]])
            leads.append(metrics.auroc_difference(table.bad[rows], both, np.ones(rows.sum())))
        # The mean breaks near ties.
        return min(leads) + 0.2 * float(np.mean(leads))

    form = max(FORMS, key=worst_lead)
    mode, spread = fitted(form, names)
    spread[0] = form[1]
    # The form is chosen for how it ranks. One factor on all its weights then makes a probability of it.
    design = np.column_stack([standard @ mode[: len(FEATURES)], *base_rates(names)])
    mean, doubt = np.zeros(design.shape[1]), np.full(design.shape[1], 3.0)
    mean[0], doubt[0] = _CARRIES_OVER * logistic.posterior(design, table.bad, weights, mean, doubt)[0][0], 1e-4
    (factor, bias, *_), (_, bias_spread, *_) = logistic.posterior(design, table.bad, weights, mean, doubt)
    mode *= factor
    chosen = {
        name: Weight(*map(logistic.short, (mode[at] / scale[at], spread[at] / scale[at], centre[at], low, high)))
        for at, (name, low, high) in enumerate(zip(FEATURES, x.min(axis=0), x.max(axis=0), strict=True))
        if mode[at] > 1e-3 and low < high
    }
    return Head(linear=Linear(logistic.short(bias), logistic.short(bias_spread), chosen))
