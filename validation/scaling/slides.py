"""The slides' estimators and constants."""

from __future__ import annotations

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

import sglmg_cvx as sg
from sglmg_cvx.datasets import additive_example

# Rows, features, and interior knots or neighbours. The knots are fixed so that one size changes at a time.
ADDITIVE = {
    "usual": (100, 80, 10),
    "10x n": (1000, 80, 10),
    "10x p": (100, 800, 10),
    "10x group": (100, 80, 100),
}
LINEAR = {
    "usual": (200, 100, 2),
    "10x n": (2000, 100, 2),
    "10x p": (200, 1000, 2),
    "10x group": (200, 100, 20),
}


def _additive(call: Callable[[Any, Any, int], object], size: str) -> Callable[[], object]:
    n, p, knots = ADDITIVE[size]
    data = additive_example(3, n=n, p=p, random_state=1)
    return partial(call, data.X, data.y, knots)


def _linear_data(n: int, p: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(1)
    X = rng.standard_normal((n, p))
    return X, X[:, :10].sum(axis=1) + rng.standard_normal(n)


def _linear(call: Callable[[Any, Any], object], size: str) -> Callable[[], object] | None:
    return None if size == "10x group" else partial(call, *_linear_data(*LINEAR[size][:2]))


def _hinge(size: str) -> Callable[[], object]:
    n, p, degree = LINEAR[size]
    X, y = _linear_data(n, p)
    return partial(sg.HingeClassifier(0.05, nx.watts_strogatz_graph(p, degree, 0)).fit, X, y > 0)


def _subsets(size: str) -> Callable[[], object] | None:
    n = {"usual": 200, "10x n": 2000}.get(size)
    return None if n is None else partial(sg.BestSubsetRegressor(0.01).fit, *_linear_data(n, 20))


def _components(size: str) -> Callable[[], object]:
    n, p, knots = ADDITIVE[size]
    data = additive_example(3, n=n, p=p, random_state=1)
    model = sg.SparseAdditiveRegressor(0.3, n_knots=knots).fit(data.X, data.y)
    return lambda: sg.plot.components(model, data.X).flat[0].figure.savefig(io.BytesIO(), format="png")


_ON_SPLINES = {
    "SparseAdditiveRegressor": lambda X, y, k: sg.SparseAdditiveRegressor(0.3, n_knots=k).fit(X, y),
    "SparseAdditiveRegressorCV, one l2": lambda X, y, k: sg.SparseAdditiveRegressorCV(
        l2s=[1e-5], n_knots=k
    ).fit(X, y),
    "TwoNormAdditiveRegressor": lambda X, y, k: sg.TwoNormAdditiveRegressor(0.5, n_knots=k).fit(X, y),
    "selection_frequencies, 10 resamples": lambda X, y, k: sg.selection_frequencies(
        sg.SparseAdditiveRegressor(0.3, n_knots=k), X, y, n_resamples=10, random_state=0
    ),
    "additive_compatibility": lambda X, y, k: sg.additive_compatibility(X, range(4), n_knots=k),
}
_ON_COLUMNS = {
    "AdaptiveLasso": lambda X, y: sg.AdaptiveLasso().fit(X, y),
    "LGammaRegressor": lambda X, y: sg.LGammaRegressor().fit(X, y),
    "LogPenaltyRegressor": lambda X, y: sg.LogPenaltyRegressor(0.03).fit(X, y),
    "compatibility": lambda X, y: sg.compatibility(X, range(10)),
}
CASES: dict[str, Callable[[str], Callable[[], object] | None]] = {
    **{name: partial(_additive, call) for name, call in _ON_SPLINES.items()},
    **{name: partial(_linear, call) for name, call in _ON_COLUMNS.items()},
    "BestSubsetRegressor": _subsets,
    "HingeClassifier": _hinge,
    "plot.components": _components,
}
