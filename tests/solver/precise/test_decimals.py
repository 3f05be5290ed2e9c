from fractions import Fraction

from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st

from sglmg_cvx.proof.balls.scalars import precision, to_fraction
from sglmg_cvx.solver.precise.decimals import digits_in, interval, to_decimal


@settings(max_examples=400)
@given(st.floats(-1e30, 1e30), st.integers(-400, 10), st.integers(1, 80))
def test_the_interval_of_a_string_holds_the_ball(middle, exponent, digits):
    with precision(400):
        ball = arb(middle, 1.5 * 2.0**exponent)
        text, centre, radius = to_decimal(ball, digits), to_fraction(ball), to_fraction(ball.rad())
        low, high = interval(text)
        assert low <= centre - radius
        assert centre + radius <= high
        if digits_in(ball) >= digits:
            assert Fraction(high) - Fraction(low) <= Fraction(2, 10**digits)
            assert abs(centre) <= radius or len(text.replace(".", "").lstrip("-0")) >= digits


def test_special_balls():
    assert to_decimal(arb(0), 5) == "0"
    assert to_decimal(arb("nan"), 5) == to_decimal(arb(1, 100), 5) == "nan"
    assert to_decimal(arb(-1e-30, 1e-20), 3) == "0.000"
    assert to_decimal(arb(-0.9999999), 3) == "-1.000"
    assert to_decimal(arb(0.5), 5000) == "0.5" + "0" * 4999
