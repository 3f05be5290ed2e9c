"""Proofs that no minimiser exists. The arithmetic is exact, in integers."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.elimination import integer_columns


def escaping_rows(data: Data, lam: float, columns: Array, direction: Sequence[Fraction]) -> Array:
    """The rows whose loss falls for ever along the direction, if no row's loss rises; otherwise none.

    The direction is over the intercept, if any, and `columns`, which nothing may penalise. With one such row,
    every point can be improved, so none is a minimiser.
    """
    none = np.zeros(0, dtype=np.intp)
    if not np.isin(columns, data.flat_columns(lam)).all():
        return none
    moves = exact_product(data.with_intercept(columns), direction)[0]
    signs = (moves > 0).astype(int) - (moves < 0).astype(int)
    harmless = (signs == 0) | (signs == data.family.escape_signs(data.y))
    return np.flatnonzero(signs) if harmless.all() else none


def domain_is_empty(data: Data, rows: Array, multipliers: Sequence[Fraction]) -> bool:
    """Whether these multipliers u of some rows prove that no coefficients make eta negative on every row.

    If u >= 0 is orthogonal to every column in use, then u'eta = u'offset whatever the coefficients. That
    cannot be at least 0 while eta < 0, unless u = 0.
    """
    if not (data.family.needs_negative_eta and any(multipliers) and min(multipliers) >= 0):
        return False
    columns = data.with_intercept(np.flatnonzero(~data.roles(0).fixed))
    products = exact_product(np.column_stack([columns, data.offset])[rows].T, multipliers)[0]
    return not products[:-1].any() and products[-1] >= 0


def exact_product(matrix: Array, vector: Sequence[Fraction]) -> tuple[Array, int]:
    """`matrix @ vector`, as integers and their positive common denominator."""
    integers, exponents = integer_columns(matrix)
    scaled = [entry * Fraction(2) ** int(power) for entry, power in zip(vector, exponents, strict=True)]
    denominator = lcm(*(entry.denominator for entry in scaled))
    return integers @ np.array([int(entry * denominator) for entry in scaled], dtype=object), denominator
