"""loss = log(1 + e^eta) - y eta, for a label or a proportion y from 0 to 1."""

from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy.special import expit, logit

from sglmg_cvx.model.arithmetic import Numbers, rough
from sglmg_cvx.model.elementary import exp, log, softplus
from sglmg_cvx.model.losses.family import ABSOLUTE_MARGIN, RELATIVE_MARGIN, ConjugateFamily


def as_zero_and_one(y: Array) -> Array:
    """Labels -1 and +1 as 0 and 1. Anything else stays as it is."""
    return (y == 1).astype(float) if (np.abs(y) == 1).all() else y


def _nearer_label(y: Numbers) -> tuple[Array, Numbers]:
    """The nearer of the two labels as a sign, and y's distance from it.

    The formulas are written in the probability of the other label, so that a small one keeps its digits.
    """
    label = rough(y).round()
    return 2 * label - 1, abs(y - label)


class Binomial(ConjugateFamily):
    name = "binomial"
    ratio = "odds_ratio"

    def encode(self, y: Array) -> Array:
        y = as_zero_and_one(y)
        self._require((y >= 0) & (y <= 1), y, "0/1, -1/+1, boolean or a proportion")
        return y

    def loss(self, eta: Numbers, y: Numbers) -> Numbers:
        sign, distance = _nearer_label(y)
        margin = eta * sign
        return softplus(-margin) + distance * margin

    def residual(self, eta: Numbers, y: Numbers) -> Numbers:
        sign, distance = _nearer_label(y)
        return (1 / (1 + exp(eta * sign)) - distance) * sign

    def _miss(self, r: Numbers, y: Numbers) -> Numbers:
        sign, distance = _nearer_label(y)
        return r * sign + distance

    def curvature(self, r: Numbers, y: Numbers) -> Numbers:
        miss = self._miss(r, y)
        return miss * (1 - miss)

    def conjugate(self, r: Numbers, y: Numbers) -> Numbers:
        miss = self._miss(r, y)
        hit = 1 - miss
        return miss * log(miss) + hit * log(hit)

    def saturated(self, y: Numbers) -> Numbers:
        return -(y * log(y + (rough(y) == 0) * 1.0) + (1 - y) * log(1 - y + (rough(y) == 1) * 1.0))

    def mean(self, eta: Array) -> Array:
        return expit(eta)

    def link(self, mu: float) -> float:
        return float(logit(mu))

    def conic_loss(self, eta: Any, y: Array) -> Any:
        import cvxpy as cp

        return cp.logistic(eta) - cp.multiply(y, eta)

    def interior(self, r: Array, y: Array) -> Array:
        inside = 1 - RELATIVE_MARGIN
        return np.minimum(np.maximum(r, (y - 1) * inside + ABSOLUTE_MARGIN), y * inside - ABSOLUTE_MARGIN)

    def escape_signs(self, y: Array) -> Array:
        return (y == 1).astype(int) - (y == 0)
