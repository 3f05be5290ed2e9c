"""loss = e^((2 - q) eta) / (2 - q) + y e^((1 - q) eta) / (q - 1), for y >= 0 and a power 1 < q < 2."""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Numbers, rough
from sglmg_cvx.model.elementary import exp
from sglmg_cvx.model.losses.family import ABSOLUTE_MARGIN, Rescaling, typical_size
from sglmg_cvx.model.losses.poisson import LogLinkOfNonnegative


class Tweedie(LogLinkOfNonnegative):
    """The compound Poisson-gamma family with the log link, for amounts that are often exactly zero.

    Parameters
    ----------
    power : float
        The variance is proportional to the mean to this power, which is strictly between 1 and 2.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> problem = sg.Problem([[0.0], [0.0]], [0.0, 2.0], family=sg.Tweedie(1.5))
    >>> abs(sg.solve(problem, 0.1).intercept) < 1e-15  # the log of the mean
    True
    """

    name = "tweedie"
    ratio = "mean_ratio"
    power: float

    def __init__(self, power: float) -> None:
        self._set_parameter("power", power, 1, 2)

    @property
    def _rates(self) -> tuple[float, float]:
        """Both are exact in float64, since the power is between 1 and 2."""
        return 2 - self.power, self.power - 1

    def _terms(self, eta: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
        rising, falling = self._rates
        return exp(eta * rising), y * exp(eta * (-falling * (rough(y) != 0)))  # no overflow where y is 0

    def loss(self, eta: Numbers, y: Numbers) -> Numbers:
        (rising, falling), (up, down) = self._rates, self._terms(eta, y)
        return up / rising + down / falling

    def residual(self, eta: Numbers, y: Numbers) -> Numbers:
        up, down = self._terms(eta, y)
        return down - up

    def second_derivative(self, eta: Array, y: Array) -> Array:
        (rising, falling), (up, down) = self._rates, self._terms(eta, y)
        return rising * up + falling * down + ABSOLUTE_MARGIN

    def saturated(self, y: Numbers) -> Numbers:
        (rising, falling), zero = self._rates, (rough(y) == 0) * 1.0
        return (y + zero) ** rising * (1 - zero) / rising / falling

    def conic_loss(self, eta: Any, y: Array) -> Any:
        import cvxpy as cp

        rising, falling = self._rates
        return cp.exp(rising * eta) / rising + cp.multiply(
            y / falling, cp.exp(cp.multiply(-falling * (y > 0), eta))
        )

    def unit(self, y: Array) -> float:
        return float(typical_size(y) ** (2 - self.power))

    def rescaling(self, y: Array, v: Array) -> Rescaling:
        size = float(v @ y) or 1.0
        return Rescaling(y / size, eta_shift=float(np.log(size)), loss_unit=size ** (2 - self.power))
