"""Inputs that break a plain CVXPY model. mpmath confirms every certificate."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

import sglmg_cvx as sg
from tests.base_data import ETA, FAMILIES, KEYWORDS, PATH, X, base_problem, checked_fit, response

METHODS = pytest.mark.parametrize("method", ["conic", "literal", "newton"])


@METHODS
@pytest.mark.parametrize(("eta", "ratio"), [(ETA + np.log(1e8), 0.1), (6 * ETA, 0.1), (5 * ETA, 0.001)])
def test_huge_poisson_counts(eta, ratio, method):
    assert (
        checked_fit(base_problem("poisson", y=response("poisson", eta)), ratio, method=method).coef[0] > 0.5
    )


@pytest.mark.parametrize("ratio", [0.1, 1e-3, 1e-6])
def test_incomes_beside_indicators(ratio):
    raw = np.column_stack([np.exp(10 + X[:, 0]), X[:, 1:] > 0])
    assert checked_fit(base_problem("poisson", X=raw), ratio).coef[0] > 0


@METHODS
@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_the_units_of_y_and_x_only_scale_the_fit(unit, method):
    plain = checked_fit(base_problem("gaussian"))
    in_y = checked_fit(base_problem("gaussian", y=response("gaussian") * unit), method=method)
    in_x = checked_fit(base_problem("gaussian", X=X / unit), method=method)
    assert_allclose(in_y.coef, plain.coef * unit, rtol=1e-11)
    assert_allclose(in_x.coef, plain.coef * unit, rtol=1e-11)


@pytest.mark.parametrize("keyword", KEYWORDS)
@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_lambda_max_is_where_the_first_group_enters(family, keyword):
    shifted = {"X": X + 5, "y": response(family) + 10 * (family != "binomial")}
    problem = base_problem(family, **shifted, **KEYWORDS[keyword])
    penalized = problem.data.roles(1.0).penalized
    at, below = sg.solve_path(problem, problem.lambda_max * np.array([1, 0.999]))
    assert not at.coef[penalized].any()
    assert below.coef[penalized].any()


@METHODS
@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_exact_zeros_at_lambda_max(family, method):
    assert not checked_fit(base_problem(family), 1, method=method).coef.any()


def test_separation_is_refused_unless_it_is_penalised():
    separated = base_problem(y=X[:, 0] > 0)
    with pytest.raises(sg.NoMinimizerError, match="separated by the unpenalised column 0"):
        sg.solve(separated, 0)
    with pytest.raises(sg.NoMinimizerError, match="separated by the unpenalised column 0"):
        sg.solve(base_problem(y=X[:, 0] > 0, group_weights=np.r_[0, np.ones(29)]), 0.1)
    assert checked_fit(separated, 1e-3).coef[0] > 10


def test_separation_of_a_few_rows_by_a_combination_of_columns():
    table = np.column_stack([np.round(X[:, 0]), np.round(X[:, 0]) + (np.arange(100) < 3), X[:, 1]])
    y = np.where(np.arange(100) < 3, 0, response("poisson"))
    with pytest.raises(sg.NoMinimizerError, match=r"columns 0, 1\..*rows 0, 1, 2 and"):
        sg.solve(sg.Problem(table, y, family="poisson"), 0)


@pytest.mark.parametrize(("family", "value"), [("binomial", 1), ("binomial", 0), ("poisson", 0)])
def test_one_label_throughout(family, value):
    with pytest.raises(sg.NoMinimizerError, match=f"every y is {value}"):
        sg.solve(base_problem(family, y=np.full(100, value)), 0.1)


def test_gamma_without_an_intercept():
    with pytest.raises(sg.NoMinimizerError, match="eta < 0 on every row"):
        sg.solve(base_problem("gamma", X=X - X.mean(axis=0), intercept=False), 0.1)
    positive = base_problem("gamma", X=np.exp(X), intercept=False)
    assert positive.lambda_max == np.inf
    assert (positive.X @ sg.solve(positive, 0.1).coef < 0).all()


@pytest.mark.parametrize(
    ("family", "theirs", "sign"),
    [
        ("gaussian", sm.families.Gaussian(), 1),
        ("binomial", sm.families.Binomial(), 1),
        ("poisson", sm.families.Poisson(), 1),
        ("gamma", sm.families.Gamma(), -1),
        ("gamma-log", sm.families.Gamma(sm.families.links.Log()), 1),
    ],
)
@pytest.mark.filterwarnings("ignore:The InversePower link")
def test_zero_group_weights_give_the_glm_of_statsmodels(family, theirs, sign):
    w, offset = KEYWORDS["sample_weight"]["sample_weight"] + 0.1, KEYWORDS["offset"]["offset"] / 10
    y = response(family) + (family == "gamma")  # or statsmodels steps outside the link's domain
    keywords = {"y": y, "group_weights": np.zeros(5), "sample_weight": w, "offset": offset}
    ours = sg.solve(base_problem(family, X=X[:, :5], graph=nx.path_graph(5), **keywords), 0.3)
    model = sm.GLM(y, sm.add_constant(X[:, :5]), theirs, sign * offset, var_weights=w)
    expected = model.fit(tol=1e-13, tol_criterion="params").params
    assert_allclose(sign * np.append(ours.intercept, ours.coef), expected, rtol=1e-9)


def test_a_weight_of_zero_frees_its_group_and_an_infinite_one_drops_it():
    freed = checked_fit(base_problem(group_weights=np.where(np.arange(30) == 10, 0, 1)), 0.5)
    same = checked_fit(base_problem(group_weights="unit", unpenalized=[9, 10, 11]), 0.5)
    assert_allclose(freed.coef, same.coef, rtol=1e-11)
    assert_allclose(freed.latent.sum(axis=0), freed.coef, rtol=1e-14)
    assert 1 in checked_fit(base_problem(group_weights="unit")).active_groups
    assert 1 not in checked_fit(base_problem(group_weights=np.r_[1, np.inf, np.ones(28)])).active_groups


@pytest.mark.parametrize("ratio", [0.1, 0])
def test_constant_zero_and_equal_columns(ratio):
    table = pd.DataFrame({"one": 3.3, "zero": 0.0, "x": X[:, 0], "copy": X[:, 0], "z": X[:, 1]})
    solution = checked_fit(base_problem(X=table, graph=nx.path_graph(table.columns)), ratio)
    assert not solution.coef[:2].any()
    assert solution.coef[2:4].sum() > 0 > solution.coef[4]


def test_an_intercept_with_a_full_set_of_unpenalised_dummies():
    dummies = np.eye(3)[np.arange(100) % 3]
    full = checked_fit(base_problem(X=np.c_[X[:, :27], dummies], graph=None, unpenalized=[27, 28, 29]))
    reduced = checked_fit(base_problem(X=np.c_[X[:, :27], dummies[:, 1:]], graph=None, unpenalized=[27, 28]))
    assert_allclose(full.coef[:27], reduced.coef[:27], rtol=1e-11)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_collinearity_up_to_rounding_names_the_columns(family):
    table = pd.DataFrame({"x1": X[:, 0], "x2": X[:, 1], "other": X[:, 2], "x3": X[:, 0] + X[:, 1]})
    with pytest.raises(sg.CertificationError, match=r"columns 'x1', 'x2', 'x3'.* collinear"):
        sg.solve(base_problem(family, X=table, graph=None), 0)


@pytest.mark.parametrize(("family", "intercept"), [("gaussian", 0.7), ("poisson", np.log(0.7))])
def test_a_constant_response(family, intercept):
    problem = base_problem(family, y=np.full(100, 0.7))
    assert problem.lambda_max == 0
    for solution in (sg.solve(problem, 0.1), sg.solve(problem, 0), *sg.solve_path(problem)):
        assert not solution.coef.any()
        assert solution.intercept == pytest.approx(intercept, rel=1e-15)


def test_repeated_or_permuted_data_give_the_same_fit():
    plain, y, rng = checked_fit(base_problem()), response("binomial"), np.random.default_rng(2)
    rows, order = rng.permutation(100), rng.permutation(30)
    for changes in (
        {"X": np.r_[X, X], "y": np.r_[y, y]},
        {"X": X[rows], "y": y[rows]},
        {"graph": nx.Graph(list(PATH.edges)[::-1])},
        {"y": 2 * y - 1},
        {"y": y == 1},
    ):
        assert_allclose(checked_fit(base_problem(**changes)).coef, plain.coef, rtol=1e-11)
    moved = base_problem(X=X[:, order], graph=nx.to_numpy_array(PATH, order))
    assert_allclose(checked_fit(moved).coef, plain.coef[order], rtol=1e-11)


def test_a_paths_own_lambdas_in_any_order():
    problem, order = base_problem(), [7, 0, 7, 9, 3]
    path = sg.solve_path(problem, n_lams=10)
    again = sg.solve_path(problem, path.lams[order])
    assert_array_equal(again.lams, path.lams[order])
    assert_allclose(again.coefs, path.coefs[order], rtol=1e-10)


@METHODS
@pytest.mark.parametrize("weights", ["paper", "sqrt"])
@pytest.mark.parametrize(
    "graph", [nx.cycle_graph(6), nx.star_graph(5), nx.complete_graph(6), nx.barbell_graph(3, 0)], ids=str
)
def test_decompositions_that_are_not_unique(graph, weights, method):
    problem = base_problem(
        X=X[:, :6], y=response("binomial", X[:, :6].sum(axis=1)), graph=graph, group_weights=weights
    )
    solution = checked_fit(problem, method=method)
    assert solution.coef.all()
    assert_allclose(solution.latent.sum(axis=0), solution.coef, rtol=1e-14)


def test_a_null_model_that_fits_to_rounding():
    exact = sg.Problem(X, X[:, :3] @ [1, -2, 0.3] + 1, unpenalized=[0, 1, 2])
    assert_allclose(sg.solve(exact, 0.1).coef[:4], [1, -2, 0.3, 0], rtol=1e-14)
    dummy = sg.Problem(X > 0, 2.0 * (X[:, 0] > 0), unpenalized=[0])
    assert sg.solve(dummy, 0.1).certificate.scale == 4


def test_huge_values_of_y_do_not_inflate_the_scale():
    y, first = response("gaussian"), np.arange(100) == 0
    one_row = sg.Problem(np.c_[first, X], np.where(first, 1e15, y), unpenalized=[0])
    for problem in (one_row, sg.Problem(X, 1e14 + np.round(y))):
        with pytest.raises(sg.CertificationError) as caught:
            sg.solve(problem, 0.1)
        assert 1 < caught.value.solution.certificate.scale < 3


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize("spread", [0, 1e-14, 1e-11])
def test_many_groups_that_tie_up_to_rounding(family, spread):
    angles = np.arange(30.0)
    rotations = np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]])
    table = np.einsum("ia,abg->igb", X[:, :2], rotations * (1 + spread * np.sin(angles))).reshape(100, 60)
    problem = base_problem(family, X=table, graph=None, groups=np.arange(60).reshape(30, 2))
    assert sg.solve_path(problem, n_lams=5).worst_relative_gap <= 1e-12
    assert checked_fit(problem, 0.01).coef.any()


@METHODS
def test_a_huge_constant_in_y_only_moves_the_intercept(method):
    y = response("gaussian") + 1e9
    shifted, plain = (checked_fit(base_problem("gaussian", y=x), method=method) for x in (y, y - 1e9))
    assert_allclose(shifted.coef, plain.coef, rtol=1e-6)
    assert shifted.intercept - 1e9 == pytest.approx(plain.intercept, abs=2e-7)


def test_a_gamma_model_whose_first_feasible_point_is_huge():
    table = np.random.default_rng(4).standard_normal((25, 40)) * np.geomspace(1e-6, 1e6, 40)
    keywords = {"intercept": False, "offset": X[:25, 0]}
    problem = sg.Problem(table, response("gamma")[:25], family="gamma", **keywords)
    assert sg.solve(problem, 10, method="newton").certificate.relative_gap <= 1e-12


def test_counts_far_above_the_null_models_mean():
    problem = base_problem(
        "poisson", y=response("poisson", ETA + 16), offset=np.full(100, -4), intercept=False
    )
    assert checked_fit(problem, 1e-3, method="newton").status is None
