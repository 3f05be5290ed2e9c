"""The explorer: one web page on which a student turns the ball and moves the weights and lambda.

Every frame is computed here. The page, explorer.html, only looks frames up and hands them to Plotly.
"""

from __future__ import annotations

import html
import json
import os
from importlib import resources
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.propositions.subgradient import check_subgradient
from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.grouping import WEIGHT_EXPONENTS
from sglmg_cvx.inputs.vectors import finite_by_column
from sglmg_cvx.norm.graph_norm import GraphNorm
from sglmg_cvx.plot.balls import shown_columns
from sglmg_cvx.plot.boundary import Slice
from sglmg_cvx.plot.layout import arrange
from sglmg_cvx.plot.surface import octant
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solve import solve_path

MOST_NODES = 30
EXPONENTS = (0.0, 0.1, 0.2, WEIGHT_EXPONENTS["paper"], 0.4, 0.5, 0.6, 0.8, 1.0)
_LAMBDAS = 41
_MESH_STEPS = 32


def explore(
    graph: Any = None, out: str | os.PathLike[str] = "norm.html", *, columns: Any = None, estimate: Any = None
) -> Path:
    """Write a web page for exploring the norm of a small graph. It needs no server and no network.

    The page shows the unit ball and its dual as the weights `d_j = |N_j|^exponent` change. It also shows
    the fit `argmin ||beta - estimate||^2 / 2 + lambda ||beta||_{G,d}` and Proposition 1 as lambda changes.

    Parameters
    ----------
    graph : networkx graph or matrix, optional
        With 3 to 30 nodes. By default the paper's example, a path of four predictors.
    out : str or path, default "norm.html"
        The file to write. An existing one is replaced.
    columns : sequence, optional
        The three predictors that the ball shows, by name or position. By default the first three.
    estimate : array-like, optional
        The least-squares estimate that the penalty shrinks. By default its entries fall in size from 2 to
        0.2, with alternating signs.

    Returns
    -------
    pathlib.Path
        The file.

    Examples
    --------
    >>> import networkx as nx
    >>> from sglmg_cvx import plot
    >>> plot.explore(nx.star_graph(3), "star.html").name
    'star.html'
    """
    try:
        from plotly.offline import get_plotlyjs
    except ImportError:
        raise ImportError('The explorer needs plotly. Run pip install ".[plot]" in a clone.') from None
    if not isinstance(out, str | os.PathLike) or Path(out).is_dir() or not Path(out).parent.is_dir():
        raise InputError(f"out must name a file in a folder that exists; got {str(out)!r}.")
    # With "<" escaped, no name can end the script element that holds the frames.
    content = json.dumps(frames(graph, columns, estimate), separators=(",", ":")).replace("<", r"\u003c")
    page = resources.files("sglmg_cvx.plot").joinpath("explorer.html").read_text(encoding="utf-8")
    before, between, after = page.split("/* filled in */")
    Path(out).write_text(before + get_plotlyjs() + between + content + after, encoding="utf-8")
    return Path(out)


def frames(graph: Any = None, columns: Any = None, estimate: Any = None) -> dict[str, Any]:
    """All that the page shows: the graph, and for each exponent both balls and a fit at each lambda."""
    norm = GraphNorm(nx.path_graph(4) if graph is None else graph)
    groups, p = norm.groups, norm.n_features
    if not 3 <= p <= MOST_NODES:
        raise InputError(f"graph must have from 3 to {MOST_NODES} nodes for the explorer; got {p:,}.")
    shown = shown_columns(norm, columns, None)
    if len(shown) != 3:
        raise InputError(f"columns must be three of the graph's nodes; got {len(shown)}.")
    if estimate is None:
        estimate = np.geomspace(2, 0.2, p) * (-1.0) ** np.arange(p)
    estimate = finite_by_column(estimate, "estimate", norm.feature_names)
    if estimate.ndim != 1 or not estimate.any():
        raise InputError(f"estimate must be one vector that is not zero; got {str(estimate.tolist())[:60]}.")

    norms = [GraphNorm(groups=groups, group_weights=groups.sizes**exponent) for exponent in EXPONENTS]
    lams = 1.05 * norms[0].dual(estimate) * np.linspace(1 / _LAMBDAS, 1, _LAMBDAS) ** 2
    edges = [(j, k) for j, group in enumerate(groups) for k in group.tolist() if j < k]
    drawn = nx.empty_graph(p)
    drawn.add_edges_from(edges)
    places = arrange(drawn)
    return {
        "names": [html.escape(str(name), quote=False) for name in norm.feature_names],  # Plotly reads tags
        "groups": [group.tolist() for group in groups],
        "edges": edges,
        "places": _rounded(np.array([places[k] for k in range(p)])),
        "columns": shown.tolist(),
        "estimate": estimate.tolist(),
        "lams": lams.tolist(),
        "exponents": EXPONENTS,
        "paper": EXPONENTS.index(WEIGHT_EXPONENTS["paper"]),
        "frames": [
            {
                "weights": one.group_weights.tolist(),
                "ball": _ball(one, shown, dual=False),
                "dual": _ball(one, shown, dual=True),
                "fits": _fits(one, estimate, lams),
            }
            for one in norms
        ],
    }


def _ball(norm: GraphNorm, shown: Array, dual: bool) -> dict[str, Any]:
    ball = Slice(norm.dual if dual else norm, shown, np.zeros(norm.n_features))
    return {name: _rounded(values) for name, values in vars(octant(norm, ball, dual, _MESH_STEPS)).items()}


def _fits(norm: GraphNorm, estimate: Array, lams: Array) -> list[dict[str, Any]]:
    """With X'X / n = I, the Gaussian loss is ||beta - estimate||^2 / 2."""
    X = np.sqrt(len(estimate)) * np.eye(len(estimate))
    problem = Problem(X, X @ estimate, groups=norm.groups, group_weights=norm.group_weights, intercept=False)
    fits = []
    for fit in solve_path(problem, lams):
        check = check_subgradient(problem, fit.lam, fit.coef, latent=fit.latent)
        bars = _rounded(check.gradient_norm / check.bound)
        fits.append({"coef": fit.coef.tolist(), "active": fit.active_groups.tolist(), "bars": bars})
    return fits


def _rounded(values: Array) -> list[Any]:
    return values.round(4).tolist()
