import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import config_context, linear_model
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sglmg_cvx as sg

RNG = np.random.default_rng(0)
X = RNG.standard_normal((60, 6))
ETA = X[:, 0] - X[:, 1] / 2
Y = ETA + RNG.standard_normal(60)
COUNTS = RNG.poisson(np.exp(ETA / 2))
NAMES = list("abcdef")
FRAME = pd.DataFrame(X, columns=NAMES)
GRAPH = nx.path_graph(6)
TIGHT = {"tol": 1e-14, "max_iter": 100_000}


@pytest.mark.parametrize(
    ("l1_ratio", "peer"),
    [
        (1.0, linear_model.Lasso(0.1, **TIGHT)),
        (0.4, linear_model.ElasticNet(0.1, l1_ratio=0.4, **TIGHT)),
        (0.0, linear_model.Ridge(0.1 * len(Y))),
    ],
)
def test_lasso_elastic_net_and_ridge_match_scikit_learn(l1_ratio, peer):
    model = sg.GraphRegressor(alpha=0.1, l1_ratio=l1_ratio).fit(X, Y)
    assert model.coef_.any()
    np.testing.assert_allclose(model.predict(X), peer.fit(X, Y).predict(X), atol=1e-9)
    np.testing.assert_allclose(model.path(X, Y, [0.5, 0.1, 0.3]).coefs[1], peer.coef_, atol=1e-9)
    assert model.certificate_.relative_gap <= 1e-12


def test_poisson_with_an_offset_matches_scikit_learn_on_rates():
    exposure = np.linspace(1, 3, len(X))
    model = sg.GraphRegressor(family="poisson", alpha=0.1, l1_ratio=0).fit(X, COUNTS, offset=np.log(exposure))
    peer = linear_model.PoissonRegressor(alpha=0.1 / exposure.mean(), solver="newton-cholesky", tol=1e-12)
    peer.fit(X, COUNTS / exposure, sample_weight=exposure)
    np.testing.assert_allclose(model.predict(X, offset=0), peer.predict(X), rtol=1e-8)
    assert model.score(X, COUNTS, offset=np.log(exposure)) != model.score(X, COUNTS, offset=0)
    with pytest.raises(sg.InputError, match="offset is required"):
        model.predict(X)


@pytest.mark.parametrize("labels", [("no", "yes"), (-1, 1), (False, True), (0.5, 1.5)])
def test_any_two_labels(labels):
    y = np.array(labels)[(Y > 0).astype(int)]
    model = sg.GraphClassifier(alpha=0.05, l1_ratio=0).fit(X, y)
    peer = linear_model.LogisticRegression(C=1 / (0.05 * len(y)), solver="newton-cholesky", tol=1e-12)
    np.testing.assert_allclose(model.predict_proba(X), peer.fit(X, Y > 0).predict_proba(X), atol=1e-9)
    assert model.score(X, y) == peer.score(X, Y > 0)


def test_arrays_frames_and_sparse_matrices_give_the_fit_of_solve():
    expected = sg.solve(sg.Problem(X, Y, GRAPH), 0.1, method="newton").coef
    for table, graph in [(X, GRAPH), (sparse.csr_array(X), GRAPH), (FRAME, nx.path_graph(NAMES[::-1]))]:
        model = pickle.loads(pickle.dumps(sg.GraphRegressor(graph, alpha=0.1).fit(table, Y).with_data()))
        np.testing.assert_allclose(model.coef_, expected, atol=1e-12)
        assert model.solution_.verify().relative_gap <= 1e-12


@settings(max_examples=15)
@given(st.lists(st.floats(-5, 5), min_size=6, max_size=6), st.booleans(), st.booleans())
def test_standardized_predictions_do_not_depend_on_units(exponents, intercept, adaptive):
    units = 10 ** np.array(exponents)
    moved = (X + 3 * intercept) * units
    model = sg.GraphRegressor(GRAPH, alpha=0.1, standardize=True, fit_intercept=intercept, adaptive=adaptive)
    np.testing.assert_allclose(model.fit(moved, Y).predict(moved), model.fit(X, Y).predict(X), atol=1e-9)
    assert intercept or model.intercept_ == 0


def test_standardize_is_a_scaler_in_a_pipeline_and_both_work_in_a_grid_search():
    wide = X * [1, 10, 100, 1, 1, 0]
    pipeline = make_pipeline(StandardScaler(), sg.GraphRegressor(GRAPH))
    outer = GridSearchCV(pipeline, {"graphregressor__alpha": [1.0, 0.1]}, cv=3).fit(wide, Y)
    inner = GridSearchCV(sg.GraphRegressor(GRAPH, standardize=True), {"alpha": [1.0, 0.1]}, cv=3).fit(wide, Y)
    assert inner.best_params_ == {"alpha": 0.1}
    np.testing.assert_allclose(inner.predict(wide), outer.predict(wide), atol=1e-10)


def test_whole_weights_are_repeated_rows():
    weights = np.arange(len(Y)) % 3
    model = sg.GraphRegressor(GRAPH, alpha=0.1, standardize=True)
    repeated = model.fit(X.repeat(weights, axis=0), Y.repeat(weights)).coef_
    np.testing.assert_allclose(model.fit(X, Y, weights).coef_, repeated, atol=1e-12)


def test_unpenalized_covariates_get_least_squares():
    model = sg.GraphRegressor(alpha=100, unpenalized=["b", "e"], adaptive=True).fit(FRAME, Y)
    peer = linear_model.LinearRegression().fit(X[:, [1, 4]], Y)
    np.testing.assert_allclose(model.coef_, [0, peer.coef_[0], 0, 0, peer.coef_[1], 0], atol=1e-12)


