"""Every row of docs/other-packages.md runs, and those that scikit-learn can fit give its answer."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model as lm
from sklearn.svm import LinearSVC

PAGE = (Path(__file__).parent.parent / "docs" / "other-packages.md").read_text()
ROWS = [line.strip("| ").split(" | ") for line in PAGE.splitlines() if line.startswith("| ")]
STATEMENTS = {name: here.strip("`") for name, _, here in ROWS if here != "here"}
TIGHT = {"tol": 1e-10, "max_iter": 100_000}
NET = {"alpha": 0.05, "l1_ratio": 0.7} | TIGHT
L1 = {"l1_ratio": 1} | (
    {} if lm.LogisticRegression().get_params().get("penalty") != "l2" else {"penalty": "elasticnet"}
)
SAGA = lm.LogisticRegression(C=1 / (40 * 0.05), solver="saga", random_state=0, **L1, **TIGHT)
# The estimator, and its response on the page.
PEERS = {
    "least squares": (lm.Lasso(0.05, **TIGHT), "y"),
    "several responses": (lm.MultiTaskLasso(0.05, **TIGHT), "Y"),
    "least squares on labels": (lm.RidgeClassifier(), "signs"),
    "logistic": (SAGA, "labels"),
    "multinomial, each coefficient alone": (SAGA, "classes"),
    "Poisson": (lm.PoissonRegressor(**TIGHT), "counts"),
    "gamma, log link": (lm.GammaRegressor(**TIGHT), "amounts"),
    "Tweedie, power between 1 and 2": (lm.TweedieRegressor(power=1.5, **TIGHT), "counts * amounts"),
    "Huber with a fitted scale": (lm.HuberRegressor(**TIGHT), "y"),
    "quantile": (lm.QuantileRegressor(quantile=0.3, alpha=0.05), "y"),
    "multiclass hinge": (LinearSVC(multi_class="crammer_singer", random_state=0, **TIGHT), "classes"),
    "none": (lm.LinearRegression(), "y"),
    "ridge": (lm.Ridge(), "y"),
    "elastic net": (lm.ElasticNet(**NET), "y"),
    "elastic net on several responses": (lm.MultiTaskElasticNet(**NET), "Y"),
    "positive coefficients": (lm.Lasso(0.05, positive=True, **TIGHT), "y"),
}


@pytest.fixture(scope="module")
def names():
    found = {"__name__": "example"}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], found)
    return found


def test_no_row_is_empty_or_passed_over():
    assert all(all(row) for row in ROWS)
    assert len(STATEMENTS) == len(ROWS) - 3
    assert set(PEERS) <= set(STATEMENTS)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("row", STATEMENTS)
def test_the_statement_is_proved(names, row):
    result = eval(STATEMENTS[row], names)
    if STATEMENTS[row].startswith("fit"):
        assert result.certificate.relative_gap <= 1e-12
        coef = result.coef
    else:
        assert result.relative_gap <= 1e-7
        coef = names["B" if "scores" in STATEMENTS[row] else "beta"].value
    if row in PEERS:
        peer, response = PEERS[row]
        assert_allclose(coef, np.squeeze(peer.fit(names["X"], eval(response, names)).coef_.T), atol=1e-3)
