"""The simulated problems on which peers are audited: one for each loss or penalty."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np
from scipy.special import expit

import sglmg_cvx as sg

N, P = 100, 30


def survival_times(eta: np.ndarray, rng: np.random.Generator, decimals: int = 1) -> np.ndarray:
    """Columns (time, event), with about a quarter censored. Rounding the times makes ties."""
    event, censoring = rng.exponential(np.exp(-eta)), rng.exponential(3, len(eta))
    return np.column_stack([np.minimum(event, censoring).round(decimals) + 0.1, event <= censoring])


def classes(eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (eta + rng.gumbel(size=eta.shape)).argmax(axis=1)


def arguments(case: str) -> dict[str, Any]:
    """For `Problem`, without a graph: autocorrelated columns, of which the first five matter."""
    rng = np.random.default_rng(0)
    covariance = 0.5 ** np.abs(np.subtract.outer(range(P), range(P)))
    X = rng.multivariate_normal(np.zeros(P), covariance, N, method="cholesky")
    eta = 0.5 + X[:, :5] @ [0.6, -0.6, 0.5, 0.3, -0.3]
    mean, three = np.exp(eta), np.column_stack([eta, -eta, X[:, 1]])
    normal, binary, counts = rng.normal(eta), rng.logistic(eta) > 0, rng.poisson(mean)
    trials, times = rng.integers(1, 9, N), survival_times(eta, rng)
    extras = {"sample_weight": trials, "offset": rng.normal(0, 0.3, N)}
    late = np.column_stack([times[:, 0] * rng.uniform(0, 0.5, N), times])
    cases: dict[str, Callable[[], dict[str, Any]]] = {
        "gaussian": lambda: {"y": normal},
        "binomial": lambda: {"y": binary, "family": "binomial"},
        "poisson": lambda: {"y": counts, "family": "poisson"},
        "poisson, weights, offset": lambda: {"y": counts, "family": "poisson", **extras},
        "proportions": lambda: {
            "y": rng.binomial(trials, expit(eta)) / trials,
            "family": "binomial",
            "sample_weight": trials,
        },
        "probit": lambda: {"y": binary, "family": "probit"},
        "gamma-log": lambda: {"y": rng.gamma(3, mean / 3), "family": "gamma-log"},
        "huber": lambda: {"y": eta + rng.standard_t(2, N), "family": sg.Huber(1.0)},
        "tweedie": lambda: {"y": rng.gamma(counts + 1, 1) * (counts > 0), "family": sg.Tweedie(1.5)},
        "negative binomial": lambda: {
            "y": rng.poisson(rng.gamma(2, mean / 2)),
            "family": sg.NegativeBinomial(2.0),
        },
        "multinomial": lambda: {"y": classes(three, rng), "family": "multinomial"},
        "three responses": lambda: {"y": rng.normal(three)},
        "cox": lambda: {"y": times, "family": sg.Cox("efron")},
        "cox, breslow": lambda: {"y": times, "family": sg.Cox("breslow")},
        "cox, strata, start times": lambda: {
            "y": late,
            "family": sg.Cox("efron"),
            "strata": np.arange(N) % 3,
        },
        "cox, weights, offset": lambda: {"y": times, "family": sg.Cox("efron"), **extras},
        "nonnegative": lambda: {"y": normal, "bounds": (0, np.inf)},
        "box": lambda: {"y": binary, "family": "binomial", "bounds": (-0.1, 0.3)},
        "sparse group lasso": lambda: {"y": normal, "l1_weights": 0.5},
    }
    return {"X": X, **cases[case]()}


def simulated(case: str, has_groups: bool) -> sg.Problem:
    """On a random graph, or on none. A box on the copies of a column is no box on their sum, so it gets
    disjoint groups."""
    if not has_groups:
        return sg.Problem(**arguments(case))
    if case == "box":
        return sg.Problem(**arguments(case), groups=np.arange(P) // 3)
    return sg.Problem(**arguments(case), graph=nx.gnm_random_graph(P, 3 * P // 2, seed=0))
