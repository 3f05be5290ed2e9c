"""loss = log(1 + e^eta) - y eta, for y in {0, 1}."""

from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy.special import expit, logit

from sglmg_cvx.model.elementary import exp, log, log1p
from sglmg_cvx.model.losses.base import ABSOLUTE_MARGIN, RELATIVE_MARGIN, Family


class Binomial(Family):
    name = "binomial"

    def encode(self, y: Array) -> Array:
        negative = -1 if (y == -1).any() and not (y == 0).any() else 0
        self._require((y == 1) | (y == negative), y, "0/1, -1/+1 or boolean")
        return (y == 1).astype(float)

    def loss(self, eta: Array, y: Array) -> Array:
        against = eta * (1 - 2 * y)
        if against.dtype == object:  # balls do not overflow
            return log1p(exp(against))
        return np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))

    def residual(self, eta: Array, y: Array) -> Array:
        sign = 2 * y - 1
        return sign / (1 + exp(eta * sign))

    def curvature(self, r: Array, y: Array) -> Array:
        miss = np.abs(r)
        return miss * (1 - miss)

    def conjugate(self, r: Array, y: Array) -> Array:
        miss = r * (2 * y - 1)  # the probability of the other class
        hit = 1 - miss
        return miss * log(miss) + hit * log(hit)

    def saturated(self, y: Array) -> Array:
        return y * 0.0

    def mean(self, eta: Array) -> Array:
        return expit(eta)

    def link(self, mu: float) -> float:
        return float(logit(mu))

    def conic_loss(self, eta: Any, y: Array) -> Any:
        import cvxpy as cp

        return cp.logistic(eta) - cp.multiply(y, eta)

    def interior(self, r: Array, y: Array) -> Array:
        sign = 2 * y - 1
        return sign * np.minimum(np.maximum(sign * r, ABSOLUTE_MARGIN), 1 - RELATIVE_MARGIN)

    def escape_signs(self, y: Array) -> Array:
        return np.where(y == 1, 1, -1)
