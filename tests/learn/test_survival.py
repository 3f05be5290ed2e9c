import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.model_selection import GridSearchCV, KFold
from statsmodels.duration.hazard_regression import PHReg

import sglmg_cvx as sg
from sglmg_cvx.learn.concordance import concordance

RNG = np.random.default_rng(0)
X = RNG.standard_normal((90, 5)) + 3
TIME = np.ceil(20 * RNG.exponential(np.exp(X[:, 1] - X[:, 0])))  # with ties
EVENT = RNG.random(90) < 0.7
Y = np.column_stack([TIME, EVENT])
START = np.floor(TIME * RNG.random(90) / 2) + 0.5
STRATA = np.array(["x", "y", "z"])[np.arange(90) % 3]
GRAPH = nx.path_graph(5)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_unpenalised_fits_are_those_of_statsmodels(ties):
    offset = np.linspace(0, 1, 90)
    peer = PHReg(TIME, X, EVENT, entry=START, strata=STRATA, offset=offset, ties=ties).fit(tol=1e-12)
    model = sg.GraphSurvival(alpha=0, ties=ties, standardize=True)
    model.fit(X, np.column_stack([START, Y]), offset=offset, strata=STRATA)
    np.testing.assert_allclose(model.coef_, peer.params, atol=1e-8)
    np.testing.assert_allclose(model.predict(X, offset=0), X @ peer.params, atol=1e-7)
    np.testing.assert_allclose(model.coefficient_table()["hazard_ratio"].sort_index(), np.exp(peer.params))


def test_curves_follow_the_breslow_estimate_of_statsmodels():
    model = sg.GraphSurvival(alpha=0, ties="breslow").fit(X, Y, strata=STRATA)
    peer = PHReg(TIME, X, EVENT, strata=STRATA).fit(tol=1e-12)
    times, hazards, _ = peer.baseline_cumulative_hazard[1]  # just before each time
    curves = model.predict_survival(X[:4], times - 0.5, strata="y")
    np.testing.assert_allclose(curves, np.exp(-np.outer(np.exp(X[:4] @ peer.params), hazards)), atol=1e-7)


def test_weighted_curves_and_concordance_are_those_of_r():
    """From `concordance` and `survfit` of R's survival 3.8.12, on `coxph` with Efron's ties."""
    y, weights = np.column_stack([START, Y]), 1 + np.arange(90) % 4 / 2
    model = sg.GraphSurvival(alpha=0).fit(X[:, :2], y, weights, strata=STRATA)
    assert model.score(X[:, :2], y, weights, strata=STRATA) == pytest.approx(0.6447276536, abs=1e-9)
    curve = model.predict_survival(X[1:2, :2], [5, 20, 40], strata="y").iloc[0]
    np.testing.assert_allclose(curve, [0.6452172856, 0.4009842896, 0.1943091101], atol=1e-9)


def test_efron_curves_of_the_null_model_are_fleming_and_harringtons():
    model = sg.GraphSurvival(alpha=10).fit(X[:4], [[1, 1], [1, 1], [2, 0], [3, 1]])
    hazards = np.cumsum([0, 1 / 4 + 1 / 3, 1])
    np.testing.assert_allclose(model.predict_survival(X[:1], [0.5, 1, 3]).iloc[0], np.exp(-hazards))


def test_every_form_of_y_and_x_gives_the_same_fit():
    records = np.array(list(zip(EVENT, TIME, strict=True)), dtype=[("dead", bool), ("days", float)])
    model = sg.GraphSurvival(GRAPH, alpha=0.05, standardize=True)
    coef, score = model.fit(X, Y).coef_, model.score(X, Y)
    for table, y in [
        (X, records),
        (X, pd.DataFrame({"t": TIME, "e": EVENT})),
        (sparse.coo_matrix(X), Y.tolist()),
    ]:
        np.testing.assert_allclose(model.fit(table, y).coef_, coef, atol=1e-10)
        assert model.score(table, y) == score > 0.7


