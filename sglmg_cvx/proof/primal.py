"""The upper bound: the objective at a point.

Like the lower bound, it takes several lams at once, all zero, all infinite, or all positive and finite, and
gives one `arb` ball for each. `ridges` may replace the penalty's ridge term by one for each lam.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import B, Balls
from sglmg_cvx.model.data import Data, Point
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.proof.balls.scalars import to_arb
from sglmg_cvx.proof.column_terms import column_terms, within_bounds
from sglmg_cvx.proof.norm_bounds import norm_above


def upper_bound(
    data: Data, kind: type[Balls], lams: Array, points: Sequence[Point], ridges: Array | None = None
) -> Array:
    """Balls whose upper ends are at least P at the points."""
    penalty, roles = data.penalty, data.roles(lams[0])
    intercepts = np.array([point.intercept for point in points])
    coef = np.array([point.coef for point in points])
    nonzero = ~(coef == 0)
    ids = np.intersect1d(np.concatenate([point.groups for point in points]), roles.ids)
    groups = penalty.groups.take(ids)  # the parts of other groups are left to the remainder
    columns = np.flatnonzero(nonzero.any(axis=0) | groups.covered())
    beta = kind(coef[:, columns])

    # 1. The loss and the column terms.
    value = without_norm(data, lams, data.eta(intercepts, beta, columns), beta, columns, ridges)

    # 2. The norm, from the parts. Free columns cost nothing.
    if len(roles.ids):
        parts = kind(_aligned_parts(penalty.groups, points, ids))
        norm = norm_above(beta, parts, groups.renumbered(columns), penalty.weights[ids], roles.price[columns])
        value = value + to_arb(lams) * norm.to_arb()[:, 0]

    # 3. P is infinite outside the bounds, and at a column or an intercept that the model does not have.
    allowed = within_bounds(penalty, beta, columns)[0] & ~nonzero[:, roles.fixed].any(axis=1)
    return np.where(allowed & (data.intercept | (intercepts == 0)), value, to_arb(np.nan))


def without_norm(
    data: Data, lams: Array, eta: B, beta: B, columns: Array, ridges: Array | None = None
) -> Array:
    """Balls that hold the loss plus the column terms, for coefficients that are zero outside `columns`."""
    return data.loss.value(eta).to_arb() + column_terms(data.penalty, lams, beta, columns, ridges)


def _aligned_parts(groups: Groups, points: Sequence[Point], ids: Array) -> Array:
    """One row for each point, with its parts of the groups `ids` end to end."""
    positions, _ = groups.entries(ids)
    slot = np.full(len(groups.members), len(positions))  # one spare column takes what is not wanted
    slot[positions] = np.arange(len(positions))
    dtype = np.result_type(float, *{point.parts.dtype for point in points})
    parts = np.zeros((len(points), len(positions) + 1), dtype=dtype)
    for row, point in zip(parts, points, strict=True):
        row[slot[groups.entries(point.groups)[0]]] = point.parts
    return parts[:, :-1]
