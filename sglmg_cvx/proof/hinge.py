"""loss = max(0, 1 - s eta), where s = 2 y - 1 is the label as a sign.

It is no likelihood, so `Problem` does not offer it, but the proof needs no more of it than of a family.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.data import Data
from sglmg_cvx.model.losses.family import ConjugateFamily
from sglmg_cvx.proof.balls.scalars import float_below
from sglmg_cvx.proof.certificate import arithmetic


class Hinge(ConjugateFamily):
    def loss(self, eta: Array, y: Array) -> Array:
        shortfall = 1 - eta * (2 * y - 1)
        return (shortfall + abs(shortfall)) / 2

    def residual(self, eta: Array, y: Array) -> Array:
        """At the kink, the end of the subdifferential that is zero."""
        return (2 * y - 1) * (self.loss(eta, y) > 0)

    def curvature(self, r: Array, y: Array) -> Array:
        """The proof moves each residual in proportion to this, so it vanishes at the domain's edges."""
        return np.abs(r) * (1 - np.abs(r))

    def conjugate(self, r: Any, y: Any) -> Any:
        pull = r * (2 * y - 1)
        return (-pull).only_where(pull.is_positive() & (1 - pull).is_positive())

    def saturated(self, y: Array) -> Array:
        return y * 0.0

    def mean(self, eta: Array) -> Array:
        return (eta > 0) * 1.0

    def link(self, mu: float) -> float:
        return float(np.sign(2 * mu - 1))


def hinge_scale(data: Data) -> float:
    """A lower bound on the loss of the best constant, which is twice the smaller class's share."""
    with arithmetic(None) as kind:
        shares = data.loss.mean(kind(np.array([data.loss.y, 1 - data.loss.y]))).to_arb()
        return min(float_below(2 * share) for share in shares)
