"""Where Newton stands: beta and t on a working set of groups, and the jointly convex merit

    loss + column terms + sum_k beta_k^2 / (2 z_k) + (lam^2 / 2) sum_j d_j^2 t_j,     z = E't,  t >= 0,

whose minimum over t is the objective.
"""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.solver.newton.coordinates import Coordinates, Iterate
from sglmg_cvx.solver.newton.jacobian import Jacobian
from sglmg_cvx.solver.newton.working_set import WorkingSet


class State:
    """Errors are relative to `scale`, about the objective less the saturated loss."""

    def __init__(self, coordinates: Coordinates, start: Iterate, scale: float) -> None:
        self.coordinates, self.loss, self.scale = coordinates, coordinates.loss, scale
        self._offset = coordinates.offset if coordinates.offset.any() else None
        beta = start.beta.copy()
        beta[: coordinates.n_flat] -= coordinates.origin
        self._use(start.t.nonzero()[0], beta, start.t)
        self.eta = self.eta_at(self.beta)
        self.r = self.loss.residual(self.eta)
        self.hessian = coordinates.hessian or self.loss.hessian(self.eta, self.r)
        self._smooth: float | None = None
        self._last_step = self.eta, self.work, 0 * self.beta

    # The working set.

    def _use(self, chosen: Array, beta: Array, t: Array) -> None:
        self.work = WorkingSet.of(self.coordinates, chosen)
        self.beta, self.t = beta[self.work.index], t[chosen]
        self.z = self.work.groups.spread(self.t)
        self.jacobian: Jacobian | None = None

    @property
    def active(self) -> Array:
        return self.work.chosen[self.t > 0]

    def regroup(self, chosen: Array) -> None:
        """Go on with these groups, which include every active one."""
        self._use(chosen, *self._padded())

    def use_ridge_of(self, coordinates: Coordinates) -> None:
        """Go on in coordinates from `Coordinates.with_ridge_of`."""
        if coordinates is not self.coordinates and coordinates.ridge is not None:
            self.coordinates, self._smooth = coordinates, None
            self.work.ridge = coordinates.ridge[self.work.index]

    def _padded(self) -> tuple[Array, Array]:
        beta, t = np.zeros(len(self.coordinates.columns)), np.zeros(len(self.coordinates.weights))
        beta[self.work.index], t[self.work.chosen] = self.beta, self.t
        return beta, t

    def iterate(self) -> Iterate:
        beta, t = self._padded()
        beta[: self.work.n_flat] += self.coordinates.origin
        return Iterate(beta, t)

    def ratios(self, lam: float, r: Array) -> Array:
        """||g[N_j]|| / (lam d_j) for every group, in the working set or not, at this residual."""
        coordinates, work = self.coordinates, self.work
        g = coordinates.columns @ (self.loss.v * r)
        if work.ridge is not None:
            g[work.index] -= work.ridge * self.beta
        if coordinates.terms:
            beta, t = self._padded()
            g = coordinates.terms.borne_by_groups(lam, beta, coordinates.groups.spread(t), g)
        return coordinates.groups.norms(g) / (lam * coordinates.weights)

    def move_to(self, beta: Array, t: Array, eta_before: Array, move: Array) -> None:
        """Take over a point from other steps, the last of which made this move from that eta."""
        self.t, self.z, self._smooth = t, self.work.groups.spread(t), None
        beta[self.work.n_free :] *= self.z[self.work.n_free :] > 0
        self.beta, self.eta, self._last_step = beta, self.eta_at(beta), (eta_before, self.work, move)
        self.r = self.loss.residual(self.eta)

    # The merit.

    def eta_at(self, beta: Array) -> Array:
        return beta @ self.work.columns if self._offset is None else beta @ self.work.columns + self._offset

    def gradient(self, r: Array, beta: Array) -> Array:
        """g: minus the gradient of the loss and the ridge term."""
        g = self.work.columns @ (self.loss.v * r)
        return g if self.work.ridge is None else g - self.work.ridge * beta

    def _smooth_part(self, beta: Array, z: Array, eta: Array) -> float:
        """The terms of the merit that do not depend on lam."""
        n_free, ridge = self.work.n_free, self.work.ridge
        value = self.loss.value(eta) + 0.5 * (beta[n_free:] @ (beta[n_free:] / (z[n_free:] + 1e-300)))
        return value if ridge is None else value + 0.5 * (ridge * beta) @ beta

    def _priced_part(self, lam: float, beta: Array, t: Array) -> float:
        value = 0.5 * (lam * self.work.weights) ** 2 @ t
        return value + self.work.terms.value(lam, beta) if self.work.terms else value

    def merit(self, lam: float) -> float:
        if self._smooth is None:
            self._smooth = self._smooth_part(self.beta, self.z, self.eta)
        return self._smooth + self._priced_part(lam, self.beta, self.t)
