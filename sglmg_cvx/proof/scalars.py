"""Moving numbers into and out of `arb` without losing a bound."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq
from numpy import ndarray as Array

_precision_lock = threading.RLock()
_from_floats = np.frompyfunc(arb, 1, 1)


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at this many bits. FLINT's setting is shared by all threads, so they take turns."""
    with _precision_lock, ctx.workprec(bits):
        yield


def _ball(value: Any) -> arb:
    return arb(fmpq(value.numerator, value.denominator)) if isinstance(value, Fraction) else arb(value)


def to_arb(values: Any) -> Array:
    """An array of balls that hold these floats, fractions or balls."""
    values = np.asarray(values)
    return np.asarray(np.frompyfunc(_ball, 1, 1)(values) if values.dtype == object else _from_floats(values))


midpoints = np.frompyfunc(arb.mid, 1, 1)


def to_fraction(value: arb) -> Fraction:
    """The midpoint, exactly. Unlike a ball, it pickles."""
    mantissa, exponent = value.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def float_above(value: arb) -> float:
    """A float that is at least every number in the ball; infinite if the ball is not finite."""
    if not value.is_finite():
        return math.inf
    bound = value.upper()
    nearest = float(bound)
    return nearest if arb(nearest) >= bound else math.nextafter(nearest, math.inf)


def float_below(value: arb) -> float:
    return 0.0 - float_above(-value)
