"""The parts of a vector, from its multipliers: W_jk = beta_k t_j / z_k, where z = E't."""

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.groups import Groups


def share_out(groups: Groups, beta: Array, shares: Array) -> Array:
    """Every W_j[N_j], end to end: each beta_k is divided among its groups in proportion to `shares`.

    `shares` has one value per entry of `groups.members`, usually `t[groups.owners]`. A column with no share
    gets no part. The arrays hold floats or `arb` numbers, for one vector or for one vector per row.
    """
    totals = np.zeros(beta.shape, dtype=shares.dtype)
    np.add.at(totals.T, groups.members, shares.T)
    totals = np.where(totals == 0, 1.0, totals)
    return shares / totals[..., groups.members] * beta[..., groups.members]
