"""Any eta can be the optimum: add the linear term that makes it so. The gap is then a Bregman divergence."""

import numpy as np
import pytest
from flint import arb

import sglmg_cvx as sg
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.scalars import to_arb
from sglmg_cvx.proof.certificate import arithmetic
from sglmg_cvx.proof.optimal_fit import OptimalFit

rng = np.random.default_rng(0)
LABELS, WEIGHTS = np.arange(6) % 2, rng.uniform(0.5, 2, 6)
SEPARABLE = [("gaussian", rng.standard_normal(6)), ("probit", LABELS), (sg.Huber(5.0), LABELS)]
COUPLED = [("multinomial", np.arange(6) % 3), ("cox", np.c_[[1, 2, 2, 3, 4, 5], [1, 1, 1, 0, 1, 1]])]


def loss_of(family, y):
    return sg.Problem(np.ones((6, 1)), y, family=family, sample_weight=WEIGHTS).data.loss


def fitted(loss, start, optimum, guess_error=1.0):
    """The fit from `start`, with no more gap than it has, and the residual at the optimum."""
    ours, best = ArbBalls(start[None]), ArbBalls(optimum[None])
    r = loss.residual(best)
    gap = (loss.value(ours) - loss.value(best) + loss.mean(r * (ours - best))).to_arb()[0].abs_upper()
    curvature = loss.hessian(start).diagonal * guess_error
    return OptimalFit(loss, to_arb(start), gap, curvature), r.to_arb()[0]


def holds(balls, values):
    return all(not ball.is_finite() or ball.contains(x) for ball, x in zip(balls, values, strict=True))


@pytest.mark.parametrize("guess_error", [1e-6, 1, 1e6])
@pytest.mark.parametrize("move", [1e-6, -1e-6])
@pytest.mark.parametrize(("family", "y"), SEPARABLE + COUPLED, ids=lambda value: str(value)[:11])
def test_the_balls_hold_the_optimum_even_if_one_row_has_all_of_the_gap(family, y, move, guess_error):
    loss = loss_of(family, y)
    start = np.linspace(-0.5, 0.5, len(loss.v))
    optimum = start + move * (np.arange(len(start)) == 2)
    with arithmetic(128):
        fit, r = fitted(loss, start, optimum, guess_error)
        assert holds(fit.residual.to_arb()[0], r)
        assert holds(fit.eta, to_arb(optimum))
        assert all(ball.rad() < 0.1 for ball in fit.residual.to_arb()[0])
        assert guess_error != 1 or all(ball.is_finite() == loss.separable for ball in fit.eta)


@pytest.mark.parametrize("side", [1, -1])
def test_eta_is_undecided_where_the_loss_is_straight_on_one_side(side):
    loss, start = loss_of(sg.Huber(1.0), np.zeros(6)), np.full(6, side * (1 - 1e-9))
    with arithmetic(128):
        fit, _ = fitted(loss, start, start + side * 1e3)
        assert not any(ball.is_finite() for ball in fit.eta)


@pytest.mark.parametrize("shift", [0.0, 1e-3])
@pytest.mark.parametrize(("family", "y"), SEPARABLE + COUPLED, ids=lambda value: str(value)[:11])
def test_the_coefficients_of_the_optimum_are_enclosed(family, y, shift):
    loss = loss_of(family, y)
    columns = np.random.default_rng(1).integers(-4, 5, (len(loss.v), 2)) * 1.0
    x, known = np.array([1.0, -3.0]) * 2.0**-60, np.array([shift, 0.0]).astype(np.float32).astype(float)
    with arithmetic(256):
        fit, _ = fitted(loss, 0 * loss.v, columns @ x)
        found = fit.solve(fit.without_constants(columns), to_arb(columns @ known))
        assert holds(found, to_arb(x) - known)
        assert all(ball.rad() < 100 * shift + 1e-8 for ball in found)


@pytest.mark.parametrize(("family", "y"), COUPLED, ids=["multinomial", "cox"])
def test_a_column_that_the_loss_ignores_is_undecided(family, y):
    loss = loss_of(family, y)
    with arithmetic(128):
        fit, _ = fitted(loss, 0 * loss.v, np.linspace(0, 1e-12, len(loss.v)))
        ones, zero = np.ones((len(loss.v), 1)), to_arb(0 * loss.v)
        assert fit.solve(fit.without_constants(ones), zero) is None
        assert fit.solve(FloatBalls(ones), zero) is None


def test_a_probe_holds_the_slopes_on_both_sides():
    loss, direction = loss_of(*COUPLED[1]), np.array([[100.0, 0, 0, -100, 0, 0]])
    with arithmetic(128):
        fit, r = fitted(loss, np.linspace(0, 1, 6), np.linspace(0, 1, 6) + 1e-9 * direction[0])
        mid, rad, _ = fit._probe(direction)
        h = sum(loss.v * [ball.rad() for ball in fit.residual.to_arb()[0]] * np.abs(direction[0])).sqrt()
        for step in (h, -h):
            slopes = (r - loss.residual(fit.start + ArbBalls(direction * step)).to_arb()[0]) * loss.v / step
            assert holds([arb(*pair) for pair in zip(mid[0], rad[0], strict=True)], slopes)
