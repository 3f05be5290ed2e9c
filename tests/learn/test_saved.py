import copy
import pickle

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.model_selection import LeaveOneOut

import sglmg_cvx as sg
from tests import base_data

pytestmark = pytest.mark.filterwarnings("ignore::sglmg_cvx.GridEndWarning")

N = 53  # no array has this length by chance
X, Y = base_data.X[:N, :6], base_data.response("gaussian")[:N]
SEARCH = {"l1s": [0.9, 0.6], "l2s": [1e-3], "n_knots": 2, "cv": 2}
ESTIMATORS = [
    sg.GraphRegressor("estimate", adaptive=True),
    sg.GraphClassifier(standardize=True),
    sg.GraphRegressorCV(alphas=[0.3, 0.1], l1_ratio=0.5, cv=LeaveOneOut(), scoring="absolute_error"),
    sg.GraphClassifierCV(alphas=3, cv=2),
    sg.SparseAdditiveRegressor(0.9, n_knots=2),
    sg.SparseAdditiveClassifier(0.3, n_knots=2),
    sg.SparseAdditiveRegressorCV(**SEARCH),
    sg.SparseAdditiveClassifierCV(**SEARCH),
    sg.TwoNormAdditiveRegressor(0.9, n_knots=2),
    sg.AdaptiveLasso(),
    sg.LGammaRegressor(),
    sg.LogPenaltyRegressor(),
    sg.BestSubsetRegressor(),
    sg.HingeClassifier(),
]


def pickled_arrays(model):
    found = []

    class Spy(pickle.Pickler):
        def persistent_id(self, value):
            if isinstance(value, np.ndarray):
                found.append(value)

    Spy(type("Sink", (), {"write": len})()).dump(model)
    return found


@pytest.mark.parametrize("model", ESTIMATORS, ids=lambda model: type(model).__name__)
def test_a_pickle_holds_no_row_and_still_predicts(model):
    y = Y > 0 if is_classifier(model) else Y
    stored = pickle.dumps(model.fit(X, y))
    per_row = [array for array in pickled_arrays(model) if N in array.shape]
    assert all(array.max() <= 1e-12 for array in per_row)  # with one fold for each row, their proved gaps
    # An active spline needs its knots, which are values of its column.
    unused = np.delete(X, model.active_features_, axis=1) if hasattr(model, "knots_") else X
    assert unused.size
    for order in "<>":
        assert not any(
            cell.tobytes() in stored for cell in np.append(unused, Y).astype(f"{order}f8")[:, None]
        )

    loaded = pickle.loads(pickle.dumps(pickle.loads(stored)))
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    assert getattr(loaded, "certificate_", None) == getattr(model, "certificate_", None)
    if hasattr(model, "summary"):
        assert str(loaded.summary()) == str(model.summary())
    if hasattr(model, "cv_table"):
        assert loaded.cv_table().equals(model.cv_table())


def test_what_needs_the_rows_says_how_to_keep_them():
    model = sg.GraphRegressorCV(alphas=[0.1], cv=LeaveOneOut()).fit(X[:12], Y[:12])
    loaded = pickle.loads(pickle.dumps(model))
    for use in (loaded.solution_.verify, lambda: loaded.solution_.problem.X, lambda: loaded.cv_losses_):
        with pytest.raises(sg.InputError, match=r"pickle model.with_data\(\)"):
            use()
    for whole in (
        model,
        copy.copy(model),
        copy.deepcopy(model),
        pickle.loads(pickle.dumps(model.with_data())),
    ):
        assert whole.solution_.verify().relative_gap <= 1e-12
        assert whole.cv_losses_.shape == (12, 1)


def test_the_search_for_rows_finds_those_that_are_there():
    model = sg.GraphRegressor().fit(X, Y)
    assert X[3, 2].tobytes() in pickle.dumps(model.with_data())
    assert any(N in array.shape for array in pickled_arrays(model.with_data()))
    assert not any(N in array.shape for array in pickled_arrays(model.summary()))
