"""Choosing how the Newton system is solved, and holding columns at their kinks and bounds."""

from __future__ import annotations

import math

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.losses.contract import Hessian
from sglmg_cvx.solver import settings
from sglmg_cvx.solver.newton.box import minimise_in_box
from sglmg_cvx.solver.newton.iterative import Iterative
from sglmg_cvx.solver.newton.jacobian import Jacobian, factorise, inverse_of, overlaps
from sglmg_cvx.solver.newton.working_set import WorkingSet


def iterations_worth_factors(work: WorkingSet) -> float:
    """How many iterations take as long as one factorisation; infinite if that would not fit in memory."""
    (width, n), count, columns = work.columns.shape, len(work.chosen), work.columns
    side, gathered = min(width, n), 0 if isinstance(columns, np.ndarray) else width * n
    if max(count * max(count, side), gathered) > settings.MOST_FACTORED_CELLS:
        return math.inf
    multiplications = width * n * side + side**3 / 3 + count * side * (side + count) + count**3 / 3
    factors = (
        multiplications * settings.SECONDS_PER_MULTIPLICATION + gathered * settings.SECONDS_PER_GATHERED_CELL
    )
    entries = columns.size if isinstance(columns, np.ndarray) else columns.design.product_cost + 8 * n
    return factors / (settings.SECONDS_PER_ITERATION + entries * settings.SECONDS_PER_ENTRY)


def linearise(
    work: WorkingSet, hessian: Hessian, z: Array, accuracy: float | None, inverse_z: Array | None = None
) -> Jacobian:
    """`accuracy` is for conjugate gradients. None asks for factors wherever they fit in memory."""
    if work.terms is not None:
        return WithPinnedColumns(work, hessian, z, accuracy)
    worth = iterations_worth_factors(work)
    if worth == math.inf or (accuracy and worth > settings.TYPICAL_ITERATIONS):
        return Iterative(work, hessian, z, inverse_z, accuracy or settings.FINEST_ACCURACY, worth)
    return factorise(work, hessian, z, inverse_z)


class WithPinnedColumns(Jacobian):
    """A column at a kink or a bound is pinned there, and leaves the system. Call `solve_in_box` first.

    Its g is then beta / z, as if its ridge term were infinite, and a step in t changes that through z alone.
    """

    def __init__(self, work: WorkingSet, hessian: Hessian, z: Array, accuracy: float | None) -> None:
        self.work, self._hessian, self._z, self._accuracy = work, hessian, z, accuracy
        self.diagonal = work.squares(hessian) + (0.0 if work.ridge is None else work.ridge)
        self.inverse_z = inverse_of(z, self.diagonal, work.n_free)
        # These may be dependent, as in nonnegative least squares with more columns than rows.
        self._unheld = (self.inverse_z == 0) & (np.arange(len(z)) >= work.n_flat)
        if work.ridge is not None:
            self._unheld &= work.ridge == 0
        sizes = np.where(self.diagonal > 0, self.diagonal, self.diagonal.max(initial=0.0) or 1.0)
        self.inverse_z[self._unheld] = settings.COLUMN_DAMPING * sizes[self._unheld]
        self.moving = np.zeros(len(z) + 1, dtype=bool)  # equal to no mask of the columns

    def solve_in_box(self, rhs: Array, low: Array, high: Array) -> tuple[Array, Array]:
        """`solve`, with the change in beta kept from `low` to `high`. It settles which columns are pinned."""

        def solve_on(moving: Array, rhs: Array) -> Array:
            self._move_only(moving)
            return self.solve(rhs)[0]

        def times(step: Array) -> Array:
            return self.work.curvature_times(self._hessian, step) + self.inverse_z * step

        step = minimise_in_box(rhs, low, high, solve_on, times, self._unheld)
        self._move_only((low < step) & (step < high))
        return step, -self.work.curvature_times(self._hessian, step)

    def _move_only(self, moving: Array) -> None:
        if moving.tobytes() != self.moving.tobytes():
            work, z, inverse_z = (
                self.work.keeping(moving, self._hessian),
                self._z[moving],
                self.inverse_z[moving],
            )
            self._inner = linearise(work, self._hessian, z, self._accuracy, inverse_z)
            self.moving, self.diagonal_in_t = moving, None

    def _padded(self, values: Array) -> Array:
        padded = np.zeros(len(self.moving))
        padded[self.moving] = values
        return padded

    def solve(self, rhs: Array) -> tuple[Array, Array]:
        in_beta, in_g = self._inner.solve(rhs[self.moving])
        return self._padded(in_beta), self._padded(in_g)

    def prepare(self, g: Array, floor: Array, damping: float, extra: sparse.csr_array | None = None) -> None:
        at_bounds = np.where(self.moving, 0.0, g * g * self.inverse_z)
        extra = overlaps(self.work, at_bounds) if at_bounds.any() else None
        self._inner.prepare(g[self.moving], floor, damping, extra)
        self.diagonal_in_t = self._inner.diagonal_in_t

    def step_in_t(self, g: Array, pull: Array, t: Array) -> tuple[Array, Array, Array]:
        in_t, in_beta, on_moving = self._inner.step_in_t(g[self.moving], pull, t)
        in_g = -self.inverse_z * self.work.groups.spread(in_t) * g
        in_g[self.moving] = on_moving
        return in_t, self._padded(in_beta), in_g
