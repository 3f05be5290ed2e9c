"""loss = -log(-eta) - y^k eta, with eta = -scale^-k: for a known shape k, y^k is exponential."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.inputs.arguments import LARGEST_VALUE, number
from sglmg_cvx.model.losses.gamma import Gamma


@dataclass(frozen=True)
class Weibull(Gamma):
    """The Weibull family of known shape."""

    shape: float
    name = "weibull"

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", number(self.shape, "shape", positive=True))

    def __str__(self) -> str:
        return f"weibull({self.shape:g})"

    def encode(self, y: Array) -> Array:
        digits = np.abs(np.log10(super().encode(y))) * self.shape
        self._require(digits <= np.log10(LARGEST_VALUE), y, "in units that keep y^shape within 1e-100..1e100")
        return y

    def statistic(self, y: Array) -> Array:
        return y**self.shape

    def mean(self, eta: Array) -> Array:
        return super().mean(eta) ** (1 / self.shape) * math.gamma(1 + 1 / self.shape)
