"""The interface of `GraphNorm`, and its agreement with CVXPY and with `solve`."""

import pickle
from dataclasses import replace

import cvxpy as cp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from flint import arb

import sglmg_cvx as sg
from sglmg_cvx.norm import graph_norm, projected_newton
from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.norm_interval import norm_interval

CHAIN = sg.GraphNorm(groups=[[0, 1], [1, 2]], group_weights="unit")
GRAPH = nx.gnp_random_graph(12, 0.25, seed=1)


@pytest.mark.parametrize("scale", [1e-300, 1e-20, 1.0, 1e300])
def test_any_scale_of_the_vector_or_of_the_weights(scale):
    beta = np.array([1.0, 4, 2])
    weighted = sg.GraphNorm(groups=[[0, 1], [1, 2]], group_weights=[min(scale, 1e100)] * 2)
    for norm, vector, value in [(CHAIN, beta * scale, 5 * scale), (weighted, beta, 5 * min(scale, 1e100))]:
        lower, upper = norm.bounds(vector)
        found = [norm(vector), *norm(np.tile(vector, (5, 1))), norm.decompose(vector).value, lower, upper]
        np.testing.assert_allclose(found, value, rtol=1e-12)
        assert lower < upper
    np.testing.assert_allclose(CHAIN.prox(beta * scale, scale), CHAIN.prox(beta) * scale, rtol=1e-12)


def test_entries_of_very_different_sizes_each_get_their_part():
    rng, norm = np.random.default_rng(0), sg.GraphNorm(nx.path_graph(40))
    beta = rng.standard_normal(40) * 10.0 ** -rng.choice([0, 3, 8, 14, 30, 200], 40)
    found = norm.decompose(beta)
    np.testing.assert_allclose(found.latent.sum(axis=0), beta, rtol=1e-14)
    assert found.lower <= found.upper <= found.lower * (1 + 1e-13)


def test_a_large_graph_takes_the_interior_point_method_to_the_same_value():
    beta, norm = np.random.default_rng(0).standard_normal(2000), sg.GraphNorm(nx.cycle_graph(2000))
    lower, upper = norm.bounds(beta)
    assert upper - lower < 1e-12 * upper
    assert norm.decompose(beta).value == pytest.approx(upper, rel=1e-12)


def test_a_decomposition_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(projected_newton, "MOST_ACTIVE_GROUPS", 5)
    with pytest.raises(sg.InputError, match="size limit"):
        sg.GraphNorm(nx.path_graph(30)).decompose(np.arange(30.0))


@pytest.mark.parametrize("kind", [ArbBalls, FloatBalls])
def test_the_proved_interval_holds_for_wrong_parts_and_witnesses(kind):
    rng = np.random.default_rng(0)
    data = sg.Problem(np.zeros((1, 3)), [0], groups=CHAIN.groups, group_weights="unit").data
    beta = kind(np.tile([1.0, 4, 2], (200, 1)))
    lower, upper = norm_interval(
        data.penalty, beta, np.arange(2), rng.normal(1, 1, (200, 4)), rng.normal(1, 1, (200, 3))
    )
    assert all(below.lower() <= arb(5) <= above.upper() for below, above in zip(lower, upper, strict=True))


@pytest.mark.parametrize(
    ("graph", "beta", "unique"),
    [
        (nx.cycle_graph(6), np.ones(6), False),  # any two opposite groups
        (nx.complete_graph(3), [1, 2, 3], False),  # identical groups
        (nx.path_graph(5), [0, 0, 1, 0, 0], False),  # three groups of one weight hold the support
        (nx.path_graph(3), [1, 2, 3], True),
        (nx.path_graph(3), [1, 0, 1], True),
        (nx.empty_graph(3), [1, 0, -3], True),
        (nx.cycle_graph(6), np.zeros(6), True),
    ],
)
def test_uniqueness(graph, beta, unique):
    assert sg.GraphNorm(graph).decompose(beta).unique is unique


def test_a_tight_group_that_no_decomposition_can_use_leaves_it_unique():
    found = sg.GraphNorm(groups=[[0, 1], [1, 2], [0, 2, 3]], group_weights=[5, 9, 3]).decompose([3, 4, 0, 0])
    assert (found.active_groups.tolist(), found.tight_groups.tolist(), found.unique) == ([0], [0, 2], True)


@pytest.mark.parametrize("step", [1e-6, 0.4, 1.5, 50.0])
def test_prox_is_a_gaussian_fit_on_the_identity(step):
    v = np.random.default_rng(0).standard_normal(12)
    fit = sg.solve(sg.Problem(np.eye(12), v, GRAPH, intercept=False), step / 12)
    found = sg.GraphNorm(GRAPH).prox(v, step)
    np.testing.assert_allclose(found, fit.coef, atol=1e-13)
    np.testing.assert_array_equal(found == 0, fit.coef == 0)


def test_expression_in_an_objective_and_in_a_constraint():
    norm, x, v = sg.GraphNorm(GRAPH), cp.Variable(12), np.random.default_rng(0).standard_normal(12)
    step = cp.Parameter(nonneg=True, value=0.4)
    cp.Problem(cp.Minimize(cp.sum_squares(x - v) / 2 + step * norm.expression(x))).solve(cp.CLARABEL)
    np.testing.assert_allclose(x.value, norm.prox(v, 0.4), atol=1e-4)
    assert norm.expression(2 * x).value == pytest.approx(2 * norm(x.value), rel=1e-6)
    cp.Problem(cp.Minimize(cp.sum_squares(x - v)), [norm.expression(x) <= 1e3]).solve(cp.CLARABEL)
    np.testing.assert_allclose(x.value, v, atol=1e-4)
    best = cp.Problem(cp.Maximize(v @ x), [norm.expression(x) <= 1]).solve(cp.CLARABEL)
    assert best == pytest.approx(norm.dual(v), rel=1e-6)
    assert CHAIN.expression(cp.Constant([1, 4, 2])).value == pytest.approx(5, rel=1e-6)


