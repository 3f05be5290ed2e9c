"""The predictor graph, with its active neighbourhoods shaded."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path as Strokes
from matplotlib.patheffects import withStroke
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import floats
from sglmg_cvx.inputs.columns import column_mask, in_order
from sglmg_cvx.plot.fit import fit_of, is_fit
from sglmg_cvx.plot.layout import arrange
from sglmg_cvx.plot.parts import parts_of
from sglmg_cvx.plot.style import COLORS, GREY, INK, axes_or_new, plain
from sglmg_cvx.theory.arguments import NormOrProblem

MOST_NODES = 5_000
_WHOLE_GRAPH = 300  # above it, only the active groups are drawn
_MOST_LABELS, _MOST_INNER_LABELS = 25, 120


def active_graph(
    source: Any, ax: Any = None, *, beta: Any = None, shade: Any = None, positions: Any = None
) -> Any:
    """The graph, with nonzero predictors dark and each active group shaded from its centre, a square.

    Groups that come from no graph get a small square of their own. Of more than 300 predictors, only those
    in an active group are drawn. For a large fit, `subnetwork` and `active_groups` are easier to read.

    Parameters
    ----------
    source : fitted estimator, Solution, Decomposition or GraphNorm
    ax : matplotlib Axes, optional
    beta : array-like, optional
        With a norm, the vector to decompose.
    shade : sequence, optional
        Groups to shade in place of the active ones, by name or position.
    positions : array-like or dict, optional
        One (x, y) per predictor, in order or by name.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import networkx as nx
    >>> import sglmg_cvx as sg
    >>> norm = sg.GraphNorm(nx.path_graph(4))
    >>> len(sg.plot.active_graph(norm, beta=[-1, 2, 2, 1]).patches)  # the shaded groups
    2
    """
    norm, latent = parts_of(source, beta)
    groups, p = norm.groups, norm.groups.n_columns
    nonzero = (fit_of(source).sizes if is_fit(source) else latent.sum(axis=0)) != 0
    strength = np.ravel(abs(latent).sum(axis=1))
    chosen = strength > 0 if shade is None else column_mask(shade, norm.group_names, len(groups), "shade")
    whole = p <= _WHOLE_GRAPH or (shade is None and beta is None and isinstance(source, NormOrProblem))
    shown = np.ones(p, dtype=bool) if whole else groups.covered(chosen) | nonzero
    centres = np.arange(len(groups)) + (0 if norm.from_graph else p)
    graph = _graph(norm, shown, centres, np.ones(len(groups), dtype=bool) if whole else chosen)
    place = _places(norm, graph, positions)

    ax = axes_or_new(ax, (7, 5) if len(graph) > 12 else (5, 3))
    size = _frame(ax, place[list(graph)])
    edges = place[np.array(graph.edges, dtype=int).reshape(-1, 2)]
    faint = {"linewidths": min(1.2, size / 24), "alpha": min(1, (300 / max(len(edges), 1)) ** 0.7)}
    ax.add_collection(LineCollection(list(edges), colors=GREY, zorder=-1, **faint))
    spokes = (place[groups.members] - place[centres[groups.owners]])[chosen[groups.owners]]
    crowded = np.linalg.norm(spokes, axis=1).max(initial=0) > 2.5 * _spacing(place[list(graph)])
    for rank, j in enumerate(np.flatnonzero(chosen)):
        ends = place[[centres[j]]] + [1e-9, 0] if len(groups[j]) < 2 and norm.from_graph else place[groups[j]]
        _shade(ax, place[centres[j]], ends, COLORS[rank % len(COLORS)], size, crowded)
    is_centre = np.isin(np.arange(p), centres[chosen])
    for marker, mask in (("o", shown & ~is_centre), ("s", shown & is_centre)):
        fill = np.where(nonzero[mask], INK, "white")
        ax.scatter(*place[:p][mask].T, size**2, fill, marker=marker, edgecolors=INK, linewidths=0.7, zorder=3)
    hubs = [node for node in graph if node >= p]
    ax.scatter(*place[hubs].T, (size / 2) ** 2, GREY, marker="s", zorder=3)

    strongest = [j for j in np.argsort(-strength, kind="stable") if chosen[j] and centres[j] in graph]
    labels = {centres[j]: norm.group_names[j] for j in strongest[:_MOST_LABELS]}
    _label(ax, norm, place, np.flatnonzero(shown), labels, nonzero, size)
    _legend(ax, nonzero.any(), "active group" if shade is None else "group", bool(chosen.any()))
    if not shown.all():
        ax.set_title(
            f"{shown.sum():,} of {p:,} predictors; the rest are in no active group", fontsize="medium"
        )
    return ax


def _graph(norm: NormOrProblem, shown: Array, centres: Array, drawn: Array) -> nx.Graph:
    """On the column positions and, where the groups come from no graph, one more node for each group."""
    groups = norm.groups
    heads, tails = centres[groups.owners], groups.members
    kept = shown[tails] & (shown[heads] & (heads < tails) if norm.from_graph else drawn[groups.owners])
    graph = nx.empty_graph(np.flatnonzero(shown).tolist())
    if len(graph) > MOST_NODES:
        raise InputError(
            f"The graph is too large to draw: {len(graph):,} nodes, and the size limit is {MOST_NODES:,}."
        )
    graph.add_edges_from(zip(heads[kept].tolist(), tails[kept].tolist(), strict=True))
    return graph


def _places(norm: NormOrProblem, graph: nx.Graph, positions: Any) -> Array:
    groups, p = norm.groups, norm.groups.n_columns
    place = np.zeros((p + len(groups), 2))
    if positions is None:
        for node, point in arrange(graph).items():
            place[node] = point
        return place
    given = floats(in_order(positions, norm.feature_names, "positions"), "positions")
    if given.shape != (p, 2):
        raise InputError(f"positions must have one (x, y) per predictor, shape ({p}, 2); got {given.shape}.")
    place[:p], place[p:] = given, groups.incidence @ given / np.maximum(groups.sizes, 1)[:, None]
    return place


def _spacing(points: Array) -> float:
    """About the distance between nodes that lie side by side."""
    return float(np.ptp(points, axis=0).max() / len(points) ** 0.5 or 1.0) if len(points) else 1.0


def _frame(ax: Any, points: Array) -> float:
    """Fit the Axes to the points, and return a diameter for the nodes, in typographic points."""
    count = max(len(points), 1)
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
    margin = 0.6 * _spacing(points)
    ax.set(xlim=(low[0] - margin, high[0] + margin), ylim=(low[1] - margin, high[1] + margin), aspect="equal")
    ax.set_axis_off()
    area = ax.get_position(original=True).size.prod() * ax.figure.bbox.size.prod() * (72 / ax.figure.dpi) ** 2
    return float(np.clip(0.42 * (area / count) ** 0.5, 2, 20))


def _shade(ax: Any, centre: Array, ends: Array, color: str, size: float, crowded: bool) -> None:
    """Wide strokes from the centre to each member. A hull could take in predictors that are not members."""
    vertices = np.stack(np.broadcast_arrays(centre, ends), axis=1).reshape(-1, 2)
    strokes = Strokes(vertices, [Strokes.MOVETO, Strokes.LINETO] * len(ends))
    style = {"linewidth": size * (0.45 if crowded else 1.9), "alpha": 0.55 if crowded else 0.4}
    ax.add_artist(
        PathPatch(strokes, fill=False, edgecolor=color, capstyle="round", snap=False, zorder=0, **style)
    )


def _label(
    ax: Any,
    norm: NormOrProblem,
    place: Array,
    shown: Array,
    centres: dict[int, Hashable],
    nonzero: Array,
    size: float,
) -> None:
    """Short names go inside the nodes. Of long names, a large graph shows only the strongest centres'."""
    names = {k: plain(norm.feature_names[k], longest=24) for k in shown}
    beside = {node: plain(name, longest=24) for node, name in centres.items()}
    if len(shown) <= _MOST_INNER_LABELS and max(map(len, names.values()), default=0) <= 3:
        for k, name in names.items():
            ink = "white" if nonzero[k] else INK
            ax.text(
                *place[k],
                name,
                ha="center",
                va="center_baseline",
                color=ink,
                fontsize=(0.58 if len(name) < 3 else 0.46) * size,
                zorder=4,
            )
            beside.pop(k, None)
    elif len(shown) <= _MOST_LABELS:
        beside |= names
    halo = [withStroke(linewidth=2, foreground="white")]
    for rank, (node, name) in enumerate(sorted(beside.items())):
        side = 1 if rank % 2 else -1  # neighbours in a row then take turns above and below it
        where = {"xytext": (0, side * 0.65 * size), "ha": "center", "va": "bottom" if side > 0 else "top"}
        ax.annotate(
            name, place[node], textcoords="offset points", fontsize=7.5, path_effects=halo, zorder=5, **where
        )


def _legend(ax: Any, any_nonzero: bool, shaded: str, any_shaded: bool) -> None:
    def node(marker: str, fill: str, label: str) -> Line2D:
        return Line2D([], [], marker=marker, linestyle="", color=INK, markerfacecolor=fill, label=label)

    handles: list[Any] = [node("o", INK, "nonzero"), node("o", "white", "zero")] if any_nonzero else []
    if any_shaded:
        handles += [Patch(color=COLORS[0], alpha=0.4, label=shaded), node("s", GREY, "its centre")]
    if handles:
        style = {"frameon": False, "fontsize": "small", "columnspacing": 1, "handletextpad": 0.3}
        ax.legend(handles=handles, ncols=4, loc="upper center", bbox_to_anchor=(0.5, 0), **style)
