"""`GraphNorm`, `audit` and `check_subgradient`, on logistic fits over a random graph."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import networkx as nx
import numpy as np

import sglmg_cvx as sg

SIZES = {
    "usual": (120, 100, 4),
    "10x n": (1200, 100, 4),
    "10x p": (120, 1000, 4),
    "10x group": (120, 100, 49),
}


@cache
def fitted_path(size: str, family: str = "binomial", weights: str = "paper") -> sg.Path:
    (n, p, degree), rng = SIZES[size], np.random.default_rng(11)
    X = rng.standard_normal((n, p))
    signal = X[:, :10].sum(axis=1) / 2
    y = rng.logistic(signal) > 0 if family == "binomial" else rng.normal(signal)
    problem = sg.Problem(X, y, nx.gnm_random_graph(p, p * degree // 2, seed=0), family, group_weights=weights)
    return sg.solve_path(problem, n_lams=100)


def _of_norm(
    call: Callable[[sg.GraphNorm, np.ndarray], object],
) -> Callable[[str], Callable[[], object] | None]:
    def case(size: str) -> Callable[[], object] | None:
        if size == "10x n":
            return None
        norm = sg.GraphNorm.of(fitted_path(size)[0].problem)
        return partial(call, norm, np.random.default_rng(0).standard_normal(norm.n_features))

    return case


def _of_answer(check: Callable[..., object], rows: int | slice) -> Callable[[str], Callable[[], object]]:
    def case(size: str) -> Callable[[], object]:
        path = fitted_path(size)
        return partial(
            check, path[0].problem, path.lams[rows], path.coefs[rows].round(4), path.intercepts[rows]
        )

    return case


CASES = {
    "GraphNorm, proved bounds": _of_norm(sg.GraphNorm.bounds),
    "GraphNorm.decompose": _of_norm(sg.GraphNorm.decompose),
    "GraphNorm.prox": _of_norm(sg.GraphNorm.prox),
    "audit, one lam": _of_answer(sg.audit, 50),
    "audit, 100 lams": _of_answer(sg.audit, slice(None)),
    "check_subgradient": _of_answer(sg.check_subgradient, 50),
}
