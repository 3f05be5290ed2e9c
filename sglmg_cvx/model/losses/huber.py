"""loss = (y - eta)^2 / 2 up to |y - eta| = delta, and linear beyond."""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Numbers
from sglmg_cvx.model.elementary import log, maximum, minimum
from sglmg_cvx.model.losses.family import RELATIVE_MARGIN, ConjugateFamily, typical_size


class Huber(ConjugateFamily):
    """Huber's loss, which large errors sway less than they do least squares.

    Parameters
    ----------
    delta : float
        The size of `y - eta`, in the units of y, beyond which the loss is linear.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> problem = sg.Problem([[0.0], [0.0], [0.0]], [0.0, 1.0, 100.0], family=sg.Huber(1.0))
    >>> round(sg.solve(problem, 0.1).intercept, 9)
    1.0
    """

    name = "huber"
    delta: float

    def __init__(self, delta: float) -> None:
        self._set_parameter("delta", delta)

    def loss(self, eta: Numbers, y: Numbers) -> Numbers:
        r = self.residual(eta, y)
        return r * (y - eta - r * 0.5)

    def residual(self, eta: Numbers, y: Numbers) -> Numbers:
        error = y - eta
        return minimum(maximum(error, -self.delta), self.delta)

    def curvature(self, r: Numbers, y: Numbers) -> Numbers:
        """A row beyond delta keeps a trace of curvature, so that Newton's step stays finite."""
        return np.where(np.abs(r) < self.delta * (1 - 2 * RELATIVE_MARGIN), 1.0, 1e-9)

    def conjugate(self, r: Numbers, y: Numbers) -> Numbers:
        return r * (r * 0.5 - y) + log(self.delta - abs(r)) * 0.0  # the last term is NaN unless |r| < delta

    def saturated(self, y: Numbers) -> Numbers:
        return y * 0.0

    def conic_loss(self, eta: Any, y: Array) -> Any:
        import cvxpy as cp

        return cp.huber(y - eta, self.delta) / 2

    def interior(self, r: Array, y: Array) -> Array:
        edge = self.delta * (1 - RELATIVE_MARGIN)
        return np.clip(r, -edge, edge)

    def room(self, r: Array, y: Array) -> Array:
        return self.delta - np.abs(r) + self.delta * 2.0**-80  # a precise residual is inside by that much

    def unit(self, y: Array) -> float:
        spread = y - np.quantile(y, 0.5, method="lower")
        size = typical_size(spread if spread.any() else y)
        return size * min(size, self.delta)
