"""Forward-mode differentiation, so that a loss's derivatives cannot disagree with the loss."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from sglmg_cvx.model import elementary
from sglmg_cvx.model.arithmetic import Arithmetic, Numbers, like


class Derivatives(Arithmetic):
    """A value, in floats or balls, with its derivatives in eta. `first` is None for a constant.

    Only floats carry a second derivative: the proof has no use for one.
    """

    __slots__ = ("first", "second", "value")

    def __init__(self, value: Numbers, first: Numbers = None, second: Numbers = 0.0) -> None:
        self.value, self.first, self.second = value, first, second

    def of(self, values: Any) -> Derivatives:
        return values if isinstance(values, Derivatives) else Derivatives(like(self.value, values))

    @property
    def _in_balls(self) -> bool:
        return isinstance(self.value, Arithmetic)

    def _chain(self, value: Numbers, slope: Numbers, bend: Callable[[], Numbers]) -> Derivatives:
        """f of this, from f, f' and f'' at its value."""
        if self.first is None:
            return Derivatives(value)
        second = 0.0 if self._in_balls else slope * self.second + bend() * self.first * self.first
        return Derivatives(value, slope * self.first, second)

    def __add__(self, other: Any) -> Derivatives:
        other = self.of(other)
        if self.first is None or other.first is None:
            first = self.first if other.first is None else other.first
        else:
            first = self.first + other.first
        return Derivatives(self.value + other.value, first, self.second + other.second)

    def __mul__(self, other: Any) -> Derivatives:
        other = self.of(other)
        value = self.value * other.value
        if other.first is None:
            return self._chain(value, other.value, lambda: 0.0)
        if self.first is None:
            return other._chain(value, self.value, lambda: 0.0)
        second = 0.0
        if not self._in_balls:
            second = self.second * other.value + 2 * self.first * other.first + self.value * other.second
        return Derivatives(value, self.first * other.value + self.value * other.first, second)

    def __neg__(self) -> Derivatives:
        return Derivatives(-self.value, None if self.first is None else -self.first, -self.second)

    def reciprocal(self) -> Derivatives:
        inverse = 1 / self.value
        return self._chain(inverse, -inverse * inverse, lambda: 2 * inverse**3)

    def exp(self) -> Derivatives:
        value = elementary.exp(self.value)
        return self._chain(value, value, lambda: value)

    def log(self) -> Derivatives:
        return self._logarithm(elementary.log(self.value), self.value)

    def log1p(self) -> Derivatives:
        return self._logarithm(elementary.log1p(self.value), self.value + 1)

    def _logarithm(self, value: Numbers, argument: Numbers) -> Derivatives:
        """Apart from `_chain`, since 1 / argument^2 overflows long before the result does."""
        if self.first is None:
            return Derivatives(value)
        first = self.first / argument
        return Derivatives(value, first, 0.0 if self._in_balls else self.second / argument - first * first)

    def sqrt(self) -> Derivatives:
        root = elementary.sqrt(self.value)
        return self._chain(root, 0.5 / root, lambda: -0.25 / (root * self.value))

    def log_normal_cdf(self) -> Derivatives:
        slope = elementary.inverse_mills_ratio(self.value)
        return self._chain(
            elementary.log_normal_cdf(self.value), slope, lambda: -slope * (slope + self.value)
        )

    def maximum(self, other: Any) -> Derivatives:
        """Where balls cannot tell which side is larger, the derivative holds all between the two sides'."""
        other = self.of(other)
        value, lead = elementary.maximum(self.value, other.value), self.value - other.value
        if self.first is None and other.first is None:
            return Derivatives(value)
        ours, theirs = (like(value, 0.0) if side.first is None else side.first for side in (self, other))
        if not self._in_balls:
            ahead = lead >= 0
            return Derivatives(
                value, np.where(ahead, ours, theirs), np.where(ahead, self.second, other.second)
            )
        between = ((ours + theirs) * 0.5).widened((ours - theirs) * 0.5)
        return Derivatives(
            value, ours.where(lead.is_positive(), theirs.where((-lead).is_positive(), between))
        )


def differentiated(loss: Callable[[Numbers, Numbers], Numbers], eta: Numbers, y: Numbers) -> Derivatives:
    """loss(eta, y), with its derivatives in eta."""
    result = loss(Derivatives(eta, like(eta, np.ones(eta.shape))), Derivatives(y))
    if not isinstance(result, Derivatives) or result.first is None:
        raise TypeError("its result does not depend on eta")
    return result
