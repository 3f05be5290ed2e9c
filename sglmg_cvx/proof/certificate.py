"""The certificate: proved bounds on the optimum, rounded outward to float64."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from flint import arb

from sglmg_cvx.errors import CertificationError
from sglmg_cvx.model.arithmetic import Balls
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.scalars import float_above, float_below, precision
from sglmg_cvx.reports import Report

DEFAULT_BITS = 192


@dataclass(frozen=True, repr=False)
class Certificate(Report):
    """Proved bounds on the optimum, and on how far a point is from it.

    A finite gap also proves that a minimiser exists.

    Attributes
    ----------
    lower, upper : float
        lower <= optimum <= P(point) <= upper.
    gap : float
        At least P(point) - optimum. It is subtracted before rounding, so it can be below `upper - lower`.
    relative_gap : float
        At least `gap / scale`.
    scale : float
        The unit of the relative gap: the null model's objective less the saturated model's loss.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> proved = sg.solve(sg.Problem([[1.0], [-1.0]], [2.0, -2.0]), 1.0).certificate
    >>> proved.lower <= 1.5 <= proved.upper
    True
    """

    lower: float
    upper: float
    gap: float
    relative_gap: float
    scale: float

    def _lines(self) -> Iterator[str]:
        yield f"Certificate: {self.lower!r} <= optimum <= {self.upper!r}"
        yield f"gap {self.gap:.2g}, relative gap {self.relative_gap:.2g} (scale {self.scale:.6g})"


@contextmanager
def arithmetic(bits: int | None) -> Iterator[type[Balls]]:
    """`ArbBalls` at that precision or, for None, `FloatBalls`. Overflows leave NaN, and need no warning."""
    with precision(bits or 64), np.errstate(all="ignore"):
        yield FloatBalls if bits is None else ArbBalls


def require_ordered(lower: arb | float, upper: arb | float) -> None:
    """Bounds that cross prove that something trusted is wrong, so they are never a result."""
    lower, upper = arb(lower), arb(upper)
    if lower.is_finite() and upper.is_finite() and lower.lower() > upper.upper():
        raise CertificationError(
            f"The proof contradicts itself: its lower bound {float(lower.lower())!r} is above its upper "
            f"bound {float(upper.upper())!r}, so neither is claimed. If the family is your own, its loss is "
            "not convex. Otherwise this is a fault in sglmg_cvx; please report it."
        )


def rounded(lower: arb, upper: arb, scale: float) -> Certificate:
    """From a ball whose lower end is a lower bound, and one whose upper end is an upper bound."""
    require_ordered(lower, upper)
    gap = float_above(upper - lower)
    relative_gap = float_above(arb(gap) / scale) if scale > 0 else math.inf
    return Certificate(float_below(lower), float_above(upper), gap, relative_gap, scale)
