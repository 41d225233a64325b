"""One probability from named features: a logistic model with a Gaussian posterior."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(-30.0, min(30.0, logit))))


def logit(probability: float) -> float:
    bounded = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(bounded / (1 - bounded))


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
class Head:
    bias: float
    bias_deviation: float = 0.0
    weights: Mapping[str, Weight] = field(default_factory=dict)

    def logit(self, features: Mapping[str, float | None]) -> tuple[float, float]:
        """The log-odds, and their variance under the posterior."""
        total, variance = self.bias, self.bias_deviation**2
        for name, (mean, deviation, centre, low, high) in self._items:
            if (value := features.get(name)) is not None:
                offset = (low if value < low else high if value > high else value) - centre
                total += mean * offset
                variance += (deviation * offset) ** 2
        return total, variance

    @cached_property
    def _items(self) -> tuple[tuple[str, Weight], ...]:
        return tuple(self.weights.items())

    def to_dict(self) -> dict[str, Any]:
        weights = {name: list(weight) for name, weight in self.weights.items()}
        return {"bias": [self.bias, self.bias_deviation], "weights": weights}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Head":
        bias, deviation = map(finite, stored["bias"])
        weights = {str(name): Weight(*map(finite, weight)) for name, weight in stored["weights"].items()}
        return cls(bias, deviation, weights)


def finite(number: Any) -> float:
    if not isinstance(number, int | float) or not math.isfinite(number):
        raise ValueError(f"{str(number)[:20]!r} is not a finite number")
    return float(number)
