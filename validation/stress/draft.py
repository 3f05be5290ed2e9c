"""An ordinary random problem, as plain arrays that `awkward` may still change."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import networkx as nx
import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator
from scipy.special import expit

import sglmg_cvx as sg

FAMILIES = ("gaussian", "binomial", "poisson", "gamma", "gamma-log", "exponential", "weibull")
SHAPES = ("none", "path", "cycle", "star", "complete", "cliques", "grid", "random", "hubs", "groups")


@dataclass
class Draft:
    kind: str  # one of FAMILIES
    X: Array
    y: Array
    ratio: float  # lam over lambda_max
    options: dict[str, Any] = field(default_factory=dict)  # the other arguments of `Problem`
    eta_unit: float = 1.0  # the size of eta in y's units
    out_of_range: bool = False  # an `InputError` is a right answer

    def unpenalize(self, columns: Any) -> None:
        self.options["unpenalized"] = np.union1d(self.options.get("unpenalized", []), columns).astype(int)


def log_uniform(rng: Generator, low: float, high: float, size: int | None = None) -> Any:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def _structure(shape: str, p: int, rng: Generator) -> dict[str, Any]:
    if shape == "groups":
        sizes = rng.integers(1, min(p, 25) + 1, rng.integers(1, p + 2))
        groups = [rng.choice(p, size, replace=False) for size in sizes]
        return {"groups": {j: group.tolist() for j, group in enumerate(groups + groups[: rng.integers(3)])}}
    k, seed = np.arange(p), int(rng.integers(2**31))
    distance, width = np.abs(k[:, None] - k), int(rng.integers(2, 9))
    graphs = {
        "none": lambda: None,
        "path": lambda: nx.path_graph(p),
        "cycle": lambda: nx.cycle_graph(p),
        "star": lambda: nx.star_graph(p - 1),
        "complete": lambda: np.ones((p, p)),
        "cliques": lambda: k[:, None] // width == k // width,
        "grid": lambda: (distance == 1) | (distance == width),
        "random": lambda: nx.gnp_random_graph(p, min(1, width / p), seed),
        "hubs": lambda: nx.barabasi_albert_graph(p, 2, seed) if p > 2 else None,
    }
    return {"graph": graphs[shape]()}


def _response(kind: str, eta: Array, rng: Generator) -> tuple[Any, Array, float]:
    """The family, y, and the size of eta in y's units."""
    unit = log_uniform(rng, 1e-6, 1e6) if rng.random() < 0.3 else 1.0
    if kind == "gaussian":
        return kind, unit * (eta + rng.choice([0, 10]) + rng.standard_normal(len(eta))), unit
    if kind == "binomial":
        return kind, 1.0 * (rng.random(len(eta)) < expit(eta + rng.choice([0, 0, -2]))), 1.0
    if kind == "poisson":
        return kind, 1.0 * rng.poisson(np.exp(np.minimum(eta, 12)) * rng.choice([0.1, 1, 1, 1e4])), 1.0
    y = unit * np.exp(eta / 2) * rng.gamma(rng.choice([0.15, 1, 1, 5, 5]), size=len(eta))
    if kind == "weibull":
        shape = rng.choice([0.5, 1.5, 3])
        return sg.Weibull(shape), y ** (1 / shape), 1 / y.mean()
    return kind, y, 1.0 if kind == "gamma-log" else 1 / y.mean()


def _columns(n: int, p: int, rng: Generator) -> Array:
    correlation = rng.choice([0, 0, 0.5, 0.95])
    X = np.sqrt(1 - correlation) * rng.standard_normal((n, p))
    X += np.sqrt(correlation) * rng.standard_normal((n, 1))
    if rng.random() < 0.15:
        X[:, : p // 2 + 1] = X[:, : p // 2 + 1] > 0.5
    if rng.random() < 0.1:
        X[:, rng.integers(p)] = rng.choice([0, 1])
    if rng.random() < 0.1:
        X[:, rng.integers(p)] = X[:, rng.integers(p)]
    return X


def ordinary(kind: str, shape: str, n: int, p: int, rng: Generator) -> Draft:
    """Each keyword of `Problem` is used in about a quarter of the drafts."""
    X = _columns(n, p, rng)
    signal = rng.standard_normal(p) * (rng.random(p) < 4 / p) * rng.choice([0, 0.3, 1])
    family, y, eta_unit = _response(kind, X @ signal, rng)

    if rng.random() < 0.25:
        X += rng.choice([1, 5, 100]) * rng.standard_normal(p)
    scales = [np.ones(p), np.full(p, log_uniform(rng, 1e-6, 1e6)), log_uniform(rng, 1e-6, 1e6, p)]
    scale = scales[rng.choice(3, p=[0.5, 0.2, 0.3])]

    options = {"family": family, "group_weights": str(rng.choice(["paper", "sqrt", "unit"]))}
    options |= _structure(shape, p, rng)
    if rng.random() < 0.25:
        weights = log_uniform(rng, 0.1, 10, len(options.get("groups", range(p))))
        weights[rng.integers(len(weights))] = rng.choice([0, 1, np.inf])
        options["group_weights"] = weights
    if rng.random() < 0.25:
        options["sample_weight"] = log_uniform(rng, 0.01, 100, n) * np.append(1, rng.random(n - 1) > 0.1)
    if rng.random() < 0.25:
        options["offset"] = 0.5 * eta_unit * (rng.standard_normal(n) - rng.choice([0, 8]))
    if rng.random() < 0.15:
        options["intercept"] = False
    if rng.random() < 0.25:
        options["unpenalized"] = rng.choice(p, min(p, rng.integers(1, 4)), replace=False)
    if rng.random() < 0.25:
        ridge = log_uniform(rng, 1e-4, 1) * scale**2 / (1 if kind == "gaussian" else eta_unit**2)
        options["ridge"] = ridge * (rng.random(p) < 0.8) if rng.random() < 0.5 else float(np.median(ridge))

    ratio = [1.0, 0.0, 1e-5, log_uniform(rng, 1e-5, 1)][rng.choice(4, p=[0.03, 0.05, 0.04, 0.88])]
    return Draft(kind, X * scale, y, ratio, options, eta_unit)
