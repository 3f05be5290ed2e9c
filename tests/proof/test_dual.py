"""Each check of the two bounds gets a bad guess, and must refuse it or still give a true bound."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st

import sglmg_cvx as sg
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.model.penalty import Penalty
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.scalars import float_below, precision
from sglmg_cvx.proof.certificate import arithmetic, rounded
from sglmg_cvx.proof.column_terms import conjugates, within_bounds
from sglmg_cvx.proof.dual import _shrinking_factor, dual_point, lower_bound
from sglmg_cvx.proof.norm_bounds import dual_norm_above, norm_above
from sglmg_cvx.proof.orthogonal import Basis, correction, orthogonal_enclosure
from sglmg_cvx.proof.tangents import orthogonal_tangent
from sglmg_cvx.solver.dual_guess import guess_dual
from sglmg_cvx.solver.proving import certify_point
from tests.every_loss import LOSSES, problem_of

KEYWORDS = {
    "plain": {"unpenalized": [4]},
    "l1": {"l1_weights": np.arange(8) / 8, "unpenalized": [4]},
    "box": {"bounds": (-0.1, [0.2, *[np.inf] * 7]), "unpenalized": [1, 4], "ridge": np.arange(8) % 3 / 9},
}
PAIR = Groups(np.arange(2), np.array([0, 2]), 2)


@cache
def optimum(name, keywords="plain"):
    problem = problem_of(name, n=30, **KEYWORDS[keywords])
    return sg.solve(problem, 0.3 * problem.lambda_max, method="newton")


def guess_for(solution, data=None, witness=None):
    witness = solution.witness if witness is None else witness
    arguments = np.array([solution.lam]), [solution.point], witness.astype(float)[None]
    with arithmetic(None) as kind:
        return guess_dual(data or solution.problem.data, kind, *arguments)


def lower(solution, guess):
    with arithmetic(None) as kind:
        return float_below(lower_bound(solution.problem.data, kind, np.array([solution.lam]), guess)[0])


@pytest.fixture
def guesses_times(monkeypatch):
    """Spoil every guessed root, quotient and factor."""
    return lambda error: monkeypatch.setattr(
        FloatBalls, "just_above", lambda guess: FloatBalls(guess * error)
    )


# Whole bounds.


@settings(max_examples=150)
@given(
    st.sampled_from(list(LOSSES)),
    st.sampled_from(list(KEYWORDS)),
    st.sampled_from([1e-13, 1e-8, 1e-3, 0.3]),
    st.sampled_from([None, None, 100]),
    st.integers(0, 2**32),
)
def test_poor_candidates_get_true_bounds_in_every_loss(name, keywords, noise, bits, seed):
    best, rng = optimum(name, keywords), np.random.default_rng(seed)
    coef = best.point.coef * (1 + noise * rng.standard_normal(best.point.coef.shape))
    witness = best.witness.astype(float) + noise * rng.standard_normal(len(best.witness))
    proved = certify_point(best.problem.data, best.lam, replace(best.point, coef=coef), witness, bits=bits)
    assert proved.lower <= best.certificate.upper
    assert proved.upper >= best.certificate.lower


@pytest.mark.parametrize("name", ["gaussian", "probit", "efron"])
def test_a_basis_that_does_not_span_the_flat_columns_is_refused(name):
    """The optimum without column 4 is higher, and its dual point ignores that column."""
    best = optimum(name)
    X = np.array(best.problem.X)
    X[:, 4] = 0.0
    without = sg.solve(problem_of(name, n=30, X=X, unpenalized=[4]), best.lam, method="newton")
    assert without.certificate.lower > best.objective
    assert lower(best, guess_for(without)) == -math.inf


def test_one_tangent_cannot_stand_for_a_basis():
    """The tangent at 0 has the height log 2, and the best intercept does better."""
    best = sg.solve(sg.Problem(np.zeros((4, 1)), [1, 1, 1, 0], family="probit"), 0.1)
    assert lower(best, replace(guess_for(best), witness=np.zeros((1, 1, 4)))) <= best.objective


def test_a_mask_and_positions_cannot_stand_for_each_other():
    """The basis `[1]` has no false entry, yet it leaves out the intercept."""
    best = sg.solve(sg.Problem([[1.0], [-1.0]], [3.0, 3.0]), 0.0)  # an exact fit
    moves, whitening = np.array([[[0.5, -0.5]]]), np.ones((1, 1, 1))
    guess = replace(guess_for(best), witness=np.full((1, 2), 3.0), moves=moves, whitening=whitening)
    for wrong in ({"basis": np.array([1])}, {"spanned": np.array([True])}):
        with pytest.raises(TypeError, match="mask"):
            lower(best, replace(guess, **wrong))


@pytest.mark.parametrize("name", ["gaussian", "probit"])
def test_an_infeasible_residual_with_a_bad_shrinking_factor_is_refused(name, guesses_times):
    best = optimum(name)
    guess = guess_for(sg.solve(best.problem, 1.5 * best.lam, method="newton"))
    assert -math.inf < lower(best, guess) <= best.objective
    guesses_times(0.5)
    assert lower(best, guess) == -math.inf


@pytest.mark.parametrize(
    ("lam_ratio", "error"), [(1.5, 0.8), (0.5, 0.8), (1.5, -1.0)], ids=["large", "over 1", "negative"]
)
def test_each_condition_on_the_shrinking_factor_is_checked(lam_ratio, error, monkeypatch):
    best = optimum("probit")
    guess, honest = (
        guess_for(sg.solve(best.problem, lam_ratio * best.lam, method="newton")),
        FloatBalls.just_above,
    )
    sizes = []

    def spoil_the_factor_only(values):
        sizes.append(values)
        return FloatBalls(values * error) if len(sizes) == 4 else honest(values)  # the dual norm takes three

    monkeypatch.setattr(FloatBalls, "just_above", spoil_the_factor_only)
    assert lower(best, guess) == -math.inf


def test_a_users_loss_is_not_shrunk_further_than_its_level_tangent_covers():
    best = optimum("log-cosh")
    null = sg.solve(best.problem, best.problem.lambda_max)  # its residual needs the factor 0.3
    assert lower(best, guess_for(null)) == -math.inf


def test_the_shrinking_factor_covers_the_whole_ball_of_an_l1_column():
    problem = problem_of("tweedie", n=30, group_weights=np.zeros(8), l1_weights=1.0)
    best = sg.solve(problem, 0.3 * problem.lambda_max, method="newton")
    with arithmetic(None) as kind:
        assert dual_point(problem.data, kind, np.array([best.lam]), guess_for(best))[2].mid == 0


# The norm and its dual.


def test_a_root_that_is_too_small_is_refused(guesses_times):
    beta = FloatBalls([[3.0, 4.0]])
    guesses_times(0.999)
    assert np.isnan(norm_above(beta, beta, PAIR, np.ones(1), np.ones(2)).mid).all()
    assert np.isnan(dual_norm_above(beta, PAIR, np.ones(1)).mid).all()


def test_the_norms_cover_their_whole_balls():
    wide, zero, unit = FloatBalls([[3.0, 4.0]], np.array([[3.0, 4.0]])), FloatBalls([[0.0, 0.0]]), np.ones(1)
    assert dual_norm_above(wide, PAIR, unit).mid >= 10
    assert norm_above(wide, zero, PAIR, unit, np.ones(2)).mid >= 14
    assert norm_above(wide, wide, PAIR, unit, np.zeros(2)).mid >= 10
    many = Groups(np.arange(500), np.array([0, 500]), 500)  # the sum's rounding bound is now 500 u
    assert dual_norm_above(FloatBalls(np.ones((1, 500))), many, unit).mid ** 2 >= 500 * (1 + 500 * 2.0**-53)


# Orthogonality.

ONES = Basis(np.ones((2, 1)), None, np.ones((1, 1, 1)))


def holds(balls, values):
    return (np.abs(balls.mid - values) <= balls.rad).all()


def test_a_correction_holds_the_exact_one_when_the_whitening_is_rough():
    r, directions = FloatBalls([[1.0, 2.0]]), np.array([[[0.25, 0.5]]])
    assert holds(correction(ONES, r, FloatBalls(directions)), 4.0)
    assert holds(orthogonal_enclosure(ONES, r, directions), [0.0, 0.0])


def test_a_correction_covers_the_radii_of_the_residual_and_the_directions():
    blurred = FloatBalls([[[0.5, 0.5]]], np.array([[[0.125, 0.125]]]))
    assert holds(correction(ONES, FloatBalls([[1.0, 2.0]]), blurred), 3 / 0.75)
    assert holds(correction(ONES, FloatBalls([[0.0, 0.0]], np.array([[1.0, 2.0]])), blurred), 3 / 0.75)
    r = FloatBalls([[0.0, 0.0]], np.array([[0.0, 3.0]]))  # from (0, 3), it moves to (-1.5, 1.5)
    assert holds(orthogonal_enclosure(ONES, r, np.array([[[0.5, 0.5]]])), [-1.5, 1.5])


def test_the_largest_overlap_bounds_every_entry_of_a_correction():
    basis, directions = Basis(np.eye(2), None, np.eye(2)[None]), FloatBalls([[[1.0, 0.0], [0.25, 1.0]]])
    assert holds(correction(basis, FloatBalls([[0.0, 8.0]]), directions), [-2.0, 8.0])


def test_directions_that_cannot_remove_the_overlap_are_refused():
    assert np.isnan(correction(ONES, FloatBalls([[1.0, 2.0]]), FloatBalls([[[0.125, 0.125]]])).mid).all()


# Tangents.


def tangent(low, spare=None):
    """Least squares for y = (0, 2), between the intercepts `low` and `low + 1`. The best is 1."""
    loss = sg.Problem(np.zeros((2, 1)), [0.0, 2.0]).data.loss
    basis, points = (
        Basis(np.ones((2, 1)), None, np.full((1, 1, 1), 0.5)),
        np.full((1, 2, 2), [[low], [low + 1]]),
    )
    return orthogonal_tangent(loss, basis, FloatBalls(points), FloatBalls([1.0]), spare)


def test_tangents_on_both_sides_of_the_optimum_bound_it():
    r, height = tangent(0.5)
    assert holds(r, [-1.0, 1.0])
    assert holds(height, 0.375)


@pytest.mark.parametrize("low", [-0.5, 1.5])
def test_tangents_on_one_side_of_the_optimum_are_refused(low):
    assert np.isnan(tangent(low)[1].mid).all()


def test_a_tangent_makes_room_for_the_level_one():
    assert holds(tangent(0.5, spare=FloatBalls([[0.125, -0.125]]))[0], [-0.875, 0.875])


# The column terms.


def conjugate(a, **terms):
    penalty = Penalty(Groups(np.arange(1), np.arange(2), 1), np.ones(1), **terms)
    with arithmetic(None) as kind:
        return conjugates(penalty, np.array([2.0]), kind([[a]]), np.arange(1), None)


@given(st.floats(-9, 9), st.sampled_from([0, 0.5]), st.sampled_from([0, 1.5]), st.sampled_from([0, 1, 30]))
def test_the_conjugate_of_a_column_term_matches_a_search(a, ridge, l1, upper):
    b = np.linspace(-20, upper, 2000 * (20 + upper) + 1)
    best = (a * b - 2 * l1 * np.abs(b) - ridge * b * b / 2).max()
    found = conjugate(a, ridge=ridge * 1.0, l1_weights=l1 * 1.0, lower=-20.0, upper=upper * 1.0)
    assert best - 1e-12 <= found.mid + found.rad <= best + 1e-6


def test_a_column_term_has_no_finite_conjugate_on_the_edge_of_its_domain_or_beyond():
    assert conjugate(2.9, l1_weights=1.5).mid == pytest.approx(0)
    assert np.isnan([conjugate(a, l1_weights=1.5).mid for a in (3.0, -3.0, 4.0)]).all()
    assert np.isnan([conjugate(a, lower=0.0).mid for a in (0.0, 1.0)]).all()
    assert np.isnan(conjugate(1.0).mid)


def test_a_ball_across_a_bound_is_neither_inside_nor_outside():
    penalty = Penalty(PAIR, np.ones(1), lower=-1.0, upper=2.0)
    mid = np.array([[2.0, -1.0], [2.0, 0.0], [1.0, 0.0], [3.0, 0.0], [0.0, -1.5]])
    rad = np.array([[0.0, 0.0], [0.5, 0.0], [0.5, 0.5], [0.5, 0.0], [0.0, 0.0]])
    inside, outside = within_bounds(penalty, FloatBalls(mid, rad), np.arange(2))
    assert (inside.tolist(), outside.tolist()) == ([1, 0, 1, 0, 0], [0, 0, 0, 1, 1])


def test_a_point_beyond_its_bounds_has_no_upper_bound():
    best = optimum("gaussian", "box")
    coef = np.array(best.coef)
    assert coef[0] == 0.2
    coef[0] = np.nextafter(0.2, 1)
    assert (
        certify_point(best.problem.data, best.lam, replace(best.point, coef=coef), best.witness).upper
        == math.inf
    )


# The certificate.


def test_a_certificate_rounds_every_number_outward():
    with precision(200):
        for k in range(1, 30):
            proved = rounded(arb(1, 0.25) / k, arb(3, 0.25), 7.0)
            assert proved.lower <= Fraction(3, 4 * k) < Fraction(13, 4) <= proved.upper
            assert Fraction(13, 4) - Fraction(3, 4 * k) <= proved.gap <= Fraction(proved.relative_gap) * 7


def test_bounds_that_cross_are_an_error(monkeypatch):
    best = optimum("poisson")
    family, honest = type(best.problem.family), type(best.problem.family).conjugate
    monkeypatch.setattr(family, "conjugate", lambda self, r, y: honest(self, r, y) - 0.05)
    problem, lam = best.problem, best.lam
    for call in (best.verify, lambda: sg.solve(problem, lam), lambda: sg.solve_path(problem, [lam])):
        with pytest.raises(sg.CertificationError, match="contradicts itself"):
            call()
    with pytest.raises(sg.CertificationError, match="contradicts itself"):
        sg.audit(problem, lam, best.coef / 2, best.intercept)


def test_the_shrinking_factor_leaves_room_for_arbs_rounding_of_a_radius():
    data = sg.Problem([[1.0]], [1.0], group_weights=[0.0], l1_weights=1.0).data
    lams, column = np.array([1.0]), np.arange(1)
    with arithmetic(192) as kind:
        a = kind(np.array([[arb(3, 1e-6) / 2]]))
        factor = _shrinking_factor(data, lams, a, a, column)
        assert conjugates(data.penalty, lams, a * factor, column, None).to_arb()[0, 0] == 0
