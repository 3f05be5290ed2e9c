import math
import pickle
from dataclasses import astuple

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime

import sglmg_cvx as sg
from sglmg_cvx.datasets import paper_example


def fit(number=1, n=80, p=20, family="binomial", lam=0.05, **options):
    example = paper_example(number, n, p, family=family)
    problem = sg.Problem(example.X, example.y, example.graph, family, **options)
    return sg.solve(problem, lam, method="newton"), example.coef


def test_errors_on_cliques_are_the_group_lassos():
    solution, truth = fit()
    e = solution.coef - truth
    in_norm = 2 ** (math.log(5) / math.log(9)) * np.linalg.norm(e[:15].reshape(3, 5), axis=1).sum()
    expected = (in_norm + np.abs(e[15:]).sum(), np.linalg.norm(e), np.mean((solution.problem.X @ e) ** 2))
    assert astuple(sg.estimation_errors(solution, truth)) == pytest.approx(expected, rel=1e-12)
    assert sg.estimation_errors(solution, truth, 2 * np.eye(20)).prediction == pytest.approx(2 * e @ e)


def test_gaussian_bounds_by_hand():
    solution, truth = fit(family="gaussian", n=100, lam=0.2, group_weights="unit")
    found = sg.oracle_bounds(solution, truth, np.eye(20) / 2, K=5, mu=1, C=1, C_Kb=2, A=3)
    assert (found.constants.k_g, found.constants.kappa) == (3, 0.5)
    assert astuple(found.printed.bounds) == pytest.approx((4.83, 4.83, 2.899))
    assert astuple(found.corrected.bounds) == pytest.approx((4.855, 4.855, 2.914))
    delta = 17 * 3 * 0.3 * math.sqrt(5) + 0.02
    assert found.printed.least_lam == pytest.approx(3 * 5 * 5 * delta * math.sqrt(2 * math.log(40) / 100))
    assert found.corrected.least_lam == pytest.approx(2 * 5 * found.printed.least_lam)
    assert found.constants.probability == pytest.approx(1 - 11 * 40**-4.5)
    assert "lam is below the least that it covers" in found.printed.reasons
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


def test_corrected_bounds_are_vacuous_in_example_1():
    example = paper_example(1, 200)
    solution = sg.solve(sg.Problem(np.clip(example.X, -1, 1), example.y, example.graph, "binomial"), 0.05)
    found = sg.oracle_bounds(solution, example.coef)
    assert (round(found.constants.b, 2), round(found.constants.radius)) == (3.34, 67)
    assert found.printed.c_n == 0.25
    assert found.corrected.c_n == pytest.approx(math.exp(-found.constants.radius) / 2, rel=1e-12, abs=0)
    assert found.corrected.vacuous
    assert "VACUOUS: no bound is below the error of beta = 0" in repr(found)


def test_with_many_gaussian_rows_the_bounds_say_something_and_hold():
    rng, truth = np.random.default_rng(0), np.array([1.0, 1, 0, 0])
    X = rng.choice([-1.0, 1.0], (4000, 4))
    problem = sg.Problem(X, X @ truth + rng.standard_normal(4000), nx.Graph([(0, 1), (2, 3)]))
    found = sg.oracle_bounds(sg.solve(problem, 0.08), truth, A=2)
    assert not found.corrected.vacuous
    assert np.less(astuple(found.errors), astuple(found.corrected.bounds)).all()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"number": 2}, "(A4)"),
        ({"p": 100}, "(A6)"),
        ({"family": "gamma"}, "lam is below"),
        ({"family": "poisson"}, "no bound"),
    ],
)
def test_each_cause_of_an_empty_theorem_is_named(options, reason):
    found = sg.oracle_bounds(*fit(**options))
    assert any(text.startswith(reason) for text in found.corrected.reasons)
    assert not np.isnan([astuple(found.printed.bounds), astuple(found.corrected.bounds)]).any()


@pytest.mark.parametrize(
    ("problem", "call", "message"),
    [
        ({"family": "gamma-log"}, {}, "gamma-log family.*canonical link"),
        ({"ridge": 1.0}, {}, "ridge"),
        ({"unpenalized": [0]}, {}, "unpenalized"),
        ({}, {"K": 1}, "largest entry"),
        ({}, {"A": 1}, "sqrt"),
        ({}, {"covariance": -np.eye(20)}, "semidefinite"),
        ({}, {"covariance": np.eye(3)}, "shape"),
    ],
)
def test_what_theorem_5_does_not_cover_is_refused(problem, call, message):
    with pytest.raises(sg.InputError, match=message):
        sg.oracle_bounds(*fit(**problem), **call)


def test_gaussian_covariance_is_that_of_least_squares():
    solution, _ = fit(family="gaussian", lam=0)
    design = np.column_stack([np.ones(80), solution.problem.X])
    variance = np.linalg.lstsq(design, solution.problem.y)[1][0] / (80 - 21)
    expected = np.sqrt(variance * np.diag(np.linalg.inv(design.T @ design)))[1:]
    assert sg.asymptotic_covariance(solution).standard_errors == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("family", ["binomial", "poisson", "exponential", sg.Weibull(2)])
