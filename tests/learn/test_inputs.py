import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from sklearn.utils.validation import check_is_fitted

import sglmg_cvx as sg

pytestmark = pytest.mark.filterwarnings("ignore::sglmg_cvx.GridEndWarning")

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.standard_normal((30, 3)), [f"s{k}" for k in range(30)], [7157, 4193, 10])
Y = X[7157] + RNG.standard_normal(30)
LABELS = Y.gt(0).map({True: "ill", False: "well"}).astype(object)
ROWS = np.arange(30)


def test_numbered_columns_in_another_order_are_refused():
    with pytest.raises(sg.InputError, match="columns of the fit in their order"):
        sg.GraphRegressor().fit(X, Y).predict(X.iloc[:, ::-1])


def test_rows_in_another_order_are_refused():
    model = sg.GraphRegressor().fit(X, Y)
    for call in (model.score, sg.GraphRegressor().fit):
        with pytest.raises(sg.InputError, match=r"y.loc\[X.index\]"):
            call(X, Y.sort_values())
        with pytest.raises(sg.InputError, match="another order"):
            call(X.set_axis(ROWS[::-1]), Y.reset_index(drop=True))
    assert model.score(X.set_axis(ROWS[::-1]), Y.to_numpy()) == model.score(X, Y)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_missing_label_is_no_label(gap):
    with pytest.raises(sg.InputError, match="row 29"):
        sg.GraphClassifier().fit(X, ["ill"] * 29 + [gap])


@pytest.mark.parametrize(
    "column", [Y.astype(str).where(Y > 0, "n/a"), Y.where(Y > 0), pd.date_range("2020", periods=30)]
)
def test_the_column_at_fault_is_named(column):
    with pytest.raises(sg.InputError, match="column 'z'"):
        sg.GraphRegressor().fit(X.rename(columns=str).assign(z=column), Y)


def test_a_sparse_frame():
    fits = [sg.GraphRegressor().fit(table, Y).coef_ for table in (X, X.astype(pd.SparseDtype(float, 0)))]
    np.testing.assert_array_equal(*fits)


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        (sg.GraphRegressor(), {"tol": 1e-300}),
        (sg.GraphRegressor(), {"alpha": -1}),
        (sg.GraphRegressorCV(alphas=[0.1]), {"rule": "best"}),
        (sg.SparseAdditiveRegressor(), {"l1": -1}),
        (sg.LGammaRegressor(), {"lam": -1}),
    ],
)
def test_a_failed_refit_is_no_fit(model, fault):
    check_is_fitted(model.fit(X, Y))
    with pytest.raises((sg.InputError, sg.CertificationError)):
        model.set_params(**fault).fit(X, Y)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)


def test_rounding_noise_is_not_scaled_into_a_predictor():
    table = np.column_stack([X, np.where(Y > 0, 0.1 + 0.2, 0.3)])
    assert sg.GraphRegressor(standardize=True).fit(table, Y).coef_[-1] == 0


@pytest.mark.parametrize(
    ("kind", "y", "splitter"),
    [(sg.GraphRegressorCV, Y, GroupKFold), (sg.GraphClassifierCV, LABELS, StratifiedGroupKFold)],
)
def test_a_number_of_folds_keeps_the_rows_of_a_group_together(kind, y, splitter):
    plain, explicit = (kind(alphas=[0.1], cv=cv).fit(X, y, groups=ROWS % 6) for cv in (3, splitter(3)))
    np.testing.assert_array_equal(plain.cv_losses_, explicit.cv_losses_)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"cv": [(ROWS[:20], ROWS[19:])]}, "row 19 is both"),
        ({"cv": [(ROWS[:20], ROWS[20:] + 1)]}, "among the 30 rows"),
        ({"cv": [([], ROWS)], "standardize": True}, "leave a training row"),
        ({"refit": "no"}, "True or False"),
        ({"groups": nx.find_cliques(nx.path_graph(X.columns))}, "got an iterator"),
        ({"scoring": lambda model, X, y: -np.count_nonzero(model.coef_)}, "coef_"),
    ],
)
def test_settings_that_would_mislead(settings, cause):
    with pytest.raises(sg.InputError, match=cause):
        sg.GraphRegressorCV(alphas=[0.1], **settings).fit(X, Y)


def test_the_summary_says_which_way_the_signs_point():
    text = sg.GraphClassifierCV(alphas=[0.1], cv=2, scoring="roc_auc").fit(X, LABELS).summary().text()
    assert "log odds of 'well' against 'ill'" in text
    assert "negated roc_auc -0." in text
