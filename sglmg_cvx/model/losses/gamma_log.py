"""loss = y e^-eta + eta, for y > 0: the gamma family with the log link."""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Numbers
from sglmg_cvx.model.elementary import exp, log
from sglmg_cvx.model.losses.family import RELATIVE_MARGIN, ConjugateFamily, Rescaling


class GammaLog(ConjugateFamily):
    name = "gamma-log"
    ratio = "mean_ratio"

    def encode(self, y: Array) -> Array:
        self._require(y > 0, y, "positive")
        return y

    def loss(self, eta: Numbers, y: Numbers) -> Numbers:
        return y * exp(-eta) + eta

    def residual(self, eta: Numbers, y: Numbers) -> Numbers:
        return y * exp(-eta) - 1

    def curvature(self, r: Numbers, y: Numbers) -> Numbers:
        return 1 + r

    def conjugate(self, r: Numbers, y: Numbers) -> Numbers:
        ratio = 1 + r  # y / mu
        return ratio * log(ratio / y) - ratio

    def saturated(self, y: Numbers) -> Numbers:
        return 1 + log(y)

    def mean(self, eta: Array) -> Array:
        return np.exp(eta)

    def link(self, mu: float) -> float:
        return float(np.log(mu))

    def conic_loss(self, eta: Any, y: Array) -> Any:
        import cvxpy as cp

        return cp.exp(np.log(y) - eta) + eta

    def interior(self, r: Array, y: Array) -> Array:
        return np.maximum(r, RELATIVE_MARGIN - 1)

    def rescaling(self, y: Array, v: Array) -> Rescaling:
        size = float(v @ y)
        return Rescaling(y / size, eta_shift=self.link(size))
