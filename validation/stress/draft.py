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
FAMILIES += ("proportions", "probit", "huber", "tweedie", "negative binomial", "own loss")
FAMILIES += ("responses", "multinomial", "multinomial", "cox", "cox")
SHAPES = ("none", "path", "cycle", "star", "complete", "cliques", "grid", "random", "hubs", "groups")


class LogCosh(sg.Family):
    """A loss as a user would state it."""

    def loss(self, eta: Any, y: Any) -> Any:
        return sg.elementary.softplus(2 * (y - eta)) - (y - eta)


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


def _survival(eta: Array, rng: Generator) -> Array:
    """Times that are distinct or much tied, with some censored, and at times with late entry."""
    stop = rng.exponential(np.exp(-eta))
    if rng.random() < 0.5:
        stop = np.ceil(np.argsort(np.argsort(stop)) / rng.integers(2, 8)) + 1
    events = np.append(1.0, rng.random(len(eta) - 1) < rng.choice([0.3, 0.7, 1]))
    starts = [stop * rng.uniform(0, 0.9, len(eta)) * (rng.random(len(eta)) < 0.6)] * (rng.random() < 0.3)
    return np.column_stack([*starts, stop, events])


def _response(kind: str, etas: Array, rng: Generator) -> tuple[Any, Array, float]:
    """The family, y, and the size of eta in y's units. Most families use only the first column of `etas`."""
    unit, eta, n = log_uniform(rng, 1e-6, 1e6) if rng.random() < 0.3 else 1.0, etas[:, 0], len(etas)
    if kind in ("gaussian", "responses"):
        eta = eta if kind == "gaussian" else etas
        return "gaussian", unit * (eta + rng.choice([0, 10]) + rng.standard_normal(eta.shape)), unit
    if kind == "huber":
        return sg.Huber(unit * rng.choice([0.1, 1.345, 10])), unit * (eta + rng.standard_t(2, n)), unit
    if kind == "own loss":
        return LogCosh(), eta + rng.choice([0, 10]) + rng.standard_t(5, n), 1.0
    if kind == "multinomial":
        labels = (etas + rng.gumbel(size=etas.shape)).argmax(axis=1)
        return kind, np.append([0, 1], labels[2:]), 1.0
    if kind == "cox":
        return sg.Cox(str(rng.choice(["efron", "breslow"]))), _survival(eta, rng), 1.0
    if kind == "probit":
        return kind, 1.0 * (eta + rng.choice([0, 0, -1]) > rng.standard_normal(n)), 1.0
    if kind == "proportions":
        trials = rng.integers(1, rng.choice([3, 10, 1000]), n)
        return "binomial", rng.binomial(trials, expit(eta)) / trials, 1.0
    if kind == "tweedie":
        claims = rng.poisson(np.exp(eta / 2) * rng.choice([0.3, 1, 5]))
        return sg.Tweedie(rng.choice([1.05, 1.5, 1.95])), unit * rng.gamma(2 * claims), 1.0
    if kind == "negative binomial":
        theta = rng.choice([0.2, 2.0, 100.0])
        means = np.exp(np.minimum(eta, 12)) * rng.choice([0.3, 1, 1, 1e4])
        return sg.NegativeBinomial(theta), 1.0 * rng.poisson(means * rng.gamma(theta, 1 / theta, n)), 1.0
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


def _bounds(typical: Array, rng: Generator) -> tuple[Any, Any]:
    """A sign for all columns, a box for all, or a mixture of every kind of bound."""
    mixed = rng.choice([0, 0.05, 0.5, np.inf, np.inf], (2, len(typical))) * typical
    return [(0.0, np.inf), (-0.2 * typical, 0.2 * typical), (-mixed[0], mixed[1])][rng.integers(3)]


def eta_shape(kind: str, y: Array) -> tuple[int, ...]:
    if kind == "multinomial":
        return len(y), len(np.unique(y))
    return y.shape if kind == "responses" else (len(y),)


def ordinary(kind: str, shape: str, n: int, p: int, rng: Generator) -> Draft:
    """Each keyword of `Problem` is used in about a quarter of the drafts."""
    X = _columns(n, p, rng)
    signal = (
        rng.standard_normal((p, rng.integers(2, 5))) * (rng.random((p, 1)) < 4 / p) * rng.choice([0, 0.3, 1])
    )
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
        options["offset"] = 0.5 * eta_unit * (rng.standard_normal(eta_shape(kind, y)) - rng.choice([0, 8]))
    if rng.random() < 0.15:
        options["intercept"] = False
    if rng.random() < 0.25:
        options["unpenalized"] = rng.choice(p, min(p, rng.integers(1, 4)), replace=False)
    if rng.random() < 0.25:
        ridge = (
            log_uniform(rng, 1e-4, 1)
            * scale**2
            / (1 if kind in ("gaussian", "responses", "huber") else eta_unit**2)
        )
        options["ridge"] = ridge * (rng.random(p) < 0.8) if rng.random() < 0.5 else float(np.median(ridge))
    if rng.random() < 0.25:
        each = log_uniform(rng, 0.01, 10, p) * (rng.random(p) < 0.8)
        options["l1_weights"] = each if rng.random() < 0.5 else float(each.max())
    if rng.random() < 0.25:
        options["bounds"] = _bounds(eta_unit / scale, rng)
    if kind == "cox" and rng.random() < 0.4:
        options["strata"] = rng.integers(rng.choice([2, 4, n // 2 + 1]), size=n)

    ratio = [1.0, 0.0, 1e-5, log_uniform(rng, 1e-5, 1)][rng.choice(4, p=[0.03, 0.05, 0.04, 0.88])]
    return Draft(kind, X * scale, y, ratio, options, eta_unit)
