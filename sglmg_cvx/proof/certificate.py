"""The certificate: proved bounds on the optimum, rounded outward to float64."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.data import Data
from sglmg_cvx.pickling import Stored
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.scalars import float_above, float_below, precision
from sglmg_cvx.proof.bounds import Evaluator, Point

DEFAULT_BITS = 192
_CELLS_PER_BATCH = 400_000


@dataclass(frozen=True)
class Certificate(Stored):
    """lower <= optimum <= P(point) <= upper, and P(point) - optimum <= gap <= relative_gap * scale.

    `gap` is subtracted before rounding, so it can be smaller than `upper - lower`. A finite gap also proves
    that a minimiser exists.
    """

    lower: float
    upper: float
    gap: float
    relative_gap: float
    scale: float

    def __str__(self) -> str:
        return (
            f"Certificate: {self.lower!r} <= optimum <= {self.upper!r}\n"
            f"  gap {self.gap:.2g}, relative gap {self.relative_gap:.2g} (scale {self.scale:.6g})"
        )


@contextmanager
def evaluating(data: Data, bits: int | None) -> Iterator[Evaluator]:
    """Sums and products in `arb` at that precision or, for None, in `FloatBalls`."""
    with precision(bits or 64), np.errstate(all="ignore"):
        yield Evaluator(data, FloatBalls if bits is None else ArbBalls)


def rounded(lower: arb, upper: arb, scale: float) -> Certificate:
    gap = float_above(upper - lower)
    relative_gap = float_above(arb(gap) / scale) if scale > 0 else math.inf
    return Certificate(float_below(lower), float_above(upper), gap, relative_gap, scale)


def _check_shapes(data: Data, lam: float, point: Point, witness: Array) -> None:
    ids = point.groups
    if not lam >= 0:
        raise InputError(f"lam must be at least 0; got {lam}.")
    if len(ids) and not (ids[0] >= 0 and ids[-1] < len(data.groups) and (ids[1:] > ids[:-1]).all()):
        raise InputError(f"point.groups must increase from 0 to at most {len(data.groups) - 1}; got {ids}.")
    expected = (data.X.shape[1:], (data.groups.sizes[ids].sum(),), data.y.shape)
    received = (point.coef.shape, point.parts.shape, witness.shape)
    if received != expected:
        raise InputError(f"coef, parts and witness must have the shapes {expected}; got {received}.")


def certify_many(
    data: Data,
    lams: Sequence[float],
    points: Sequence[Point],
    witnesses: Sequence[Array],
    scale: float | Sequence[float] | None = None,
    bits: int | None = None,
    ridges: Sequence[Array] | None = None,
) -> list[Certificate]:
    """`certify` for each lam, sharing the work. With `bits` None, every number must be a float.

    Each lam may have a scale of its own, and a ridge term of its own on the columns where `data` has one.
    """
    if ridges is not None and any((np.sign(ridge) != np.sign(data.ridge)).any() for ridge in ridges):
        raise InputError("ridges must be positive where data.ridge is, and zero elsewhere.")
    for lam, point, witness in zip(lams, points, witnesses, strict=True):
        _check_shapes(data, lam, point, witness)
    values = np.array(lams, dtype=float)
    certificates = {}
    with evaluating(data, bits) as evaluator:
        saturated = evaluator.saturated() if scale is None else None
        for regime in (values == 0, (values > 0) & (values < math.inf), values == math.inf):
            for batch in _batches(data, values, np.flatnonzero(regime)):
                chosen = [points[i] for i in batch]
                if ridges is not None:
                    evaluator.ridges = np.array([ridges[i] for i in batch])
                uppers = evaluator.upper(values[batch], chosen)
                lowers = evaluator.lower(values[batch], chosen, np.array([witnesses[i] for i in batch]))
                for i, lower, upper in zip(batch, lowers, uppers, strict=True):
                    if scale is None:
                        unit = max(float_below(lower - saturated), 0.0)
                    else:
                        unit = scale[i] if isinstance(scale, Sequence) else scale
                    certificates[i] = rounded(lower, upper, unit)
    return [certificates[i] for i in range(len(values))]


def _batches(data: Data, lams: Array, chosen: Array) -> list[Array]:
    if len(chosen) == 0:
        return []
    n, p = data.X.shape
    cells = n * (1 + min(n, len(data.flat_columns(lams[chosen[0]])))) + p
    size = max(1, _CELLS_PER_BATCH // cells)
    return [chosen[start : start + size] for start in range(0, len(chosen), size)]


def certify(
    data: Data,
    lam: float,
    point: Point,
    witness: Array,
    scale: float | None = None,
    bits: int | None = DEFAULT_BITS,
) -> Certificate:
    """Bounds that hold whatever the point and the witness, a residual for each row of `data`, may be.

    `scale` is only the unit of the relative gap. By default it is the lower bound less the saturated loss,
    which is at most the null model's scale.
    """
    return certify_many(data, [lam], [point], [np.asarray(witness)], scale, bits)[0]
