"""The 61 problems of the suite's version 1. Their names and data never change."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import hadamard

from sglmg_cvx.datasets.reference.draw import Draw, on_grid
from sglmg_cvx.datasets.reference.recipe import FAMILIES, degenerate, easy, hard


def _weights(draw: Draw, second: float = 1.0) -> dict[str, Any]:
    weights = draw.uniform(0.5, 2, draw.X.shape[1])
    weights[1] = second
    return {"group_weights": weights}


def _with_column(draw: Draw, k: int, values: Any) -> dict[str, Any]:
    draw.X[:, k] = values
    return {}


def _dummies(draw: Draw) -> dict[str, Any]:
    draw.X[:, -3:] = np.arange(len(draw.X))[:, None] % 3 == np.arange(3)
    return {"unpenalized": [9, 10, 11]}


def _orthonormal(coef: list[float], **options: Any) -> Callable[[Draw], dict[str, Any]]:
    """X'X / n = I and X'y / n = coef, exactly."""
    X = hadamard(8)[:, 1 : len(coef) + 1]
    return lambda draw: {"X": X, "y": 1 + X @ coef, "group_weights": "unit", **options}


_CHAIN = [[0, 1, 2], [2, 3, 4], [4, 5, 6, 7], [1, 7, 8], [8, 9, 10, 11]]
_NESTED = [[0], [0, 1], [0, 1, 2], list(range(6)), list(range(12))]

# fmt: off
RECIPES = (
    *(easy(family, "lasso", "No edge: the lasso.", graph="none") for family in FAMILIES[:3]),
    *(easy(family, "path", "A path graph.") for family in FAMILIES[:7]),
    *(easy(family, "group-lasso", "Four disjoint groups, with weights sqrt(size).",
           lambda d: {"groups": np.arange(12).reshape(4, 3), "group_weights": "sqrt"}, graph="none")
      for family in FAMILIES[:3]),
    *(easy(family, "random-graph", "A random graph of mean degree 3.", graph="random", n=60, p=20)
      for family in ("binomial", "poisson", "gamma-log")),
    easy("gaussian", "grid", "A 4 x 4 grid graph.", graph="grid", p=16),
    easy("gaussian", "one-column", "A single predictor.", p=1),
    easy("binomial", "overlapping-groups", "Five overlapping groups that come from no graph.",
         lambda d: {"groups": _CHAIN}, graph="none"),
    easy("gaussian", "adaptive-weights", "A different weight for each group.", _weights),
    easy("gaussian", "no-intercept", "No intercept.", lambda d: {"intercept": False}),
    easy("binomial", "sample-weights", "Unequal sample weights.",
         lambda d: {"sample_weight": d.uniform(0.25, 4, 40)}),
    easy("poisson", "offset", "An offset, as for unequal exposures.",
         lambda d: {"offset": d.uniform(-1, 1, 40)}),
    easy("binomial", "unpenalized", "Two unpenalised columns.", lambda d: {"unpenalized": [0, 7]}, n=60),
    easy("gaussian", "elastic-net", "No edge, and a ridge term.", lambda d: {"ridge": 0.5}, graph="none"),

    *(hard(family, "wide", "More columns than rows; a small lam.", graph="random", n=20, p=60, ratio=0.02)
      for family in FAMILIES[:4]),
    *(hard(family, "correlated", "Every pair of columns has correlation 0.99.", correlation=0.99, ratio=0.01)
      for family in FAMILIES[:2]),
    hard("gaussian", "shifted-columns", "Columns with mean 100.", lambda d: {"X": d.X + 100}),
    hard("binomial", "mixed-scales", "Column scales from 1/64 to 32.",
         lambda d: {"X": d.X * 2.0 ** np.arange(5, -7, -1)}, ratio=0.001),
    hard("gaussian", "tiny-response", "A response of size 1e-6.",
         lambda d: {"y": d.response("gaussian", d.eta) * 2.0**-20}),
    hard("gaussian", "huge-response", "A response of size 1e9.",
         lambda d: {"y": d.response("gaussian", d.eta) * 2.0**30}),
    hard("binomial", "separable", "One column separates the classes, so only the penalty bounds it.",
         lambda d: {"y": d.X[:, 0] > 0}, ratio=0.001),
    hard("binomial", "rare-class", "Three positives in 100 rows.",
         lambda d: {"y": d.eta >= np.sort(d.eta)[-3]}, n=100),
    hard("poisson", "huge-counts", "Counts near 1e8.",
         lambda d: {"y": np.round(2.0**26 * on_grid(np.exp(d.eta / 2)))}),
    hard("poisson", "uneven-counts", "Zeros beside counts in the thousands.",
         lambda d: {"y": d.response("poisson", 8 * d.eta)}, ratio=0.001),
    hard("exponential", "near-boundary", "One long survival time puts its eta close to 0.",
         lambda d: {"y": d.response("exponential", d.eta) * np.append(1024, np.ones(39))}, ratio=0.01),
    hard("weibull", "small-lam", "A star graph and a small lam.", graph="star", ratio=0.005),
    hard("gaussian", "just-below-lambda-max", "One group has only just entered.", ratio=0.99),
    hard("poisson", "every-option", "Sample weights, an offset, an unpenalised column and a ridge term.",
         lambda d: {"sample_weight": d.uniform(0.25, 4, 40), "offset": d.uniform(-1, 1, 40),
                    "unpenalized": [5], "ridge": 0.125}),

    degenerate("binomial", "above-lambda-max", "Every coefficient is zero.", ratio=1.5),
    degenerate("gaussian", "at-lambda-max", "lam is exactly lambda_max: a group is tight, and zero.",
               _orthonormal([2, -1, 0.5, 0.25]), graph="none", lam=2.0),
    degenerate("gaussian", "tie", "lam is exactly where the second column enters.",
               _orthonormal([2, -1, 0.5, 0.25]), graph="none", lam=1.0),
    degenerate("gaussian", "zero-in-active-group", "An active group holds a coefficient that is zero.",
               _orthonormal([1, 0]), lam=0.25),
    degenerate("gaussian", "six-cycle", "The coefficients are unique, and their decomposition is not.",
               _orthonormal([1] * 6), graph="cycle", lam=0.5),
    degenerate("binomial", "cliques", "Disjoint cliques: every group comes three times.", graph="cliques"),
    degenerate("poisson", "complete-graph", "Every group is the same.", graph="complete"),
    degenerate("gamma-log", "nested-groups", "Each group lies inside the next.",
               lambda d: {"groups": _NESTED}, graph="none"),
    degenerate("gaussian", "equal-columns", "Two equal columns and no edge: the optimum is not unique.",
               lambda d: _with_column(d, 5, d.X[:, 0]), graph="none"),
    degenerate("binomial", "equal-neighbours", "Two equal columns that are joined by an edge.",
               lambda d: _with_column(d, 2, d.X[:, 0]), graph="cliques"),
    degenerate("gaussian", "zero-column", "A column of zeros in an active group.",
               lambda d: _with_column(d, 2, 0), graph="cliques"),
    degenerate("poisson", "constant-column", "A constant column in an active group.",
               lambda d: _with_column(d, 2, 3), graph="cliques"),
    degenerate("gaussian", "constant-response", "A constant response.",
               lambda d: {"y": np.full(40, 2.5)}, lam=0.125),
    degenerate("gaussian", "all-dummies", "An intercept and a full set of unpenalised dummies.", _dummies),
    degenerate("gaussian", "zero-weight", "A group of weight zero, which leaves its columns free.",
               lambda d: _weights(d, second=0.0)),
    degenerate("binomial", "infinite-weight", "A group of infinite weight, which is never used.",
               lambda d: _weights(d, second=np.inf)),
    degenerate("gamma", "ignored-rows", "A quarter of the rows have weight zero.",
               lambda d: {"sample_weight": np.minimum(np.arange(40) % 4, 1)}),
    degenerate("poisson", "no-penalty", "lam is zero: maximum likelihood.", p=5, lam=0.0),
)
# fmt: on
