"""A predictor graph estimated from X alone: the graphical lasso on correlations, and its tuning."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np
from sklearn.model_selection import check_cv

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.inputs.columns import column_names
from sglmg_cvx.learn.graph.glasso import TOLERANCE, GlassoFit, glasso_path, graphical_lasso, largest_alpha
from sglmg_cvx.learn.inputs import as_input_error, checked_matrix, checked_weights
from sglmg_cvx.learn.progress import with_progress
from sglmg_cvx.learn.scaling import effective_size, location_and_scale

MAX_COLUMNS = 5_000
CRITERIA = ("bic", "ebic", "cv")
GRID = np.geomspace(1.0, 0.01, 40)
PATIENCE = 3
MANY_COLUMNS, RANKING_TOLERANCE = 200, 1e-3


def estimate_graph(
    X: Any,
    alpha: float | None = None,
    *,
    criterion: str = "bic",
    gamma: float = 0.5,
    cv: Any = 5,
    sample_weight: Any = None,
    progress: bool | None = None,
) -> nx.Graph:
    """The support of the graphical lasso's precision matrix, fitted to the correlations of X.

    With `alpha=None`, alpha is chosen by `criterion`: "bic", "ebic" (with parameter `gamma`) or "cv"
    (held-out Gaussian likelihood over `cv`, a number of folds or a scikit-learn splitter).

    Nodes are a DataFrame's column names, or else column positions; a constant column has no edge. Each edge
    has a `partial_correlation`. `graph.graph` holds `alpha` and `violation` (of the optimality conditions,
    in float64), and after tuning `criterion`, the `alphas` tried, their `scores` and `at_grid_end`.
    """
    names = column_names(X)
    X = checked_matrix(X, min_rows=2)
    _check_settings(X.shape[1], alpha, criterion, gamma)
    weights = checked_weights(sample_weight, len(X))
    correlation = _correlation(X, weights)
    if alpha is not None:
        return _as_graph(graphical_lasso(correlation, float(alpha)), names)

    # Uncorrelated columns have no edge at any alpha; the floor keeps the grid above rounding noise.
    alphas = max(largest_alpha(correlation), 1e-6) * GRID
    if criterion == "cv":
        search = _held_out_search(X, weights, alphas, cv)
    else:
        n = effective_size(weights)
        edge_cost = np.log(n) + (4 * gamma * np.log(X.shape[1]) if criterion == "ebic" else 0.0)
        search = _information_search(correlation, alphas, edge_cost / n)
    scores = list(with_progress(search, "graphical lasso", len(alphas), progress))
    best = int(np.argmin(scores))
    graph = _as_graph(graphical_lasso(correlation, float(alphas[best])), names)
    graph.graph.update(
        criterion=criterion,
        alphas=alphas[: len(scores)].tolist(),
        scores=scores,
        at_grid_end=best == len(alphas) - 1,
    )
    return graph


def _check_settings(p: int, alpha: Any, criterion: str, gamma: Any) -> None:
    if p > MAX_COLUMNS:
        raise InputError(
            f"X may have at most {MAX_COLUMNS:,} columns for graph estimation; got {p:,}. "
            "Screen the columns first, or give a graph."
        )
    if alpha is not None:
        number(alpha, "the graph's alpha", positive=True)
    if criterion not in CRITERIA:
        raise InputError(f"criterion must be one of {CRITERIA}; got {criterion!r}.")
    number(gamma, "gamma")


def _second_moments(X: np.ndarray, weights: np.ndarray, center: np.ndarray, scale: np.ndarray) -> np.ndarray:
    rows = (X - center) / scale * np.sqrt(weights / weights.sum())[:, None]
    return rows.T @ rows


def _correlation(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    correlation = _second_moments(X, weights, *location_and_scale(X, weights))
    np.fill_diagonal(correlation, 1.0)
    return correlation


def _path(correlation: np.ndarray, alphas: np.ndarray) -> Iterator[GlassoFit]:
    """Where time matters, the search only ranks the alphas; the chosen one is then solved in full."""
    return glasso_path(
        correlation, alphas, TOLERANCE if len(correlation) < MANY_COLUMNS else RANKING_TOLERANCE
    )


def _rising(scores: list[float]) -> bool:
    return len(scores) > PATIENCE and bool(np.all(np.diff(scores[-PATIENCE - 1 :]) > 0))


def _information_search(correlation: np.ndarray, alphas: np.ndarray, edge_cost: float) -> Iterator[float]:
    """The criterion per row along the grid, until no later alpha is likely to win.

    It often rises first, while new edges are still shrunk to almost nothing. On a fixed support the deviance
    is about `a + b alpha^2`, so the search goes on while undoing all shrinkage could still reach the best.
    """
    scores: list[float] = []
    previous = float(len(correlation))
    for fit in _path(correlation, alphas):
        deviance = fit.deviance(correlation)
        scores.append(deviance + float(edge_cost) * fit.n_edges)
        yield scores[-1]
        shrinkage = (previous - deviance) / (GRID[1] ** -2 - 1)
        if _rising(scores) and scores[-1] - shrinkage > min(scores):
            return
        previous = deviance


def _held_out_search(X: np.ndarray, weights: np.ndarray, alphas: np.ndarray, cv: Any) -> Iterator[float]:
    """The mean held-out deviance along the grid, until it has turned up."""
    X, weights = X[weights > 0], weights[weights > 0]
    with as_input_error("cv"):
        splits = list(check_cv(cv).split(X))
    paths, held_out = [], []
    for train, test in splits:
        scaling = location_and_scale(X[train], weights[train])
        paths.append(_path(_correlation(X[train], weights[train]), alphas))
        held_out.append(_second_moments(X[test], weights[test], *scaling))
    shares = [weights[test].sum() for _, test in splits]
    scores: list[float] = []
    for fits in zip(*paths, strict=True):
        deviances = [fit.deviance(moments) for fit, moments in zip(fits, held_out, strict=True)]
        scores.append(float(np.average(deviances, weights=shares)))
        yield scores[-1]
        if _rising(scores):
            return


def _as_graph(fit: GlassoFit, names: Any) -> nx.Graph:
    nodes = list(range(len(fit.precision)) if names is None else names)
    root = np.sqrt(fit.precision.diagonal())
    partial = -fit.precision / np.outer(root, root)
    graph = nx.Graph(alpha=fit.alpha, violation=fit.violation)
    graph.add_nodes_from(nodes)
    graph.add_edges_from(
        (nodes[i], nodes[j], {"partial_correlation": float(partial[i, j])})
        for i, j in np.argwhere(np.triu(fit.precision, 1))
    )
    return graph
