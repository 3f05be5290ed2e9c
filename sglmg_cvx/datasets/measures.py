"""How far an estimate is from the true coefficients, in the six measures of the paper's section 5.

A coefficient counts as selected unless it is exactly zero. A rate with nothing to count is NaN.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import floats
from sglmg_cvx.inputs.grouping import make_grouping


def l2_distance(coef: ArrayLike, true_coef: ArrayLike) -> float:
    """The Euclidean distance from the true coefficients.

    Parameters
    ----------
    coef, true_coef : array-like of shape (p,)

    Returns
    -------
    float

    Examples
    --------
    >>> from sglmg_cvx import datasets
    >>> datasets.l2_distance([3, 4], [0, 0])
    5.0
    """
    coef, true_coef = _vectors(coef, true_coef)
    return float(np.linalg.norm(coef - true_coef))


def prediction_error(coef: ArrayLike, true_coef: ArrayLike, X: ArrayLike) -> float:
    """The mean of `(x'(coef - true_coef))^2` over the rows x of X. The intercept takes no part.

    Parameters
    ----------
    coef, true_coef : array-like of shape (p,)
    X : array-like of shape (n, p)

    Returns
    -------
    float

    Examples
    --------
    >>> from sglmg_cvx import datasets
    >>> datasets.prediction_error([2], [1], [[1], [3]])
    5.0
    """
    coef, true_coef = _vectors(coef, true_coef)
    X = floats(X, "X")
    if X.shape[1:] != coef.shape or len(X) == 0:
        raise InputError(f"X must have at least one row and {len(coef)} columns, got shape {X.shape}.")
    return float(np.mean((X @ (coef - true_coef)) ** 2))


def false_positive_rate(coef: ArrayLike, true_coef: ArrayLike) -> float:
    """The share of the truly zero coefficients that are not exactly zero.

    Parameters
    ----------
    coef, true_coef : array-like of shape (p,)

    Returns
    -------
    float
        NaN if there is nothing to count.

    Examples
    --------
    >>> from sglmg_cvx import datasets
    >>> datasets.false_positive_rate([1, 1, 0], [1, 0, 0])
    0.5
    """
    coef, true_coef = _vectors(coef, true_coef)
    return _share(coef != 0, among=true_coef == 0)


def false_negative_rate(coef: ArrayLike, true_coef: ArrayLike) -> float:
    """The share of the truly nonzero coefficients that are exactly zero.

    Parameters
    ----------
    coef, true_coef : array-like of shape (p,)

    Returns
    -------
    float
        NaN if there is nothing to count.

    Examples
    --------
    >>> from sglmg_cvx import datasets
    >>> datasets.false_negative_rate([1, 0, 0], [1, 1, 0])
    0.5
    """
    coef, true_coef = _vectors(coef, true_coef)
    return _share(coef == 0, among=true_coef != 0)


def nonzero_match_ratio(coef: ArrayLike, true_coef: ArrayLike, graph: Any) -> float:
    """Of the edges between two truly nonzero coefficients, the share with both ends selected.

    The paper's formula for this NMR counts every edge with both ends selected, and so can exceed 1.

    Parameters
    ----------
    coef, true_coef : array-like of shape (p,)
    graph : networkx graph or matrix
        On the nodes 0 to p - 1, or an adjacency or precision matrix.

    Returns
    -------
    float
        NaN if there is nothing to count.

    Examples
    --------
    >>> import networkx as nx
    >>> from sglmg_cvx import datasets
    >>> datasets.nonzero_match_ratio([1, 1, 0], [1, 1, 1], nx.path_graph(3))
    0.5
    """
    coef, true_coef = _vectors(coef, true_coef)
    edges = _edges(graph, len(coef))
    return _share((coef[edges] != 0).all(axis=1), among=(true_coef[edges] != 0).all(axis=1))


def zero_match_ratio(coef: ArrayLike, true_coef: ArrayLike, graph: Any) -> float:
    """Of the edges between two truly zero coefficients, the share with neither end selected.

    The paper's formula for this ZMR counts every edge with neither end selected, and so can exceed 1.

    Parameters
    ----------
    coef, true_coef : array-like of shape (p,)
    graph : networkx graph or matrix
        On the nodes 0 to p - 1, or an adjacency or precision matrix.

    Returns
    -------
    float
        NaN if there is nothing to count.

    Examples
    --------
    >>> import networkx as nx
    >>> from sglmg_cvx import datasets
    >>> datasets.zero_match_ratio([1, 0, 0], [0, 0, 0], nx.path_graph(3))
    0.5
    """
    coef, true_coef = _vectors(coef, true_coef)
    edges = _edges(graph, len(coef))
    return _share((coef[edges] == 0).all(axis=1), among=(true_coef[edges] == 0).all(axis=1))


def _share(hits: np.ndarray, among: np.ndarray) -> float:
    return float(hits[among].mean()) if among.any() else float("nan")


def _vectors(coef: ArrayLike, true_coef: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    coef, true_coef = floats(coef, "coef", "entry"), floats(true_coef, "true_coef", "entry")
    if coef.ndim != 1 or coef.shape != true_coef.shape:
        raise InputError(
            f"coef and true_coef must be vectors of one length, got shapes {coef.shape} and "
            f"{true_coef.shape}. For a classifier, pass coef_.ravel()."
        )
    return coef, true_coef


def _edges(graph: Any, p: int) -> np.ndarray:
    """One row (i, j) with i < j for each edge."""
    neighbourhoods = make_grouping(graph, None, "unit", p).groups
    pairs = np.column_stack([neighbourhoods.owners, neighbourhoods.members])
    return pairs[pairs[:, 0] < pairs[:, 1]]
