import networkx as nx
import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn import linear_model
from sklearn.metrics import mean_poisson_deviance
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, PredefinedSplit

import sglmg_cvx as sg

pytestmark = pytest.mark.filterwarnings("ignore::sglmg_cvx.GridEndWarning")

RNG = np.random.default_rng(0)
X = RNG.standard_normal((60, 8)) + RNG.standard_normal((60, 1))
Y = X[:, 0] - X[:, 1] + RNG.standard_normal(60)
GRAPH = nx.path_graph(8)
ALPHAS = [0.3, 0.1, 0.03, 0.01]
VALIDATION = [(np.arange(40), np.arange(40, 60))]


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
def test_grid_losses_and_choice_match_scikit_learn(l1_ratio):
    model = sg.GraphRegressorCV(alphas=12, l1_ratio=l1_ratio).fit(X, Y)
    peer = linear_model.ElasticNetCV(l1_ratio=l1_ratio, alphas=model.alphas_, tol=1e-13, max_iter=10**5).fit(
        X, Y
    )
    assert model.alphas_[0] == pytest.approx(np.abs((X - X.mean(0)).T @ Y).max() / 60 / l1_ratio)
    np.testing.assert_allclose(model.cv_losses_, peer.mse_path_.T, rtol=1e-8)
    assert model.alphas_[0] > model.alpha_ == peer.alpha_ > model.alphas_[-1]
    np.testing.assert_allclose(model.coef_, peer.coef_, atol=1e-9)
    assert not model.at_grid_end_

    sparser = model.set_params(rule="1se").fit(X, Y)
    mean, errors = peer.mse_path_.mean(axis=1), peer.mse_path_.std(axis=1, ddof=1) / np.sqrt(5)
    assert sparser.alpha_ == peer.alphas_[mean <= mean.min() + errors[mean.argmin()]].max() > peer.alpha_


@pytest.mark.parametrize(
    ("scoring", "peer", "factor"), [("deviance", "neg_log_loss", 2), ("roc_auc", "roc_auc", 1)]
)
def test_scaling_graph_and_pilot_are_fitted_within_each_fold(scoring, peer, factor):
    settings = {"standardize": True, "adaptive": True, "graph_params": {"alpha": 0.45}}
    labels, cv = np.where(Y > 0, "up", "down"), KFold(3)
    model = sg.GraphClassifierCV("estimate", alphas=ALPHAS, cv=cv, scoring=scoring, **settings).fit(X, labels)
    search = GridSearchCV(sg.GraphClassifier("estimate", **settings), {"alpha": ALPHAS}, cv=cv, scoring=peer)
    np.testing.assert_allclose(model.cv_mean_, -factor * search.fit(X, labels).cv_results_["mean_test_score"])
    assert model.relative_gaps_.shape == (3, 4)
    assert model.n_certified_fits_ == 4 * (4 + 1)
    assert model.cv_table()["relative_gap"].max() <= model.worst_relative_gap_ <= 1e-12


@pytest.mark.parametrize(
    ("own", "named"), [("absolute_error", "neg_mean_absolute_error"), ("misclassification", "accuracy")]
)
def test_a_row_loss_ranks_as_the_scorer_of_that_name(own, named):
    kind, y, shift = (sg.GraphClassifierCV, Y > 0, 1) if named == "accuracy" else (sg.GraphRegressorCV, Y, 0)
    ours, theirs = (kind(alphas=ALPHAS, cv=2, scoring=name).fit(X, y).cv_mean_ for name in (own, named))
    np.testing.assert_allclose(ours, shift + theirs)


def test_without_refit_the_validation_rows_only_choose():
    model = sg.GraphRegressorCV(
        "estimate", alphas=6, min_ratio=1e-3, cv=VALIDATION, refit=False, standardize=True, adaptive=True
    )
    first = model.fit(X, Y).coef_path_
    changed = np.vstack([X[:40], 5 * X[40:] ** 2])
    np.testing.assert_array_equal(model.fit(changed, Y).coef_path_, first)
    with pytest.raises(sg.InputError, match="refit=False needs"):
        model.set_params(cv=3).fit(X, Y)