def test_zero_and_infinite_weights():
    norm = sg.GraphNorm(groups=[[0, 1], [1, 2], [3]], group_weights=[0, 2, np.inf])
    assert (norm([5, 7, 3, 0]), norm([0, 0, 0, 1]), norm.bounds([0, 0, 0, 1])) == (
        6,
        np.inf,
        (np.inf, np.inf),
    )
    assert (norm.dual([0, 0, 3, 9]), norm.dual([1, 0, 0, 0])) == (1.5, np.inf)
    np.testing.assert_allclose(norm.prox([5, 7, 3, 1]), [5, 7, 1, 0], rtol=1e-14)
    np.testing.assert_array_equal(norm.decompose([5, 7, 3, 0]).parts, [5, 7, 0, 3, 0])
    with pytest.raises(sg.InputError, match="3 lie only in groups of infinite weight"):
        norm.decompose([0, 0, 0, 1])
    assert sg.GraphNorm(features=2, group_weights=[0, 0]).decompose([1, 2]).value == 0


def test_the_norm_of_a_problem_leaves_its_unpenalised_columns_out():
    problem = sg.Problem(np.eye(3), [1, 2, 3], nx.complete_graph(3), group_weights="unit", unpenalized=[0])
    assert sg.GraphNorm.of(problem)([9, 3, 4]) == pytest.approx(5, rel=1e-14)


def test_columns_by_name_and_the_order_of_nodes():
    norm = sg.GraphNorm(nx.Graph([("a", "b"), ("b", "c")]))
    expected = sg.GraphNorm(nx.path_graph(3))([1, 4, 2])
    named = {"b": 4, "c": 2, "a": 1}
    assert norm(named) == norm(pd.Series(named)) == norm(pd.DataFrame([named]))[0] == expected
    assert norm.decompose({"a": 1, "b": 0, "c": 0}).active_group_names == ("a",)
    assert sg.GraphNorm(nx.Graph([(2, 1), (3, 2)]))([1, 4, 2]) == expected
    assert sg.GraphNorm(nx.to_scipy_sparse_array(nx.path_graph(3)))([1, 4, 2]) == expected


def test_shapes_reports_and_pickling():
    assert CHAIN(np.ones((2, 3, 3))).shape == CHAIN.dual(np.ones((2, 3, 3))).shape == (2, 3)
    assert CHAIN(np.ones((0, 3))).shape == (0,)
    assert CHAIN.bounds([0, 0, 0]) == (0, 0)
    found = pickle.loads(pickle.dumps(CHAIN.decompose([1, 4, 2])))
    assert repr(found).startswith("Decomposition: norm 5, unique")
    assert repr(found.norm) == "GraphNorm: 3 columns, 2 groups of 2 to 2, weights 1 to 1"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CHAIN([1, 2]), r"one value per column \(3\)"),
        (lambda: CHAIN([1, np.nan, 2]), "column 1 is nan"),
        (lambda: CHAIN([1j, 0, 0]), "real numbers"),
        (lambda: CHAIN.decompose(np.ones((2, 3))), "one vector"),
        (lambda: CHAIN.prox([1, 2, 3], -1), "step must be"),
        (lambda: CHAIN.expression(np.ones(3)), "affine CVXPY expression"),
        (lambda: sg.GraphNorm(), "features=p"),
        (lambda: sg.GraphNorm("edges.csv"), "graph must be a networkx graph"),
        (lambda: sg.GraphNorm([[0, 1], [1, 2], [2, 3]]), "For a list of edges"),
        (lambda: sg.GraphNorm(groups=[0, [1]]), "groups must be lists"),
        (lambda: sg.GraphNorm(groups=[["a", "b"]], features=["a"]), "lacks 'b'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(sg.InputError, match=message):
        call()


def test_labelled_vectors_are_matched_by_name():
    beta = pd.Series([1.0, 4, 2]).sort_values()
    assert CHAIN(beta) == pytest.approx(5, rel=1e-12)
    assert CHAIN([beta, beta.to_dict()]) == pytest.approx([5, 5], rel=1e-12)


def test_the_columns_of_sets_do_not_depend_on_the_hash_seed():
    assert sg.GraphNorm(groups=[set("hgfedcba"), set("kjia")]).feature_names == tuple("abcdefghijk")


def test_an_unpickled_norm_cannot_be_edited():
    assert not pickle.loads(pickle.dumps(CHAIN)).group_weights.flags.writeable


def test_a_problem_in_place_of_a_graph_names_the_remedy():
    with pytest.raises(sg.InputError, match=r"GraphNorm\.of"):
        sg.GraphNorm(sg.Problem(np.eye(2), [1, 2]))


def test_bounds_that_cross_are_an_error(monkeypatch):
    prove, split = graph_norm.norm_interval, NormSolver.split
    with monkeypatch.context() as patch:
        patch.setattr(
            graph_norm, "norm_interval", lambda *given: (prove(*given)[0] * 1.001, prove(*given)[1])
        )
        with pytest.raises(sg.CertificationError, match="contradicts itself"):
            CHAIN.bounds([1, 4, 2])
    monkeypatch.setattr(NormSolver, "split", lambda *given: replace(split(*given), upper=np.array([4.9])))
    with pytest.raises(sg.CertificationError, match=r"upper bound 4\.9"):
        CHAIN([1, 4, 2])
