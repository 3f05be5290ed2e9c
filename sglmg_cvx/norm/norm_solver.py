"""Finds the norm, the parts and the dual witness of vectors in floating point. Nothing here is proved."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import CertificationError
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.model.penalty import Penalty
from sglmg_cvx.norm.dual_problem import DualProblem, dual_problems
from sglmg_cvx.norm.interior_point import follow_central_path
from sglmg_cvx.norm.projected_newton import FULL_PRECISION, MOST_ACTIVE_GROUPS, pruned, refine
from sglmg_cvx.solver.parts import share_out

_LEAST_SHARE = 2e-14  # at a tie, a group that is not needed keeps a share of about this size
_SUBNORMAL = 1e-320
_ENTRIES_PER_BATCH = 50_000


@dataclass(frozen=True, eq=False)
class Split:
    """The decompositions of some vectors, one row each."""

    tau: Array  # d_j ||W_j|| in units of `size`, for each group of the `NormSolver`
    witness: Array  # a vector of dual norm 1
    size: Array
    lower: Array  # the norm lies between these, up to rounding
    upper: Array

    def loose(self, tol: float) -> Array:
        """The rows whose norm is not yet known to this relative error."""
        return np.flatnonzero(~(self.lower >= self.upper * (1 - tol) - _SUBNORMAL))

    def crossed(self, tol: float) -> Array:
        """The rows whose lower bound exceeds the upper one by more than this relative error."""
        return np.flatnonzero(self.lower > self.upper * (1 + tol) + _SUBNORMAL)

    def __getitem__(self, rows: Array) -> Split:
        return Split(**{name: values[rows] for name, values in vars(self).items()})

    def amended(self, rows: Array, redo: Callable[[Array], Split]) -> Split:
        """A copy in which `redo(rows)` replaces these rows."""
        if len(rows) == 0:
            return self
        fields = {name: values.copy() for name, values in vars(self).items()}
        for name, values in vars(redo(rows)).items():
            fields[name][rows] = values
        return Split(**fields)


class NormSolver:
    """Works on the penalised columns, and on the cheapest of each set of identical groups over them."""

    def __init__(self, penalty: Penalty) -> None:
        roles = penalty.roles(1.0)
        self.penalty, self.roles = penalty, roles
        kept = np.unique(roles.groups.representatives(roles.weights))
        self.ids, self.groups, self.weights = roles.ids[kept], roles.groups.take(kept), roles.weights[kept]
        self.price = roles.price
        self.entries = (self.price[self.groups.members] / self.weights[self.groups.owners]) ** 2
        self.matrix = self.groups.matrix(self.entries)

    def scaled(self, vectors: Array) -> tuple[Array, Array]:
        """b, and its unit. The largest entry is divided out first, so that no product overflows."""
        sizes = np.where(self.roles.penalized, np.abs(vectors), 0.0)
        largest = sizes.max(axis=1, keepdims=True)
        b = sizes / np.where(largest > 0, largest, 1.0) * self.price
        unit = b.max(axis=1, keepdims=True)
        return b / np.where(unit > 0, unit, 1.0), (unit * largest)[:, 0]

    def dual_problem(self, vector: Array, step: float = 0.0) -> tuple[DualProblem, float]:
        """The norm's dual problem and its unit; with a step, those of the proximal operator."""
        b, (size,) = self.scaled(vector[None])
        shift = (self.price * math.sqrt(step) / np.sqrt(size)) ** 2 if step else np.zeros(len(vector))
        return dual_problems(self.groups, self.entries, b, shift[None]), size

    def roughly(self, vectors: Array) -> Split:
        """Many vectors at once, with no exact zeros. A few may be left `loose`."""
        b, size = self.scaled(vectors)
        tau, u = np.zeros((len(b), len(self.groups))), np.zeros(b.shape)
        nonzero, count = np.flatnonzero(size), max(1, _ENTRIES_PER_BATCH // max(len(self.entries), 1))
        for start in range(0, len(nonzero), count):
            rows = nonzero[start : start + count]
            dual = dual_problems(self.groups, self.entries, b[rows], 0 * b[rows])
            row, column = np.divmod(dual.columns, b.shape[1])
            owner, group = np.divmod(dual.ids, len(self.groups))
            tau[rows[owner], group], u[rows[row], column] = follow_central_path(
                dual, row, owner, FULL_PRECISION
            )
        return self.split(vectors, tau, u)

    def exactly(self, vectors: Array) -> Split:
        """Each vector to full precision, with exact zeros."""
        tau = np.zeros((len(vectors), len(self.groups)))
        for row, vector in zip(tau, vectors, strict=True):
            dual, _ = self.dual_problem(vector)
            row[dual.ids] = optimal_multipliers(dual)[0]
        return self.split(vectors, tau)

    def from_costs(self, vectors: Array, costs: Array, steps: int) -> Split:
        """Some Newton steps from a guess at each d_j ||W_j||."""
        tau = np.zeros(costs.shape)
        for i in np.flatnonzero(vectors[:, self.roles.penalized].any(axis=1)):
            dual, size = self.dual_problem(vectors[i])
            tau[i, dual.ids] = refine(dual, costs[i, dual.ids] / size, steps)[0]
        return self.split(vectors, tau)

    def split(self, vectors: Array, tau: Array, u: Array | None = None) -> Split:
        """The bounds that these multipliers give. By default they give u too."""
        b, size = self.scaled(vectors)
        cover = tau @ self.matrix
        implied = np.divide(b, cover, out=np.zeros(b.shape), where=cover > 0)
        u = implied if u is None else u
        heaviest = np.sqrt((self.matrix @ (u * u).T).max(axis=0, initial=0.0))
        u = u / np.where(heaviest > 0, heaviest, 1.0)[:, None]
        upper = np.sqrt((b * implied).sum(axis=1) * tau.sum(axis=1)) + (b * (cover == 0)).sum(axis=1)
        return Split(tau, np.sign(vectors) * u * self.price, size, (b * u).sum(axis=1) * size, upper * size)

    def parts(self, vectors: Array, tau: Array) -> tuple[Array, Array]:
        """The groups that some row uses, and their W_j[N_j] end to end. It works on `arb` too."""
        used = np.flatnonzero((tau != 0).any(axis=0))
        groups = self.penalty.groups.take(self.ids[used])
        ratios = self.price[groups.members] / self.weights[used][groups.owners]
        shares = tau[:, used][:, groups.owners] * ratios * ratios
        return self.ids[used], share_out(groups, vectors, shares)

    def latent(self, vector: Array, tau: Array) -> Array:
        """W in the layout of (7). A free or negligible entry goes whole into its cheapest group."""
        groups, (ids, parts) = self.penalty.groups, self.parts(vector[None], tau[None])
        latent = np.zeros(len(groups.members))
        latent[groups.entries(ids)[0]] = parts[0]
        left = (
            (np.bincount(groups.members, latent, len(vector)) == 0)
            & (vector != 0)
            & ~self.penalty.unpenalized
        )
        entries = np.flatnonzero(left[groups.members])
        entries = entries[np.argsort(self.penalty.weights[groups.owners[entries]], kind="stable")]
        columns, first = np.unique(groups.members[entries], return_index=True)
        latent[entries[first]] = vector[columns]
        return latent + 0.0

    def prox(self, vector: Array, step: float) -> Array:
        dual, _ = self.dual_problem(vector, step)
        result = np.where(self.roles.free, vector, 0.0)
        if dual.loads((dual.b / dual.shift) ** 2).max(initial=0.0) > 1:
            tau, error = optimal_multipliers(dual)
            if error > 10 * FULL_PRECISION:
                raise CertificationError(f"The proximal step stalled at a relative error of {error:.2g}.")
            result[dual.columns] = vector[dual.columns] * (dual.spread(tau) / dual.cover(tau))
        return result + 0.0


def suits_newton(groups: Groups, count: int) -> bool:
    """Whether dense Newton on each of `count` vectors beats the sparse interior-point method on them all."""
    if len(groups.members) > max(4 * len(groups), 300):  # the sparse factors would fill in
        return len(groups) <= MOST_ACTIVE_GROUPS
    return count < 4 and len(groups) <= 300


def optimal_multipliers(dual: DualProblem) -> tuple[Array, float]:
    """Newton alone if that converges, or else from an interior point. Also returns `refine`'s error."""
    tau, error = np.zeros(len(dual.groups)), math.inf
    if suits_newton(dual.groups, 1):
        tau, error = refine(dual, tau, 20)
    if error > FULL_PRECISION:
        inside, u = follow_central_path(dual, 0 * dual.columns, 0 * dual.ids, FULL_PRECISION)
        tau, error = refine(dual, pruned(dual, inside, 1 - dual.loads(u * u)), 300)
    return pruned(dual, tau, _LEAST_SHARE), error
