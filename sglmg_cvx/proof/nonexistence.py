"""Proofs that no minimiser exists."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.scalars import precision
from sglmg_cvx.proof.certificate import DEFAULT_BITS
from sglmg_cvx.proof.flat_columns import exact_pivots, integer_columns
from sglmg_cvx.proof.orthogonal import orthogonal_enclosure


def escaping_rows(data: Data, lam: float, columns: Array, direction: Sequence[Fraction]) -> Array:
    """The rows whose loss falls for ever along the direction, if no row's loss rises; otherwise none.

    The direction is over the intercept, if any, and `columns`, which nothing may penalise. With one such row,
    every point can be improved, so none is a minimiser. The arithmetic is exact, in integers.
    """
    none = np.zeros(0, dtype=np.intp)
    if not np.isin(columns, data.flat_columns(lam)).all():
        return none
    integers, exponents = integer_columns(data.with_intercept(columns))
    scaled = [step * Fraction(2) ** int(power) for step, power in zip(direction, exponents, strict=True)]
    denominator = lcm(*(step.denominator for step in scaled))
    moves = integers @ np.array([int(step * denominator) for step in scaled], dtype=object)
    signs = (moves > 0).astype(int) - (moves < 0).astype(int)
    harmless = (signs == 0) | (signs == data.family.escape_signs(data.y))
    return np.flatnonzero(signs) if harmless.all() else none


def domain_is_empty(data: Data, multipliers: Array) -> bool:
    """Whether these multipliers prove that no coefficients make eta negative on every row.

    If u > 0 on some rows is orthogonal there to every column in use, then u'eta = u'offset whatever the
    coefficients. That cannot be at least 0 while eta < 0.
    """
    if not data.family.needs_negative_eta:
        return False
    rows = np.flatnonzero(multipliers > 0)
    columns = data.with_intercept(np.flatnonzero(~data.roles(0).fixed))[rows]
    basis = columns[:, exact_pivots(integer_columns(columns)[0])]
    with precision(DEFAULT_BITS), np.errstate(all="ignore"):
        guess = multipliers[None, rows]
        u = orthogonal_enclosure(ArbBalls(guess), basis, None, guess)
        positive = all(entry.is_finite() and entry > 0 for entry in u.to_arb()[0])
        return len(rows) > 0 and positive and (u @ ArbBalls(data.offset[rows, None])).is_nonnegative().all()
