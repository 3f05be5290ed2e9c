"""loss = -log Phi(eta) for y = 1, and -log Phi(-eta) for y = 0. It has no exact conic form."""

import numpy as np
from numpy import ndarray as Array
from scipy.special import ndtr, ndtri

from sglmg_cvx.model.arithmetic import Numbers
from sglmg_cvx.model.elementary import inverse_mills_ratio, log_normal_cdf
from sglmg_cvx.model.losses.binomial import as_zero_and_one
from sglmg_cvx.model.losses.family import ABSOLUTE_MARGIN, Family


class Probit(Family):
    name = "probit"

    def encode(self, y: Array) -> Array:
        y = as_zero_and_one(y)
        self._require((y == 0) | (y == 1), y, "0/1, -1/+1 or boolean")
        return y

    def loss(self, eta: Numbers, y: Numbers) -> Numbers:
        return -log_normal_cdf(eta * (2 * y - 1))

    def residual(self, eta: Numbers, y: Numbers) -> Numbers:
        sign = 2 * y - 1
        return inverse_mills_ratio(eta * sign) * sign

    def second_derivative(self, eta: Array, y: Array) -> Array:
        r = self.residual(eta, y)
        return np.clip(r * (r + eta), ABSOLUTE_MARGIN, 1.0)

    def saturated(self, y: Numbers) -> Numbers:
        return y * 0.0

    def mean(self, eta: Array) -> Array:
        return ndtr(eta)

    def link(self, mu: float) -> float:
        return float(ndtri(mu))

    def escape_signs(self, y: Array) -> Array:
        return np.where(y == 1, 1, -1)
