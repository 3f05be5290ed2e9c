"""`estimate_graph`: its checks, the choice of method, and the graph that it returns."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import choice, design_matrix, number
from sglmg_cvx.inputs.columns import column_names
from sglmg_cvx.inputs.rows import checked_weights
from sglmg_cvx.learn.graph.estimation.glasso import graphical_lasso
from sglmg_cvx.learn.graph.estimation.glasso_search import correlation_matrix, search_alpha
from sglmg_cvx.learn.graph.estimation.nodewise import Edge, nodewise_edges
from sglmg_cvx.learn.inputs import checked_matrix

MOST_COLUMNS = {"glasso": 5_000, "nodewise": 60_000}
GLASSO_BY_DEFAULT = 200  # columns; the search's cost grows as their cube
CRITERIA = ("bic", "ebic", "cv")


def estimate_graph(
    X: Any,
    alpha: float | None = None,
    *,
    method: str | None = None,
    criterion: str | None = None,
    gamma: float | None = None,
    cv: Any = 5,
    sample_weight: Any = None,
    progress: bool | None = None,
) -> nx.Graph:
    """Estimate which columns of X depend on each other, given all the rest. The graph is not certified.

    Parameters
    ----------
    X : array, sparse matrix or DataFrame
    alpha : float, optional
        The graphical lasso's penalty on the correlation matrix. By default `criterion` chooses it.
    method : {"glasso", "nodewise"}, optional
        The graphical lasso, or a forward regression of each column on the others. The default is the first
        for up to 200 columns, or if `alpha` or `criterion` is given.
    criterion : {"bic", "ebic", "cv"}, optional
        How to choose `alpha`. The default is BIC, unless that would let mostly noise into the graph.
    gamma : float, optional
        The extended BIC's parameter: by default 0.5 for "ebic", and 1 for the node-wise method.
    cv : int or splitter
        The folds of `criterion="cv"`.
    sample_weight : array-like, optional
    progress : bool, optional
        Whether to show a progress bar; by default, for long work on a terminal.

    Returns
    -------
    networkx.Graph
        Nodes are a DataFrame's column names, or else positions. Each edge has a `partial_correlation`.
        `graph.graph` holds the `method`. For the graphical lasso it also holds `alpha` and the `violation`
        of the optimality conditions, and after a search `criterion`, `alphas`, `scores` and `at_grid_end`.

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> X = np.random.default_rng(0).standard_normal((200, 4)).cumsum(axis=1)
    >>> list(sg.estimate_graph(X, method="nodewise").edges)
    [(0, 1), (1, 2), (2, 3)]
    """
    names = column_names(X)
    X = checked_matrix(X, min_rows=2, keep_sparse=True)
    method = _checked_method(method, X.shape[1], alpha, criterion)
    gamma = (1.0 if method == "nodewise" else 0.5) if gamma is None else number(gamma, "gamma")
    weights = checked_weights(sample_weight, X.shape[0])

    graph, nodes = nx.Graph(method=method), names or range(X.shape[1])
    if method == "nodewise":
        edges = nodewise_edges(X, weights, gamma, progress)
    else:
        X = design_matrix(X)
        search = {"alpha": alpha} if alpha else search_alpha(X, weights, criterion, gamma, cv, progress)
        fit = graphical_lasso(correlation_matrix(X, weights), float(search["alpha"]))
        graph.graph.update(search, alpha=fit.alpha, violation=fit.violation)
        edges = _precision_edges(fit.precision)
    graph.add_nodes_from(nodes)
    graph.add_weighted_edges_from(((nodes[i], nodes[j], r) for i, j, r in edges), "partial_correlation")
    return graph


def describe_estimate(graph: nx.Graph) -> str:
    """How the graph was found, for a report."""
    found, how = graph.graph, "node-wise regression"
    if "alpha" in found:
        how = f"graphical lasso at {found['alpha']:.4g}"
        if found.get("at_noise_level"):
            how += ", the noise level of the correlations"
        elif "criterion" in found:
            how += f", chosen by {found['criterion']}" + " at the end of its grid" * found["at_grid_end"]
    return f"Estimated graph: {graph.number_of_edges():,} edges ({how})."


def _checked_method(method: str | None, p: int, alpha: Any, criterion: str | None) -> str:
    if alpha is not None:
        number(alpha, "the graph's alpha", positive=True)
    choice(criterion, "criterion", (None, *CRITERIA))
    choice(method, "method", (None, *MOST_COLUMNS))
    if method == "nodewise" and (alpha or criterion):
        raise InputError('alpha and criterion are for method="glasso"; got "nodewise". Tune that by gamma.')
    method = method or ("glasso" if alpha or criterion or p <= GLASSO_BY_DEFAULT else "nodewise")
    if p > MOST_COLUMNS[method]:
        remedy = 'Use method="nodewise", screen' if method == "glasso" else "Screen"
        raise InputError(
            f"X may have at most {MOST_COLUMNS[method]:,} columns for the {method} method; got {p:,}. "
            f"{remedy} the columns first, or give a graph."
        )
    return method


def _precision_edges(precision: np.ndarray) -> Iterator[Edge]:
    root = np.sqrt(precision.diagonal())
    for i, j in np.argwhere(np.triu(precision, 1)).tolist():
        yield i, j, float(-precision[i, j] / (root[i] * root[j]))
