"""Arrays of `arb` balls at the current precision, with the interface of `FloatBalls`."""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx
from numpy import ndarray as Array

from sglmg_cvx.proof.balls.scalars import midpoints, to_arb

_absolute_upper = np.frompyfunc(arb.abs_upper, 1, 1)
_around_zero = np.frompyfunc(lambda radius: arb(0, radius) if radius.is_finite() else arb("nan"), 1, 1)
_nonnegative = np.frompyfunc(lambda value: value.is_finite() and value >= 0, 1, 1)


class ArbBalls:
    """Floats stay floats until they are needed, so that a data matrix goes straight into an `arb_mat`."""

    def __init__(self, values: Any) -> None:
        self._given = np.asarray(values)

    @classmethod
    def _of(cls, balls: Array) -> ArbBalls:
        result = cls(balls)
        result._balls = np.asarray(balls)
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
        return cls._of(midpoints(to_arb(guess) * (1 + arb(2) ** (8 - ctx.prec))))

    @property
    def mid(self) -> Array:
        return np.asarray(midpoints(self._balls))

    @property
    def shape(self) -> tuple[int, ...]:
        return self._given.shape

    def __getitem__(self, index: Any) -> ArbBalls:
        return ArbBalls._of(self._balls[index])

    def transposed(self) -> ArbBalls:
        result = ArbBalls(self._given.T)
        result._matrix = self._matrix.transpose()
        return result

    def __add__(self, other: ArbBalls) -> ArbBalls:
        return ArbBalls._of(self._balls + other._balls)

    def __sub__(self, other: ArbBalls) -> ArbBalls:
        return ArbBalls._of(self._balls - other._balls)

    def __mul__(self, other: ArbBalls | float) -> ArbBalls:
        return ArbBalls._of(self._balls * (other._balls if isinstance(other, ArbBalls) else arb(other)))

    def __matmul__(self, other: ArbBalls) -> ArbBalls:
        if other._given.ndim == 3:
            pairs = zip(self._given, other._given, strict=True)
            return ArbBalls._of(
                np.stack([(ArbBalls(left) @ ArbBalls(right))._balls for left, right in pairs])
            )
        product = self._matrix * other._matrix
        entries = np.fromiter(product.entries(), dtype=object)
        return ArbBalls._of(entries.reshape(product.nrows(), product.ncols()))

    def sums(self, incidence: Any) -> ArbBalls:
        marked, zero = self._balls[:, incidence.indices].tolist(), arb(0)
        spans = list(pairwise(incidence.indptr.tolist()))
        totals = (sum(row[start:end], zero) for row in marked for start, end in spans)
        return ArbBalls._of(np.fromiter(totals, dtype=object).reshape(len(marked), len(spans)))

    def magnitude(self) -> ArbBalls:
        return ArbBalls._of(_absolute_upper(self._balls))

    def widened(self, by: ArbBalls) -> ArbBalls:
        return ArbBalls._of(self._balls + _around_zero(_absolute_upper(by._balls)))

    def is_nonnegative(self) -> Array:
        return np.asarray(_nonnegative(self._balls)).astype(bool)

    def only_where(self, proved: Array) -> ArbBalls:
        return ArbBalls._of(np.where(proved, self._balls, np.array(arb("nan"), dtype=object)))

    def to_arb(self) -> Array:
        return self._balls
