"""Figures along a grid of lam."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, NullFormatter
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.arguments import floats, number, vector
from sglmg_cvx.plot.style import INK, PALE, axes_or_new, line_style, plain
from sglmg_cvx.solver.solution import Path

_NAMED_LINES = 10


def lam_axis(ax: Any, lams: Array, label: str = r"$\lambda$") -> None:
    """A log scale that falls to the right, so that the model grows as one reads. It has room for lam = 0."""
    if (lams > 0).all():
        ax.set_xscale("log")
        if 3 < lams.max() / lams.min() <= 1000:  # the default labels collide over so short a range
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            ax.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    elif lams.any():
        ax.set_xscale("symlog", linthresh=lams[lams > 0].min(), linscale=0.3)
    ax.xaxis.set_inverted(True)
    ax.set_xlabel(label)


def coefficient_path(
    path: Any,
    ax: Any = None,
    *,
    coefs: Any = None,
    names: Sequence[Any] | None = None,
    mark: float | None = None,
) -> Any:
    """Each coefficient against lam. The ten largest are named, and the rest are grey.

    `path` is a `Path`, or its lams with `coefs` as one row per lam. `mark` draws a line at one lam.
    """
    if isinstance(path, Path) and len(path):
        names = path[0].problem.feature_names if names is None else names
        path, coefs = path.lams, path.coefs if coefs is None else coefs
    elif coefs is None:
        raise InputError(
            f"path must come from solve_path, or be lams with coefs=; got {type(path).__name__}."
        )
    lams, coefs = vector(path, "path", None, "lam", nonnegative=True), floats(coefs, "coefs")
    if coefs.ndim != 2 or len(coefs) != len(lams) or not coefs.size:
        raise InputError(f"coefs must have one row per lam ({len(lams)}); got shape {coefs.shape}.")
    names = list(range(coefs.shape[1]) if names is None else names)
    if len(names) != coefs.shape[1]:
        raise InputError(f"names must have one name per column ({coefs.shape[1]}); got {len(names)}.")
    lams, coefs = np.sort(lams), coefs[np.argsort(lams)]

    ax, sizes = axes_or_new(ax), np.abs(coefs).max(axis=0)
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    named, others = order[:_NAMED_LINES], order[_NAMED_LINES:]
    marker = "o" if len(lams) == 1 else ""
    for rank, k in enumerate(named):
        ax.plot(lams, coefs[:, k], marker=marker, label=plain(names[k]), zorder=3, **line_style(rank))
    if len(others):  # one line with gaps draws far faster than thousands of lines
        with_gaps = np.vstack([coefs[:, others], np.full(len(others), np.nan)]).T.ravel()
        repeated = np.tile(np.append(lams, np.nan), len(others))
        ax.plot(repeated, with_gaps, marker=marker, color=PALE, linewidth=0.8, label=f"{len(others)} more")
    ax.plot(lams, np.zeros(len(lams)), color=INK, linewidth=0.6)
    if mark is not None:
        ax.axvline(number(mark, "mark"), color=INK, linewidth=1, label=rf"$\lambda$ = {mark:.3g}")
    lam_axis(ax, lams)
    ax.set_ylabel("coefficient")
    if len(named) or mark is not None:
        ax.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1), handlelength=3)
    return ax