def test_covariance_inverts_a_numerical_hessian_on_the_selected_columns(family):
    solution, _ = fit(family=family, n=200, lam=0.03)
    found, data = sg.asymptotic_covariance(solution), solution.problem.data
    assert found.columns.tolist() == np.flatnonzero(solution.coef).tolist()
    assert len(found.columns) > 0
    design = data.with_intercept(found.columns)
    at = np.append(solution.intercept, solution.coef[found.columns])
    one_sided = [
        approx_fprime(at, lambda b: -design.T @ data.loss.residual(design @ b) / 200, step)
        for step in (1e-6, -1e-6)
    ]
    hessian = np.mean(one_sided, axis=0)
    assert found.covariance == pytest.approx(np.linalg.inv(hessian)[1:, 1:], rel=1e-4, abs=1e-4)


@pytest.mark.parametrize(("family", "link"), [("gamma", "InversePower"), ("gamma-log", "Log")])
@pytest.mark.filterwarnings("ignore:The InversePower link")
def test_gamma_standard_errors_match_statsmodels(family, link):
    sm = pytest.importorskip("statsmodels.api")
    solution, _ = fit(family=family, p=4, lam=0)
    problem = solution.problem
    peer = sm.GLM(
        problem.y, sm.add_constant(problem.X), sm.families.Gamma(getattr(sm.families.links, link)())
    )
    assert sg.asymptotic_covariance(solution).standard_errors == pytest.approx(
        peer.fit(tol=1e-14).bse[1:], rel=1e-5
    )


def test_weights_count_as_repeated_rows():
    example = paper_example(1, 40, 6, family="gaussian")
    counts = np.arange(40) % 3
    weighted = sg.Problem(example.X, example.y, example.graph, sample_weight=counts)
    repeated = sg.Problem(example.X.repeat(counts, axis=0), example.y.repeat(counts), example.graph)
    first, second = (sg.asymptotic_covariance(sg.solve(x, 0.1)).standard_errors for x in (weighted, repeated))
    assert len(first) > 0
    assert first == pytest.approx(second, rel=1e-9)


def test_covariance_refusals_and_the_empty_fit():
    assert sg.asymptotic_covariance(fit(lam=10)[0]).covariance.shape == (0, 0)
    with pytest.raises(sg.InputError, match="more rows"):
        sg.asymptotic_covariance(fit(n=12, family="gaussian", lam=0.001)[0])
    x = np.random.default_rng(0).standard_normal(30)
    twins = sg.Problem(np.column_stack([x, x]), x + np.sin(np.arange(30)), nx.path_graph(2))
    with pytest.raises(sg.InputError, match="columns 0, 1 are collinear"):
        sg.asymptotic_covariance(sg.solve(twins, 0.1))


class OwnGaussian(sg.Family):
    name = "gaussian"

    def loss(self, eta, y):
        return (y - eta) * (y - eta) * (1 + (y - eta) * (y - eta))


ROWS = np.random.default_rng(0).standard_normal((40, 4))
RESPONSE = ROWS[:, 0] + ROWS[:, 3]


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        (RESPONSE, {"family": sg.Huber(1.0)}, "huber"),
        (RESPONSE, {"family": OwnGaussian()}, "family"),
        (RESPONSE > 0, {"family": "probit"}, "probit"),
        (np.exp(RESPONSE), {"family": sg.Tweedie(1.5)}, "tweedie"),
        (np.exp(RESPONSE).round(), {"family": sg.NegativeBinomial(2.0)}, "negative"),
        (np.column_stack([np.exp(RESPONSE), ROWS[:, 2] > 0]), {"family": "cox"}, "cox"),
        (np.digitize(RESPONSE, [-1, 1]), {"family": "multinomial"}, "multinomial"),
        (np.column_stack([RESPONSE, -RESPONSE]), {}, "several responses"),
        (RESPONSE, {"l1_weights": 1.0}, "l1_weights"),
        (RESPONSE, {"bounds": (0, np.inf)}, "bounds"),
    ],
)
def test_the_theorems_refuse_the_models_that_they_do_not_cover(y, options, cause):
    solution = sg.solve(sg.Problem(ROWS[:, :3], y, **options), 0.1, method="newton")
    with pytest.raises(sg.InputError, match=f"(?i)Theorem 5 does not cover .*{cause}"):
        sg.oracle_bounds(solution, [1, 0, 0])
    with pytest.raises(sg.InputError, match=f"(?i)Theorem 6 does not cover .*{cause}"):
        sg.asymptotic_covariance(solution)


def test_supports_and_errors_refuse_what_they_would_get_wrong():
    with pytest.raises(sg.InputError, match="l1_weights"):
        sg.check_support(sg.Problem(ROWS, RESPONSE, l1_weights=1.0), [0])
    with pytest.raises(sg.InputError, match="several responses"):
        sg.estimation_errors(sg.solve(sg.Problem(ROWS, ROWS[:, :2]), 0.1), np.zeros(4))


def test_a_sparse_design_gives_what_a_dense_one_does():
    fits = [sg.solve(sg.Problem(X, RESPONSE + ROWS[:, 1] ** 2), 0.1) for X in (ROWS, sparse.csr_array(ROWS))]
    assert len({repr(sg.oracle_bounds(fit, [1, 0, 0, 1])) for fit in fits}) == 1
    assert len({repr(sg.asymptotic_covariance(fit)) for fit in fits}) == 1
