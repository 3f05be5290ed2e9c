"""loss = (y - eta)^2 / 2."""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Numbers
from sglmg_cvx.model.losses.family import ConjugateFamily, Rescaling, typical_size


class Gaussian(ConjugateFamily):
    name = "gaussian"
    y_columns = range(1, 2**20)
    quadratic = True

    def loss(self, eta: Numbers, y: Numbers) -> Numbers:
        r = y - eta
        return r * r * 0.5

    def residual(self, eta: Numbers, y: Numbers) -> Numbers:
        return y - eta

    def curvature(self, r: Numbers, y: Numbers) -> Numbers:
        return np.ones(r.shape)

    def conjugate(self, r: Numbers, y: Numbers) -> Numbers:
        return r * (r * 0.5 - y)

    def saturated(self, y: Numbers) -> Numbers:
        return y * 0.0

    def conic_loss(self, eta: Any, y: Array) -> Any:
        import cvxpy as cp

        return cp.square(y - eta) / 2

    def unit(self, y: Array) -> float:
        """The spread of y, which a constant added to y does not inflate; for a constant y, its size."""
        return typical_size(y - np.quantile(y, 0.5, method="lower") if np.ptp(y) else y) ** 2

    def rescaling(self, y: Array, v: Array) -> Rescaling:
        centre = float(v @ y)
        spread = float(np.sqrt(v @ (y - centre) ** 2)) or 1.0
        return Rescaling((y - centre) / spread, eta_unit=spread, eta_shift=centre, loss_unit=spread**2)
