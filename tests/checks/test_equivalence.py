import math
import pickle
import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Lasso, LogisticRegression, Ridge

import sglmg_cvx as sg
from sglmg_cvx.checks.propositions import equivalence, textbook
from sglmg_cvx.datasets import reference_problems
from validation.stress.problems import random_case
from validation.stress.verdict import lam_of

FAMILIES = ["gaussian", "binomial", "poisson", "gamma", "gamma-log", "exponential", sg.Weibull(2)]
GRAPHS = {
    "lasso": None,
    "group lasso": nx.disjoint_union_all([nx.complete_graph(size) for size in (3, 1, 4)]),
    "ridge": nx.complete_graph(8),
}


def make(family="gaussian", case="lasso", seed=0, n=40, **options):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, 8))
    y = np.exp(X[:, 0] / 2 - X[:, 1] / 2) * rng.gamma(4, 0.25, n)
    y = {"binomial": y > np.median(y), "poisson": np.round(y)}.get(family, y)
    return sg.Problem(X, y, GRAPHS[case], family, **options)


@pytest.mark.parametrize("case", GRAPHS)
@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_every_case_in_every_family(family, case):
    problem = make(family, case, group_weights=[2, 1, 3, 1.5, 4, 2.5, 2, 3])
    report = sg.check_equivalence(problem, 0.3 * problem.lambda_max)
    assert report.solution.coef.any()
    assert (report.case, report.holds) == (case, True)
    assert report.difference < 1e-11
    assert report.weights.tolist() == {"group lasso": [1, 1.5, 2], "ridge": [1]}.get(
        case, problem.group_weights.tolist()
    )
    np.testing.assert_array_equal(report.coef == 0, report.solution.coef == 0)


@settings(max_examples=25)
@given(st.sampled_from(FAMILIES), st.sampled_from(list(GRAPHS)), st.integers(0, 999), st.floats(-3, 0.2))
def test_it_holds_with_every_option(family, case, seed, exponent):
    rng = np.random.default_rng(seed)
    options = {"sample_weight": rng.uniform(0.5, 2, 40), "offset": rng.uniform(-0.1, 0.1, 40)}
    problem = make(family, case, seed, unpenalized=[5], ridge=rng.choice([0, 0.1]), **options)
    assert sg.check_equivalence(problem, problem.lambda_max * 10**exponent).holds


@pytest.mark.parametrize("name", ["gaussian-tie", "gaussian-at-lambda-max", "gaussian-equal-columns"])
def test_ties_and_equal_columns(name):
    (reference,) = reference_problems(name)
    assert sg.check_equivalence(reference.problem, reference.lam)


def test_weights_of_zero_and_infinity():
    report = sg.check_equivalence(make(group_weights=[np.inf, 1, 1, 0, 1, 1, 1, 1]), 0.2)
    assert report.holds
    assert report.coef[0] == 0 != report.coef[3]


def test_the_textbook_lasso_is_scikit_learns_also_with_many_columns():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((60, 150)), rng.standard_normal(60)
    report = sg.check_equivalence(sg.Problem(X, y), 0.03)
    assert np.count_nonzero(report.coef) > 30
    np.testing.assert_allclose(report.coef, Lasso(0.03, tol=1e-13, max_iter=10**5).fit(X, y).coef_, atol=1e-9)


def test_the_ridge_map_in_both_directions_against_scikit_learn():
    problem = make("binomial", "ridge")
    report = sg.check_equivalence(problem, 0.02)
    peer = LogisticRegression(C=1 / (40 * report.ridge), solver="newton-cholesky", tol=1e-13)
    np.testing.assert_allclose(report.solution.coef, peer.fit(problem.X, problem.y).coef_[0], atol=1e-9)
    assert report.lam_from_ridge == pytest.approx(0.02, rel=1e-12)

    problem = make("gaussian", "ridge")
    report = sg.check_equivalence(problem, ridge=0.5)
    assert report.holds
    assert report.lam == report.lam_from_ridge
    np.testing.assert_allclose(
        report.solution.coef, Ridge(40 * 0.5).fit(problem.X, problem.y).coef_, atol=1e-12
    )


def test_the_ends_of_the_ridge_map():
    problem = make(case="ridge")
    top, bottom = (sg.check_equivalence(problem, lam) for lam in (2 * problem.lambda_max, 0))
    assert (top.holds, top.ridge, bottom.holds, bottom.ridge) == (True, math.inf, True, 0)
    assert "without bound" in str(pickle.loads(pickle.dumps(top)))


@pytest.mark.parametrize("case", GRAPHS)
def test_a_solver_that_is_off_by_a_hundredth_of_a_percent_is_caught(case, monkeypatch):
    def off(problem, lam, method):
        solution = sg.solve(problem, lam * 1.0001, method=method)
        return sg.Solution(problem, lam, solution.point, solution.witness, solution.certificate)

    monkeypatch.setattr(equivalence, "solve", off)
    report = sg.check_equivalence(make(case=case), 0.1)
    assert not report
    assert "does not hold" in str(report)


def test_the_textbook_solver_never_reads_the_groups():
    source = open(textbook.__file__).read()  # noqa: SIM115
    assert not re.search(r"\.groups|group_weights|\.roles|penalty\.weights", source)


@given(st.integers(0, 10**6))
def test_any_other_graph_is_refused_with_a_true_reason(seed):
    graph = nx.gnp_random_graph(8, 0.3, seed)
    if all(nx.density(graph.subgraph(c)) == 1 or len(c) == 1 for c in nx.connected_components(graph)):
        return
    with pytest.raises(sg.InputError, match="No case of Proposition 2") as refusal:
        sg.check_equivalence(sg.Problem(make().X, make().y, graph), 0.1)
    a, b, c = map(int, re.search(r"(\d) and (\d) are both joined to (\d)", str(refusal.value)).groups())
    assert (graph.has_edge(a, c), graph.has_edge(b, c), graph.has_edge(a, b) or a == b) == (True, True, False)


def test_bad_arguments():
    overlapping = sg.Problem(make().X, make().y, groups={"a": [0, 1], "b": [1, 2]})
    with pytest.raises(sg.InputError, match="'a' and 'b' differ and share column 1"):
        sg.check_equivalence(overlapping, 0.1)
    with pytest.raises(sg.InputError, match="ridge needs the complete graph"):
        sg.check_equivalence(make(), ridge=1)
    with pytest.raises(sg.InputError, match="Give lam"):
        sg.check_equivalence(make())


def test_answers_that_differ_only_by_rounding_refute_nothing():
    case = random_case(11291)  # shifted columns in an exponential model, where eta is nearly 0
    found = sg.check_equivalence(case.problem, lam_of(case))
    assert found.holds or found.undecided
