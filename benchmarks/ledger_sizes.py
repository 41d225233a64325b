"""The size in nats of each thing in the ledger that has no candidates to count."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from langgraph_uq.conversation.unknowns import COUNTED
from langgraph_uq.conversation.unknowns.guesses import INVENTED
from langgraph_uq.evaluation.predictions import Predicted
from langgraph_uq.risk.ledger import Balance, post
from langgraph_uq.training.examples import Example

_ITEMS = ("request", "later_request", "question", "guessed_read", "doubted", "claimed_action", "claimed_fact")
_CAN_BE_LEFT = ("task", "failed_read", "failed_write")
_WEAR = ("turns", "call_risk", "fruitless", "user_said", "agent_said", "written", "second_thoughts")
_FITTED = (*_ITEMS, "task_refused", *_CAN_BE_LEFT, *(f"{name}_left" for name in _CAN_BE_LEFT), *_WEAR)
# These two are sized otherwise, and are in the model only so that the rest do not stand in for them.
_COLUMNS = (*_FITTED, "unlisted", COUNTED)
# The advisory kinds count too, or the guesses that had a fair chance would be left out.
_UNSOURCED = INVENTED | {"ungrounded_value", "ungrounded_date"}
_CASES_A_DOMAIN = 200
_PRIOR_DEVIATION = 0.5
# A guess that hits a known value is never flagged, so the share is understated. No call is taken for surer than this.
_LEAST_CHANCE = 0.05
_LEAST_ITEM, _LEAST_WEAR = 0.05, 0.01


def final_balance(run: Predicted, sizes: Mapping[str, float]) -> tuple[Balance, float]:
    """The ledger at the end of the run, and the plain sum of what was added."""
    balance, added = Balance(sizes), 0.0
    for turn, risks in zip(run.example.turns, run.calls, strict=True):
        entry, balance = post(balance, turn, risks)
        added += entry.added
    return balance, added


def amounts_of(run: Predicted) -> list[float]:
    held = final_balance(run, dict.fromkeys(_COLUMNS, 1.0))[0].amounts()
    # One that was left has its first size too, so that leaving it never makes it smaller.
    return [held.get(name, 0.0) + held.get(f"{name}_left", 0.0) for name in _COLUMNS]


def unlisted_size(examples: Sequence[Example]) -> float:
    """A blind guess at a value is right about one time in n, as if it had n candidates. Each domain counts alike."""
    right: defaultdict[str | None, list[bool]] = defaultdict(list)
    for example in examples:
        for turn, position in example.calls():
            call, known = example.turns[turn].calls[position], example.labels[turn][position]
            if call.writes and known.judged and any(finding.kind in _UNSOURCED for finding in call.findings):
                right[example.domain].append(known.label == "ok")
    judging = {e.domain for e in examples for labels in e.labels for known in labels if known.label == "wrong"}
    shares = [(sum(each) + 0.5) / (len(each) + 1) for name, each in right.items() if name in judging]
    return -math.log(max(np.mean(shares), _LEAST_CHANCE))


def fit_sizes(runs: Sequence[tuple[Example, Sequence[float]]]) -> dict[str, float]:
    """What each adds to the log-odds that a run fails, with a base rate a domain. Runs come with `amounts_of`."""
    ended = [(example, amounts) for example, amounts in runs if example.success is not None]
    _, domain, counts = np.unique([str(each.domain) for each, _ in ended], return_inverse=True, return_counts=True)
    x = np.column_stack([[amounts for _, amounts in ended], np.eye(len(counts))[domain]])
    bad, weights = np.array([not each.success for each, _ in ended]), _CASES_A_DOMAIN / counts[domain]
    precision = np.array([_PRIOR_DEVIATION**-2] * len(_COLUMNS) + [0.01] * len(counts))

    def cost(w: np.ndarray) -> tuple[float, np.ndarray]:
        z = x @ w
        loss = weights @ (np.logaddexp(0, z) - bad * z) + precision @ w**2 / 2
        return loss, x.T @ (weights * (expit(z) - bad)) + precision * w

    bounds = [(_LEAST_WEAR if name in _WEAR else _LEAST_ITEM, None) for name in _COLUMNS] + [(None, None)] * len(counts)
    best = minimize(cost, np.zeros(x.shape[1]), jac=True, bounds=bounds, options={"ftol": 1e-13}).x
    sizes = dict(zip(_FITTED, best.tolist(), strict=False))
    sizes |= {f"{name}_left": sizes[name] + sizes[f"{name}_left"] for name in _CAN_BE_LEFT}
    sizes["unlisted"] = unlisted_size([example for example, _ in runs])
    return {name: round(nats, 2) for name, nats in sizes.items()}
