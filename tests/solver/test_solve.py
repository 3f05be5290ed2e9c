import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError, replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import ElasticNet

import sglmg_cvx as sg
from sglmg_cvx.solver import search
from sglmg_cvx.solver.conic.rescaled import ConicAnswer
from tests.base_data import FAMILIES, KEYWORDS, X, base_problem, checked_fit, response
from validation.stress.exact import contradiction
from validation.stress.problems import random_case
from validation.stress.verdict import judge


@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_all_methods_and_starts_reach_the_same_digits_and_zeros(family):
    problem = base_problem(family)
    default = checked_fit(problem, 0.2)
    assert default.status == "optimal"
    assert 0 < np.count_nonzero(default.coef) < 30
    nearby, foreign = checked_fit(problem, 0.5), checked_fit(base_problem("gaussian", graph=None))
    starts = [{"start": start} for start in (nearby, foreign, np.full(30, 1e3), default.coef)]
    for options in ({"method": "literal"}, {"method": "newton"}, {"tol": 1e-3}, *starts):
        assert_allclose(checked_fit(problem, 0.2, **options).coef, default.coef, rtol=1e-10)


def test_newton_skips_clarabel_and_survives_its_failure(monkeypatch):
    assert checked_fit(base_problem(), method="newton").status is None
    monkeypatch.setattr(search, "solve_conic", lambda *_: ConicAnswer("solver_error"))
    solution = checked_fit(base_problem())
    assert (solution.status, solution.method) == ("solver_error", "newton")


def test_an_elastic_net_path_matches_scikit_learn():
    y, alphas = response("gaussian"), np.geomspace(1, 0.01, 6)
    path = sg.solve_path(sg.Problem(X, y, ridge=1), 0.7 * alphas, ridge_factors=0.3 * alphas)
    for solution, alpha in zip(path, alphas, strict=True):
        theirs = ElasticNet(alpha, l1_ratio=0.7, tol=1e-14, max_iter=10_000).fit(X, y)
        assert_allclose(solution.coef, theirs.coef_, atol=1e-11)
        assert contradiction(solution) is None
    assert path[-1].coef.any()


@pytest.mark.parametrize("lam", [0, 0.02])
def test_ridge_factors_equal_separate_problems(lam):
    keywords = KEYWORDS["ridge by column"]
    path = sg.solve_path(base_problem(**keywords), [lam] * 3, ridge_factors=[0.1, 5, 1])
    for solution, factor in zip(path, [0.1, 5, 1], strict=True):
        alone = sg.solve(base_problem(**keywords | {"ridge": keywords["ridge"] * factor}), lam)
        assert_allclose(solution.coef, alone.coef, rtol=1e-10)
        assert solution.certificate.scale == pytest.approx(alone.certificate.scale, rel=1e-12)


def test_integer_weights_equal_repeated_rows():
    counts, y = np.arange(100) % 3, response("poisson")
    weighted = checked_fit(base_problem("poisson", sample_weight=counts))
    repeated = checked_fit(base_problem("poisson", X=X.repeat(counts, axis=0), y=y.repeat(counts)))
    assert_allclose(weighted.coef, repeated.coef, rtol=1e-11)


@pytest.mark.parametrize(
    ("n", "p", "graph"), [(15, 120, nx.path_graph(120)), (3000, 4, None), (700, 300, nx.star_graph(299))]
)
def test_wide_tall_and_hub_problems(n, p, graph):
    table = np.random.default_rng(3).standard_normal((n, p))
    problem = sg.Problem(table, response("binomial", table.sum(axis=1)), graph, "binomial")
    assert np.count_nonzero(checked_fit(problem, 0.01).coef) >= min(n, p)


def test_an_unreachable_tolerance_raises_with_the_best_solution():
    with pytest.raises(sg.CertificationError, match="1e-40 was not proved") as caught:
        sg.solve(base_problem(), 0.02, tol=1e-40)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.status.startswith("optimal")
    assert 1e-40 < error.solution.certificate.relative_gap < 1e-12


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda problem: sg.solve(problem, -1), "lam must be finite and at least 0"),
        (lambda problem: sg.solve(problem, np.nan), "lam must be finite"),
        (lambda problem: sg.solve(problem, [1, 2]), "lam must be one number"),
        (lambda problem: sg.solve(problem, 1, tol=0), "tol must be finite and positive"),
        (lambda problem: sg.solve(problem, 1, method="fast"), "method must be"),
        (lambda problem: sg.solve(problem, 1, start=[0, 0]), "start must have one value per column"),
        (lambda problem: sg.solve(problem.X, 1), "problem must be a Problem"),
        (lambda problem: sg.solve_path(problem, [1, -1]), "lams must not be negative; entry 1"),
        (lambda problem: sg.solve_path(problem, []), "lams must hold from 1"),
        (lambda problem: sg.solve_path(problem, n_lams=0), "n_lams"),
        (lambda problem: sg.solve_path(problem, [1], ridge_factors=[1, 2]), "one value per lam"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(sg.InputError, match=message):
        call(base_problem())


def test_a_solution_is_frozen_pickles_prints_and_verifies():
    solution = checked_fit(base_problem(**KEYWORDS["sample_weight"]))
    with pytest.raises(FrozenInstanceError):
        solution.lam = 1
    copy = pickle.loads(pickle.dumps(solution))
    assert_array_equal(copy.coef, solution.coef)
    for kept in (solution, copy):
        arrays = kept.coef, kept.witness, kept.problem.X, kept.problem.bounds[0], kept.problem.groups.members
        assert not any(array.flags.writeable for array in arrays)
    assert copy.verify().gap <= solution.certificate.gap
    assert replace(copy, lam=copy.lam * 1.01).verify().relative_gap > 1e-6
    assert "groups active" in repr(copy)
    assert len(repr(copy).splitlines()) < 8


def test_threads_get_the_answers_of_a_serial_run():
    problem, lams = base_problem(), np.geomspace(0.1, 0.01, 6)
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda lam: sg.solve(problem, lam, method="newton").verify(), lams))
    assert together == [sg.solve(problem, lam, method="newton").verify() for lam in lams]


@given(st.integers(0, 10**6))
def test_random_problems_are_certified_or_rightly_refused(seed):
    verdict = judge(random_case(seed, most_rows=100, most_columns=40, awkward=False))
    assert not verdict.outcome.isupper(), verdict


def test_the_stress_study_notices_a_false_certificate():
    right = checked_fit(base_problem())
    too_high = replace(right.certificate, lower=right.objective + 1e-14, upper=right.objective + 2e-14)
    assert "outside" in contradiction(replace(right, certificate=too_high))
    assert "witness leaves" in contradiction(replace(right, witness=right.witness * 0.999))
