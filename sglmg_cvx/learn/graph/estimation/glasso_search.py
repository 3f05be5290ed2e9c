"""Choosing the graphical lasso's alpha."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import betaincc, betainccinv
from sklearn.model_selection import check_cv

from sglmg_cvx.inputs.scaling import effective_size, location_and_scale
from sglmg_cvx.learn.graph.estimation.glasso import TOLERANCE, GlassoFit, glasso_path, largest_alpha
from sglmg_cvx.learn.inputs import as_input_error
from sglmg_cvx.solver.progress import with_progress

GRID = np.geomspace(1.0, 0.01, 40)
PATIENCE = 3
MANY_COLUMNS, RANKING_TOLERANCE = 200, 1e-3
# By default BIC's alpha is overruled if the first share of the correlations above it would be noise. It is
# then raised until the second share would be.
MOST_NOISE, FALLBACK_NOISE = 0.5, 0.15


def search_alpha(
    X: np.ndarray, weights: np.ndarray, criterion: str | None, gamma: float, cv: Any, progress: bool | None
) -> dict[str, Any]:
    """The chosen `alpha`, and the record of the search. No criterion means BIC, guarded against noise."""
    correlation, n, p = correlation_matrix(X, weights), effective_size(weights), X.shape[1]
    # Uncorrelated columns have no edge at any alpha; the floor keeps the grid above rounding noise.
    alphas = max(largest_alpha(correlation), 1e-6) * GRID
    # BIC is scored at the shrunken fit. One nearly collinear pair gains so much from less shrinkage that
    # it pays for edges between all the other columns, unless alpha is kept above their noise.
    floor = 0.0 if criterion else noise_level(correlation, n, MOST_NOISE)
    alphas = alphas[: 1 + np.count_nonzero(alphas > floor / 2)]
    if criterion == "cv":
        search = _held_out_search(X, weights, alphas, cv)
    else:
        edge_cost = np.log(n) + (4 * gamma * np.log(p) if criterion == "ebic" else 0.0)
        search = _information_search(correlation, alphas, edge_cost / n)
    scores = list(with_progress(search, "graphical lasso", len(alphas), progress))
    best = int(np.argmin(scores))
    overruled = bool(alphas[best] < floor)
    return {
        "alpha": noise_level(correlation, n, FALLBACK_NOISE) if overruled else float(alphas[best]),
        "criterion": criterion or "bic",
        "alphas": alphas[: len(scores)].tolist(),
        "scores": scores,
        "at_grid_end": best == len(GRID) - 1 and not overruled,
        "at_noise_level": overruled,
    }


def noise_level(correlation: np.ndarray, n: float, false_discovery_rate: float) -> float:
    """The least size of correlation that Benjamini and Hochberg's test tells from noise."""
    sizes = -np.sort(-np.abs(correlation[np.triu_indices(len(correlation), 1)]))
    if n <= 2 or not len(sizes):
        return 1.0
    # Between unrelated Gaussian columns, r^2 follows a beta distribution.
    levels = false_discovery_rate * np.arange(1, len(sizes) + 1) / len(sizes)
    found = np.flatnonzero(betaincc(0.5, n / 2 - 1, np.minimum(sizes**2, 1)) <= levels)
    return float(np.sqrt(betainccinv(0.5, n / 2 - 1, levels[found.max(initial=0)])))


def _second_moments(X: np.ndarray, weights: np.ndarray, center: np.ndarray, scale: np.ndarray) -> np.ndarray:
    rows = (X - center) / scale * np.sqrt(weights / weights.sum())[:, None]
    return rows.T @ rows


def correlation_matrix(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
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
        paths.append(_path(correlation_matrix(X[train], weights[train]), alphas))
        held_out.append(_second_moments(X[test], weights[test], *scaling))
    shares = [weights[test].sum() for _, test in splits]
    scores: list[float] = []
    for fits in zip(*paths, strict=True):
        deviances = [fit.deviance(moments) for fit, moments in zip(fits, held_out, strict=True)]
        scores.append(float(np.average(deviances, weights=shares)))
        yield scores[-1]
        if _rising(scores):
            return
