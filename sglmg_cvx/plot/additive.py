"""Figures for additive models, after those of van de Geer's slides."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import vector
from sglmg_cvx.plot.style import BLUE, GREY, INK, PALE, RED, axes_or_new, plain

_POINTS = 301
_PANELS_PER_ROW = 3
_DEFAULT_PANELS = 6
MOST_PANELS = 60

Truth = Callable[[int, np.ndarray], np.ndarray]


def component(
    model: Any, X: Any, feature: int | str, ax: Any = None, *, truth: Truth | None = None, compare: Any = None
) -> Any:
    """One fitted function, with its knots as grey lines and the values in X as a rug.

    Parameters
    ----------
    model : fitted additive model
    X : array-like of shape (n, p)
        The rows whose range is drawn.
    feature : int or str
    ax : matplotlib Axes, optional
    truth : callable, optional
        `truth(position, x)` is drawn solid, centred on X. The fit is then dashed.
    compare : fitted additive model, optional
        A second fit, such as one with `l2=0`, which is drawn dotted.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> data = sg.datasets.additive_example(1, n=60, p=5, random_state=0)
    >>> model = sg.SparseAdditiveRegressor().fit(data.X, data.y)
    >>> sg.plot.component(model, data.X, 2).get_xlabel()
    'x2'
    """
    X = _checked(X, model, compare)
    return _panel(axes_or_new(ax), model, X, model._positions([feature])[0], truth, compare)


def components(
    model: Any, X: Any, features: Any = None, *, truth: Truth | None = None, compare: Any = None
) -> np.ndarray:
    """`component` for several features, on one scale.

    Parameters
    ----------
    model : fitted additive model
    X : array-like of shape (n, p)
        The rows whose range is drawn.
    features : sequence, optional
        By default, the six largest that are active.
    truth : callable, optional
        `truth(position, x)` is drawn solid, centred on X. The fit is then dashed.
    compare : fitted additive model, optional
        A second fit, such as one with `l2=0`, which is drawn dotted.

    Returns
    -------
    ndarray of Axes

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> data = sg.datasets.additive_example(1, n=60, p=5, random_state=0)
    >>> model = sg.SparseAdditiveRegressor().fit(data.X, data.y)
    >>> len(sg.plot.components(model, data.X, [0, 1]))
    2
    """
    from matplotlib import pyplot

    X = _checked(X, model, compare)
    if features is None:
        count = min(len(model.active_features_), _DEFAULT_PANELS) or _DEFAULT_PANELS
        features = np.argsort(-model.component_norms_, kind="stable")[:count]
    positions = model._positions(features)
    if not 0 < len(positions) <= MOST_PANELS:
        raise InputError(f"features must hold from 1 to {MOST_PANELS} features; got {len(positions)}.")
    columns, rows = min(len(positions), _PANELS_PER_ROW), -(-len(positions) // _PANELS_PER_ROW)
    figure = pyplot.figure(figsize=(3.0 * columns, 2.5 * rows), layout="constrained")
    axes: list[Any] = []
    for place, position in enumerate(positions, start=1):
        ax = figure.add_subplot(rows, columns, place, sharey=axes[0] if axes else None)
        axes.append(_panel(axes_or_new(ax), model, X, position, truth, compare, legend=place == 1))
    return np.array(axes)


def _checked(X: Any, model: Any, compare: Any) -> np.ndarray:
    # Imported here so that the other figures do not load scikit-learn.
    from sglmg_cvx.learn.additive.components import AdditiveModel

    for name, fitted in [("compare", compare)] * (compare is not None) + [("model", model)]:
        if not isinstance(fitted, AdditiveModel):
            raise InputError(f"{name} must be a fitted additive model; got {type(fitted).__name__}.")
        table = fitted._new_rows(X)
    return table


def _panel(
    ax: Any, model: Any, X: np.ndarray, position: int, truth: Truth | None, compare: Any, legend: bool = True
) -> Any:
    x, knots = X[:, position], model.knots_[position]
    # Quantiles keep the curve smooth where a skewed column has most of its values.
    levels = np.linspace(0, 1, _POINTS)
    grid = np.unique([x.min() + np.ptp(x) * levels, np.quantile(x, levels)])
    from_the_bottom = ax.get_xaxis_transform()
    ax.vlines(knots, 0, 1, transform=from_the_bottom, color=PALE, linewidth=0.8, zorder=0)
    ax.plot(x, np.full(len(x), 0.02), "|", transform=from_the_bottom, color=GREY, markeredgewidth=0.6)
    if truth is not None:
        if not callable(truth):
            raise InputError(f"truth must be a function of a position and x; got {type(truth).__name__}.")
        curve, at_rows = (vector(truth(position, at), "truth", len(at), "point") for at in (grid, x))
        ax.plot(grid, curve - at_rows.mean(), color=INK, linewidth=1.2, label="true")
    ax.plot(grid, model.component(position, grid), "-" if truth is None else "--", color=BLUE, label="fitted")
    if compare is not None:
        ax.plot(grid, compare.component(position, grid), ":", color=RED, label="compared")
    if legend and (truth is not None or compare is not None):
        ax.legend(frameon=False, fontsize="small")
    names = getattr(model, "feature_names_in_", None)
    ax.set(xlabel=f"x{position}" if names is None else plain(names[position], 30), ylabel="f")
    return ax
