"""Figures along a grid of lam."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, NullFormatter
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import floats, number, vector
from sglmg_cvx.plot.fit import fit_of
from sglmg_cvx.plot.style import BLUE, INK, PALE, axes_or_new, line_style, plain
from sglmg_cvx.solver.solution import Path, Solution

LAMBDA = "lambda"
_NAMED_LINES = 10


def lam_axis(ax: Any, lams: Array) -> None:
    """A log scale that falls to the right, so that the model grows as one reads. It has room for lam = 0."""
    if (lams > 0).all():
        ax.set_xscale("log")
        if 3 < lams.max() / lams.min() <= 1000:  # the default labels collide over so short a range
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            ax.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    elif lams.any():
        ax.set_xscale("symlog", linthresh=lams[lams > 0].min(), linscale=0.3)
    ax.xaxis.set_inverted(True)
    ax.set_xlabel(LAMBDA)


def coefficient_path(
    path: Any,
    ax: Any = None,
    *,
    coefs: Any = None,
    names: Sequence[Any] | None = None,
    mark: float | None = None,
) -> Any:
    """Each coefficient against lambda. The ten largest are named, and the rest are grey.

    With several responses or classes, a line is the length of a predictor's coefficients.

    Parameters
    ----------
    path : Path, list of solutions, CoefficientPath, fitted CV estimator or array-like
        An array holds the values of lambda, and needs `coefs`. For a CV estimator with `standardize=True`,
        the coefficients are per standard deviation, as `summary()` ranks them.
    ax : matplotlib Axes, optional
    coefs : array-like, optional
        One row per lambda.
    names : sequence, optional
        One per column.
    mark : float, optional
        A lambda to draw a line at, by default a CV estimator's choice. The largest there are the ones named.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> data = sg.datasets.paper_example(1, n=100, p=20)
    >>> problem = sg.Problem(data.X, data.y, data.graph, "binomial")
    >>> sg.plot.coefficient_path(sg.solve_path(problem, n_lams=10), mark=0.05).get_xlabel()
    'lambda'
    """
    ylabel = "coefficient"
    if hasattr(path, "path_"):  # a CV estimator, whose report ranks the columns in the units of the penalty
        ylabel, mark = fit_of(path).unit, path.alpha_ if mark is None else mark
    path, coefs, own_names = _path_as_arrays(path, coefs)
    names = own_names if names is None else names
    lams, coefs = vector(path, "path", None, "lam", nonnegative=True), floats(coefs, "coefs")
    if coefs.ndim == 3:
        coefs, ylabel = np.linalg.norm(coefs, axis=2), f"{ylabel}: length over the responses"
    if coefs.ndim != 2 or len(coefs) != len(lams) or not coefs.size:
        raise InputError(f"coefs must have one row per lam ({len(lams)}); got shape {coefs.shape}.")
    names = list(range(coefs.shape[1]) if names is None else names)
    if len(names) != coefs.shape[1]:
        raise InputError(f"names must have one name per column ({coefs.shape[1]}); got {len(names)}.")
    lams, coefs = np.sort(lams), coefs[np.argsort(lams)]

    sizes = np.abs(coefs).max(axis=0)
    at_mark = sizes if mark is None else np.abs(coefs[np.abs(lams - number(mark, "mark")).argmin()])
    order = np.lexsort([-sizes, -at_mark])[: np.count_nonzero(sizes)]
    named, others = order[:_NAMED_LINES], order[_NAMED_LINES:]
    marker = "o" if len(lams) == 1 else ""
    ax = axes_or_new(ax)
    for rank, k in enumerate(named):
        ax.plot(lams, coefs[:, k], marker=marker, label=plain(names[k], 30), zorder=3, **line_style(rank))
    if len(others):  # one line with gaps draws far faster than thousands of lines
        with_gaps = np.vstack([coefs[:, others], np.full(len(others), np.nan)]).T.ravel()
        repeated = np.tile(np.append(lams, np.nan), len(others))
        ax.plot(repeated, with_gaps, marker=marker, color=PALE, linewidth=0.8, label=f"{len(others)} more")
    ax.plot(lams, np.zeros(len(lams)), color=INK, linewidth=0.6)
    if mark is not None:
        ax.axvline(mark, color=INK, linewidth=1, label=f"{LAMBDA} = {mark:.3g}")
    lam_axis(ax, lams)
    ax.set_ylabel(ylabel)
    if len(named) or mark is not None:
        ax.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1), handlelength=3)
    return ax


def _path_as_arrays(path: Any, coefs: Any) -> tuple[Any, Any, Any]:
    """The lams, the coefficients with any responses last, and the names if the input has some."""
    if hasattr(path, "path_"):
        lams, fits = path.alphas_, path.path_.solutions
    elif hasattr(path, "alphas") and hasattr(path, "coefs"):  # an estimator's path, in the units of X
        lams, fits = path.alphas, path.solutions
        coefs = np.moveaxis(path.coefs, 1, -1) if coefs is None else coefs
    elif isinstance(path, Path | list | tuple) and len(path) and all(isinstance(x, Solution) for x in path):
        lams, fits = [fit.lam for fit in path], path
    elif coefs is not None:
        return path, coefs, getattr(coefs, "columns", None)
    else:
        raise InputError(
            "path must come from solve_path, be a fitted CV estimator, or be lams with coefs=; "
            f"got {type(path).__name__}."
        )
    names = getattr(coefs, "columns", fits[0].problem.feature_names)
    return lams, [fit.coef for fit in fits] if coefs is None else coefs, names


def cross_validation(model: Any, ax: Any = None) -> Any:
    """The held-out loss against lambda, with its standard error and the chosen value.

    The top axis counts the selected predictors.

    Parameters
    ----------
    model : fitted GraphRegressorCV, GraphClassifierCV or GraphSurvivalCV
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> data = sg.datasets.paper_example(1, n=100, p=20)
    >>> model = sg.GraphClassifierCV(data.graph, alphas=10, cv=3).fit(data.X, data.y)
    >>> sg.plot.cross_validation(model).get_ylabel()
    'held-out deviance'
    """
    if not hasattr(model, "alphas_") or not hasattr(model, "cv_mean_"):
        raise InputError(
            f"model must be a fitted CV estimator, such as GraphRegressorCV; got {type(model).__name__}"
            f"{' before fit' * hasattr(model, 'alphas')}."
        )
    from sglmg_cvx.learn.scores import loss_name  # the other figures do not load scikit-learn

    alphas, finite = model.alphas_, np.isfinite(model.cv_mean_)
    mean, spread = (np.where(finite, x, np.nan) for x in (model.cv_mean_, model.cv_standard_error_))
    ax = axes_or_new(ax)
    if np.isfinite(spread).any():
        band = {"color": BLUE, "alpha": 0.18, "linewidth": 0, "label": "one standard error"}
        ax.fill_between(alphas, mean - spread, mean + spread, **band)
    ax.plot(alphas, mean, "o-", color=BLUE, markersize=3, label="mean")
    if not finite.all():
        along_top = {"transform": ax.get_xaxis_transform(), "label": "infinite"}
        ax.plot(alphas[~finite], np.full((~finite).sum(), 0.98), "x", color=INK, **along_top)
    ax.axvline(model.alpha_, color=INK, linewidth=1, label=f"chosen: {model.alpha_:.3g}")
    best = alphas[np.nanargmin(mean)]
    if best != model.alpha_:
        ax.axvline(best, color=INK, linewidth=1, linestyle=":", label=f"least loss: {best:.3g}")
    lam_axis(ax, alphas)
    ax.set_ylabel(f"held-out {plain(loss_name(model.scoring))}")
    counted = np.unique(np.linspace(0, len(alphas) - 1, 10).round().astype(int))
    top = ax.secondary_xaxis("top", xlabel="selected predictors")
    top.set_xticks(alphas[counted], [len(fit_of(model.path_.solutions[i]).ranking) for i in counted])
    top.minorticks_off()
    ax.legend(frameon=False, fontsize="small")
    return ax
