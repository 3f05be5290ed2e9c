"""Arrays of balls in float64: the one place where a rounding bound is derived instead of left to `arb`.

The bound is for a sum of products, in any order and with or without fused multiply-add. With u = 2^-53,
a sum of k products is off by at most k u / (1 - k u) times the sum of their sizes, plus 2^-1075 for each
product that underflows. A sum of two numbers, and one product, are its smallest cases. Overflow leaves an
infinity or a NaN, which no comparison accepts. docs/proof.md has the derivation.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.proof.balls.scalars import float_above, to_arb

U = 2.0**-53
UNDERFLOW = 2.0**-900  # more than all the underflows of one sum, and far enough from subnormals to stay fast
_from_midpoint_and_radius = np.frompyfunc(arb, 2, 1)


def _outward(radius: Array, terms: Any = 1) -> Array:
    """Cover the rounding of a radius that was itself computed as a sum of this many nonnegative terms."""
    return radius * (1 + (terms + 8) * (2 * U)) + UNDERFLOW


def _split(values: Array, sizes: Array, axis: int, bits: int) -> tuple[Array, Array]:
    """values = head + tail exactly; along `axis`, heads are integers below 2^bits times one power of 2."""
    exponent = np.maximum(np.frexp(sizes.max(axis=axis, keepdims=True, initial=0.0))[1], -400)
    head = values * np.ldexp(1.0, bits - exponent)
    np.trunc(head, out=head)
    head *= np.ldexp(1.0, exponent - bits)
    return head, values - head


class FloatBalls:
    """The sets `mid` +- `rad`; `rad` is None for exact numbers."""

    __slots__ = ("mid", "rad")

    def __init__(self, mid: Any, rad: Array | None = None) -> None:
        self.mid = np.asarray(mid).astype(float, casting="safe", copy=False)
        self.rad = rad

    @classmethod
    def around(cls, value: arb) -> FloatBalls:
        mid = float(value)
        return cls(mid, np.asarray(float_above(abs(value - mid))))

    @classmethod
    def just_above(cls, guess: Array) -> FloatBalls:
        """Exact numbers, enough above `guess` that a check of a few operations can confirm a bound."""
        return cls(guess * (1 + 8 * U) + 64 * UNDERFLOW)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mid.shape

    def __getitem__(self, index: Any) -> FloatBalls:
        return FloatBalls(self.mid[index], None if self.rad is None else self.rad[index])

    def transposed(self) -> FloatBalls:
        return FloatBalls(self.mid.mT, None if self.rad is None else self.rad.mT)

    def __add__(self, other: FloatBalls) -> FloatBalls:
        return self._sum(self.mid + other.mid, other)

    def __sub__(self, other: FloatBalls) -> FloatBalls:
        return self._sum(self.mid - other.mid, other)

    def _sum(self, mid: Array, other: FloatBalls) -> FloatBalls:
        rad = U * np.abs(mid)
        for term in (self, other):
            if term.rad is not None:
                rad += term.rad
        return FloatBalls(mid, _outward(rad))

    def __mul__(self, other: FloatBalls | float) -> FloatBalls:
        if not isinstance(other, FloatBalls):
            other = FloatBalls(other)
        mid = self.mid * other.mid
        rad, reach = U * np.abs(mid), np.abs(other.mid)
        if other.rad is not None:
            rad += np.abs(self.mid) * other.rad
            reach = reach + other.rad
        if self.rad is not None:
            rad += self.rad * reach
        return FloatBalls(mid, _outward(rad))

    def __matmul__(self, other: FloatBalls) -> FloatBalls:
        """A B = A_head B_head + (A_head B_tail + A_tail B), where the first product has no rounding."""
        terms = self.mid.shape[-1]
        log_terms = (terms + 1).bit_length()
        gamma = 2.0**log_terms * (2 * U)  # a power of 2 above the bound for terms + 1
        left_size, right_size = np.abs(self.mid), np.abs(other.mid)
        left_head, left_tail = _split(self.mid, left_size, -1, (53 - log_terms) // 2)
        right_head, right_tail = _split(other.mid, right_size, -2, (53 - log_terms) // 2)
        mid = left_head @ right_head + (left_head @ right_tail + left_tail @ other.mid)
        left_slack = np.abs(left_tail) if self.rad is None else np.abs(left_tail) + self.rad / gamma
        rad = gamma * (left_size @ np.abs(right_tail, out=right_tail) + left_slack @ right_size)
        if other.rad is not None:
            rad += (left_size if self.rad is None else left_size + self.rad) @ other.rad
        return FloatBalls(mid, _outward(rad + U * np.abs(mid), terms))

    def sums(self, incidence: Any) -> FloatBalls:
        """For each row of a sparse 0/1 matrix, the sum of the columns that it marks."""
        terms = np.diff(incidence.indptr)
        rad = (incidence @ np.abs(self.mid.T)).T * (terms * U)
        if self.rad is not None:
            rad += (incidence @ self.rad.T).T
        return FloatBalls((incidence @ self.mid.T).T, _outward(rad, terms))

    def magnitude(self) -> FloatBalls:
        """Exact numbers that are at least the absolute values."""
        size = np.abs(self.mid)
        return FloatBalls(size if self.rad is None else (size + self.rad) * (1 + 4 * U))

    def widened(self, by: FloatBalls) -> FloatBalls:
        rad = by.magnitude().mid
        return FloatBalls(self.mid, _outward(rad if self.rad is None else rad + self.rad))

    def is_nonnegative(self) -> Array:
        """True only where that is proved."""
        return np.isfinite(self.mid) & (self.mid >= (0.0 if self.rad is None else self.rad))

    def only_where(self, proved: Array) -> FloatBalls:
        return FloatBalls(np.where(proved, self.mid, np.nan), self.rad)

    def to_arb(self) -> Array:
        if self.rad is None:
            return to_arb(self.mid)
        return _from_midpoint_and_radius(np.where(np.isfinite(self.rad), self.mid, np.nan), self.rad)
