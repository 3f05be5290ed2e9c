"""loss = -log(-eta) - y^k eta, with eta = -scale^-k: for a known shape k, y^k is exponential."""

import math

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Numbers
from sglmg_cvx.model.losses.gamma import Gamma

_MOST_DIGITS = 100


class Weibull(Gamma):
    """The Weibull family of known shape, for times that are not censored.

    Parameters
    ----------
    shape : float
        The positive shape k. The loss is that of the exponential family for `y**k`.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> print(sg.Problem([[0.0], [1.0]], [1.0, 2.0], family=sg.Weibull(1.5)).family)
    weibull(1.5)
    """

    name = "weibull"
    shape: float

    def __init__(self, shape: float) -> None:
        self._set_parameter("shape", shape)

    def encode(self, y: Array) -> Array:
        digits = np.abs(np.log10(super().encode(y))) * self.shape
        self._require(digits <= _MOST_DIGITS, y, "in units that keep y^shape within 1e-100..1e100")
        return y

    def statistic(self, y: Numbers) -> Numbers:
        return y**self.shape

    def mean(self, eta: Array) -> Array:
        return super().mean(eta) ** (1 / self.shape) * math.gamma(1 + 1 / self.shape)
