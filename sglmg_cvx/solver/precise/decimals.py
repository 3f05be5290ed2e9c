"""Balls as decimal strings that are right to within one unit of their last digit."""

from __future__ import annotations

import math
from decimal import Decimal, localcontext

from flint import arb, fmpz

UNDECIDED = "nan"
_FAR = 10**9  # more places than anyone asks for


def _exponent(size: arb) -> int:
    """The least e with size < 2^e, for an exact positive number."""
    mantissa, exponent = size.man_exp()
    return int(exponent) + mantissa.bit_length()


def _leading_zeros(ball: arb) -> int:
    """At least the zeros between the point and the first digit; none for a ball that holds zero."""
    least = ball.abs_lower()
    return max(0, math.ceil((1 - _exponent(least)) * math.log10(2)) - 1) if least > 0 else 0


def digits_in(ball: arb) -> int:
    """How many digits a finite ball fixes: after the point and, unless it holds zero, significant ones."""
    if ball.is_exact():
        return _FAR
    # The radius is then below half a unit, which leaves the other half for rounding.
    return math.floor((-2 - _exponent(ball.rad())) * math.log10(2)) - _leading_zeros(ball)


def to_decimal(ball: arb, digits: int) -> str:
    """To that many digits, or to as many as the ball fixes. Only an exact zero gives "0"."""
    if not ball.is_finite():
        return UNDECIDED
    if ball.is_zero():
        return "0"
    places = min(digits, digits_in(ball)) + _leading_zeros(ball)
    if places < 1:
        return UNDECIDED
    mantissa, exponent = ball.mid().man_exp()
    scaled = mantissa * fmpz(10) ** places
    shift = min(-int(exponent), scaled.bit_length() + 1)
    units = scaled << -shift if shift <= 0 else ((scaled >> (shift - 1)) + 1) >> 1
    text = str(abs(units)).rjust(places + 1, "0")
    return f"{'-' * (units < 0)}{text[:-places]}.{text[-places:]}"


def interval(text: str) -> tuple[Decimal, Decimal]:
    """The ends of the interval that a string of `to_decimal` stands for."""
    if text == UNDECIDED:
        return Decimal("-inf"), Decimal("inf")
    unit = Decimal(0 if text == "0" else f"1e-{len(text.partition('.')[2])}")
    with localcontext(prec=len(text) + 2):
        return Decimal(text) - unit, Decimal(text) + unit
