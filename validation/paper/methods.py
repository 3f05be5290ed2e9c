"""The methods compared. Each is a setting of `GraphClassifierCV`, so each fit on each grid is certified."""

from __future__ import annotations

import warnings
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy.special import logit

import sglmg_cvx as sg
from validation.paper import protocol


class Fit(NamedTuple):
    """A tuned model, and what its search proved."""

    intercept: float
    coef: np.ndarray
    record: dict[str, Any]


def tune_all(X: np.ndarray, y: np.ndarray, graphs: dict[str, nx.Graph], cv: Any) -> dict[str, Fit]:
    """`cv` is a splitter, or a list of one (training, validation) pair whose training fit is kept."""
    refit = not isinstance(cv, list)

    def tune(**settings: Any) -> Any:
        grid = {"alphas": protocol.GRID_SIZE, "min_ratio": protocol.GRID_END}
        with warnings.catch_warnings(action="ignore", category=sg.GridEndWarning):  # recorded instead
            return sg.GraphClassifierCV(**settings, **grid, cv=cv, refit=refit, progress=False).fit(X, y)

    ridge = tune(l1_ratio=0)
    # With folds, each fits its own pilot, so that the weights have not seen the held-out labels.
    pilot = sg.GraphClassifier(alpha=ridge.alpha_, l1_ratio=0) if refit else ridge.coef_
    models = {
        protocol.LASSO: tune(),
        protocol.RIDGE: ridge,
        protocol.ADAPTIVE: tune(adaptive=pilot),
        protocol.ELASTIC: tune(l1_ratio=protocol.L1_RATIO),
    }
    for name, graph in graphs.items():
        models[name] = tune(graph=graph)
        models[name + protocol.UNIT] = tune(graph=graph, group_weights="unit")

    share = np.mean(y if refit else y[cv[0][0]])
    null = Fit(float(logit(share)), np.zeros(X.shape[1]), {"fits": 0, "worst_gap": 0.0, "at_grid_end": False})
    return {**{name: _as_fit(model) for name, model in models.items()}, protocol.NULL: null}


def _as_fit(model: Any) -> Fit:
    record = {
        "alpha": model.alpha_,
        "fits": model.n_certified_fits_,
        "worst_gap": model.worst_relative_gap_,
        "at_grid_end": bool(model.alpha_ == model.alphas_[-1]),
    }
    return Fit(model.intercept_, model.coef_, record)
