"""The G,d-norm from both sides, for one vector per row. The parts and the witness are untrusted."""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Balls
from sglmg_cvx.model.penalty import Penalty
from sglmg_cvx.proof.norm_bounds import dual_norm_above, norm_above


def norm_interval(
    penalty: Penalty, beta: Balls, ids: Array, parts: Array, witness: Array
) -> tuple[Array, Array]:
    """`arb` balls whose lower ends are at most ||beta||_{G,d}, and balls whose upper ends are at least it.

    `parts` holds W_j[N_j] for each of the groups `ids`, end to end. beta must be zero on the fixed columns.
    """
    kind, roles = type(beta), penalty.roles(1.0)

    # 1. From above: any parts, with what they leave of beta at its cheapest price.
    groups, weights = penalty.groups.take(ids), penalty.weights[ids]
    upper = norm_above(beta, kind(parts), groups, weights, roles.price).to_arb()[:, 0]

    # 2. From below, by Hoelder: u'beta over the dual norm of u, for any u on the penalised columns.
    lower = upper * 0
    u = np.where(roles.penalized, witness, 0.0)
    rows = np.flatnonzero((u != 0).any(axis=1))
    if len(rows):
        dual = kind(u[rows])
        product = (dual * beta[rows]).total().to_arb()
        size = dual_norm_above(dual, roles.groups, roles.weights).to_arb()[:, 0]
        lower[rows] = product / size  # a negative product gives a negative bound, which holds too
    return lower, upper
