"""loss = e^eta - y eta, for y >= 0."""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.elementary import exp, log
from sglmg_cvx.model.losses.base import ABSOLUTE_MARGIN, RELATIVE_MARGIN, Family, Rescaling, typical_size


class Poisson(Family):
    name = "poisson"

    def encode(self, y: Array) -> Array:
        self._require(y >= 0, y, "at least 0")
        return y

    def loss(self, eta: Array, y: Array) -> Array:
        return exp(eta) - y * eta

    def residual(self, eta: Array, y: Array) -> Array:
        return y - exp(eta)

    def curvature(self, r: Array, y: Array) -> Array:
        return y - r

    def conjugate(self, r: Array, y: Array) -> Array:
        mu = y - r
        return mu * log(mu) - mu

    def saturated(self, y: Array) -> Array:
        return y - y * log(np.where(y == 0, y + 1, y))

    def mean(self, eta: Array) -> Array:
        return np.exp(eta)

    def link(self, mu: float) -> float:
        return float(np.log(mu))

    def conic_loss(self, eta: Any, y: Array) -> Any:
        import cvxpy as cp

        return cp.exp(eta) - cp.multiply(y, eta)

    def interior(self, r: Array, y: Array) -> Array:
        return np.minimum(r, y * (1 - RELATIVE_MARGIN) - ABSOLUTE_MARGIN)

    def escape_signs(self, y: Array) -> Array:
        return np.where(y == 0, -1, 0)

    def unit(self, y: Array) -> float:
        return typical_size(y)

    def rescaling(self, y: Array, v: Array) -> Rescaling:
        size = float(v @ y) or 1.0
        return Rescaling(y / size, eta_shift=self.link(size), loss_unit=size)
