"""loss = e^eta - y eta, for y >= 0."""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Numbers, rough
from sglmg_cvx.model.elementary import exp, log
from sglmg_cvx.model.losses.family import (
    ABSOLUTE_MARGIN,
    RELATIVE_MARGIN,
    ConjugateFamily,
    Family,
    Rescaling,
    typical_size,
)


class LogLinkOfNonnegative(Family):
    """What the families of y >= 0 with the mean e^eta share."""

    def encode(self, y: Array) -> Array:
        self._require(y >= 0, y, "at least 0")
        return y

    def mean(self, eta: Array) -> Array:
        return np.exp(eta)

    def link(self, mu: float) -> float:
        return float(np.log(mu))

    def escape_signs(self, y: Array) -> Array:
        return np.where(y == 0, -1, 0)


class Poisson(LogLinkOfNonnegative, ConjugateFamily):
    name = "poisson"
    ratio = "rate_ratio"

    def loss(self, eta: Numbers, y: Numbers) -> Numbers:
        return exp(eta) - y * eta

    def residual(self, eta: Numbers, y: Numbers) -> Numbers:
        return y - exp(eta)

    def curvature(self, r: Numbers, y: Numbers) -> Numbers:
        return y - r

    def conjugate(self, r: Numbers, y: Numbers) -> Numbers:
        mu = y - r
        return mu * log(mu) - mu

    def saturated(self, y: Numbers) -> Numbers:
        return y - y * log(y + (rough(y) == 0) * 1.0)

    def conic_loss(self, eta: Any, y: Array) -> Any:
        import cvxpy as cp

        return cp.exp(eta) - cp.multiply(y, eta)

    def interior(self, r: Array, y: Array) -> Array:
        return np.minimum(r, y * (1 - RELATIVE_MARGIN) - ABSOLUTE_MARGIN)

    def unit(self, y: Array) -> float:
        return typical_size(y)

    def rescaling(self, y: Array, v: Array) -> Rescaling:
        size = float(v @ y) or 1.0
        return Rescaling(y / size, eta_shift=self.link(size), loss_unit=size)
