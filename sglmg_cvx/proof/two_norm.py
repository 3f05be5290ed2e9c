"""Bounds for `sum_i v_i loss + lam ||beta||_{G,d} + mu ||bends * beta||_{G,d}`.

The subgradients of a sum are the sums of subgradients. So a residual r is feasible in the dual if
`X'(v r) = u + bends * w` for some u of dual norm at most lam and some w of dual norm at most mu.
"""

from __future__ import annotations

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.arithmetic import Balls
from sglmg_cvx.model.data import Data, Point
from sglmg_cvx.proof.balls.scalars import float_below
from sglmg_cvx.proof.dual import DualGuess
from sglmg_cvx.proof.norm_bounds import dual_norm_above, norm_above
from sglmg_cvx.proof.orthogonal import Basis, orthogonal_enclosure
from sglmg_cvx.proof.primal import upper_bound


def two_norm_bounds(
    data: Data,
    kind: type[Balls],
    bends: Array,
    lam: float,
    mu: float,
    point: Point,
    guess: DualGuess,
    w: Array,
) -> tuple[arb, arb]:
    """A lower and an upper bound that hold whatever the point, the guess of r, and w may be."""
    loss, groups, weights = data.loss, data.penalty.groups, data.penalty.weights
    if not (lam > 0 and mu >= 0 and data.roles(lam).penalized.all() and data.intercept):
        raise InputError("The two-norm proof needs lam > 0, mu >= 0, an intercept and no free column.")

    # 1. The objective with one norm, plus the second norm.
    bent = kind(point.coef[None]) * bends
    parts = kind((point.coef * bends)[None, groups.members])
    second = norm_above(bent, parts, groups, weights, groups.smallest_weight(weights))
    upper = upper_bound(data, kind, np.array([lam]), [point])[0] + mu * second.to_arb()[0, 0]

    # 2. Make r exactly orthogonal to the intercept. Any column terms are left out, as they are not negative.
    ones = Basis(np.ones((len(loss.y), 1)), loss.weights, guess.whitening)
    r = orthogonal_enclosure(ones, kind(guess.witness), guess.moves)

    # 3. Let u be what w leaves of X'(v r). With mu = 0, w must be zero.
    u = data.design.transposed_times(loss.weighted(r)) / loss.total_weight(r)
    limited = [(u - kind(w) * bends, lam), (kind(w[None]), mu)] if mu else [(u, lam)]

    # 4. Shrink r, u and w together until both dual norms are within their limits.
    room = [arb(limit) / dual_norm_above(x, groups, weights).to_arb()[0, 0] for x, limit in limited]
    r = r * max(0.0, min(1.0, *map(float_below, room)))
    return (-loss.conjugate(r) - loss.mean(r * data.offset)).to_arb()[0], upper
