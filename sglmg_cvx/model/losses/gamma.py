"""loss = -log(-eta) - y eta, for y > 0 and eta = -1 / mu < 0: the canonical link."""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Numbers
from sglmg_cvx.model.elementary import log
from sglmg_cvx.model.losses.family import RELATIVE_MARGIN, ConjugateFamily, Rescaling


class Gamma(ConjugateFamily):
    name = "gamma"
    needs_negative_eta = True

    def encode(self, y: Array) -> Array:
        self._require(y > 0, y, "positive")
        return y

    def loss(self, eta: Numbers, y: Numbers) -> Numbers:
        rate = -eta
        return y * rate - log(rate)

    def residual(self, eta: Numbers, y: Numbers) -> Numbers:
        return y + 1 / eta

    def curvature(self, r: Numbers, y: Numbers) -> Numbers:
        return (y - r) ** 2

    def conjugate(self, r: Numbers, y: Numbers) -> Numbers:
        return -1 - log(y - r)

    def saturated(self, y: Numbers) -> Numbers:
        return 1 + log(y)

    def mean(self, eta: Array) -> Array:
        """NaN where eta >= 0, which no distribution of the family has."""
        return -1 / np.where(eta < 0, eta, np.nan)

    def link(self, mu: float) -> float:
        return -1 / mu

    def conic_loss(self, eta: Any, y: Array) -> Any:
        import cvxpy as cp

        return -cp.log(-eta) - cp.multiply(y, eta)

    def interior(self, r: Array, y: Array) -> Array:
        return np.minimum(r, y * (1 - RELATIVE_MARGIN))

    def rescaling(self, y: Array, v: Array) -> Rescaling:
        size = float(v @ y)
        return Rescaling(y / size, eta_unit=1 / size)
