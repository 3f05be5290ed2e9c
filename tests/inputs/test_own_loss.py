"""A user's family is proved from its `loss` alone, or refused with the reason."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sglmg_cvx as sg
from sglmg_cvx.model.elementary import exp, log, maximum, minimum, softplus, sqrt
from sglmg_cvx.model.losses.gaussian import Gaussian
from sglmg_cvx.model.losses.poisson import Poisson
from tests.every_loss import LogCosh, problem_of


def family_of(loss):
    return type("Mine", (sg.Family,), {"loss": lambda self, eta, y: loss(eta, y)})()


def huber(eta, y):
    clipped = minimum(maximum(y - eta, -1.25), 1.25)
    return clipped * (y - eta - clipped / 2)


RESTATED = {
    "gaussian": lambda eta, y: (y - eta) ** 2 / 2,
    "binomial": lambda eta, y: np.log(1 + np.exp(eta)) - y * eta,
    "proportions": lambda eta, y: softplus(eta) - y * eta,
    "probit": lambda eta, y: -sg.elementary.log_normal_cdf((2 * y - 1) * eta),
    "poisson": lambda eta, y: exp(eta) - y * eta,
    "gamma": lambda eta, y: -log(-eta) - y * eta,
    "gamma-log": lambda eta, y: y / exp(eta) + eta,
    "huber": huber,
}


@pytest.mark.parametrize("name", RESTATED)
def test_a_restated_loss_has_the_optimum_of_ours(name):
    ours, theirs = problem_of(name), problem_of(name, family=family_of(RESTATED[name]))
    assert theirs.lambda_max == pytest.approx(ours.lambda_max, rel=1e-12)
    for a, b in zip(
        *(sg.solve_path(x, ours.lambda_max * np.array([0.5, 0.02, 0])) for x in (ours, theirs)), strict=True
    ):
        assert a.certificate.lower <= b.objective <= a.objective + 1e-11
        assert_allclose(b.coef, a.coef, atol=1e-10)


@pytest.mark.parametrize(
    "loss",
    [
        lambda eta, y: sqrt(1 + (y - eta) ** 2),
        lambda eta, y: maximum(1 - eta * (2 * y - 1), 0) ** 2,
        lambda eta, y: (y - eta) ** 2 + 0.5 * maximum(y - eta, 0) ** 2,
        lambda eta, y: (y - eta) ** 4 + abs(y - eta) ** 2,
    ],
    ids=["pseudo-Huber", "squared hinge", "expectile", "quartic"],
)
def test_other_convex_losses_are_certified(loss):
    assert sg.solve_path(problem_of("binomial", family=family_of(loss)), n_lams=5).worst_relative_gap <= 1e-12


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda eta, y: log(1 + (y - eta) ** 2), "is not convex: for y = "),
        (lambda eta, y: -((y - eta) ** 2), "is not convex"),
        (
            lambda eta, y: np.where(abs(y - eta) < 1, (y - eta) ** 2 / 2, abs(y - eta) - 0.5),
            "cannot run on the balls",
        ),
        (lambda eta, y: np.log(np.cosh(y - eta)), "np.cosh does not work"),
        (lambda eta, y: np.sum((y - eta) ** 2), "cannot run on the balls"),
        (lambda eta, y: y * y, "does not depend on eta"),
        (lambda eta, y: log(-1 - eta * eta), "not finite at any eta"),
        (lambda eta, y: abs(y - eta), "no curvature.*sg.certify"),
    ],
)
def test_a_loss_that_cannot_be_proved_is_refused_with_the_reason(loss, message):
    with pytest.raises(sg.InputError, match=message):
        problem_of("gaussian", family=family_of(loss))


@pytest.mark.parametrize(
    "loss",
    [
        lambda eta, y: y * eta**2 / 2 - (1 - y) * eta,
        lambda eta, y: y * exp(-eta) + (1 - y) * eta,
        lambda eta, y: y * eta - log(eta),
    ],
    ids=["straight", "until floats overflow", "slowly"],
)
def test_a_loss_that_has_no_floor_on_some_row_is_refused(loss):
    """The scale would be as large as the search went far, and any answer would pass for optimal."""
    with pytest.raises(sg.InputError, match="must be bounded below on every row; for y = 0"):
        problem_of("binomial", family=family_of(loss))


@pytest.mark.parametrize(("name", "factor"), [("poisson", 40.0), ("gamma-log", 1e20)])
def test_a_large_response_gets_the_scale_of_ours(name, factor):
    y = problem_of(name).y * factor
    ours, theirs = (problem_of(name, y=y, **own) for own in ({}, {"family": family_of(RESTATED[name])}))
    assert theirs.null_model.scale == pytest.approx(ours.null_model.scale, rel=1e-6)


def test_an_audit_does_not_trust_the_search_for_the_least_loss():
    class Misplaced(sg.Family):
        def loss(self, eta, y):
            return (y - eta) ** 2 / 2

        def lowest_eta(self, y):
            return y + 1e-3

    problem = sg.Problem([[1.0], [-1.0]], [2.0, -2.0], family=Misplaced())
    best = sg.solve(problem, 0.0)
    report = sg.audit(problem, 0.0, [2.5], 0.0, reference=best)
    assert report.excess_lower <= 0.125 <= report.excess_upper


def test_a_statistic_that_works_in_place_is_applied_once():
    class Doubled(Gaussian):
        def statistic(self, y):
            y *= 2
            return y

    problem = sg.Problem(np.zeros((3, 1)), [0.0, 2.0, 9.0], family=Doubled(), sample_weight=[1, 1, 0])
    proved = sg.solve(problem, 0.1).certificate
    assert proved.lower <= 2.0 <= proved.upper


def test_a_wrong_conjugate_is_refused():
    class TooSmall(Poisson):
        def conjugate(self, r, y):
            return super().conjugate(r, y) - 0.05

    with pytest.raises(sg.InputError, match="conjugate of TooSmall disagrees"):
        problem_of("poisson", family=TooSmall())


@pytest.mark.parametrize("method", ["conic", "newton"])
def test_a_statistic_is_honoured(method):
    class LogNormal(Gaussian):
        def statistic(self, y):
            return np.log(y)

    theirs = problem_of("gamma", family=LogNormal())
    found, wanted = (
        sg.solve(theirs, 0.05, method=method),
        sg.solve(problem_of("gaussian", y=np.log(theirs.y)), 0.05),
    )
    assert found.verify().lower == pytest.approx(wanted.objective, rel=1e-12)
    assert sg.audit(theirs, 0.05, wanted.coef, wanted.intercept).passed


def test_inherited_closed_forms_are_not_used_for_a_changed_loss():
    class Doubled(Poisson):
        def loss(self, eta, y):
            return 2 * super().loss(eta, y)

    doubled, plain = (
        sg.solve(problem_of("poisson", family=Doubled()), 0.2),
        sg.solve(problem_of("poisson"), 0.1),
    )
    assert doubled.method == "newton"
    assert doubled.objective == pytest.approx(2 * plain.objective, rel=1e-12)


def test_a_loss_with_no_minimiser_is_never_certified():
    problem = problem_of("binomial", family=family_of(RESTATED["proportions"]))
    with pytest.raises(sg.CertificationError):
        sg.solve(sg.Problem(problem.X, problem.X[:, 0] > 0, family=problem.family), 0)


def test_a_solution_with_a_users_family_pickles():
    copy = pickle.loads(pickle.dumps(sg.solve(problem_of("log-cosh"), 0.1)))
    assert isinstance(copy.problem.family, LogCosh)
    assert copy.verify().relative_gap <= 1e-12
