"""Survival curves of a fitted Cox model."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import stats

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import whole_number
from sglmg_cvx.inputs.responses import checked_responses
from sglmg_cvx.inputs.rows import check_rows
from sglmg_cvx.plot.style import GREY, axes_or_new, line_style, plain

MOST_CURVES = 10
_MOST_TIMES = 400


def survival_curves(
    model: Any,
    X: Any,
    ax: Any = None,
    *,
    y: Any = None,
    risk_groups: int | None = None,
    offset: Any = None,
    strata: Any = None,
) -> Any:
    """Predicted survival against time: for each row of a short X, or averaged over groups of equal risk.

    Parameters
    ----------
    model : fitted GraphSurvival or GraphSurvivalCV
    X : array-like of shape (n, p)
    ax : matplotlib Axes, optional
    y : array-like of shape (n, 2), optional
        The times and events of these rows. Each group's Kaplan-Meier curve is then drawn as a thin line. On
        the training rows those lie further apart than they would on new ones.
    risk_groups : int, optional
        The rows are cut into this many groups at quantiles of their risk scores. By default, up to 10 rows
        without `y` get a curve each, and otherwise there are 3 groups.
    offset, strata : array-like, optional
        As in `predict_survival`.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((60, 3))
    >>> y = np.column_stack([rng.exponential(np.exp(-X[:, 0])), rng.random(60) < 0.8])
    >>> ax = sg.plot.survival_curves(sg.GraphSurvival().fit(X, y), X, risk_groups=2)
    >>> [line.get_label() for line in ax.lines]
    ['lowest risk (30 rows)', 'highest risk (30 rows)']
    """
    if not hasattr(model, "baseline_hazard_"):
        raise InputError(
            f"model must be a fitted GraphSurvival or GraphSurvivalCV; got {type(model).__name__}."
        )
    times = np.unique(model.baseline_hazard_["time"]) if model.baseline_is_exact_ else model.times_
    times = np.unique(np.quantile(times, np.linspace(0, 1, _MOST_TIMES), method="nearest"))
    curves = model.predict_survival(X, times, offset, strata)
    observed = None if y is None else _times_and_events(model, X, y, len(curves))
    if risk_groups is None and y is None and len(curves) <= MOST_CURVES:
        groups = [(plain(name, 30), np.array([i])) for i, name in enumerate(curves.index)]
    else:
        count = whole_number(
            3 if risk_groups is None else risk_groups, "risk_groups", least=1, most=MOST_CURVES
        )
        groups = _by_risk(model.predict(X, offset), count)

    ax, start = axes_or_new(ax, (7, 4)), min(0.0, times[0])
    for rank, (label, rows) in enumerate(groups):
        style = line_style(rank)
        ax.step([start, *times], [1, *curves.iloc[rows].mean()], where="post", lw=2, label=label, **style)
        if observed is not None:
            censored = stats.CensoredData.right_censored(observed[rows, 0], observed[rows, 1] == 0)
            found = stats.ecdf(censored).sf
            ax.step(
                [start, *found.quantiles], [1, *found.probabilities], where="post", lw=0.7, c=style["color"]
            )
    if observed is not None:
        ax.plot([], [], lw=0.7, color=GREY, label="observed (Kaplan-Meier)")
    ax.set(xlabel="time", ylabel="predicted probability of survival", xlim=(start, None), ylim=(0, 1.02))
    ax.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1), handlelength=3)
    return ax


def _times_and_events(model: Any, X: Any, y: Any, n: int) -> Array:
    check_rows(X, y=y)
    observed = checked_responses(y, None, model.solution_.problem.family, n).y
    if observed.shape[1] != 2:
        raise InputError("y must have the columns (time, event) for Kaplan-Meier curves; it has start times.")
    return observed


def _by_risk(risks: Array, count: int) -> list[tuple[str, Array]]:
    """Rows with the same risk score stay together, so there may be fewer groups than `count`."""
    levels = np.searchsorted(np.quantile(risks, np.arange(1, count) / count), risks)
    members = [np.flatnonzero(levels == level) for level in np.unique(levels)]
    between = ["middle risk"] if len(members) == 3 else [f"risk group {k}" for k in range(2, len(members))]
    names = ["lowest risk", *between, "highest risk"] if len(members) > 1 else ["all"]
    return [(f"{name} ({len(rows):,} rows)", rows) for name, rows in zip(names, members, strict=True)]
