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

from sglmg_cvx.errors import CertificationError

_precision_lock = threading.RLock()
_from_floats = np.frompyfunc(arb, 1, 1)


def _check_arithmetic() -> None:
    """A library can change the floating-point mode of the whole process."""
    one, smallest = np.ones(2), np.full(2, 5e-324)
    to_nearest = (one + np.array([2.0**-54, 1.5 * 2.0**-53])).tolist() == [1, 1 + 2.0**-52]
    if not (to_nearest and (smallest * 2).view(np.int64).all()):
        raise CertificationError(
            "Nothing can be proved in this process: it flushes subnormal numbers to zero, or does not round "
            "to nearest. A library built with -ffast-math, or torch.set_flush_denormal, can cause that."
        )


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at this many bits. FLINT's setting is shared by all threads, so they take turns."""
    _check_arithmetic()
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
