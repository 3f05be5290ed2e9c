"""loss = (y + theta) log(theta + e^eta) - y eta, for y >= 0."""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Numbers, rough
from sglmg_cvx.model.elementary import exp, log
from sglmg_cvx.model.losses.family import ABSOLUTE_MARGIN, RELATIVE_MARGIN, ConjugateFamily
from sglmg_cvx.model.losses.poisson import LogLinkOfNonnegative


class NegativeBinomial(LogLinkOfNonnegative, ConjugateFamily):
    """The negative binomial family with the log link, for counts that vary more than Poisson counts do.

    Parameters
    ----------
    theta : float
        The known, positive size. A count of mean mu has the variance `mu + mu**2 / theta`.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> problem = sg.Problem([[0.0], [0.0]], [0, 2], family=sg.NegativeBinomial(3.0))
    >>> abs(sg.solve(problem, 0.1).intercept) < 1e-15  # the log of the mean
    True
    """

    name = "negative-binomial"
    ratio = "rate_ratio"
    theta: float

    def __init__(self, theta: float) -> None:
        self._set_parameter("theta", theta)

    def loss(self, eta: Numbers, y: Numbers) -> Numbers:
        return (y + self.theta) * log(exp(eta) + self.theta) - y * eta

    def residual(self, eta: Numbers, y: Numbers) -> Numbers:
        mu = exp(eta)
        return (y - mu) * self.theta / (mu + self.theta)

    def curvature(self, r: Numbers, y: Numbers) -> Numbers:
        return (y - r) * (r + self.theta) / (y + self.theta)

    def conjugate(self, r: Numbers, y: Numbers) -> Numbers:
        successes, failures, trials = y - r, r + self.theta, y + self.theta
        return successes * log(successes) + failures * log(failures / self.theta) - trials * log(trials)

    def saturated(self, y: Numbers) -> Numbers:
        return (y + self.theta) * log(y + self.theta) - y * log(y + (rough(y) == 0) * 1.0)

    def conic_loss(self, eta: Any, y: Array) -> Any:
        import cvxpy as cp

        log_theta = np.log(self.theta)
        return cp.multiply(y + self.theta, cp.logistic(eta - log_theta) + log_theta) - cp.multiply(y, eta)

    def interior(self, r: Array, y: Array) -> Array:
        inside = 1 - RELATIVE_MARGIN
        return np.minimum(np.maximum(r, -self.theta * inside), y * inside - ABSOLUTE_MARGIN)
