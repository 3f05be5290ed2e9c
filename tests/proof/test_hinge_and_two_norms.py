"""Whatever the point and the witness, the bounds hold an optimum that is known in closed form."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sglmg_cvx as sg
from sglmg_cvx.learn.additive.two_norm import certify_two_norms
from sglmg_cvx.model.data import Point
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.hinge import Hinge, hinge_scale
from sglmg_cvx.solver.proving import certify_point

BOTH_KINDS = pytest.mark.parametrize("bits", [None, 128])
ERRORS = st.builds(lambda size, x: size * x, st.sampled_from([0, 1e-15, 1e-6, 0.1, 3]), st.floats(-1, 1))

# Two points at 1 and 5. At lam = 1 the optimum is 1/2, at the slope 1/2, and each pulls with 1/2.
TWO_POINTS = sg.Problem([[1.0], [5.0]], [0, 1], family=Hinge()).data


def hinge_bounds(intercept, slope, witness, bits):
    point = Point(intercept, np.array([slope]), np.array([0]), np.array([slope]))
    return certify_point(TWO_POINTS, 1.0, point, np.array(witness), 1.0, bits)


# One orthonormal column with bend 4: (3 - b)^2 / 2 + |b| / 2 + |4 b| / 8 is least, 5/2, at b = 2.
ONE_COLUMN = sg.Problem([[-1.0], [1.0]], [7, 13]).data


def two_norm_bounds(intercept, b, residual, w, bits, mu=0.125):
    point = Point(intercept, np.array([b]), np.array([0]), np.array([b]))
    witness = np.array(residual), np.array([w])
    return certify_two_norms(ONE_COLUMN, np.array([4.0]), 0.5, mu, point, witness, 1.0, bits)


@BOTH_KINDS
def test_the_optima_are_proved_and_wrong_answers_are_not(bits):
    assert hinge_bounds(-1.5, 0.5, [-0.5, 0.5], bits).gap < 1e-14
    assert hinge_bounds(-1.4, 0.5, [-0.5, 0.5], bits).gap >= 0.05
    assert two_norm_bounds(10.0, 2.0, [-1.0, 1.0], 0.125, bits).gap < 1e-13
    assert two_norm_bounds(10.0, 2.5, [-1.0, 1.0], 0.125, bits).gap >= 0.125


@BOTH_KINDS
@given(errors=st.tuples(*[ERRORS] * 4))
def test_hinge_bounds_hold(bits, errors):
    intercept, slope, *witness = np.array([-1.5, 0.5, -0.5, 0.5]) + errors
    found, b0, b = hinge_bounds(intercept, slope, witness, bits), Fraction(intercept), Fraction(slope)
    assert found.lower <= 0.5
    assert found.upper >= Fraction(max(0, 1 + b0 + b) + max(0, 1 - b0 - 5 * b), 2) + abs(b)


@BOTH_KINDS
@given(errors=st.tuples(*[ERRORS] * 5))
def test_two_norm_bounds_hold(bits, errors):
    intercept, slope, w, *residual = np.array([10, 2, 0.125, -1, 1]) + errors
    found, b0, b = two_norm_bounds(intercept, slope, residual, w, bits), Fraction(intercept), Fraction(slope)
    assert found.lower <= 2.5
    assert found.upper >= ((7 - b0 + b) ** 2 + (13 - b0 - b) ** 2) / 4 + abs(b)


@BOTH_KINDS
def test_witnesses_that_promise_too_much_are_cut_back(bits):
    assert two_norm_bounds(10.0, 2.0, [-3.0, 3.0], 0.75, bits).lower <= 2.5
    assert two_norm_bounds(10.0, 2.0, [-3.0, 3.0], 0.75, bits, mu=0.0).lower <= 1.375
    assert two_norm_bounds(10.0, 2.0, [-1.0, 1.0], np.nan, bits).lower <= 0
    # At this lam only the limit on each pull keeps the bound below the optimum, 1.
    null = Point(0.0, np.zeros(1), np.zeros(0, dtype=int), np.zeros(0))
    assert certify_point(TWO_POINTS, 100.0, null, np.array([-2.0, 2.0]), 1.0, bits).lower <= 1


def test_the_hinge_scale_is_the_best_constants_loss():
    data = sg.Problem(np.eye(3), [0, 1, 1], family=Hinge(), sample_weight=[4, 1, 2]).data
    assert Fraction(6, 7) - Fraction(1, 10**15) < hinge_scale(data) <= Fraction(6, 7)


def test_the_hinge_conjugate_is_finite_only_for_pulls_between_0_and_1():
    values = Hinge().conjugate(FloatBalls([-0.1, 0.5, 1.1]), np.ones(3)).mid
    assert np.isfinite(values).tolist() == [False, True, False]


def test_the_hinge_scale_is_rounded_down():
    data = sg.Problem(np.eye(5), [0, 1, 1, 1, 1]).data
    assert hinge_scale(replace(data, loss=Hinge().bind(data.loss.y, None))) <= Fraction(2, 5) < 0.4


def test_a_negative_second_weight_is_refused():
    with pytest.raises(sg.InputError, match="mu >= 0"):
        two_norm_bounds(10.0, 2.0, [-1.0, 1.0], 0.125, None, mu=-0.125)
