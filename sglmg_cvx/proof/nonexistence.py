"""Proofs that no minimiser exists. The arithmetic is exact, in integers."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.elimination import integer_columns


def strict_comparisons(data: Data, lam: float, columns: Array, direction: Sequence[Fraction]) -> Array:
    """Which of the loss's `comparisons` the direction makes strict, if P rises along it nowhere; else none.

    The direction is over the intercept, if any, and `columns`. With one strict comparison, every point can
    be improved by a move along it, so none is a minimiser.
    """
    # 1. The penalty stays level: the columns cost nothing, and no bound is in the way.
    penalty, steps = data.penalty, np.array(direction, dtype=object)[int(data.intercept) :]
    blocked = ((steps > 0) & (penalty.upper[columns] < np.inf)) | (
        (steps < 0) & (penalty.lower[columns] > -np.inf)
    )
    level = np.isin(columns, penalty.costless_columns(lam)).all() and not blocked.any()

    # 2. The loss does not rise.
    comparisons, may_exceed = data.loss.comparisons()
    numerators, _ = exact_product(*integer_columns(data.with_intercept(columns)), direction)
    leads = compared(comparisons, numerators)
    harmless = (leads == 0) | ((leads > 0) & may_exceed)
    return np.flatnonzero((leads > 0) & level & harmless.all())


def domain_is_empty(data: Data, rows: Array, multipliers: Sequence[Fraction]) -> bool:
    """Whether these multipliers u of some rows prove that no coefficients make eta negative on every row.

    If u >= 0 is not zero, eta < 0 needs u'eta < 0. They prove it if u'eta >= 0 for all allowed coefficients.
    """
    if not (
        data.loss.needs_negative_eta and not data.intercept and any(multipliers) and min(multipliers) >= 0
    ):
        return False
    penalty, columns = data.penalty, np.flatnonzero(~data.roles(0).fixed)
    terms = np.column_stack([data.design.columns(columns), data.offset])[rows]
    (*slopes, level), _ = exact_product(*integer_columns(terms.T), multipliers)
    ends = [
        (penalty.lower if slope > 0 else penalty.upper)[k] if slope else 0.0
        for k, slope in zip(columns, slopes, strict=True)
    ]
    return (
        bool(np.isfinite(ends).all())
        and level + sum(Fraction(end) * slope for end, slope in zip(ends, slopes, strict=True)) >= 0
    )


def exact_product(integers: Array, exponents: Array, vector: Sequence[Fraction]) -> tuple[Array, int]:
    """A matrix from `integer_columns` times the vector, as integers and their positive common denominator."""
    scaled = [entry * Fraction(2) ** power for entry, power in zip(vector, exponents.tolist(), strict=True)]
    denominator = lcm(*(entry.denominator for entry in scaled))
    return integers @ np.array([int(entry * denominator) for entry in scaled], dtype=object), denominator


def compared(comparisons: sparse.csr_array, integers: Array) -> Array:
    """`comparisons @ integers`, for a matrix of 0, 1 and -1, and Python integers of any size."""
    entries = comparisons.tocoo()
    totals = np.zeros((comparisons.shape[0], *integers.shape[1:]), dtype=object)
    np.add.at(totals, entries.row, (integers[entries.col].T * entries.data.astype(int).astype(object)).T)
    return totals
