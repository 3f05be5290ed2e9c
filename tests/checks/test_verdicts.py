"""Inputs on which true bounds can still give a wrong verdict."""

import pickle

import numpy as np
import pytest

import sglmg_cvx as sg
from sglmg_cvx.checks.audit import references, verdict
from sglmg_cvx.checks.propositions import textbook
from sglmg_cvx.testing import ReferenceProblem, assert_optimal, scorecard
from tests.base_data import ETA, PATH, X, base_problem, response
from validation.stress.problems import random_case

Y = response("gaussian")
WIDE, WIDE_Y = X.T, Y[:30]


def least_norm():
    coef = np.linalg.pinv(WIDE - WIDE.mean(axis=0), rcond=1e-10) @ WIDE_Y
    return coef, WIDE_Y.mean() - WIDE.mean(axis=0) @ coef


def test_one_strong_column_does_not_excuse_the_others():
    problem = sg.Problem(X, Y + 3e4 * X[:, 5], PATH)
    best = sg.solve(problem, 0.05)
    coef = best.coef * (np.arange(30) == 5)
    report = sg.audit(problem, 0.05, coef, best.intercept)
    assert (report.verdict, report.excess_lower > 0.5, report.relative_excess < 1e-8) == ("suboptimal", 1, 1)
    assert report.size == pytest.approx(best.objective, rel=1e-9)
    with pytest.raises(AssertionError, match="optimum's size"):
        assert_optimal(problem, 0.05, coef, best.intercept)
    assert not scorecard(lambda *_: (coef, best.intercept), ReferenceProblem("a", problem, 0.05), quiet=True)
    assert sg.audit(problem, 0.05, best.coef, best.intercept, tol=1e-16)


@pytest.mark.parametrize("ratio", [1e-9, 1e-13])
def test_the_interpolant_of_least_norm_is_not_the_lasso_at_a_tiny_lam(ratio):
    problem = sg.Problem(WIDE, WIDE_Y)
    lam, (coef, intercept) = ratio * problem.lambda_max, least_norm()
    report = sg.audit(problem, lam, coef, intercept)
    best = report.reference
    assert report.verdict == "suboptimal"
    assert report.excess_share == pytest.approx(np.abs(coef).sum() / np.abs(best.coef).sum() - 1, rel=0.02)
    assert sg.audit(problem, lam, best.coef, best.intercept)


def test_an_optimum_of_size_zero_asks_for_ten_digits_of_the_fit():
    problem, (coef, intercept) = sg.Problem(WIDE, WIDE_Y), least_norm()
    verdicts = [sg.audit(problem, 0, coef * (1 + error), intercept).verdict for error in (0, 1e-11, 1e-8)]
    assert verdicts == ["optimal", "optimal", "suboptimal"]


@pytest.mark.parametrize(
    ("family", "y", "eta"), [("gaussian", 0, 0), ("gaussian", 1e8, 1e8), ("poisson", 1, 0)]
)
def test_a_constant_response(family, y, eta):
    problem = sg.Problem(X, np.full(100, y), PATH, family)
    assert sg.audit(problem, 0.1, np.zeros(30), eta)
    assert sg.audit(problem, 0.1, np.zeros(30), eta + 1e-6 * max(eta, 1)).verdict == "suboptimal"


def test_bounds_that_cross_are_an_error():
    best = sg.solve(base_problem(), 0.05)
    high = sg.Certificate(best.objective + 0.05, best.objective + 0.05, 0.0, 0.0, best.certificate.scale)
    forged = sg.Solution(best.problem, best.lam, best.point, best.witness, high)
    with pytest.raises(sg.CertificationError, match="contradicts itself"):
        sg.audit(best.problem, 0.05, best.coef, best.intercept, reference=forged)


def test_a_reference_is_reused_and_the_diagnosis_waits_until_it_is_read(monkeypatch):
    problem, calls, diagnose = base_problem(), [], verdict.diagnose
    best, other = sg.solve_path(problem, [0.05, 0.1])
    monkeypatch.setattr(references, "solve_path", None)
    monkeypatch.setattr(verdict, "diagnose", lambda *given: calls.append(1) or diagnose(*given))
    iterate = other.coef.copy()
    first = sg.audit(problem, 0.05, iterate, other.intercept, reference=best)
    iterate[:] = best.coef
    assert sg.audit(problem, 0.05, iterate, best.intercept, reference=first)
    assert (first.verdict, first.reference, calls) == ("suboptimal", best, [])
    assert (pickle.loads(pickle.dumps(first)).diagnosis.factor, first.diagnosis.factor, calls) == (2, 2, [1])
    with pytest.raises(sg.InputError, match=r"none at 0\.1"):
        sg.audit(problem, 0.1, iterate, reference=best)
    with pytest.raises(sg.InputError, match="same Problem"):
        sg.audit(base_problem(), 0.05, iterate, reference=best)


