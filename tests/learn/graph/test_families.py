"""The estimators with several responses, the other families, column terms and sparse X."""

import pickle
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import sparse
from sklearn import linear_model
from sklearn.model_selection import GridSearchCV, KFold

import sglmg_cvx as sg

pytestmark = pytest.mark.filterwarnings("ignore::sglmg_cvx.GridEndWarning")

RNG = np.random.default_rng(0)
X = RNG.standard_normal((90, 5)) * [1, 3, 0.3, 1, 7] + 1
RESPONSES = X[:, :2] @ [[1, -1, 0], [0.2, 0.3, -0.3]] + RNG.standard_normal((90, 3))
Y, LABELS = RESPONSES[:, 0], np.array(["b", "c", "a"])[(RESPONSES - RESPONSES.mean(axis=0)).argmax(axis=1)]
GRAPH, ALPHAS = nx.path_graph(5), [0.3, 0.1, 0.01]
TIGHT = {"tol": 1e-14, "max_iter": 100_000}


@pytest.mark.parametrize("l1_ratio", [1, 0.5])
def test_several_responses_are_the_multi_task_elastic_net(l1_ratio):
    frame = pd.DataFrame(RESPONSES, columns=list("uvw"))
    model = sg.GraphRegressorCV(alphas=ALPHAS, l1_ratio=l1_ratio, cv=3).fit(X, frame)
    peer = linear_model.MultiTaskElasticNetCV(alphas=ALPHAS, l1_ratio=l1_ratio, cv=3, **TIGHT).fit(X, frame)
    np.testing.assert_allclose(model.cv_losses_, 3 * peer.mse_path_.T)
    np.testing.assert_allclose(model.coef_, peer.coef_, atol=1e-9)
    np.testing.assert_allclose(model.predict(X, offset=RESPONSES), peer.predict(X) + RESPONSES, atol=1e-9)
    assert model.coefficient_table().loc[0, "coef:v"] == model.coef_[1, 0]
    assert model.path_.coefficients().loc[model.alpha_, (1, 0)] == model.coef_[1, 0]


def test_three_classes_with_a_ridge_are_scikit_learns():
    model = sg.GraphClassifier(alpha=0.05, l1_ratio=0).fit(X, LABELS)
    peer = linear_model.LogisticRegression(C=1 / (0.05 * 90), solver="newton-cg", tol=1e-12).fit(X, LABELS)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-8)
    np.testing.assert_array_equal(model.predict(X), peer.predict(X))
    loaded = pickle.loads(pickle.dumps(model))
    assert str(loaded.summary()) == str(model.summary())
    assert ["a", "b", "c"] in [line.split() for line in str(model.summary()).splitlines()]


def test_odds_ratios_against_the_first_class_are_those_of_statsmodels():
    peer = sm.MNLogit(LABELS, sm.add_constant(X)).fit(disp=0, tol=1e-12)
    table = sg.GraphClassifier(alpha=0, standardize=True).fit(X, LABELS).coefficient_table().sort_index()
    np.testing.assert_allclose(table[["odds_ratio:b", "odds_ratio:c"]], np.exp(peer.params[1:]))


@pytest.mark.parametrize(
    ("scoring", "peer", "factor"),
    [("deviance", "neg_log_loss", 2), ("squared_error", "neg_brier_score", 1), ("f1_macro", "f1_macro", 1)],
)
def test_three_classes_are_tuned_as_in_a_grid_search(scoring, peer, factor):
    settings = {"standardize": True, "adaptive": True}
    model = sg.GraphClassifierCV(GRAPH, alphas=ALPHAS, cv=KFold(2), scoring=scoring, **settings).fit(
        X, LABELS
    )
    search = GridSearchCV(sg.GraphClassifier(GRAPH, **settings), {"alpha": ALPHAS}, cv=KFold(2), scoring=peer)
    np.testing.assert_allclose(model.cv_mean_, -factor * search.fit(X, LABELS).cv_results_["mean_test_score"])


def test_a_class_that_a_fold_lacks_is_named():
    with pytest.raises(sg.InputError, match=r"fold 1 of 2.*'z' has none"):
        sg.GraphClassifierCV(alphas=[0.1], cv=KFold(2)).fit(X, ["z", *LABELS[1:]])


