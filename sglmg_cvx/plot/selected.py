"""Figures of what a fit selects, for a report: its coefficients, its groups, and its part of the graph."""

from __future__ import annotations

from typing import Any

import networkx as nx
import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Curve
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import whole_number
from sglmg_cvx.plot.fit import Fit, fit_of
from sglmg_cvx.plot.parts import group_label
from sglmg_cvx.plot.style import BLUE, COLORS, GREY, INK, PALE, RED, axes_or_new, inches, nothing, plain

MOST_NAMES = 150
_LARGEST_MARK = 150  # its area, in square points
_FONT = 8.5
_MATRIX_SHARE = 0.84  # of the width of `active_groups`; the bars take the rest


def coefficients(model: Any, ax: Any = None, *, top: int = 25) -> Any:
    """The largest coefficients as bars, in the order of `summary()`. Each response or class has its own bar.

    Parameters
    ----------
    model : fitted estimator or Solution
        With `standardize=True`, the coefficients are per standard deviation.
    ax : matplotlib Axes, optional
    top : int, default 25
        How many predictors to show.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> data = sg.datasets.paper_example(1, n=200, p=20)
    >>> model = sg.GraphClassifier(data.graph, alpha=0.05).fit(data.X, data.y)
    >>> sg.plot.coefficients(model, top=5).get_title()
    'The largest 5 of 15 nonzero coefficients'
    """
    fit = fit_of(model)
    shown, count = _leaders(fit, top, "top"), len(fit.responses)
    labels = [plain(fit.names[k]) for k in shown]
    row = (0.14 + 0.07 * count) * _lines(labels)
    ax = axes_or_new(ax, (4.8 + inches(labels) + 1.2 * (count > 1), 1.2 + row * len(shown)))
    if not len(shown):
        return nothing(ax, "every coefficient is zero")
    for k, values in enumerate(fit.coef[shown].T):
        color = np.where(values > 0, RED, BLUE) if count == 1 else COLORS[k % len(COLORS)]
        middles = np.arange(len(shown)) + 0.8 * ((k + 0.5) / count - 0.5)
        hatch = (None, "////", "....")[k // len(COLORS) % 3]
        ax.barh(middles, values, 0.8 / count, color=color, hatch=hatch, label=plain(fit.responses[k]))
    if count > 1:
        ax.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_yticks(range(len(shown)), labels, fontsize=_FONT)
    ax.set(ylim=(len(shown) - 0.5, -0.5), xlabel=fit.unit, axisbelow=True)
    ax.grid(axis="x", color=PALE, linewidth=0.5)
    kind = "nonzero coefficients" if count == 1 else "selected predictors"
    ax.set_title(_title(len(shown), len(fit.ranking), kind), fontsize="medium")
    return ax


def active_groups(model: Any, ax: Any = None, *, top: int = 20, predictors: int = 30) -> Any:
    """The active groups, such as pathways, against the predictors with the largest coefficients.

    A mark says that the group holds the predictor. Its shape gives the coefficient's sign, and its area
    the size. The bar beside each group is the length of its part, `||W_j||`. Both axes are in the order of
    `summary()`.

    Parameters
    ----------
    model : fitted estimator or Solution
    ax : matplotlib Axes, optional
    top : int, default 20
        How many groups to show.
    predictors : int, default 30
        How many predictors to show. A group that holds none of them adds its own largest.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> data = sg.datasets.paper_example(1, n=200, p=20)
    >>> groups = {"early": range(10), "late": range(5, 15), "other": range(15, 20)}
    >>> model = sg.GraphClassifier(groups=groups, alpha=0.05).fit(data.X, data.y)
    >>> sorted(label.get_text() for label in sg.plot.active_groups(model).get_yticklabels())
    ['early (10)', 'late (10)']
    """
    fit = fit_of(model)
    problem, lengths = fit.solution.problem, fit.solution.lengths
    ranking = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    rows = ranking[: whole_number(top, "top", least=1, most=MOST_NAMES)]
    members = problem.groups.incidence[rows][:, fit.ranking]
    own_largest = members.argmax(axis=1) if len(rows) else np.zeros(0, dtype=int)
    leaders = np.arange(len(_leaders(fit, predictors, "predictors")))
    columns = fit.ranking[np.union1d(leaders, own_largest)]
    labels = [
        plain(f"{group_label(problem, problem.group_names[j])} ({problem.groups.sizes[j]})") for j in rows
    ]
    names = [plain(fit.names[k], width=None) for k in columns]
    width, height = max(3.5, 0.23 * len(columns)) + 1.2, max(0.8, 0.23 * _lines(labels) * len(rows)) + 1.4
    ax = axes_or_new(ax, (width + inches(labels), height + inches(names)))
    if not len(rows):
        return nothing(ax, "no group is active")

    row, column = problem.groups.incidence[rows][:, columns].nonzero()
    legend = _marks(ax, fit, columns[column], np.column_stack([column, row]))
    ax.set_xticks(range(len(columns)), names, rotation=90, fontsize=_FONT)
    ax.set_yticks(range(len(rows)), labels, fontsize=_FONT)
    end = len(columns) - 0.3
    ax.set(xlim=(-0.7, end / _MATRIX_SHARE + 0.2), ylim=(len(rows) - 0.4, -0.6), ylabel="group (its size)")
    ax.grid(color=PALE, linewidth=0.4)
    ax.set_axisbelow(True)
    ax.spines["bottom"].set_bounds(-0.7, end)
    bounds = (_MATRIX_SHARE + 0.02, 0, 0.98 - _MATRIX_SHARE, 1)
    beside = ax.inset_axes(bounds, xlabel=r"$\|W_j\|$", ylim=ax.get_ylim(), yticks=[])
    beside.barh(range(len(rows)), lengths[rows], color=GREY)
    beside.spines[["top", "right"]].set_visible(False)
    beside.tick_params(labelsize=_FONT)
    beside.locator_params(axis="x", nbins=2)
    ax.legend(**legend, loc="lower center", bbox_to_anchor=(0.5, 1))
    ax.set_title(_title(len(rows), len(ranking), "active groups"), fontsize="medium", pad=42)
    ax.set_xlabel(f"{len(columns)} of {len(fit.ranking):,} selected predictors, the largest first")
    return ax


def subnetwork(model: Any, ax: Any = None, *, top: int = 40) -> Any:
    """The predictors with the largest coefficients, on a circle, with the graph's edges between them.

    A mark's shape gives the coefficient's sign, and its area the size. The centre of an active neighbourhood
    has its name in bold. The centres of the `top // 4` largest parts are always shown, since they may be all
    that links the rest.

    Parameters
    ----------
    model : fitted estimator or Solution
        With a graph. For groups, use `active_groups`.
    ax : matplotlib Axes, optional
    top : int, default 40
        How many predictors to show, in the order of `summary()`.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> data = sg.datasets.paper_example(1, n=200, p=20)
    >>> model = sg.GraphClassifier(data.graph, alpha=0.05).fit(data.X, data.y)
    >>> len(sg.plot.subnetwork(model).patches)  # the edges of three cliques of five
    30
    """
    fit = fit_of(model)
    problem, lengths = fit.solution.problem, fit.solution.lengths
    if not problem.from_graph and getattr(model, "graph_", None) is None:
        raise InputError("model must have a graph to draw; it has groups. Use plot.active_groups(model).")
    leaders = _leaders(fit, top, "top")
    centres = np.argsort(-lengths, kind="stable")[: min(top // 4, np.count_nonzero(lengths))]
    own_group = _own_groups(model, fit)
    shown = np.append(leaders, np.setdiff1d(np.flatnonzero(np.isin(own_group, centres)), leaders))
    names = [plain(fit.names[k], width=None) for k in shown]
    radius, margin = max(1.2, 0.036 * len(shown)), inches(names) + 0.25
    ax = axes_or_new(ax, (max(5.0, 2 * (radius + margin)), 2 * (radius + margin) + 1))
    if not len(shown):
        return nothing(ax, "every coefficient is zero")

    graph = nx.from_scipy_sparse_array(problem.groups.incidence[own_group[shown]][:, shown])
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    angles = _around_a_circle(graph)
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    style = {
        "fill": False,
        "color": GREY,
        "linewidth": 0.9,
        "alpha": min(1, (60 / (graph.size() + 1)) ** 0.5),
    }
    for one, other in graph.edges:  # a longer edge bends further towards the middle
        bend = (places[one] + places[other]) / 2 * 0.75 * np.cos((angles[one] - angles[other]) / 2) ** 2
        curve = Curve([places[one], bend, places[other]], [Curve.MOVETO, Curve.CURVE3, Curve.CURVE3])
        ax.add_artist(PathPatch(curve, **style))
    legend = _marks(ax, fit, shown, places)
    for name, place, degrees, j in zip(names, places, np.degrees(angles), own_group[shown], strict=True):
        left = place[0] < 0
        turned = {
            "rotation": degrees + 180 * left,
            "rotation_mode": "anchor",
            "ha": "right" if left else "left",
        }
        font = {"fontsize": _FONT, "fontweight": "bold" if lengths[j] else "normal", "va": "center"}
        ax.annotate(name, place, 10 * place, textcoords="offset points", **turned, **font)
    reach = 1 + margin / radius
    ax.update_datalim([(-reach, -reach), (reach, reach)])
    ax.margins(0)
    ax.set_aspect("equal", adjustable="datalim")  # a box that changed its shape would push the title out
    ax.set_axis_off()
    ax.legend(**legend, loc="upper center", bbox_to_anchor=(0.5, 0))
    title = _title(len(leaders), len(fit.ranking), "selected predictors")
    added = f" ({len(shown) - len(leaders)} added)" * (len(shown) > len(leaders))
    ax.set_title(f"{title}\nIn bold, centres of active neighbourhoods{added}", fontsize="medium")
    return ax


def _leaders(fit: Fit, count: int, argument: str) -> Array:
    return fit.ranking[: whole_number(count, argument, least=1, most=MOST_NAMES)]


def _own_groups(model: Any, fit: Fit) -> Array:
    """For each coefficient, the neighbourhood of its column. The dummies of a category share one."""
    problem = fit.solution.problem
    if problem.from_graph:
        return np.arange(len(fit.names))
    from sglmg_cvx.learn.categories import Dummies  # the other figures do not load scikit-learn

    return Dummies.of(problem.group_names, model.levels_).sources


def _lines(labels: list[str]) -> float:
    """How much taller than one line each row must be."""
    return 1 + 0.6 * max((label.count("\n") for label in labels), default=0)


def _title(shown: int, total: int, things: str) -> str:
    return f"The largest {shown} of {total:,} {things}" if shown < total else f"All {things} ({total})"


def _around_a_circle(graph: nx.Graph) -> Array:
    """An angle for each node, clockwise from the top. Each community of the graph takes one arc."""
    parts = nx.community.louvain_communities(graph, seed=0) if graph.size() else [{node} for node in graph]
    steps, step = np.zeros(len(graph)), 0.0
    for part in sorted(parts, key=lambda part: (-len(part), min(part))):
        order = list(nx.utils.cuthill_mckee_ordering(graph.subgraph(sorted(part))))
        steps[order] = step + np.arange(len(order))
        step += len(order) + 0.5 * (len(order) > 1)
    return np.pi / 2 - 2 * np.pi * (steps + 0.5) / step


def _marks(ax: Any, fit: Fit, columns: Array, places: Array) -> dict[str, Any]:
    """Draw these predictors' coefficients at these places. Returns the keywords of their legend."""
    sizes, largest = fit.sizes[columns], fit.sizes.max()
    signs = np.sign(fit.coef[columns, 0])
    kinds = [("positive", "^", RED, signs > 0), ("negative", "v", BLUE, signs < 0)]
    if len(fit.responses) > 1:
        kinds = [("over all responses", "o", BLUE, sizes > 0)]

    def area(size: Any) -> Any:
        return np.maximum(_LARGEST_MARK * size / largest, 4)

    def key(label: str, marker: str, color: str, size: float) -> Line2D:
        return Line2D([], [], linestyle="", label=label, marker=marker, color=color, ms=area(size) ** 0.5)

    for label, marker, color, chosen in kinds:
        ax.scatter(*places[chosen].T, area(sizes[chosen]), color, marker=marker, label=label, zorder=3)
    keys = [key(label, marker, color, largest / 2) for label, marker, color, _ in kinds]
    keys += [key(f"{size:.2g}", kinds[0][1], GREY, size) for size in (largest, largest / 5)]
    compact = {"frameon": False, "fontsize": _FONT, "title_fontsize": _FONT, "columnspacing": 1}
    return {"handles": keys, "ncols": len(keys), "title": fit.unit, "handletextpad": 0.2, **compact}
