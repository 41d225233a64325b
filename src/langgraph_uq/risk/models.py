"""The small models that a head blends. Each is plain JSON, and gives log-odds for one case."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from langgraph_uq.signals.terms import BUCKETS, SOURCE_BITS

Terms = NDArray[np.int32]
NO_TERMS: Terms = np.empty(0, np.int32)


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(-30.0, min(30.0, log_odds))))


def logit(probability: float) -> float:
    bounded = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(bounded / (1 - bounded))


def finite(number: Any) -> float:
    if not isinstance(number, int | float) or not math.isfinite(number):
        raise ValueError(f"{str(number)[:20]!r} is not a finite number")
    return float(number)


@dataclass(frozen=True, slots=True)
class Case:
    """A call, or a run so far. `terms` are its own, and `context` those of the whole run so far."""

    features: Mapping[str, float | None]
    terms: Terms
    context: Terms
    tool: str = ""
    facts: Sequence[str] = ()
    state: NDArray[np.float32] | None = None


class Weight(NamedTuple):
    """A feature adds `mean` x (value - `centre`) to the log-odds. An unknown one adds nothing.

    Values are clipped to the range seen in fitting, so that nothing is extrapolated.
    """

    mean: float
    deviation: float
    centre: float
    low: float
    high: float


@dataclass(frozen=True)
class Linear:
    """A logistic model with a Gaussian posterior over its weights."""

    bias: float
    bias_deviation: float
    weights: Mapping[str, Weight] = field(default_factory=dict)

    def posterior(self, case: Case) -> tuple[float, float]:
        """The log-odds, and their variance."""
        total, variance, features = self.bias, self.bias_deviation**2, case.features
        for name, (mean, deviation, centre, low, high) in self.weights.items():
            if (value := features.get(name)) is not None:
                offset = (low if value < low else high if value > high else value) - centre
                total += mean * offset
                variance += (deviation * offset) ** 2
        return total, variance

    def to_dict(self) -> dict[str, Any]:
        return {"bias": [self.bias, self.bias_deviation], "weights": {n: list(w) for n, w in self.weights.items()}}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Linear":
        bias, deviation = map(finite, stored["bias"])
        return cls(bias, deviation, {str(name): Weight(*map(finite, w)) for name, w in stored["weights"].items()})


def term_shares(terms: Terms) -> NDArray[np.float64]:
    """Each source's terms make a vector of length 1."""
    sources = terms >> SOURCE_BITS
    return np.asarray(np.bincount(sources)[sources] ** -0.5)


@dataclass(frozen=True)
class TermModel:
    """Weights of hashed n-grams, giving log-odds above the base rate."""

    buckets: Sequence[int]
    weights: Sequence[float]
    bias: float

    @cached_property
    def _dense(self) -> NDArray[np.float64]:
        dense = np.zeros(BUCKETS)
        dense[list(self.buckets)] = self.weights
        return dense

    def score(self, terms: Terms) -> float:
        return self.bias + float(self._dense[terms] @ term_shares(terms))

    def to_dict(self) -> dict[str, Any]:
        return {"bias": self.bias, "buckets": list(self.buckets), "weights": list(self.weights)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "TermModel":
        buckets, weights = [int(b) for b in stored["buckets"]], [finite(w) for w in stored["weights"]]
        if len(buckets) != len(weights) or not all(0 <= bucket < BUCKETS for bucket in buckets):
            raise ValueError("its n-gram weights do not match their buckets")
        return cls(buckets, weights, finite(stored["bias"]))


@dataclass(frozen=True)
class Probe:
    """A linear model on the draft's hidden state, giving log-odds above the base rate."""

    weights: Sequence[float]
    bias: float

    @cached_property
    def _dense(self) -> NDArray[np.float64]:
        return np.array(self.weights)

    def score(self, case: Case) -> float:
        return 0.0 if case.state is None else self.bias + float(self._dense @ case.state)

    def to_dict(self) -> dict[str, Any]:
        return {"bias": self.bias, "weights": list(self.weights)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Probe":
        return cls([finite(weight) for weight in stored["weights"]], finite(stored["bias"]))


Tree = float | list[Any]
"""A leaf's probability, or [input, threshold, tree at or below it, tree above it]."""


@dataclass(frozen=True)
class Forest:
    """Trees over `features`, each with the value that stands in when it is unknown, and then `facts`."""

    features: Mapping[str, float]
    facts: Sequence[str]
    trees: Sequence[Tree]
    base_rate: float

    def score(self, case: Case) -> float:
        """Log-odds above the base rate."""
        held = set(case.facts)
        inputs = [
            usual if (value := case.features.get(name)) is None else value for name, usual in self.features.items()
        ]
        inputs += [fact in held for fact in self.facts]
        total = 0.0
        for node in self.trees:
            while isinstance(node, list):
                node = node[2] if inputs[node[0]] <= node[1] else node[3]
            total += node
        # A few trees' worth of the base rate keeps a unanimous forest short of certainty.
        return logit(0.97 * total / len(self.trees) + 0.03 * self.base_rate) - logit(self.base_rate)

    def to_dict(self) -> dict[str, Any]:
        return {"base_rate": self.base_rate, "features": self.features, "facts": self.facts, "trees": self.trees}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Forest":
        features = {str(name): finite(usual) for name, usual in stored["features"].items()}
        facts = [str(fact) for fact in stored["facts"]]
        trees = [_checked_tree(tree, len(features) + len(facts)) for tree in stored["trees"]]
        if not trees:
            raise ValueError("a forest has no trees")
        return cls(features, facts, trees, finite(stored["base_rate"]))


def _checked_tree(node: Any, inputs: int) -> Tree:
    if not isinstance(node, list):
        return finite(node)
    index, threshold, below, above = node
    if not isinstance(index, int) or not 0 <= index < inputs:
        raise ValueError("a tree reads an input that does not exist")
    return [index, finite(threshold), _checked_tree(below, inputs), _checked_tree(above, inputs)]
