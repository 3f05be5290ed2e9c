"""Seeded random problems over every family, graph shape and keyword."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
from scipy.special import expit

import sglmg_cvx as sg

FAMILIES = ("gaussian", "binomial", "poisson", "gamma", "gamma-log", "exponential", "weibull")
SHAPES = ("none", "path", "cycle", "star", "complete", "cliques", "grid", "random", "hubs", "groups")


@dataclass(frozen=True)
class Case:
    name: str
    problem: sg.Problem
    ratio: float  # lam over lambda_max
    method: str


def _log_uniform(rng: np.random.Generator, low: float, high: float, size: int | None = None) -> Any:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def _structure(shape: str, p: int, rng: np.random.Generator) -> dict[str, Any]:
    if shape == "groups":
        sizes = rng.integers(1, min(p, 25) + 1, rng.integers(1, p + 2))
        groups = [rng.choice(p, size, replace=False) for size in sizes]
        return {"groups": groups + groups[: rng.integers(3)]}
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


def _response(family: str, eta: np.ndarray, rng: np.random.Generator) -> tuple[Any, np.ndarray, float]:
    """The family, y, and the size of eta in y's units."""
    unit = _log_uniform(rng, 1e-6, 1e6) if rng.random() < 0.3 else 1.0
    if family == "gaussian":
        return family, unit * (eta + rng.choice([0, 10]) + rng.standard_normal(len(eta))), unit
    if family == "binomial":
        return family, rng.random(len(eta)) < expit(eta + rng.choice([0, 0, -2])), 1.0
    if family == "poisson":
        return family, rng.poisson(np.exp(np.minimum(eta, 12)) * rng.choice([0.1, 1, 1, 1e4])), 1.0
    y = unit * np.exp(eta / 2) * rng.gamma(rng.choice([1, 5]), size=len(eta))
    if family == "weibull":
        shape = rng.choice([0.5, 1.5, 3])
        return sg.Weibull(shape), y ** (1 / shape), 1 / y.mean()
    return family, y, 1.0 if family == "gamma-log" else 1 / y.mean()


def _columns(n: int, p: int, rng: np.random.Generator) -> np.ndarray:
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


def random_case(seed: int, most_rows: int = 2000, most_columns: int = 300) -> Case:
    rng = np.random.default_rng([2019, seed])
    n, p = round(_log_uniform(rng, 5, most_rows)), round(_log_uniform(rng, 1, most_columns))
    kind, shape = FAMILIES[seed % len(FAMILIES)], SHAPES[seed % len(SHAPES)]
    X = _columns(n, p, rng)
    signal = rng.standard_normal(p) * (rng.random(p) < 4 / p) * rng.choice([0, 0.3, 1])
    family, y, eta_unit = _response(kind, X @ signal, rng)

    if rng.random() < 0.25:
        X += rng.choice([1, 5, 100]) * rng.standard_normal(p)
    scales = [np.ones(p), np.full(p, _log_uniform(rng, 1e-6, 1e6)), _log_uniform(rng, 1e-6, 1e6, p)]
    scale = scales[rng.choice(3, p=[0.4, 0.25, 0.35])]

    options = _structure(shape, p, rng) | {"group_weights": str(rng.choice(["paper", "sqrt", "unit"]))}
    if rng.random() < 0.25:
        weights = _log_uniform(rng, 0.1, 10, len(options.get("groups", range(p))))
        weights[rng.integers(len(weights))] = rng.choice([0, 1, np.inf])
        options["group_weights"] = weights
    if rng.random() < 0.25:
        options["sample_weight"] = _log_uniform(rng, 0.01, 100, n) * np.append(1, rng.random(n - 1) > 0.1)
    if rng.random() < 0.25:
        options["offset"] = 0.5 * eta_unit * (rng.standard_normal(n) - rng.choice([0, 8]))
    if rng.random() < 0.15:
        options["intercept"] = False
    if rng.random() < 0.25:
        options["unpenalized"] = rng.choice(p, min(p, rng.integers(1, 4)), replace=False)
    if rng.random() < 0.25:
        ridge = _log_uniform(rng, 1e-4, 1) * scale**2 / (1 if kind == "gaussian" else eta_unit**2)
        options["ridge"] = ridge * (rng.random(p) < 0.8) if rng.random() < 0.5 else float(np.median(ridge))

    ratio = [1.0, 0.0, 1e-5, _log_uniform(rng, 1e-5, 1)][rng.choice(4, p=[0.03, 0.05, 0.04, 0.88])]
    method = str(rng.choice(["conic", "newton", "literal"], p=[0.5, 0.4, 0.1]))
    name = f"seed {seed}: {kind}, {n} x {p}, {shape}, {method}, {ratio:.2g} lambda_max, {', '.join(options)}"
    return Case(name, sg.Problem(X * scale, y, family=family, **options), ratio, method)
