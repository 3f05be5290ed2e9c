"""`Balls` as midpoints and radii in float64. Here rounding bounds are derived instead of left to `arb`.

With u = 2^-53, a sum of k products, in any order and with or without fused multiply-add, is off by at most
k u / (1 - k u) times the sum of their sizes, plus 2^-1075 for each product that underflows. A sum of two
numbers, and one product, are its smallest cases. Overflow leaves an infinity or a NaN, which no comparison
accepts. docs/proof.md has the derivation.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from flint import arb
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.arithmetic import Arithmetic, running_sums, split, split_for_sums
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.float_exp import HIGHEST, LOWEST, RELATIVE_ERROR, bounded_exp
from sglmg_cvx.proof.balls.scalars import to_arb

U = 2.0**-53
UNDERFLOW = 2.0**-900  # more than all the underflows of one sum, and far enough from subnormals to stay fast
_from_midpoint_and_radius = np.frompyfunc(arb, 2, 1)


def _outward(radius: Array, terms: Any = 1) -> Array:
    """Cover the rounding of a radius that was itself computed as a sum of this many nonnegative terms."""
    radius *= 1 + (terms + 8) * (2 * U)
    radius += UNDERFLOW
    return radius


def _rounding(mid: Array, *radii: Array | None) -> Array:
    """The error of the one rounding that gave `mid`, plus these radii."""
    radius = np.abs(mid)
    radius *= U
    for other in radii:
        if other is not None:
            radius += other
    return radius


def _split_columns(matrix: Any, bits: int) -> tuple[Any, Any]:
    """`split` for each column of a dense or a CSC matrix."""
    if not sparse.issparse(matrix):
        return split(matrix, np.abs(matrix).max(axis=-2, keepdims=True, initial=0.0), bits)
    counts, largest = np.diff(matrix.indptr), np.zeros(matrix.shape[1])
    largest[counts > 0] = np.maximum.reduceat(np.abs(matrix.data), matrix.indptr[:-1][counts > 0])
    head, tail = split(matrix.data, largest.repeat(counts), bits)
    return _with_entries(matrix, head), _with_entries(matrix, tail)


def _with_entries(matrix: sparse.csc_array, entries: Array) -> sparse.csc_array:
    return sparse.csc_array((entries, matrix.indices, matrix.indptr), matrix.shape)


def _sizes(matrix: Any) -> Any:
    """SciPy's `abs` would sort the indices in place, and other matrices share them."""
    return _with_entries(matrix, np.abs(matrix.data)) if sparse.issparse(matrix) else np.abs(matrix)


