"""Seeded data that are the same on every machine, and that text holds exactly."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np
from numpy import ndarray as Array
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
        if family == "gaussian":
            return on_grid(1 + eta + self.random.standard_normal(len(eta)))
        if family == "binomial":
            return (self.random.uniform(size=len(eta)) < expit(eta)) * 1.0
        if family == "poisson":
            return self.random.poisson(np.exp(eta / 2)) * 1.0
        shape = 2.0 if family.startswith("gamma") else 1.0
        y = np.exp(eta / 3) * self.random.gamma(shape, 1 / shape, len(eta))
        return np.maximum(on_grid(y ** (1 / WEIBULL_SHAPE) if family == "weibull" else y), 1 / _GRID)

    def graph(self, shape: str) -> Array | None:
        """An adjacency matrix."""
        p = self.X.shape[1]
        row, column = np.indices((p, p))
        apart = np.abs(row - column)
        return {
            "none": None,
            "path": apart == 1,
            "cycle": (apart == 1) | (apart == p - 1),
            "star": row == 0,
            "complete": apart > 0,
            "cliques": row // 3 == column // 3,
            "grid": (apart == 4) | ((apart == 1) & (row // 4 == column // 4)),
            "random": np.triu(self.random.uniform(size=(p, p)) < 3 / p),
        }[shape]
