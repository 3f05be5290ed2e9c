"""Enclosures, Proposition 2 and the helpers for other test suites, on logistic fits over disjoint cliques."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numpy as np

import sglmg_cvx as sg
from sglmg_cvx.testing import assert_optimal, duplicate

SIZES = {
    "usual": (120, 100, 5),
    "10x n": (1200, 100, 5),
    "10x p": (120, 1000, 5),
    "10x group": (120, 100, 50),
}


@cache
def _fitted(size: str) -> sg.Solution:
    (n, p, width), rng = SIZES[size], np.random.default_rng(7)
    X, clique = rng.standard_normal((n, p)), np.arange(p) // width
    y = X[:, :10].sum(axis=1) / 2 + rng.logistic(size=n) > 0
    problem = sg.Problem(X, y, clique[:, None] == clique, "binomial")
    return sg.solve(problem, 0.1 * problem.lambda_max, method="newton")


def _case(call: Callable[[sg.Solution], object]) -> Callable[[str], Callable[[], object]]:
    return lambda size: partial(call, _fitted(size))


CASES = {
    "enclose, 50 digits": _case(lambda fit: sg.enclose(fit, 50)),
    "check_equivalence": _case(lambda fit: sg.check_equivalence(fit.problem, fit.lam)),
    "assert_optimal": _case(lambda fit: assert_optimal(fit.problem, fit.lam, fit.coef, fit.intercept)),
    "duplicate": _case(lambda fit: duplicate(fit.problem)),
}
