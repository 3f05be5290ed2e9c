"""The dual problem that gives both the norm and its proximal operator, scaled so that no number exceeds 1.

    maximise  sum_k (b_k u_k - shift_k u_k^2 / 2)   subject to   A u^2 <= 1,   one constraint per group.

Let price_k be the least weight of a group that holds column k. Then u_k is the dual vector over price_k,
b_k is |beta_k| price_k over its largest value, and A_jk = (price_k / d_j)^2 for k in N_j.

The constraints' multipliers tau >= 0 give u = b / cover, where cover = shift + A' tau. They minimise
sum_k b_k u_k + sum_j tau_j. For the norm the shift is 0, and tau_j is then group j's cost, d_j ||W_j||.
A group's load is its entry of A u^2: at the optimum it is 1 where tau_j > 0, and at most 1 elsewhere.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.groups import Groups

NEGLIGIBLE = 1e-60  # an entry of b below this is left out; its cube would underflow in a Hessian


@dataclass(frozen=True, eq=False)
class DualProblem:
    """One vector's problem, on its support and on the groups that meet the support."""

    groups: Groups
    entries: Array  # of A, in the layout of `groups.members`
    b: Array
    shift: Array
    ids: Array  # the positions of these groups among all groups
    columns: Array  # the positions of these columns among all columns

    def loads(self, s: Array) -> Array:
        """A s."""
        return np.bincount(self.groups.owners, self.entries * s[self.groups.members], len(self.groups))

    def spread(self, tau: Array) -> Array:
        """A' tau."""
        return np.bincount(self.groups.members, self.entries * tau[self.groups.owners], len(self.b))

    def cover(self, tau: Array) -> Array:
        """shift + A' tau."""
        return self.shift + self.spread(tau)

    def merit(self, tau: Array) -> float:
        """The function of the multipliers that is minimised."""
        return self.b @ (self.b / self.cover(tau)) + tau.sum()


def dual_problems(groups: Groups, entries: Array, b: Array, shift: Array) -> DualProblem:
    """One block-diagonal problem for all the rows of b. Row i has the columns i p to i p + p - 1."""
    (rows, p), used = b.shape, b > NEGLIGIBLE
    row, entry = used[:, groups.members].nonzero()
    columns, owners = np.flatnonzero(used), row * len(groups) + groups.owners[entry]
    starts = np.flatnonzero(np.diff(owners, prepend=-1, append=rows * len(groups)))
    members = (used.cumsum() - 1)[row * p + groups.members[entry]]
    return DualProblem(
        Groups(members, starts, len(columns)),
        entries[entry],
        b[used],
        shift[used],
        owners[starts[:-1]],
        columns,
    )
