import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, KFold

import sglmg_cvx as sg
from sglmg_cvx.datasets import additive_example

DATA = additive_example(1, n=90, p=8, random_state=0)
SPLIT = [(np.arange(60), np.arange(60, 90))]


def test_the_search_agrees_with_separate_fits():
    l1s, l2s = [2.0, 0.3, 0.001], [1e-3, 1e-6]
    tuned = sg.SparseAdditiveRegressorCV(l1s[::-1], l2s, "l2", cv=KFold(3).split(DATA.X)).fit(DATA.X, DATA.y)
    search = GridSearchCV(
        sg.SparseAdditiveRegressor(l3="l2"), {"l1": l1s, "l2": l2s}, cv=3, scoring="neg_mean_squared_error"
    ).fit(DATA.X, DATA.y)
    np.testing.assert_allclose(tuned.cv_mean_.ravel(), -search.cv_results_["mean_test_score"], rtol=1e-7)
    assert {"l1": tuned.l1_, "l2": tuned.l2_} == search.best_params_
    np.testing.assert_allclose(tuned.predict(DATA.X), search.predict(DATA.X))
    assert tuned.n_certified_fits_ == 3 * 6 + 1
    assert 0 < tuned.worst_relative_gap_ <= 1e-12


def test_each_grid_starts_at_the_least_l1_that_selects_nothing():
    tuned = sg.SparseAdditiveRegressorCV(8, [1e-2, 1e-5], cv=2).fit(DATA.X, DATA.y)
    assert set(tuned.active_features_) >= {0, 1, 2, 3}
    for l1, l2 in zip(tuned.l1s_[0], tuned.l2s_, strict=True):
        at, below = (sg.SparseAdditiveRegressor(share * l1, l2).fit(DATA.X, DATA.y) for share in (1, 0.999))
        assert (len(at.active_features_), len(below.active_features_)) == (0, 1)


def test_without_a_refit_the_validation_rows_only_choose():
    tuned = sg.SparseAdditiveRegressorCV(8, 1e-4, cv=SPLIT, refit=False).fit(DATA.X, DATA.y)
    alone = sg.SparseAdditiveRegressor(tuned.l1_, tuned.l2_).fit(DATA.X[:60], DATA.y[:60])
    np.testing.assert_allclose(tuned.predict(DATA.X), alone.predict(DATA.X))
    assert tuned.cv_mean_.min() == pytest.approx(np.mean((DATA.y - alone.predict(DATA.X))[60:] ** 2))


def test_the_one_standard_error_rule_penalises_more():
    least, sparser = (
        sg.SparseAdditiveRegressorCV(25, [1e-4], cv=SPLIT, rule=rule).fit(DATA.X, DATA.y)
        for rule in ("min", "1se")
    )
    assert sparser.l1_ > least.l1_


def test_a_choice_at_the_end_of_the_grid_is_reported():
    with pytest.warns(sg.GridEndWarning, match="l1_min_ratio"):
        tuned = sg.SparseAdditiveRegressorCV(3, [1e-4], l1_min_ratio=0.5, cv=2).fit(DATA.X, DATA.y)
    assert tuned.at_grid_end_


def test_the_classifier_finds_a_boundary_that_no_line_does():
    labels = np.where(DATA.X[:, 1] ** 2 + DATA.y - DATA.signal > 2, "outer", "inner")
    tuned = sg.SparseAdditiveClassifierCV(6, [1e-4], l1_min_ratio=0.01, cv=3).fit(DATA.X, labels)
    assert tuned.predict(np.outer([-2.2, 0, 2.2], np.eye(8)[1])).tolist() == ["outer", "inner", "outer"]


@pytest.mark.parametrize(
    "options",
    [{"l1s": 0}, {"l1s": []}, {"l2s": [-1]}, {"l1_min_ratio": 2}, {"refit": False}, {"rule": "best"}],
    ids=str,
)
def test_bad_settings_are_refused(options):
    with pytest.raises(sg.InputError, match=next(iter(options))):
        sg.SparseAdditiveRegressorCV(**options).fit(DATA.X, DATA.y)