@pytest.mark.parametrize(
    ("family", "peer", "y"),
    [
        ("probit", sm.families.Binomial(sm.families.links.Probit()), 1.0 * (Y > 1)),
        ("binomial", sm.families.Binomial(), np.round(1 / (1 + np.exp(1 - Y)), 1)),
        (sg.Tweedie(1.5), sm.families.Tweedie(var_power=1.5), np.maximum(Y, 0)),
        (sg.NegativeBinomial(2), sm.families.NegativeBinomial(alpha=0.5), np.round(np.exp(Y / 2))),
    ],
    ids=lambda value: str(value) if isinstance(value, str) else "",
)
def test_each_family_predicts_and_scores_as_statsmodels_does(family, peer, y):
    kind = sg.GraphClassifierCV if family == "probit" else sg.GraphRegressorCV
    model = kind(family=family, alphas=[0], cv=[(np.arange(60), np.arange(60, 90))], refit=False).fit(X, y)
    mean = sm.GLM(y[:60], sm.add_constant(X[:60]), peer).fit(tol=1e-14).predict(sm.add_constant(X[60:]))
    predicted = model.predict_proba(X[60:])[:, 1] if family == "probit" else model.predict(X[60:])
    np.testing.assert_allclose(predicted, mean, rtol=1e-5)
    assert model.cv_mean_[0] == pytest.approx(peer.deviance(y[60:], mean) / 30, rel=1e-5)


class LogCosh(sg.Family):
    def loss(self, eta, y):
        return sg.elementary.log(sg.elementary.exp(y - eta) + sg.elementary.exp(eta - y))


@pytest.mark.parametrize("family", [sg.Huber(1.0), LogCosh()], ids=str)
def test_a_robust_loss_ignores_an_outlier(family):
    model = sg.GraphRegressorCV(GRAPH, family=family, alphas=ALPHAS, cv=2).fit(X, np.r_[300, Y[1:]])
    assert model.coef_[0] == pytest.approx(1, abs=0.25)


def test_bounds_and_l1_weights_give_scikit_learns_positive_lasso():
    model = sg.GraphRegressor(alpha=0.02, l1_weights=2, bounds=(0, None)).fit(X, -RESPONSES[:, 2] - Y / 2)
    peer = linear_model.Lasso(0.06, positive=True, **TIGHT).fit(X, -RESPONSES[:, 2] - Y / 2)
    assert peer.coef_[0] == 0 < peer.coef_[1]
    np.testing.assert_allclose(model.coef_, peer.coef_, atol=1e-10)


@pytest.mark.parametrize("y", [Y, RESPONSES], ids=["one", "several"])
def test_bounds_are_met_exactly_in_the_units_of_x(y):
    frame = pd.DataFrame(X, columns=list("abcde")).assign(kind=LABELS)
    for limit in np.linspace(0.01, 0.1, 7):
        upper = dict.fromkeys(frame, limit) | {"e": np.inf}
        path = sg.GraphRegressor(bounds=(-limit, upper), standardize=True).path(frame, y, [0.01, 0.001])
        assert (path.coefs[..., 0].ravel()[0], np.abs(path.coefs[..., [0, 1, 5, 6, 7]]).max()) == (
            limit,
            limit,
        )


@pytest.mark.parametrize("settings", [{}, {"fit_intercept": False}, {"adaptive": True, "l1_ratio": 0.5}])
def test_sparse_x_gives_the_standardised_fit_of_dense_x(settings):
    thinned, weights = np.column_stack([X * (X > 1), np.full(90, 0.1), np.zeros(90)]), np.arange(90) % 3
    dense, kept = (
        sg.GraphRegressorCV("estimate", alphas=ALPHAS, cv=2, standardize=True, **settings).fit(
            table, Y, weights
        )
        for table in (thinned, sparse.csc_matrix(thinned))
    )
    assert sparse.issparse(kept.solution_.problem.X)
    np.testing.assert_allclose(kept.cv_losses_, dense.cv_losses_)
    np.testing.assert_allclose(kept.predict(sparse.csr_array(thinned)), dense.predict(thinned), atol=1e-9)


def test_sparse_x_is_never_made_dense():
    wide = sparse.random_array((8_000, 8_000), density=0.002, format="csr", rng=np.random.default_rng(0))
    y = wide[:, :3].sum(axis=1)
    tracemalloc.start()
    model = sg.GraphRegressorCV(alphas=3, min_ratio=0.5, cv=2, standardize=True).fit(wide, y)
    model.predict(wide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.coef_[:3].all()
    assert peak < 8 * 8_000**2 / 5
