"""Proposition 1, linearised, and solved by dense factors.

With z = E't, the conditions are beta = z g on the penalised columns, g = 0 on the free ones, and
||g[N_j]|| <= lam d_j with equality where t_j > 0. Here g is minus the gradient of the loss and the ridge
term, and H their Hessian. Everything follows from solving with M = H + diag(1 / z), and with the Hessian in
t that is left when beta is eliminated: Q = E diag(g) (H^-1 + diag(z))^-1 diag(g) E'.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from scipy.linalg.blas import dtrsm

from sglmg_cvx.model.losses.contract import Hessian
from sglmg_cvx.solver import settings
from sglmg_cvx.solver.newton.cholesky import factor, solve_with
from sglmg_cvx.solver.newton.orthant import OrthantStep
from sglmg_cvx.solver.newton.working_set import WorkingSet


def inverse_of(z: Array, diagonal: Array, n_free: int) -> Array:
    """1 / z, kept finite; zero on the free columns."""
    inverse = 1 / np.maximum(z, 1 / (settings.RIGID * diagonal + 1e-290))
    inverse[:n_free] = 0.0
    return inverse


class Jacobian(ABC):
    work: WorkingSet
    diagonal: Array  # of H
    inverse_z: Array
    diagonal_in_t: Array | None = None  # of Q, once `prepare` has been called

    @abstractmethod
    def solve(self, rhs: Array) -> tuple[Array, Array]:
        """The change in beta, M^-1 rhs, and the change in g that comes with it."""

    @abstractmethod
    def prepare(self, g: Array, floor: Array, damping: float, extra: sparse.csr_array | None = None) -> None:
        """Get ready for steps in t, with `extra` added to Q. The rest is as in `OrthantStep`."""

    @abstractmethod
    def step_in_t(self, g: Array, pull: Array, t: Array) -> tuple[Array, Array, Array]:
        """The step that `OrthantStep` defines, and the changes in beta and g that come with it."""


class Factored(Jacobian):
    @abstractmethod
    def hessian_in_t(self, g: Array) -> Array:
        """Q."""

    def prepare(self, g: Array, floor: Array, damping: float, extra: sparse.csr_array | None = None) -> None:
        hessian = self.hessian_in_t(g)
        self.orthant = OrthantStep(hessian if extra is None else hessian + extra, floor, damping)
        self.diagonal_in_t = self.orthant.diagonal

    def step_in_t(self, g: Array, pull: Array, t: Array) -> tuple[Array, Array, Array]:
        in_t = self.orthant(pull, t)
        return in_t, *self.solve(self.inverse_z * self.work.groups.spread(in_t) * g)


def _whitened(rows: Array, lower: Array) -> Array:
    """rows L^-T."""
    return dtrsm(1.0, lower, rows, side=1, lower=1, trans_a=1) if rows.size else rows


class ByColumns(Factored):
    """Factors M itself."""

    def __init__(self, work: WorkingSet, hessian: Hessian, z: Array, inverse_z: Array | None = None) -> None:
        gram = work.gram(hessian)
        self.work, self._hessian = work, gram if work.ridge is None else gram + np.diag(work.ridge)
        self.diagonal = self._hessian.diagonal()
        self.inverse_z = inverse_of(z, self.diagonal, work.n_free) if inverse_z is None else inverse_z
        self._lower = factor(self._hessian, self.inverse_z)

    def keeps_few_digits(self) -> bool:
        pivots = self._lower.diagonal()
        return bool((pivots * pivots < settings.SMALLEST_PIVOT * (self.diagonal + self.inverse_z)).any())

    def solve(self, rhs: Array) -> tuple[Array, Array]:
        step = solve_with(self._lower, rhs)
        return step, -self._hessian.dot(step)

    def hessian_in_t(self, g: Array) -> Array:
        # With D = diag(1 / z), (H^-1 + D^-1)^-1 is both D - D M^-1 D and H - H M^-1 H. Each column takes
        # the form whose leading term is the smaller, so that little cancels at any scale.
        soft, spread = self.inverse_z > self.diagonal, self.work.dense_incidence * g
        through_d = spread * np.where(soft, 0.0, self.inverse_z)
        through_h = self.work.weighted_sums(g * soft, self._hessian)
        whitened = _whitened(through_d - through_h, self._lower)
        return (through_d + through_h * soft) @ spread.T - whitened @ whitened.T


class ByQR(Factored):
    """For nearly dependent columns. With M = A'A + D, it factors A over sqrt(D), and never squares A."""

    def __init__(self, work: WorkingSet, scaled: Array, diagonal: Array, inverse_z: Array) -> None:
        self.work, self.diagonal, self.inverse_z = work, diagonal, inverse_z
        self._scaled = scaled if work.ridge is None else np.hstack([scaled, np.diag(np.sqrt(work.ridge))])
        # A floor at the rounding of A keeps the factor invertible. Rigid rows go first, as QR prefers.
        self._roots = np.sqrt(inverse_z + 1e-30 * diagonal + 1e-290)
        self._basis, upper = np.linalg.qr(np.vstack([np.diag(self._roots), self._scaled.T]))
        self._lower = upper.T

    def solve(self, rhs: Array) -> tuple[Array, Array]:
        step = solve_with(self._lower, rhs)
        return step, -(self._scaled @ (step @ self._scaled))

    def hessian_in_t(self, g: Array) -> Array:
        # Q holds the inner products of least-squares residuals. Each column takes its form as in `ByColumns`.
        soft, spread = self.inverse_z > self.diagonal, self.work.dense_incidence * g
        targets = np.hstack([spread * np.where(soft, 0.0, -self._roots), (spread * soft) @ self._scaled])
        residuals = targets - (targets @ self._basis) @ self._basis.T
        return residuals @ residuals.T


