import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.neighbors import KNeighborsRegressor

import sglmg_cvx as sg

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(-1, 1, (60, 4)), columns=list("abcd"))
Y = 4 * X["c"] ** 2 + RNG.standard_normal(60) / 2


class RowCounter(BaseEstimator):
    """Selects feature i if row i was drawn."""

    def fit(self, X, y, sample_weight):
        assert sample_weight.sum() == X.shape[1]
        assert X.sum(axis=0).max() == 1
        self.coef_ = sample_weight @ X
        return self


def test_the_true_feature_leads_and_a_seed_repeats():
    model = sg.SparseAdditiveRegressor(0.4)
    found, again = (sg.selection_frequencies(model, X, Y, n_resamples=8, random_state=0) for _ in range(2))
    assert found.frequencies[2] == 1 > np.delete(found.frequencies, 2).max()
    assert "100%  c" in repr(pickle.loads(pickle.dumps(found))).splitlines()[1]
    np.testing.assert_array_equal(found.selected, again.selected)


def test_a_row_enters_once_as_often_as_the_bootstrap_draws_it():
    found = sg.selection_frequencies(RowCounter(), np.eye(50), np.zeros(50), n_resamples=200, random_state=0)
    assert found.frequencies.mean() == pytest.approx(1 - 0.98**50, abs=0.01)


def test_a_rare_class_is_in_every_resample():
    found = sg.selection_frequencies(
        sg.HingeClassifier(), X, np.arange(60) == 7, n_resamples=6, random_state=0
    )
    assert found.selected.shape == (6, 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": KNeighborsRegressor()}, "sample_weight"),
        ({"estimator": sg.AdaptiveLasso(-1)}, "resample 1 of 100: lam"),
        ({"n_resamples": 0}, "n_resamples"),
        ({"random_state": "seed"}, "random_state"),
        ({"offset": 1.0}, "offset"),
        ({"y": Y[:5]}, "X or y"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(sg.InputError, match=message):
        sg.selection_frequencies(**{"estimator": sg.AdaptiveLasso(), "X": X, "y": Y} | options)
