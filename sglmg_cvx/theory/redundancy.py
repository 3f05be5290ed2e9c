"""Groups whose removal leaves the norm as it is.

In s = u^2 the dual ball is the polytope {s >= 0 : sum(s[N_j]) <= d_j^2 for all j}. Group j is redundant if
the other inequalities imply its own. Lying inside a larger group is neither enough nor needed for that.
"""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from scipy.optimize import milp

from sglmg_cvx.model.groups import Groups
from sglmg_cvx.norm.decomposition import TIE


def needed_groups(groups: Groups, weights: Array) -> Array:
    """A mask of groups that define the same norm, none of which can go. The groups must be distinct."""
    holders = Groups.from_pairs(groups.members, groups.owners, groups.n_columns, len(groups))
    needed = np.ones(len(groups), dtype=bool)
    for j in np.flatnonzero(weights > 0):
        needed[j] = False
        needed[j] = _cuts(holders.take(groups[j]), needed, weights, weights[j])
    return needed


def _cuts(holders: Groups, others: Array, weights: Array, weight: float) -> bool:
    """Whether the mask `others` allows sum(s) > weight^2. `holders` lists each column's groups."""
    holders = holders.keeping(others)
    if not holders.sizes.all():
        return True
    rivals, rows, overlaps = np.unique(holders.members, return_inverse=True, return_counts=True)
    room = np.minimum(weights[rivals] / weight, 2.0) ** 2  # any room above 1 lets the sum pass 1
    if (room[overlaps == len(holders)] <= 1 + TIE).any():
        return False
    even_shares = np.minimum.reduceat((room / overlaps)[rows], holders.starts[:-1])
    if even_shares.sum() > 1 + TIE:  # a feasible point, which settles most groups
        return True
    matrix = sparse.csr_array((np.ones(len(rows)), (rows, holders.owners)))
    # In units of 1e-4, so that HiGHS's absolute tolerance of 1e-7 lies below TIE.
    most = -milp(-np.ones(len(holders)), constraints=(matrix, -np.inf, room * 1e4)).fun / 1e4
    return bool(most > 1 + TIE)
