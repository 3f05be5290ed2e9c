"""The other losses and penalties, sparse X and `certify`, on a random graph."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

import sglmg_cvx as sg
from sglmg_cvx.datasets import paper_example
from validation.peers.cases import classes, survival_times

SIZES = {
    "usual": (200, 100, 5),
    "10x n": (2000, 100, 5),
    "10x p": (200, 1000, 5),
    "10x group": (200, 100, 59),
}
Given = dict[str, Any]


def _given(kind: str, size: str) -> Given:
    (n, p, degree), rng = SIZES[size], np.random.default_rng(31)
    example = paper_example(3, n, p, mean_degree=degree, seed=31)
    X = example.X / example.X.std(axis=0)
    eta = X[:, :8].sum(axis=1) / 4
    three = np.column_stack([eta, -eta, X[:, 9]])
    changes: dict[str, Callable[[], Given]] = {
        "logistic": dict,
        "multinomial": lambda: {"y": classes(three, rng), "family": "multinomial"},
        "three responses": lambda: {"y": rng.normal(three), "family": "gaussian"},
        "Cox": lambda: {"y": survival_times(eta, rng, 2), "family": sg.Cox()},
        "probit": lambda: {"family": "probit"},
        "Huber": lambda: {"y": eta + rng.standard_t(2, n), "family": sg.Huber(1.0)},
        "Tweedie": lambda: {"y": rng.gamma(rng.poisson(np.exp(eta))), "family": sg.Tweedie(1.5)},
        "negative binomial": lambda: {
            "y": rng.poisson(rng.gamma(2, np.exp(eta) / 2)),
            "family": sg.NegativeBinomial(2.0),
        },
        "l1_weights": lambda: {"l1_weights": 0.5},
        "bounds": lambda: {"bounds": (0, 0.3)},
        "calibrated weights": lambda: {"group_weights": "calibrated"},
        "sparse X": lambda: {"X": sparse.csc_array(X * (np.abs(X) > 2))},
    }
    return {"X": X, "y": rng.logistic(eta) > 0, "graph": example.graph, "family": "binomial"} | changes[
        kind
    ]()


def _case(call: Callable[[Given], object], kind: str, size: str) -> Callable[[], object]:
    return partial(call, _given(kind, size))


def _path(given: Given) -> sg.Path:
    return sg.solve_path(sg.Problem(**given))


def _zero_sum(given: Given) -> object:
    problem = sg.Problem(**given)
    model = sg.latent_model(problem, 0.2 * problem.lambda_max)
    return sg.certify(cp.Problem(model.problem.objective, [*model.constraints, cp.sum(model.beta) == 0]))


_PATHS = ("multinomial", "three responses", "Cox", "probit", "Huber", "Tweedie", "negative binomial")
_PATHS += ("l1_weights", "bounds", "calibrated weights", "sparse X")
CASES: dict[str, Callable[[str], Callable[[], object] | None]] = {
    **{f"solve_path, {kind}": partial(_case, _path, kind) for kind in _PATHS},
    "certify, a zero sum": partial(_case, _zero_sum, "logistic"),
}
