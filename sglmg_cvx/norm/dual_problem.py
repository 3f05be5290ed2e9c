"""The norm and its proximal operator as one dual problem, in units where every number is at most 1.

    maximise  sum_k (b_k u_k - shift_k u_k^2 / 2)   subject to   A u^2 <= 1.

With price_k the least weight of a group that holds column k, u_k is the dual witness over price_k,
b_k is |beta_k| price_k over its largest value, and A_jk = (price_k / d_j)^2 for k in N_j. The multipliers
tau >= 0 give u = b / (shift + A' tau), and minimise sum_k b_k u_k + sum_j tau_j. The norm has no shift,
and tau_j is then what group j costs: d_j ||W_j||.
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
    ids: Array  # which of the original groups these are
    columns: Array  # and which columns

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
        """What the multipliers minimise. Without a shift it is at least twice the norm."""
        return self.b @ (self.b / self.cover(tau)) + tau.sum()


def dual_problems(groups: Groups, entries: Array, b: Array, shift: Array) -> DualProblem:
    """The problems of all the rows of b, side by side as one. Row i has the columns i p to i p + p - 1."""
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