@given(st.integers(0, 10_000), st.integers(1, 25), st.booleans())
def test_concordance_counts_every_pair(seed, n, late_entry):
    rng = np.random.default_rng(seed)
    stop, event, risk, strata = (rng.integers(k, size=n) for k in (6, 2, 4, 2))
    start, w = stop - rng.integers(1, 5, n) if late_entry else np.full(n, -1), rng.integers(3, size=n) / 3
    i, j = np.indices((n, n))
    outlives = (stop[j] > stop[i]) | ((stop[j] == stop[i]) & (event[j] == 0))
    pairs = w[i] * w[j] * event[i] * outlives * (start[j] < stop[i]) * (strata[i] == strata[j])
    expected = np.average(np.sign(risk[i] - risk[j]) / 2 + 0.5, weights=pairs) if pairs.any() else np.nan
    y = np.column_stack([start, stop, event])[:, 0 if late_entry else 1 :]
    assert concordance(y, risk, w, strata) == pytest.approx(expected, nan_ok=True)


def test_the_held_out_deviance_is_what_a_fold_adds_to_the_partial_likelihood():
    tuned = sg.GraphSurvivalCV(GRAPH, alphas=[0.3, 0.1, 0.01, 0], cv=KFold(3)).fit(X, Y, strata=STRATA)
    added = []
    for alpha in tuned.alphas_:
        coef = sg.GraphSurvival(GRAPH, alpha=alpha).fit(X[30:], Y[30:], strata=STRATA[30:]).coef_
        whole, training = (
            PHReg(TIME[k:], X[k:], EVENT[k:], strata=STRATA[k:], ties="efron").loglike(coef) for k in (0, 30)
        )
        added.append(-2 * (whole - training) / 30)
    np.testing.assert_allclose(np.diff(tuned.cv_losses_[0]), np.diff(added))


@pytest.mark.filterwarnings("ignore::sglmg_cvx.GridEndWarning")
def test_tuning_by_concordance_is_a_grid_search():
    settings, alphas = {"adaptive": True, "l1_ratio": 0.5}, [0.5, 0.1, 0.01]
    tuned = sg.GraphSurvivalCV(GRAPH, alphas=alphas, cv=KFold(3), scoring="concordance", **settings).fit(X, Y)
    search = GridSearchCV(sg.GraphSurvival(GRAPH, **settings), {"alpha": alphas}, cv=3).fit(X, Y)
    np.testing.assert_allclose(-tuned.cv_mean_, search.cv_results_["mean_test_score"])
    assert "negated concordance" in str(tuned.summary())


def test_a_pickle_gives_the_same_curves_without_the_times_of_the_events():
    time = TIME + np.random.default_rng(1).random(90)
    model = sg.GraphSurvivalCV(alphas=5, cv=2).fit(X, np.column_stack([time, EVENT]), strata=STRATA)
    stored = pickle.dumps(model)
    loaded = pickle.loads(stored)
    assert not any(value.tobytes() in stored for value in time)
    assert loaded.predict_survival(X, strata=STRATA).equals(model.predict_survival(X, strata=STRATA))
    with pytest.raises(sg.InputError, match="Fit with times="):
        loaded.predict_survival(X, [36.5], strata=STRATA)
    loaded = pickle.loads(pickle.dumps(model.set_params(times=[36.5]).fit(X, Y)))
    assert loaded.predict_survival(X).equals(model.predict_survival(X, [36.5]))


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda model: model.predict_survival(X), "strata must be given"),
        (lambda model: model.predict_survival(X, strata="w"), "got 'w'"),
        (lambda model: model.fit(X, TIME), r"\(time, event\)"),
        (lambda model: model.fit(X, Y[:, ::-1]), "events 0/1"),
        (lambda model: model.fit(X, Y, strata=STRATA[1:]), "one label per row"),
        (lambda model: sg.GraphRegressor(family=sg.Weibull(1)).fit(X, Y), "cox"),
        (lambda model: sg.GraphRegressor().fit(X, TIME, strata=STRATA), "strata are for"),
        (lambda model: sg.GraphSurvivalCV(scoring="squared_error").fit(X, Y), "concordance"),
    ],
)
def test_bad_input_is_named(use, message):
    with pytest.raises(sg.InputError, match=message):
        use(sg.GraphSurvival().fit(X, Y, strata=STRATA))
