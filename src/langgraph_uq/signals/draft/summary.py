"""A span's scores, token by token, as a few features."""

import math

import numpy as np
from numpy.typing import NDArray

from langgraph_uq.signals.measurement import Features

_STATISTICS = ("surprisal", "gap", "entropy")


def summary(span: str, statistics: NDArray[np.float32]) -> Features:
    """Per statistic, in nats: the mean, and seven more views of its shape."""
    count = statistics.shape[1]
    if not count:
        return {f"{span}_{statistic}": None for statistic in _STATISTICS}
    features: Features = {f"{span}_tokens": rounded(math.log1p(count))}
    half, tenth = max(1, count // 2), max(1, count // 10)
    for statistic, row in zip(_STATISTICS, statistics, strict=True):
        views = {
            "": row.mean(),
            "_max": row.max(),
            "_min": row.min(),
            "_spread": row.std(),
            "_skew": (((row - row.mean()) / (row.std() + 1e-6)) ** 3).mean(),
            "_first": row[:tenth].mean(),
            "_last": row[-tenth:].mean(),
            "_trend": row[-half:].mean() - row[:half].mean(),
        }
        features |= {f"{span}_{statistic}{suffix}": rounded(value) for suffix, value in views.items()}
    return features


def contrast(name: str, worse: NDArray[np.float32], better: NDArray[np.float32]) -> Features:
    """By how much the same tokens are less surprising in one reading than in another."""
    if not len(worse):
        return {name: None}
    gain = worse - better
    views = {"": gain.mean(), "_max": gain.max(), "_min": gain.min()}
    return {name + suffix: rounded(value) for suffix, value in views.items()}


def rounded(value: float) -> float:
    return round(float(value), 3)
