"""The unit ball of the norm and of its dual, whole or in slices."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.ticker import FixedLocator, MaxNLocator
from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection
from numpy import ndarray as Array
from scipy.spatial import KDTree

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import listing, vector
from sglmg_cvx.inputs.vectors import by_column, is_labelled
from sglmg_cvx.norm.graph_norm import GraphNorm
from sglmg_cvx.plot.boundary import Slice, outline
from sglmg_cvx.plot.style import INK, SKY, axes_or_new, line_style, plain
from sglmg_cvx.plot.surface import Octant, mirrored, octant
from sglmg_cvx.theory.arguments import support_mask

_LIGHT = np.array([0.75, -0.15, 0.65])


def unit_ball(
    norm: GraphNorm,
    ax: Any = None,
    *,
    columns: Any = None,
    at: Any = None,
    dual: bool = False,
    label: str | None = None,
) -> Any:
    """The unit ball over two or three columns. Black lines and dots mark its creases and corners.

    Parameters
    ----------
    norm : GraphNorm or Problem
    ax : matplotlib Axes, optional
    columns : sequence, optional
        Two or three columns, by name or position. By default the first three, or two on flat Axes.
    at : array-like or dict, optional
        The values of the other columns. Those left out are 0.
    dual : bool, default False
        Whether to draw the ball of the dual norm.
    label : str, optional
        For the legend. Flat balls on the same Axes differ in colour and dashes.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import networkx as nx
    >>> import sglmg_cvx as sg
    >>> norm = sg.GraphNorm(nx.path_graph(4))
    >>> sg.plot.unit_ball(norm, columns=[0, 2], at={1: 0.3}).name
    'rectilinear'
    """
    norm = GraphNorm.of(norm)
    ball = _slice(norm, shown_columns(norm, columns, ax), at, dual)
    if len(ball.columns) == 2:
        points = outline(ball)
        ax = axes_or_new(ax, (4.2, 4.2))
        _draw_flat(ax, points, label)
    else:
        surface = octant(norm, ball, dual)
        ax = axes_or_new(ax, (4.6, 4.4), "3d")
        _draw_solid(ax, surface)
    symbol = "u" if dual else r"\beta"
    for axis, k in zip("xyz", ball.columns, strict=False):
        name = norm.feature_names[k]
        ax.set(**{f"{axis}label": rf"${symbol}_{{{name}}}$" if isinstance(name, int) else plain(name)})
    return ax


def compare_balls(
    norm: GraphNorm, ax: Any = None, *, columns: Any = None, dual: bool = False, blocks: Any = None
) -> Array:
    """The balls of the lasso, the group lasso and ridge, with unit weights, beside that of the norm.

    Parameters
    ----------
    norm : GraphNorm or Problem
    ax : four matplotlib Axes, optional
    columns : sequence, optional
        Two or three columns, by name or position. By default the first three, or two on flat Axes.
    dual : bool, default False
        Whether to draw the ball of the dual norm.
    blocks : lists of columns, optional
        The group lasso's groups. By default columns 0 and 1, 2 and 3, and so on.

    Returns
    -------
    ndarray of four Axes

    Examples
    --------
    >>> import networkx as nx
    >>> import sglmg_cvx as sg
    >>> norm = sg.GraphNorm(nx.path_graph(4))
    >>> [ax.get_title() for ax in sg.plot.compare_balls(norm, columns=[0, 2])]
    ['lasso', 'group lasso', 'ridge', 'G,d-norm']
    """
    norm = GraphNorm.of(norm)
    if ax is not None and np.size(ax) != 4:
        raise InputError(f"ax must be four Axes, one for each ball; got {np.size(ax)}.")
    shown, p = shown_columns(norm, columns, None if ax is None else np.ravel(ax)[0]), norm.groups.n_columns
    if ax is None:
        kind = {"projection": "3d" if len(shown) == 3 else None}
        ax = pyplot.subplots(1, 4, figsize=(12.5, 3.6), layout="constrained", subplot_kw=kind)[1]
        ax[0].figure.get_layout_engine().set(rect=(0, 0, 0.98, 1))  # room for the last axis label
    pairs: list[Any] = [range(k, min(k + 2, p)) for k in range(0, p, 2)]
    if blocks is not None:
        pairs = [np.flatnonzero(support_mask(norm, block, "blocks")) for block in _listed(blocks)]
    others = {"lasso": [[k] for k in range(p)], "group lasso": pairs}
    others["ridge"] = [range(p)]
    axes = np.ravel(ax)
    own = unit_ball(norm, axes[3], columns=columns, dual=dual)
    own.set_title("G,d-norm")
    for one, (title, groups) in zip(axes, others.items(), strict=False):
        rival = GraphNorm(groups=groups, group_weights="unit", features=p)
        unit_ball(rival, one, columns=shown, dual=dual).set_title(title)
        one.set(**{f"{axis}label": getattr(own, f"get_{axis}label")() for axis in "xyz"[: len(shown)]})
    reach = max(one.get_xlim()[1] for one in axes)
    for one in axes:
        _frame(one, reach)
    return axes


def _listed(blocks: Any) -> Iterable[Any]:
    if not isinstance(blocks, Iterable):
        raise InputError(f"blocks must be lists of columns; got {type(blocks).__name__}.")
    return blocks.values() if isinstance(blocks, Mapping) else blocks


def shown_columns(norm: GraphNorm, columns: Any, ax: Any) -> Array:
    if columns is None:
        shown = list(range(min(norm.groups.n_columns, 3 if getattr(ax, "name", "3d") == "3d" else 2)))
    else:
        chosen = np.flatnonzero(support_mask(norm, columns, "columns")).tolist()
        listed = list(columns) if len(chosen) > 1 else []
        is_mask = all(isinstance(column, bool | np.bool_) for column in listed)
        shown = chosen if is_mask else [int(support_mask(norm, [x], "columns").argmax()) for x in listed]
    if len(shown) not in (2, 3):
        raise InputError(
            f"columns must be two or three of the norm's columns; got {listing(shown) or 'none'}."
        )
    return np.array(shown)


def _slice(norm: GraphNorm, shown: Array, at: Any, dual: bool) -> Slice:
    names, p = norm.feature_names, norm.groups.n_columns
    if isinstance(at, Mapping):
        at = dict.fromkeys(map(str, names), 0.0) | {str(name): value for name, value in at.items()}
    at = by_column(at, "at", names).T if is_labelled(at) else at
    centre = np.zeros(p) if at is None else vector(at, "at", p, "column")
    centre[shown] = 0
    return Slice(norm.dual if dual else norm, shown, centre)


def _frame(ax: Any, reach: float) -> None:
    tick = np.abs(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(-reach, reach))
    tick = tick[tick <= reach * 1.001].max()
    for axis in "xyz"[: 2 + (ax.name == "3d")]:
        ax.set(**{f"{axis}lim": (-reach, reach)})
        locator = FixedLocator([-tick, 0, tick]) if ax.name == "3d" else MaxNLocator(5, steps=[1, 2, 5, 10])
        getattr(ax, f"{axis}axis").set_major_locator(locator)
    ax.set_aspect("equal")


def _draw_flat(ax: Any, points: Array, label: str | None) -> None:
    style = line_style(len(ax.patches))
    color = style.pop("color")
    name = None if label is None else plain(label, None)
    ax.fill(*points.T, facecolor=to_rgba(color, 0.12), edgecolor=color, linewidth=2, label=name, **style)
    _frame(ax, 1.1 * max(np.abs(patch.get_xy()).max() for patch in ax.patches if hasattr(patch, "get_xy")))
    ax.grid(True, linewidth=0.4, alpha=0.6)
    if label is not None:
        ax.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1), handlelength=3)


class _VisibleLines(Line3DCollection):
    """Segments on a convex surface. Whatever the view, it draws only those on the side that faces the eye."""

    def __init__(self, segments: Array, triangles: Array, normals: Array, width: float) -> None:
        super().__init__(segments, colors=INK, linewidths=width, capstyle="round", zorder=3)
        nearest = KDTree(triangles.mean(axis=1)).query(segments.mean(axis=1), k=8)[1]
        self.normals = normals[nearest]

    def do_3d_projection(self) -> Any:
        up, around = np.radians([self.axes.elev, self.axes.azim])
        eye = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
        visible = (self.normals @ eye).max(axis=1) > 0
        self.set_color(np.outer(visible, to_rgba(INK)))
        return super().do_3d_projection()


def _draw_solid(ax: Any, surface: Octant) -> None:
    corners = surface.points[surface.triangles]
    normals = np.abs(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    triangles, normals = mirrored(corners), mirrored(normals / np.linalg.norm(normals, axis=1, keepdims=True))
    brightness = 0.62 + 0.38 * normals @ _LIGHT[:, None]
    colors = np.clip(brightness * to_rgb(SKY) + 0.5 * np.maximum(brightness - 0.7, 0), 0, 1)
    ax.computed_zorder = False
    ax.add_collection3d(Poly3DCollection(triangles, facecolors=colors, edgecolors=colors, linewidths=0.5))
    dots = np.stack([surface.corners, surface.corners * 1.002 + 1e-3 * surface.points.max()], axis=1)
    for segments, width in ((surface.creases, 1.8), (dots, 7.0)):
        if len(segments):
            ax.add_collection3d(_VisibleLines(mirrored(segments), triangles, normals, width))
    _frame(ax, surface.points.max())
    ax.set_proj_type("ortho")
    ax.view_init(elev=20, azim=-35)
    ax.set_box_aspect((1, 1, 1), zoom=0.82)
    ax.tick_params(labelsize="small", pad=-2)
    ax.zaxis.set_tick_params(pad=1)
    ax.xaxis.labelpad = ax.yaxis.labelpad = ax.zaxis.labelpad = -2
    ax.patch.set_visible(False)  # it would cover the label of the Axes to its left
