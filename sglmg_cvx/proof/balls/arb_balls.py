"""`Balls` as arrays of FLINT's `arb`, at the current precision. FLINT bounds every rounding."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model import elementary
from sglmg_cvx.model.arithmetic import Arithmetic, running_sums
from sglmg_cvx.proof.balls.scalars import float_above, midpoints, to_arb

_absolute_upper = np.frompyfunc(arb.abs_upper, 1, 1)
_radii = np.frompyfunc(lambda value: value.rad() if value.is_finite() else arb("nan"), 1, 1)
_around_zero = np.frompyfunc(lambda radius: arb(0, radius) if radius.is_finite() else arb("nan"), 1, 1)
_nonnegative = np.frompyfunc(lambda value: value.is_finite() and value >= 0, 1, 1)
_positive = np.frompyfunc(lambda value: value.is_finite() and value > 0, 1, 1)
_distance_above = np.frompyfunc(lambda value, centre: float_above(abs(value - centre)), 2, 1)


class ArbBalls(Arithmetic):
    """Floats stay floats until they are needed, so that a data matrix goes straight into an `arb_mat`."""

    def __init__(self, exact: Any) -> None:
        self._given = np.asarray(exact)

    @classmethod
    def of(cls, values: Any) -> ArbBalls:
        return values if isinstance(values, cls) else cls(values)

    @classmethod
    def _holding(cls, balls: Any) -> ArbBalls:
        result = cls(balls)
        result._balls = result._given
        return result

    @cached_property
    def _balls(self) -> Array:
        return to_arb(self._given)

    @cached_property
    def _matrix(self) -> arb_mat:
        entries = self._given if self._given.dtype == float else self._balls
        return arb_mat(*entries.shape, entries.ravel().tolist())

    @classmethod
    def around(cls, value: arb) -> ArbBalls:
        return cls(np.array(value, dtype=object))

    @classmethod
    def just_above(cls, guess: Array) -> ArbBalls:
        return cls._holding(midpoints(to_arb(guess) * (1 + arb(2) ** (8 - ctx.prec))))

    @property
    def mid(self) -> Array:
        return np.asarray(midpoints(self._balls))

    @property
    def shape(self) -> tuple[int, ...]:
        return self._given.shape

    # Moving entries.

    def __getitem__(self, index: Any) -> ArbBalls:
        return self._holding(self._balls[index])

    def reshape(self, *shape: int) -> ArbBalls:
        return self._holding(self._balls.reshape(shape))

    @classmethod
    def joined(cls, pieces: Sequence[ArbBalls]) -> ArbBalls:
        return cls._holding(np.concatenate([piece._balls for piece in pieces], axis=-1))

    def transposed(self) -> ArbBalls:
        result = ArbBalls(self._given.mT)
        if self._given.ndim == 2 and self._given.dtype == float:
            result._matrix = self._matrix.transpose()
        return result

    def where(self, mask: Array, other: Any) -> ArbBalls:
        return self._holding(np.where(mask, self._balls, self.of(other)._balls))

    def only_where(self, proved: Array | np.bool) -> ArbBalls:
        return self.where(np.asarray(proved), np.nan)

    # Entry by entry.

    def __add__(self, other: Any) -> ArbBalls:
        return self._holding(self._balls + self.of(other)._balls)

    def __sub__(self, other: Any) -> ArbBalls:
        return self._holding(self._balls - self.of(other)._balls)

    def __mul__(self, other: Any) -> ArbBalls:
        return self._holding(self._balls * self.of(other)._balls)

    def __truediv__(self, other: Any) -> ArbBalls:
        return self._holding(self._balls / self.of(other)._balls)

    def __neg__(self) -> ArbBalls:
        return self._holding(-self._balls)

    def reciprocal(self) -> ArbBalls:
        return self._holding(1 / self._balls)

    def maximum(self, other: Any) -> ArbBalls:
        return self._holding(elementary.maximum(self._balls, self.of(other)._balls))

    def exp(self) -> ArbBalls:
        return self._holding(elementary.exp(self._balls))

    def log(self) -> ArbBalls:
        return self._holding(elementary.log(self._balls))

    def log1p(self) -> ArbBalls:
        return self._holding(elementary.log1p(self._balls))

    def sqrt(self) -> ArbBalls:
        return self._holding(elementary.sqrt(self._balls))

    def log_normal_cdf(self) -> ArbBalls:
        return self._holding(elementary.log_normal_cdf(self._balls))

    def magnitude(self) -> ArbBalls:
        return self._holding(_absolute_upper(self._balls))

    def widened(self, by: ArbBalls) -> ArbBalls:
        return self._holding(self._balls + _around_zero(_absolute_upper(by._balls)))

    # Sums.

    def __matmul__(self, other: Any) -> ArbBalls:
        if sparse.issparse(other):
            other = other.tocsc()
            return (self[:, other.indices] * other.data)._sums_between(other.indptr)
        other = self.of(other)
        if other._given.ndim == 3:
            pairs = zip(self._given, other._given, strict=True)
            return self._holding(np.stack([(ArbBalls(left) @ right)._balls for left, right in pairs]))
        product = self._matrix * other._matrix
        entries = np.fromiter(product.entries(), dtype=object)
        return self._holding(entries.reshape(product.nrows(), product.ncols()))

    def sums(self, incidence: sparse.csr_array) -> ArbBalls:
        return self[:, incidence.indices]._sums_between(incidence.indptr)

    def _sums_between(self, edges: Array) -> ArbBalls:
        rows, spans, zero = self._balls.tolist(), list(pairwise(edges.tolist())), arb(0)
        totals = (sum(row[start:end], zero) for row in rows for start, end in spans)
        return self._holding(np.fromiter(totals, dtype=object).reshape(len(rows), len(spans)))

    def total(self) -> ArbBalls:
        return self._holding(self._balls.sum(axis=-1, initial=arb(0)))

    def range_sums(self, starts: Array, ends: Array) -> ArbBalls:
        """Midpoints and radii are summed apart, with more digits, so that earlier entries widen no range."""
        with ctx.workprec(2 * ctx.prec):
            running = (ArbBalls(running_sums(part)) for part in (self.mid, _radii(self._balls)))
            centres, radii = (sums[..., ends] - sums[..., starts] for sums in running)
        return centres.widened(radii)

    # Conclusions.

    def is_nonnegative(self) -> Array:
        return np.asarray(_nonnegative(self._balls)).astype(bool)

    def is_positive(self) -> Array:
        return np.asarray(_positive(self._balls)).astype(bool)

    def in_floats(self) -> tuple[Array, Array | None]:
        if self._given.dtype == float:
            return self._given, None
        mid = self._balls.astype(float)
        return mid, np.asarray(_distance_above(self._balls, mid)).astype(float)

    def to_arb(self) -> Array:
        return self._balls
