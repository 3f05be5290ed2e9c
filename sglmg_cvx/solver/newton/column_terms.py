"""The l1 term and the bounds of each column, which make the objective piecewise smooth in it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array


class Pieces(NamedTuple):
    """For each column, an interval on which its l1 term is linear, and the slope of that term there."""

    low: Array
    high: Array
    slope: Array
    pins: Array | None = None  # the end at which the current step leaves a column, or NaN

    def pinned_by(self, beta: Array, step: Array, unused: Array, g: Array) -> Pieces:
        """With the ends that this step reaches. An `unused` column stays at zero if its g is zero."""
        ends = np.where(
            step <= self.low - beta, self.low, np.where(step >= self.high - beta, self.high, np.nan)
        )
        return self._replace(pins=np.where(unused, np.where(g == 0, 0.0, np.nan), ends))

    def clip(self, beta: Array, full_step: bool) -> Array:
        """A full step lands on its pins exactly, whatever the rounding."""
        beta = np.minimum(np.maximum(beta, self.low), self.high)
        return np.where(np.isnan(self.pins), beta, self.pins) if full_step and self.pins is not None else beta

    def allowed(self, g: Array) -> Array:
        """For a coefficient at zero: g, or zero where it points out of the interval."""
        return np.where(np.where(g > 0, self.high > 0, self.low < 0), g, 0.0)


class ColumnTerms(NamedTuple):
    """lam l1_weights_k |beta_k|, for beta_k from lower_k to upper_k."""

    l1_weights: Array
    lower: Array
    upper: Array

    def take(self, index: Array) -> ColumnTerms:
        return ColumnTerms(*(values[index] for values in self))

    def value(self, lam: float, beta: Array) -> float:
        return lam * (self.l1_weights @ np.abs(beta)) if lam < math.inf else 0.0

    def pieces(self, lam: float, beta: Array, g: Array) -> Pieces:
        """Those that hold beta. From zero, a coefficient may move only to the side of g."""
        kinked, positive = self.l1_weights > 0, np.where(beta == 0, g, beta) > 0
        if lam == math.inf:
            return Pieces(
                np.where(kinked, 0.0, self.lower), np.where(kinked, 0.0, self.upper), 0 * self.l1_weights
            )
        low, high = (
            np.where(kinked & positive, 0.0, self.lower),
            np.where(kinked & ~positive, 0.0, self.upper),
        )
        return Pieces(low, high, np.where(positive, self.l1_weights, -self.l1_weights) * lam)

    def borne_by_groups(self, lam: float, beta: Array, z: Array, g: Array) -> Array:
        """What these terms leave of g for the groups to balance. At the optimum, it is beta / z."""
        pieces = self.pieces(lam, beta, g)
        left = g - pieces.slope
        left = np.where(beta == 0, pieces.allowed(left), left)
        return np.divide(beta, z, out=left, where=((beta == self.lower) | (beta == self.upper)) & (z > 0))
