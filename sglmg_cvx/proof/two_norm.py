"""Bounds for `sum_i v_i loss + lam ||beta||_{G,d} + mu ||bends * beta||_{G,d}`.

The subgradients of a sum are the sums of subgradients. So a residual r is feasible in the dual if
`X'(v r) = u + bends * w` for some u of dual norm at most lam and some w of dual norm at most mu.
"""

from __future__ import annotations

from importlib import import_module

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.balls.scalars import float_below
from sglmg_cvx.proof.bounds import Point, evaluating
from sglmg_cvx.proof.certificate import Certificate, rounded
from sglmg_cvx.proof.norm_bounds import dual_norm_above, norm_above
from sglmg_cvx.proof.orthogonal import Basis, orthogonal_enclosure


def certify_two_norms(
    data: Data,
    bends: Array,
    lam: float,
    mu: float,
    point: Point,
    witness: tuple[Array, Array],
    scale: float,
    bits: int | None = None,
) -> Certificate:
    """Bounds that hold whatever the point and the witness, the pair (r, w), may be."""
    groups, weights, (residual, w) = data.groups, data.group_weights, witness
    if not (lam > 0 and mu >= 0 and data.roles(lam).penalized.all()) or data.ridge.any():
        raise InputError("The two-norm proof needs lam > 0, mu >= 0, every column penalised and no ridge.")
    with evaluating(data, bits) as evaluator:
        kind = evaluator.kind

        # 1. The objective with one norm, plus the second norm.
        bent = kind(point.coef[None]) * kind(bends)
        parts = kind((point.coef * bends)[None, groups.members])
        second = norm_above(bent, parts, groups, weights, groups.smallest_weight(weights))
        upper = evaluator.upper(np.array([lam]), [point])[0] + mu * second.to_arb()[0, 0]

        # 2. Make r exactly orthogonal to the intercept.
        ones, weighted = data.with_intercept(data.flat_columns(lam)), data.loss.weights
        guess = import_module("sglmg_cvx.solver.dual_guess").nearly_orthogonal  # TRANSITION
        whitening, start, moves = guess(kind(residual[None]), ones, weighted, data.loss.room(residual[None]))
        r = (
            orthogonal_enclosure(Basis(ones, weighted, whitening), kind(start), moves)
            if ones.size
            else kind(start)
        )

        # 3. Let u be what w leaves of X'(v r). With mu = 0, w must be zero.
        u = (evaluator.weighted(r) @ kind(data.X)) * kind.around(1 / evaluator.total_weight)
        limited = [(u - kind(w) * kind(bends), lam), (kind(w[None]), mu)] if mu else [(u, lam)]

        # 4. Shrink r, u and w together until both dual norms are within their limits.
        room = [arb(limit) / dual_norm_above(x, groups, weights).to_arb()[0, 0] for x, limit in limited]
        factor = min(1.0, *map(float_below, room))
        r = (r * factor).only_where(np.array(factor >= 0))
        return rounded((-data.loss.conjugate(r) - data.loss.mean(r * data.offset)).to_arb()[0], upper, scale)
