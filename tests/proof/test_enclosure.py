"""The proof is given wrong guesses. It may decide less, but what it says must stay true."""

import numpy as np
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st

import sglmg_cvx as sg
from sglmg_cvx.datasets import reference_problems
from sglmg_cvx.model.data import Point
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.scalars import precision, to_arb
from sglmg_cvx.proof.certificate import arithmetic
from sglmg_cvx.proof.enclosure import enclose_optima
from sglmg_cvx.proof.linear_system import solution_bounds
from sglmg_cvx.solver.enclose import guess_from

NAMES = ["gaussian-lasso", "binomial-path", "gamma-path", "poisson-every-option", "gaussian-elastic-net"]
NAMES += ["binomial-cliques", "gaussian-wide", "gaussian-one-column", "gamma-log-nested-groups"]


def from_a_guess(solution, rng, noise, noise_in_t=0.0):
    """Every part, the intercept and the witness are moved by about `noise`."""
    problem, ids = solution.problem, solution.active_groups
    groups = problem.groups.take(ids)

    def moved(values, by=noise):
        return values * (1 + by * rng.standard_normal(np.shape(values)))

    parts, t = moved(solution.point.parts), np.zeros(len(problem.groups))
    coef = np.where(
        problem.unpenalized, moved(solution.coef), np.bincount(groups.members, parts, groups.n_columns)
    )
    t[ids] = np.sqrt(np.bincount(groups.owners, parts**2)) / (solution.lam * problem.group_weights[ids])
    point = Point(float(moved(solution.intercept)), coef, ids, parts)
    witness = moved(solution.witness.astype(float), noise**2)
    with arithmetic(128):
        guess = guess_from(problem.data, solution.lam, point, moved(t, noise_in_t), witness)
        return enclose_optima(problem.data, solution.lam, guess)


@settings(max_examples=120)
@given(st.sampled_from(NAMES), st.integers(-14, 0), st.sampled_from([0, 1e-3, 3]), st.integers(0, 10**6))
def test_wrong_guesses_never_give_a_false_claim(name, exponent, noise_in_t, seed):
    (reference,) = reference_problems(name)
    solution = sg.solve(reference.problem, reference.lam, method="newton")
    found = from_a_guess(solution, np.random.default_rng(seed), 10.0**exponent, noise_in_t)
    eta = solution.intercept + reference.problem.X @ solution.coef + reference.problem.offset
    balls = [found.objective, found.intercept, *found.coef, *found.eta]
    for ball, true in zip(balls, [solution.objective, solution.intercept, *solution.coef, *eta], strict=True):
        assert not ball.is_finite() or ball.overlaps(arb(true, 1e-12))
    assert not found.zero_groups[solution.active_groups].any()
    assert set(np.flatnonzero(found.nonzero_groups)) <= set(solution.active_groups)


@pytest.mark.parametrize("name", NAMES)
def test_a_fair_guess_gives_finite_balls_and_nonsense_gives_none(name):
    (reference,) = reference_problems(name)
    solution, rng = sg.solve(reference.problem, reference.lam, method="newton"), np.random.default_rng(0)
    assert all(ball.rad() < 0.1 for ball in from_a_guess(solution, rng, 1e-7).coef)
    found = from_a_guess(solution, rng, np.nan)
    assert not any(ball.is_finite() for ball in [found.objective, found.intercept, *found.coef, *found.eta])
    assert not (found.zero_groups | found.nonzero_groups).any()


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(0, 4))
def test_solution_bounds_hold_every_solution(seed, width, extra):
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((width + extra, width)) * 10.0 ** rng.integers(-20, 20, width)
    e = rng.standard_normal(width) / np.abs(A).max(axis=0)
    with precision(200):
        limits = to_arb(A) @ to_arb(e) * 10.0 ** rng.integers(0, 3, len(A))
        bounds = solution_bounds(FloatBalls(A * (1 + 1e-13), np.abs(A) * 1e-12), limits)
        assert all(ball.is_finite() and ball.contains(x) for ball, x in zip(bounds, e.tolist(), strict=True))


def test_a_matrix_that_may_be_singular_gives_no_bounds():
    ones = to_arb(np.ones(3))
    assert solution_bounds(FloatBalls(np.array([[1.0, 2], [2, 4], [3, 6]])), ones) is None
    assert solution_bounds(FloatBalls(np.eye(3), np.eye(3)), ones) is None
    assert solution_bounds(FloatBalls(np.eye(3)), to_arb([1, 1, np.nan])) is None
