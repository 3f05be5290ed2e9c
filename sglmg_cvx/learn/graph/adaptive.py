"""Adaptive group weights: d_j over the size of a pilot fit on group j, to some power.

They stay bounded on the true support and diverge off it, which Theorem 6 asks for.
"""

from __future__ import annotations

from numbers import Number
from typing import Any

import numpy as np
from numpy import ndarray as Array
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import LARGEST_VALUE, floats, vector
from sglmg_cvx.inputs.columns import in_order
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.solver.problem import Problem


def pilot_sizes(pilot: Any, rows: Rows) -> tuple[Array, list[float]]:
    """The sizes of the given coefficients, or of a copy of an estimator fitted to these rows.

    With them come the relative gaps of the fits that this took, if the estimator is one of ours.
    """
    gaps: list[float] = []
    if isinstance(pilot, str | Number):
        raise InputError(
            f"adaptive must be True, False, an estimator or a pilot's coefficients; got {pilot!r}."
        )
    if hasattr(pilot, "fit"):
        needed = {"sample_weight": rows.weights} if rows.is_weighted else {}
        needed |= {"offset": rows.offset} if rows.offset.any() else {}
        needed |= {} if rows.strata is None else {"strata": rows.strata}
        for name in needed:
            if not has_fit_parameter(pilot, name):
                raise InputError(f"adaptive must be an estimator whose fit takes {name}; got {pilot!r}.")
        fitted = clone(pilot).fit(rows.table(), rows.y, **needed)
        if not hasattr(fitted, "coef_"):
            raise InputError(f"adaptive must be an estimator that has coef_ once fitted; got {pilot!r}.")
        pilot, gaps = fitted.coef_, getattr(fitted, "_all_gaps", [])
    pilot = floats(in_order(pilot, rows.columns, "adaptive"), "adaptive", "column")
    p = rows.X.shape[1]
    return np.abs(
        vector(sizes_by_column(pilot.T) if pilot.shape[1:] == (p,) else pilot, "adaptive", p, "column")
    ), gaps


def sizes_by_column(coef: Array) -> Array:
    """For coefficients of shape (p,) or (p, K), the root mean square of each row."""
    rows = coef.reshape(len(coef), -1)
    return np.hypot.reduce(np.abs(rows), axis=1) / np.sqrt(rows.shape[1])


def adaptive_weights(problem: Problem, pilot: Array, power: float) -> Array:
    """The size is the root mean square over the penalised members. A size of zero removes the group."""
    groups, weights = problem.groups.keeping(~problem.unpenalized), problem.group_weights.copy()
    adapted = (groups.sizes > 0) & (weights > 0)
    with np.errstate(divide="ignore", over="ignore"):
        weights[adapted] /= (groups.norms(pilot)[adapted] / np.sqrt(groups.sizes[adapted])) ** power
    return np.where(weights > LARGEST_VALUE, np.inf, weights)
