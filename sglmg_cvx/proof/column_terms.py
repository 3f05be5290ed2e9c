"""h_k(b) = lam c_k |b| + ridge_k b^2 / 2 for lower_k <= b <= upper_k, and its conjugate.

Each function takes balls with a row for each lam and an entry for each of `columns`.
"""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import B, Balls
from sglmg_cvx.model.penalty import Penalty
from sglmg_cvx.proof.balls.scalars import to_arb


def _ridge(penalty: Penalty, columns: Array, ridges: Array | None) -> Array:
    return (penalty.ridge if ridges is None else ridges)[..., columns]


def column_terms(penalty: Penalty, lams: Array, beta: Balls, columns: Array, ridges: Array | None) -> Array:
    """`arb` balls that hold sum_k h_k(beta_k), if beta is within its bounds."""
    value, ridge = to_arb(np.zeros(len(lams))), _ridge(penalty, columns, ridges)
    if ridge.any():
        value = value + (beta * beta * ridge).total().to_arb() / 2
    if penalty.l1_weights[columns].any():
        finite = np.where(lams < np.inf, lams, 0.0)  # an infinite lam fixes those columns at zero
        value = value + (beta.maximum(-beta) * penalty.l1_weights[columns]).total().to_arb() * to_arb(finite)
    return value


def within_bounds(penalty: Penalty, beta: Balls, columns: Array) -> tuple[Array, Array]:
    """The rows that are proved to be within the bounds, and those that are proved not to be."""
    inside, outside = np.ones(beta.shape[0], dtype=bool), np.zeros(beta.shape[0], dtype=bool)
    for values, limits in ((beta, penalty.upper[columns]), (-beta, -penalty.lower[columns])):
        limited = np.flatnonzero(limits < np.inf)
        values, limits = values[:, limited], limits[limited]
        mid, rad = values.in_floats()
        exact = np.full(mid.shape, True if rad is None else rad == 0)  # a difference would have a radius
        inside &= np.where(exact, mid <= limits, (-values + limits).is_nonnegative()).all(axis=1)
        outside |= np.where(exact, mid > limits, (values - limits).is_positive()).any(axis=1)
    return inside, outside


def conjugates(penalty: Penalty, lams: Array, a: B, columns: Array, ridges: Array | None) -> B:
    """Balls that hold at least h_k*(a_k), the supremum over b of a_k b - h_k(b).

    They are NaN unless a_k is strictly inside the domain of h_k*: that is how existence is proved.
    """
    ridge = a.of(_ridge(penalty, columns, ridges))
    if not penalty.has_kinks:
        return a * a / ridge * 0.5
    l1_weights, curved = penalty.roles(lams[0]).l1_weights[columns], ridge.is_positive()
    kink = a.of(lams[:, None]) * l1_weights if l1_weights.any() else 0.0

    def one_side(slope: B, reach: Array) -> B:
        """The supremum of slope b - ridge b^2 / 2 over 0 <= b <= reach."""
        rise, limited = slope.maximum(0.0), reach < np.inf
        end, peak = a.of(reach), rise / ridge
        best = peak.minimum(end).where(limited, peak).where(curved, end)
        return (best * (rise - best * ridge * 0.5)).where(~(-slope).is_positive() & (reach > 0), 0.0)

    return one_side(a - kink, penalty.upper[columns]) + one_side(-a - kink, -penalty.lower[columns])