def test_weights_and_offsets_reach_the_held_out_deviance():
    counts, weights, offset = np.round(np.exp(Y / 2)), 1 + np.arange(60) % 3, np.linspace(-1, 1, 60)
    model = sg.GraphRegressorCV(
        GRAPH, family="poisson", alphas=[0.1], cv=PredefinedSplit([-1] * 40 + [0] * 20)
    )
    single = sg.GraphRegressor(GRAPH, family="poisson", alpha=0.1).fit(
        X[:40], counts[:40], weights[:40], offset[:40]
    )
    expected = mean_poisson_deviance(
        counts[40:], single.predict(X[40:], offset[40:]), sample_weight=weights[40:]
    )
    assert model.fit(X, counts, weights, offset).cv_mean_[0] == pytest.approx(expected)


def test_groups_generators_and_workers_give_the_same_folds():
    groups = np.arange(60) % 4
    model = sg.GraphRegressorCV(GRAPH, alphas=ALPHAS, cv=GroupKFold(4))
    expected = model.fit(X, Y, groups=groups).cv_losses_
    with parallel_config(backend="loky"):
        model.set_params(cv=GroupKFold(4).split(X, Y, groups), n_jobs=2).fit(X, Y)
    np.testing.assert_allclose(model.cv_losses_, expected, rtol=1e-12)


def test_the_ridge_grid_brackets_the_best_alpha_in_any_units():
    fits = [sg.GraphRegressorCV(l1_ratio=0, alphas=15).fit(X * unit, Y * 1e3) for unit in (1, 1e4)]
    assert not fits[0].at_grid_end_
    assert fits[1].alpha_ == pytest.approx(fits[0].alpha_ * 1e8)


@pytest.mark.parametrize(
    ("alphas", "y", "remedy"), [([1, 0.5], Y, "smaller"), ([1e-3, 1e-4], Y[::-1], "larger")]
)
def test_a_choice_at_the_end_of_the_grid_is_reported(alphas, y, remedy):
    with pytest.warns(sg.GridEndWarning, match=remedy):
        model = sg.GraphRegressorCV(alphas=alphas).fit(X, y)
    assert model.at_grid_end_
    assert "end of the grid" in str(model.summary())


def test_a_choice_of_the_null_model_is_reported_but_needs_no_longer_grid():
    model = sg.GraphRegressorCV(alphas=[100, 1e-3]).fit(X, Y[::-1])
    assert not model.at_grid_end_
    assert "the null model" in str(model.summary())


def test_a_fold_without_a_certificate_stops_the_search():
    labels = X[:, 0] > 0
    labels[-2:] = ~labels[-2:]  # only the last fold's training rows are separable
    with pytest.raises(sg.NoMinimizerError, match="fold 3 of 3"):
        sg.GraphClassifierCV(alphas=ALPHAS, cv=KFold(3), unpenalized=[0]).fit(X, labels)
    with pytest.raises(sg.CertificationError):
        sg.GraphRegressorCV(alphas=[0.1], tol=1e-300).fit(X, Y)


def test_gamma_never_chooses_an_alpha_that_leaves_the_domain():
    far = np.vstack([X[:59], 30 * (np.eye(8)[0] - np.eye(8)[1])])
    model = sg.GraphRegressorCV(family="gamma", alphas=8, cv=VALIDATION, refit=False).fit(far, np.exp(Y / 3))
    assert np.isinf(model.cv_mean_[-1])
    assert (model.predict(far) > 0).all()
    assert f"At {np.isinf(model.cv_mean_).sum()} of the 8 values" in str(model.summary())
    assert "gamma-log" in str(model.summary())


def test_names_that_x_lacks_are_reported_once():
    frame = pd.DataFrame(X).add_prefix("g")
    with pytest.warns(UserWarning, match="left out") as caught:
        sg.GraphRegressorCV(groups={"set": ["g0", "g1", "absent"]}, alphas=[0.1]).fit(frame, Y)
    assert len(caught) == 1


def test_a_progress_bar(capsys):
    sg.GraphRegressorCV(alphas=2, progress=True).fit(X, Y)
    assert "5/5" in capsys.readouterr().err


@pytest.mark.parametrize(
    "setting",
    [{"rule": "best"}, {"scoring": "nice"}, {"cv": 1}, {"alphas": []}, {"alphas": 0}, {"min_ratio": 2}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(sg.InputError, match=next(iter(setting))):
        sg.GraphRegressorCV(**setting).fit(X, Y)
