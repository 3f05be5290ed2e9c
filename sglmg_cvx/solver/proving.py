"""Handing points and witnesses to the proof, in batches that share their matrix products."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.arithmetic import Balls
from sglmg_cvx.model.data import Data, Point
from sglmg_cvx.proof.balls.scalars import float_below
from sglmg_cvx.proof.certificate import DEFAULT_BITS, Certificate, arithmetic, rounded
from sglmg_cvx.proof.dual import lower_bound
from sglmg_cvx.proof.primal import upper_bound
from sglmg_cvx.solver.dual_guess import guess_dual

_FEWEST_CELLS, _MOST_CELLS = 400_000, 2_000_000  # of a batch; each batch makes a pass over X


def lower_from(
    data: Data,
    kind: type[Balls],
    lams: Array,
    points: Sequence[Point],
    witnesses: Array,
    ridges: Array | None = None,
) -> Array:
    """`lower_bound`, from a witness for each lam. The lams are all zero, all infinite, or all between."""
    penalty = data.penalty
    if len(lams) > 1 and penalty.bounded[penalty.costless_columns(lams[0])].any():  # each needs its own basis
        rows = (slice(i, i + 1) for i in range(len(lams)))
        chosen = ((lams[i], points[i], witnesses[i], None if ridges is None else ridges[i]) for i in rows)
        return np.concatenate([lower_from(data, kind, *arguments) for arguments in chosen])
    return lower_bound(data, kind, lams, guess_dual(data, kind, lams, points, witnesses, ridges), ridges)


def certify_point(
    data: Data,
    lam: float,
    point: Point,
    witness: Array,
    scale: float | None = None,
    bits: int | None = DEFAULT_BITS,
) -> Certificate:
    """Bounds that hold whatever the point and the witness may be.

    `scale` is only the unit of the relative gap. By default it is the lower bound less the saturated loss.
    """
    return certify_points(
        data, [lam], [point], [np.asarray(witness)], None if scale is None else [scale], bits
    )[0]


def certify_points(
    data: Data,
    lams: Sequence[float],
    points: Sequence[Point],
    witnesses: Sequence[Array],
    scales: Sequence[float] | None = None,
    bits: int | None = None,
    ridges: Sequence[Array] | None = None,
) -> list[Certificate]:
    """`certify_point` for each lam, which may have a ridge term of its own. No `bits` means floats."""
    for lam, point, witness in zip(lams, points, witnesses, strict=True):
        _check_shapes(data, lam, point, witness)
    values, certificates = np.array(lams, dtype=float), {}
    with arithmetic(bits) as kind:
        saturated = data.loss.infimum(kind(0.0)).to_arb()[()] if scales is None else None
        for batch in _batches(data, values):
            chosen = [points[i] for i in batch]
            own = None if ridges is None else np.array([ridges[i] for i in batch])
            uppers = upper_bound(data, kind, values[batch], chosen, own)
            lowers = lower_from(
                data, kind, values[batch], chosen, np.array([witnesses[i] for i in batch]), own
            )
            for i, lower, upper in zip(batch, lowers, uppers, strict=True):
                scale = max(float_below(lower - saturated), 0.0) if scales is None else scales[i]
                certificates[i] = rounded(lower, upper, scale)
    return [certificates[i] for i in range(len(values))]


def _check_shapes(data: Data, lam: float, point: Point, witness: Array) -> None:
    ids, groups, (n, p) = point.groups, data.penalty.groups, data.design.shape
    if not lam >= 0:
        raise InputError(f"lam must be at least 0; got {lam}.")
    if len(ids) and not (ids[0] >= 0 and ids[-1] < len(groups) and (ids[1:] > ids[:-1]).all()):
        raise InputError(f"point.groups must increase from 0 to at most {len(groups) - 1}; got {ids}.")
    expected = ((p,), (groups.sizes[ids].sum(),), (n,))
    received = (point.coef.shape, point.parts.shape, witness.shape)
    if received != expected:
        raise InputError(f"coef, parts and witness must have the shapes {expected}; got {received}.")


def _batches(data: Data, lams: Array) -> Iterator[Array]:
    """Positions of lams that give the columns the same roles, few enough for their balls to fit in memory."""
    n, p = data.design.shape
    for regime in (lams == 0, (lams > 0) & (lams < math.inf), lams == math.inf):
        chosen = np.flatnonzero(regime)
        if len(chosen):
            cells = n * (1 + min(n, len(data.penalty.flat_columns(lams[chosen[0]])))) + p
            size = max(1, min(max(data.design.stored, _FEWEST_CELLS), _MOST_CELLS) // cells)
            yield from (chosen[start : start + size] for start in range(0, len(chosen), size))
