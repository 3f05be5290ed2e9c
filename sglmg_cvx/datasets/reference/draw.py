"""Seeded data that are the same on every machine, and that text holds exactly."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from scipy.special import expit

_GRID = 256  # every number is a whole multiple of its inverse
WEIBULL_SHAPE = 1.5


def on_grid(values: Array) -> Array:
    return np.round(values * _GRID) / _GRID + 0.0


class Draw:
    """The random numbers of one problem. They depend only on its name."""

    def __init__(self, name: str, n: int, p: int, correlation: float) -> None:
        # NumPy promises that this generator's stream will never change.
        self.random = np.random.RandomState(zlib.crc32(name.encode()))
        own, shared = self.random.standard_normal((n, p)), self.random.standard_normal((n, 1))
        self.X = on_grid(np.sqrt(1 - correlation) * own + np.sqrt(correlation) * shared)
        self.eta = self.X[:, :3] @ np.array([1.0, -1.0, 0.5])[:p]

    def uniform(self, low: float, high: float, size: Any) -> Array:
        return on_grid(self.random.uniform(low, high, size))

    def response(self, family: str, eta: Array) -> Array:
        n = len(eta)
        if family in ("gaussian", "huber"):
            noise = self.random.standard_normal(n) if family == "gaussian" else self.random.standard_t(2, n)
            return on_grid(1 + eta + noise)
        if family in ("binomial", "probit"):
            return (self.random.uniform(size=n) < expit(eta + (family == "probit") / 2)) * 1.0
        if family in ("poisson", "negative-binomial", "tweedie"):
            spread = self.random.gamma(2, 0.75, n) if family == "negative-binomial" else 1.0
            counts = self.random.poisson(np.exp(eta / 2) * spread)
            return on_grid(self.random.gamma(counts, 1.5)) if family == "tweedie" else counts * 1.0
        if family in ("multi-gaussian", "multinomial"):
            etas = np.column_stack([eta, 1 - eta / 2, self.X[:, 3] / 2])
            if family == "multinomial":
                return (etas + self.random.gumbel(size=etas.shape)).argmax(axis=1)
            return on_grid(etas + self.random.standard_normal(etas.shape))
        if family == "cox":  # times in quarters, so that many are tied
            times = np.ceil(4 * np.exp(-eta) * self.random.exponential(size=n)) / 4
            return np.column_stack([times, self.random.uniform(size=n) < 0.75])
        shape = 2.0 if family.startswith("gamma") else 1.0
        y = np.exp(eta / 3) * self.random.gamma(shape, 1 / shape, n)
        return np.maximum(on_grid(y ** (1 / WEIBULL_SHAPE) if family == "weibull" else y), 1 / _GRID)

    def graph(self, shape: str) -> Any:
        """An adjacency matrix."""
        p = self.X.shape[1]
        if shape in ("none", "path"):
            return sparse.eye_array(p, k=1) if shape == "path" else None
        row, column = np.indices((p, p))
        apart = np.abs(row - column)
        return {
            "cycle": (apart == 1) | (apart == p - 1),
            "star": row == 0,
            "complete": apart > 0,
            "cliques": row // 3 == column // 3,
            "grid": (apart == 4) | ((apart == 1) & (row // 4 == column // 4)),
            "random": np.triu(self.random.uniform(size=(p, p)) < 3 / p),
        }[shape]