@pytest.mark.parametrize("outlier", [9999999, 1e13])
def test_an_outlier_does_not_hide_a_wrong_free_coefficient(outlier):
    y, wild = response("binomial"), X.copy()
    wild[y.argmax(), 0] = outlier
    problem = sg.Problem(wild, y, PATH, "binomial", unpenalized=[0])
    # At the optimum that row is fitted to the last digit, whatever the size of its cell.
    best = sg.solve(sg.Problem(wild.clip(max=1e4), y, PATH, "binomial", unpenalized=[0]), 1.0)
    assert sg.check_subgradient(problem, 1.0, best.coef, best.intercept)
    for wrong in (3 * best.coef, 30 / outlier * (best.coef != 0)):
        offset = wild @ wrong  # the intercept is the best one for the wrong coefficient
        intercept = sg.solve(sg.Problem(X, y, PATH, "binomial", offset=offset.clip(max=30)), 1.0).intercept
        assert sg.check_subgradient(problem, 1.0, wrong, intercept).unpenalized_violation > 0.01


@pytest.mark.parametrize("options", [{}, {"intercept": False}, {"unpenalized": [0, 3]}])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_our_optimum_holds_on_columns_shifted_by_1e9(family, options):
    shifts = 10 ** np.random.default_rng(0).uniform(0, 4, 30) * (1e5 if options.get("intercept", True) else 1)
    problem = base_problem(family, X=X + shifts, **options)
    best = sg.solve(problem, 0.01)
    assert sg.check_subgradient(problem, 0.01, best.coef, best.intercept)
    assert not sg.check_subgradient(problem, 0.0102, best.coef, best.intercept)


def test_a_tiny_error_in_the_intercept_cannot_stand_in_for_the_gradient_of_a_shifted_column():
    column = X[:, :1] + 1e4
    problem, wrong = sg.Problem(column, Y), 0.2
    residual = Y - Y.mean() - wrong * (X[:, 0] - X[:, 0].mean())
    hidden = (0.05 - residual @ X[:, 0] / 100) / column.mean()  # as coordinate descent leaves it
    check = sg.check_subgradient(problem, 0.05, [wrong], Y.mean() - wrong * column.mean() - hidden, tol=1e-3)
    assert check.violation[0] < 1e-3 < 5 < check.intercept_violation


def test_two_shifted_free_columns_do_not_hide_each_other():
    problem = sg.Problem(X[:, :2] + 1e8, ETA, unpenalized=[0, 1], intercept=False)
    assert sg.check_subgradient(problem, 0.1, [0, ETA.mean() / 1e8]).unpenalized_violation > 0.1


def test_a_textbook_solver_that_stops_short_leaves_proposition_2_undecided(monkeypatch):
    problem = sg.Problem(X, np.random.default_rng(0).gamma(0.15, np.exp(ETA)), family="gamma")
    assert sg.check_equivalence(problem, 0.01).holds
    monkeypatch.setattr(textbook, "_BARRIERS", textbook._BARRIERS[:3])
    report = sg.check_equivalence(problem, 0.01)
    assert (report.holds, report.undecided) == (False, True)
    assert "is undecided" in str(report)


def test_a_null_model_that_fits_to_rounding_gives_an_optimum_of_no_size():
    problem = sg.Problem(X[:7], np.exp(X[:7, 4]), family="poisson", unpenalized=[4])
    coef = np.eye(30)[4] + 1e-12 * X[8]
    assert sg.audit(problem, 1e-20, coef)
    assert sg.audit(problem, 1e-20, coef + 1e-7 * X[8]).verdict == "suboptimal"


def test_our_optimum_holds_on_shifted_columns_of_very_unequal_scales():
    case = random_case(577)
    best = sg.solve(case.problem, case.ratio * case.problem.lambda_max)
    assert sg.check_subgradient(case.problem, best.lam, best.coef, best.intercept)


def test_an_exact_fit_at_a_linear_predictor_of_zero():
    problem = sg.Problem(X[:2, :4], [1, 1], family=sg.NegativeBinomial(0.3), intercept=False)
    assert sg.audit(problem, 0.1, np.zeros(4))


def test_a_hessian_that_rounding_spoils_is_no_error():
    report = sg.check_equivalence(random_case(1564).problem, 0.0)
    assert report.holds or report.undecided