class FloatBalls(Arithmetic):
    """The sets `mid` +- `rad`; `rad` is None for exact numbers."""

    __slots__ = ("mid", "rad")

    def __init__(self, exact: Any, rad: Array | None = None) -> None:
        self.mid = np.asarray(exact).astype(float, casting="safe", copy=False)
        self.rad = rad

    @classmethod
    def of(cls, values: Any) -> FloatBalls:
        return values if type(values) is cls else cls(values)

    @classmethod
    def around(cls, value: arb) -> FloatBalls:
        return cls(*ArbBalls.around(value).in_floats())

    @classmethod
    def just_above(cls, guess: Array) -> FloatBalls:
        return cls(guess * (1 + 8 * U) + 64 * UNDERFLOW)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mid.shape

    @property
    def _radius(self) -> Any:
        return 0.0 if self.rad is None else self.rad

    # Moving entries.

    def _moved(self, move: Callable[[Array], Array]) -> FloatBalls:
        return FloatBalls(move(self.mid), None if self.rad is None else move(self.rad))

    def __getitem__(self, index: Any) -> FloatBalls:
        return self._moved(lambda entries: entries[index])

    def reshape(self, *shape: int) -> FloatBalls:
        return self._moved(lambda entries: entries.reshape(shape))

    @classmethod
    def joined(cls, pieces: Sequence[FloatBalls]) -> FloatBalls:
        radii = [np.broadcast_to(piece._radius, piece.shape) for piece in pieces]
        return cls(np.concatenate([piece.mid for piece in pieces], axis=-1), np.concatenate(radii, axis=-1))

    def transposed(self) -> FloatBalls:
        return self._moved(lambda entries: entries.mT)

    def where(self, mask: Array, other: Any) -> FloatBalls:
        other = self.of(other)
        mid = np.where(mask, self.mid, other.mid)
        if self.rad is None and other.rad is None:
            return FloatBalls(mid)
        return FloatBalls(mid, np.broadcast_to(np.where(mask, self._radius, other._radius), mid.shape))

    def only_where(self, proved: Array | np.bool) -> FloatBalls:
        return self.where(np.asarray(proved), np.nan)

    # Entry by entry.

    def __add__(self, other: Any) -> FloatBalls:
        other = self.of(other)
        mid = self.mid + other.mid
        return FloatBalls(mid, _outward(_rounding(mid, self.rad, other.rad)))

    def __sub__(self, other: Any) -> FloatBalls:
        other = self.of(other)
        mid = self.mid - other.mid
        return FloatBalls(mid, _outward(_rounding(mid, self.rad, other.rad)))

    def __mul__(self, other: Any) -> FloatBalls:
        other = self.of(other)
        mid = self.mid * other.mid
        rad = _rounding(mid)
        if other.rad is not None:
            rad += np.abs(self.mid) * other.rad
        if self.rad is not None:
            rad += self.rad * (np.abs(other.mid) + other._radius)
        return FloatBalls(mid, _outward(rad))

    def __neg__(self) -> FloatBalls:
        return FloatBalls(-self.mid, self.rad)

    def __abs__(self) -> FloatBalls:
        return FloatBalls(np.abs(self.mid), self.rad)

    def maximum(self, other: Any) -> FloatBalls:
        """It moves by no more than the argument that moves most. An overflow must not be hidden."""
        other = self.of(other)
        mid = np.maximum(self.mid, other.mid)
        return FloatBalls(mid, np.maximum(self._radius, other._radius) + 0 * (self.mid + other.mid))

    def exp(self) -> FloatBalls:
        """A radius r <= 1 changes e^x by at most r (1 + r) of itself."""
        mid, r = bounded_exp(np.clip(self.mid, LOWEST, HIGHEST)), self._radius
        share = r * (1 + r) + (RELATIVE_ERROR + (self.mid < LOWEST))  # below the table, the ball reaches 0
        return FloatBalls(np.where((self.mid <= HIGHEST) & (r <= 1), mid, np.nan), _outward(mid * share, 4))

    def log(self) -> FloatBalls:
        """For any guess g, log x = g + log(1 + q) with q = x e^-g - 1, and |log(1 + q) - q| <= q^2."""
        guess = np.log(self.mid)
        q = self * FloatBalls(-guess).exp() - 1.0
        size = q.magnitude().mid
        mid = np.where(size <= 0.5, guess + q.mid, np.nan)
        return FloatBalls(mid, _outward(_rounding(mid, q.rad, size * size)))

    def reciprocal(self) -> FloatBalls:
        """For any guess g, 1 / x = g / (1 + q) with q = x g - 1, and |1 / (1 + q) - 1| <= |q| + 2 q^2."""
        guess = 1 / self.mid
        size = (self * guess - 1.0).magnitude().mid
        rad = np.abs(guess) * (size * (1 + 2 * size))
        return FloatBalls(np.where(size <= 0.5, guess, np.nan), _outward(rad))

    def _by_arb(self, function: Callable[[ArbBalls], ArbBalls]) -> FloatBalls:
        return FloatBalls(*function(ArbBalls(self.to_arb())).in_floats())

    def sqrt(self) -> FloatBalls:
        return self._by_arb(ArbBalls.sqrt)

    def log_normal_cdf(self) -> FloatBalls:
        return self._by_arb(ArbBalls.log_normal_cdf)

    def magnitude(self) -> FloatBalls:
        size = np.abs(self.mid)
        return FloatBalls(size if self.rad is None else (size + self.rad) * (1 + 4 * U))

    def widened(self, by: FloatBalls) -> FloatBalls:
        return FloatBalls(self.mid, _outward(np.zeros(self.shape) + by.magnitude().mid + self._radius))

    # Sums.

    def __matmul__(self, other: Any) -> FloatBalls:
        """A B = A_head B_head + (A_head B_tail + A_tail B), where the first product has no rounding."""
        if sparse.issparse(other):
            right, right_rad = sparse.csc_array(other, dtype=float), None
            terms = int(np.diff(right.indptr).max(initial=0))
        elif self.shape[-1] == 1 and len(self.shape) == len(self.of(other).shape) > 1:  # nothing to add up
            return self * other
        else:
            (right, right_rad), terms = self.of(other).in_floats(), self.shape[-1]
        log_terms = (terms + 1).bit_length()
        gamma = 2.0**log_terms * (2 * U)  # a power of 2 above the bound for terms + 1
        left_size, bits = np.abs(self.mid), (53 - log_terms) // 2
        left_head, left_tail = split(self.mid, left_size.max(axis=-1, keepdims=True, initial=0.0), bits)
        right_head, right_tail = _split_columns(right, bits)
        mid = left_head @ right_tail
        mid += left_tail @ right
        mid += left_head @ right_head
        left_slack = np.abs(left_tail) if self.rad is None else np.abs(left_tail) + self.rad / gamma
        rad = left_size @ _sizes(right_tail)
        rad += left_slack @ _sizes(right)
        rad *= gamma
        if right_rad is not None:
            rad += (left_size + self._radius) @ right_rad
        return FloatBalls(mid, _outward(_rounding(mid, rad), terms))

    def sums(self, incidence: sparse.csr_array) -> FloatBalls:
        terms = np.diff(incidence.indptr)
        rad = (incidence @ np.abs(self.mid.T)).T * (terms * U)
        if self.rad is not None:
            rad += (incidence @ self.rad.T).T
        return FloatBalls((incidence @ self.mid.T).T, _outward(rad, terms))

    def total(self) -> FloatBalls:
        """The heads add up exactly, so only the tails' sum is rounded."""
        (head, tail), terms = split_for_sums(self.mid), self.shape[-1]
        ones = np.ones(terms)
        mid = head @ ones + tail @ ones
        rad = (np.abs(tail) * (terms * U) + self._radius) @ ones
        return FloatBalls(mid, _outward(_rounding(mid, rad), terms))

    def range_sums(self, starts: Array, ends: Array) -> FloatBalls:
        """Differences of running sums. Those of the heads are exact; the others carry their own errors."""
        head, tail = split_for_sums(self.mid)
        heads, counts = running_sums(head), np.arange(self.shape[-1] + 1)

        def between(values: Array) -> FloatBalls:
            errors = _outward(running_sums(np.abs(values)) * (counts * U), counts)
            running = FloatBalls(running_sums(values), errors)
            return running[..., ends] - running[..., starts]

        result = between(tail) + (heads[..., ends] - heads[..., starts])
        return result if self.rad is None else result.widened(between(self.rad))

    # Conclusions.

    def is_nonnegative(self) -> Array:
        return np.isfinite(self.mid) & (self.mid >= self._radius)

    def is_positive(self) -> Array:
        return np.isfinite(self.mid) & (self.mid > self._radius)

    def in_floats(self) -> tuple[Array, Array | None]:
        return self.mid, self.rad

    def to_arb(self) -> Array:
        if self.rad is None:
            return to_arb(self.mid)
        known = np.isfinite(self.rad) & np.isfinite(self.mid)
        return np.asarray(_from_midpoint_and_radius(np.where(known, self.mid, np.nan), self.rad))