class ByRows(Factored):
    """Woodbury's identity, for more columns than rows: factors K = I + A D^-1 A', with M = A'A + D."""

    def __init__(self, work: WorkingSet, scaled: Array, diagonal: Array, inverse_z: Array) -> None:
        self.work, self._scaled, self.diagonal, self.inverse_z = work, scaled, diagonal, inverse_z
        self._inverse_d, flat = 1 / (inverse_z if work.ridge is None else inverse_z + work.ridge), work.n_flat
        self._inverse_d[:flat] = 0.0
        moving = np.flatnonzero(self._inverse_d * diagonal > 1e-20)
        root = scaled[moving]
        root *= np.sqrt(self._inverse_d[moving])[:, None]
        self._lower = factor(root.T @ root, 1.0)
        # D is zero on the flat columns, which border K instead.
        self._border = solve_with(self._lower, scaled[:flat].T)
        self._corner = factor(scaled[:flat] @ self._border)

    def solve(self, rhs: Array) -> tuple[Array, Array]:
        flat, direct = self.work.n_flat, rhs * self._inverse_d
        pushed = direct @ self._scaled
        flat_step = solve_with(self._corner, rhs[:flat] - pushed @ self._border)
        reaction = self._scaled @ (solve_with(self._lower, pushed) + self._border @ flat_step)
        step = direct - reaction * self._inverse_d
        step[:flat] = flat_step
        return step, -reaction if self.work.ridge is None else -(reaction + self.work.ridge * step)

    def hessian_in_t(self, g: Array) -> Array:
        work = self.work
        kept = self.inverse_z * self._inverse_d  # what the ridge term leaves of each column
        pushed = work.weighted_sums(g * kept, self._scaled)
        through_flat = pushed @ self._border
        whitened = _whitened(pushed, self._lower)
        hessian = whitened @ whitened.T - through_flat @ solve_with(self._corner, through_flat.T)
        if work.ridge is not None:
            hessian += overlaps(work, g * g * kept * work.ridge)
        return hessian


def overlaps(work: WorkingSet, scales: Array) -> sparse.csr_array:
    """E diag(scales) E'."""
    return work.groups.matrix(scales[work.groups.members]) @ work.groups.incidence.T


def factorise(work: WorkingSet, hessian: Hessian, z: Array, inverse_z: Array | None = None) -> Factored:
    """Over the rows or the columns, whichever are fewer, as long as that keeps enough digits."""
    width, n = work.columns.shape
    if width > n:
        scaled, ridge = hessian.root(work.dense_columns), 0.0 if work.ridge is None else work.ridge
        diagonal = np.vecdot(scaled, scaled) + ridge
        inverse_z = inverse_of(z, diagonal, work.n_free) if inverse_z is None else inverse_z
        stiffness = (diagonal / (inverse_z + ridge))[work.n_flat :].max(initial=0.0)
        if stiffness < settings.STIFFEST_BY_ROWS or width * width > settings.MOST_FACTORED_CELLS / 6:
            return ByRows(work, scaled, diagonal, inverse_z)
    squared = ByColumns(work, hessian, z, inverse_z)
    if squared.keeps_few_digits() and (width + n) * width * width < settings.MOST_QR_MULTIPLICATIONS:
        return ByQR(work, hessian.root(work.dense_columns), squared.diagonal, squared.inverse_z)
    return squared
