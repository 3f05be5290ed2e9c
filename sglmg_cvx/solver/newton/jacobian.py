"""Proposition 1, linearised.

With z = E't, the conditions are beta = z g on the penalised columns, g = 0 on the free ones, and
||g[N_j]|| <= lam d_j with equality where t_j > 0. Here g is minus the gradient of the loss and the ridge
term, and H their Hessian. Everything follows from solving with M = H + diag(1 / z).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray as Array
from scipy.linalg.blas import dtrsm

from sglmg_cvx.solver.newton.cholesky import factor, solve_with

if TYPE_CHECKING:
    from sglmg_cvx.solver.newton.working_set import WorkingSet

_RIGID = 1e30  # a column with z = 0 gets this many times its curvature as 1 / z
_STIFFEST_BY_ROWS = 1e9  # past this z H, the system over the rows loses too many digits
_MOST_COLUMNS = 2500


def _whitened(rows: Array, lower: Array) -> Array:
    """rows L^-T."""
    return dtrsm(1.0, lower, rows, side=1, lower=1, trans_a=1)


class Jacobian(ABC):
    def __init__(self, work: WorkingSet, diagonal: Array, z: Array) -> None:
        self.work, self.diagonal = work, diagonal
        self.inverse_z = 1 / np.maximum(z, 1 / (_RIGID * diagonal + 1e-200))
        self.inverse_z[: work.n_free] = 0.0

    @abstractmethod
    def solve(self, rhs: Array) -> tuple[Array, Array]:
        """The change in beta, M^-1 rhs, and the change in g that comes with it."""

    @abstractmethod
    def hessian_in_t(self, g: Array) -> Array:
        """E diag(g) (H^-1 + diag(z))^-1 diag(g) E'."""


class ByColumns(Jacobian):
    """Factors M itself."""

    def __init__(self, work: WorkingSet, weights: Array, z: Array) -> None:
        self._hessian = work.gram(weights)
        super().__init__(work, self._hessian.diagonal(), z)
        self._lower = factor(self._hessian, self.inverse_z)

    def solve(self, rhs: Array) -> tuple[Array, Array]:
        step = solve_with(self._lower, rhs)
        return step, -(self._hessian @ step)

    def hessian_in_t(self, g: Array) -> Array:
        # With D = diag(1 / z), (H^-1 + D^-1)^-1 is both D - D M^-1 D and H - H M^-1 H. Each column takes
        # the form whose leading term is the smaller, so that little cancels at any scale.
        soft, spread = self.inverse_z > self.diagonal, self.work.dense_incidence * g
        through_d = spread * np.where(soft, 0.0, self.inverse_z)
        through_h = self.work.weighted_sums(g * soft, self._hessian)
        whitened = _whitened(through_d - through_h, self._lower)
        return (through_d + through_h * soft) @ spread.T - whitened @ whitened.T


class ByRows(Jacobian):
    """Woodbury's identity, for more columns than rows: factors K = I + A D^-1 A', with M = A'A + D."""

    def __init__(self, work: WorkingSet, scaled: Array, diagonal: Array, z: Array) -> None:
        super().__init__(work, diagonal, z)
        self._scaled, self._ridge, flat = scaled, work.ridge, work.n_flat
        self._inverse_d = 1 / (self.inverse_z + work.ridge)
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
        return step, -(reaction + self._ridge * step)

    def hessian_in_t(self, g: Array) -> Array:
        work = self.work
        kept = self.inverse_z * self._inverse_d  # what the ridge term leaves of each column
        pushed = work.weighted_sums(g * kept, self._scaled)
        through_flat = pushed @ self._border
        whitened = _whitened(pushed, self._lower)
        hessian = whitened @ whitened.T - through_flat @ solve_with(self._corner, through_flat.T)
        if work.has_ridge:
            hessian += work.weighted_sums(g * g * kept * self._ridge, work.dense_incidence.T)
        return hessian


def linearise(work: WorkingSet, weights: Array, z: Array) -> Jacobian:
    """`weights` is v loss''."""
    width, n = work.columns.shape
    if width > n:
        scaled = work.columns * np.sqrt(weights)
        diagonal = np.einsum("ij,ij->i", scaled, scaled) + work.ridge
        stiffness = (diagonal / (1 / z + work.ridge))[work.n_free :].max(initial=0.0)
        ridge_stiffness = (diagonal / work.ridge)[work.n_flat : work.n_free].max(initial=0.0)
        if width > _MOST_COLUMNS or max(stiffness, ridge_stiffness) < _STIFFEST_BY_ROWS:
            return ByRows(work, scaled, diagonal, z)
    return ByColumns(work, weights, z)
