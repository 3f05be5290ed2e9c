"""One repetition of section 6: every method on one split of the data of Hess et al. (2006)."""

from __future__ import annotations

import numpy as np
from scipy import stats
from scipy.special import expit
from sklearn.model_selection import StratifiedKFold

import sglmg_cvx as sg
from validation.paper import protocol
from validation.paper.methods import tune_all


def tasks(repetitions: int) -> list[dict]:
    return [{"repetition": repetition} for repetition in range(repetitions)]


def split(y: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The training rows and the test rows, with a fixed number of each class among the test rows."""
    sizes = {1: protocol.TEST_PCR, 0: protocol.TEST_RD}
    test = np.concatenate([rng.choice(np.flatnonzero(y == k), size, False) for k, size in sizes.items()])
    return np.setdiff1d(np.arange(len(y)), test), np.sort(test)


def screen(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The columns with the smallest p-values in the pooled two-sample t test. A constant column has none."""
    varying = np.flatnonzero(np.ptp(X, axis=0) > 0)
    statistic = stats.ttest_ind(X[y == 1][:, varying], X[y == 0][:, varying]).statistic
    return varying[np.argsort(-np.abs(statistic), kind="stable")[: protocol.SCREENED_GENES]]


def run(X: np.ndarray, y: np.ndarray, repetition: int) -> list[dict]:
    """One row per method. The test rows are used for nothing but the test error."""
    rng = np.random.default_rng([protocol.SEED, repetition])
    train, test = split(y, rng)
    genes = X[:, screen(X[train], y[train])]
    genes = genes / genes[train].std(axis=0, ddof=1)
    graph = sg.estimate_graph(genes[train], criterion=protocol.GRAPH_CRITERION, progress=False)
    folds = StratifiedKFold(protocol.FOLDS, shuffle=True, random_state=int(rng.integers(2**32)))
    fits = tune_all(genes[train], y[train], {protocol.ESTIMATED_GRAPH: graph}, folds)
    return [
        {
            "repetition": repetition,
            "edges": graph.number_of_edges(),
            "method": method,
            "MSE": float(np.mean((y[test] - expit(fit.intercept + genes[test] @ fit.coef)) ** 2)),
            "genes": int(np.count_nonzero(fit.coef)),
            **fit.record,
        }
        for method, fit in fits.items()
    ]