def test_the_adaptive_lasso_is_the_lasso_on_columns_times_the_pilot():
    pilot = linear_model.LinearRegression()
    sizes = pilot.fit(X, Y).coef_ ** 2
    expected = linear_model.Lasso(0.02, **TIGHT).fit(X * sizes, Y).coef_ * sizes
    assert 0 < np.count_nonzero(expected) < 6
    for adaptive in (pilot, pilot.coef_, pd.Series(pilot.coef_, NAMES)[::-1]):
        model = sg.GraphRegressor(alpha=0.02, adaptive=adaptive, adaptive_power=2).fit(FRAME, Y)
        np.testing.assert_allclose(model.coef_, expected, atol=1e-10)


def test_adaptive_weights_of_groups():
    groups, pilot = [[0, 1], [2, 3], [4, 5]], [1, 7, 0, 0, 0, 0]
    model = sg.GraphRegressor(groups=groups, group_weights=[2, 1, 0], adaptive=pilot).fit(X, Y)
    np.testing.assert_allclose(model.solution_.problem.group_weights, [2 / 5, np.inf, 0])


def test_the_default_pilot_gives_the_weights_of_theorem_6():
    rng, graph, weights = np.random.default_rng(1), nx.Graph([(0, 1), (2, 3)]), []
    for n in (100, 10_000):
        X = rng.standard_normal((n, 4))
        model = sg.GraphRegressor(graph, group_weights="unit", adaptive=True)
        weights.append(
            model.fit(X, X[:, 0] - X[:, 1] + rng.standard_normal(n)).solution_.problem.group_weights
        )
    assert weights[1][0] == pytest.approx(1, abs=0.05)
    assert weights[1][2] > max(3 * weights[0][2], 30)


def test_a_gamma_mean_outside_the_domain_is_nan_not_negative():
    model = sg.GraphRegressor(family="gamma", alpha=0.01).fit(X, np.exp(Y / 2))
    rows = np.array([X[0], 100 * model.coef_ / np.linalg.norm(model.coef_)])
    with pytest.warns(RuntimeWarning, match="1 of 2 rows"):
        mean = model.predict(rows)
    assert mean[0] == -1 / model.linear_predictor(rows)[0] > 0
    assert np.isnan(mean[1])


def test_the_graph_is_estimated_inside_fit():
    frame = FRAME.assign(c=FRAME["a"] + FRAME["c"] / 2)
    model = sg.GraphRegressor("estimate", graph_params={"alpha": 0.5}).fit(frame, Y)
    assert list(model.graph_.edges) == [("a", "c")]
    assert model.solution_.problem.groups[0].tolist() == [0, 2]


def test_the_summary_keeps_active_groups_apart_from_those_that_share_a_member():
    groups = {"core": ["a", "b"], "twin": ["b", "a"], "near": ["b", "c", "d"], "far": ["e", "f"]}
    model = sg.GraphRegressor(groups=groups, alpha=0.3).fit(FRAME, ETA)
    summary = model.summary()
    assert model.active_groups_ == ("core",)
    assert summary.active_groups.loc["core", "identical"] == ("twin",)
    assert summary.active_groups.loc["core", "length"] == pytest.approx(np.linalg.norm(model.coef_))
    assert summary.sharing_groups["nonzero"].to_dict() == {"near": 1}
    assert summary.coefficients["coef"].to_dict() == dict(zip(NAMES, model.coef_, strict=True))
    assert "sharing a member with these: 'near'\n" in str(pickle.loads(pickle.dumps(summary)))
    assert "'far'" not in str(summary)


def test_the_summary_of_the_null_model():
    assert "Active groups: 0 of 6" in str(sg.GraphRegressor(alpha=100).fit(X, Y).summary())


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"alpha": -1}, "alpha must be"),
        ({"l1_ratio": 2}, "l1_ratio must be"),
        ({"family": "probit"}, "Use GraphClassifier"),
        ({"family": "cox"}, "Use GraphSurvival"),
        ({"family": "poisson"}, "y must be at least 0"),
        ({"graph": "edges.csv"}, "read_graph"),
        ({"graph_params": {"alpha": 0.1}}, "graph_params needs"),
        ({"standardize": "no"}, "standardize must be True or False"),
        ({"adaptive": [1, 2]}, "adaptive must have one value per column"),
        ({"adaptive": "ridge"}, "adaptive must be True, False, an estimator"),
        ({"adaptive": StandardScaler()}, "has coef_"),
    ],
)
def test_bad_settings_are_refused_and_leave_no_fit(setting, message):
    model = sg.GraphRegressor(**setting)
    with pytest.raises(sg.InputError, match=message):
        model.fit(X, Y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_a_failed_refit_leaves_no_mixture_of_two_fits():
    model = sg.GraphClassifier().fit(X, Y > 0)
    with pytest.raises(sg.NoMinimizerError):
        model.set_params(alpha=0).fit(X, np.where(X[:, 0] > 0, "up", "down"))
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_offsets_are_routed_through_a_grid_search():
    offset = np.linspace(-3, 3, len(Y))
    with config_context(enable_metadata_routing=True):
        model = sg.GraphRegressor().set_fit_request(offset=True).set_score_request(offset=True)
        search = GridSearchCV(model, {"alpha": [1.0, 0.1]}, cv=2, error_score="raise").fit(
            X, Y + offset, offset=offset
        )
    np.testing.assert_allclose(
        search.best_estimator_.coef_, sg.GraphRegressor(alpha=0.1).fit(X, Y).coef_, atol=1e-12
    )
