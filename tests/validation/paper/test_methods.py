import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from sglmg_cvx.datasets import paper_example
from validation.paper import protocol
from validation.paper.methods import tune_all

EXAMPLE = paper_example(2, 120, 20, signal=0.6)
TRAIN, VALIDATION = np.arange(60), np.arange(60, 120)
X, Y = EXAMPLE.X[TRAIN], EXAMPLE.y[TRAIN]


@pytest.fixture(scope="module")
def fits():
    return tune_all(EXAMPLE.X, EXAMPLE.y, {protocol.TRUE_GRAPH: EXAMPLE.graph}, [(TRAIN, VALIDATION)])


def score(fit):
    """Minus the gradient of the mean logistic loss, on the training rows alone."""
    residual = Y - expit(fit.intercept + X @ fit.coef)
    assert residual.mean() == pytest.approx(0, abs=1e-12)
    return X.T @ residual / len(Y)


@pytest.mark.parametrize("method", [protocol.LASSO, protocol.RIDGE, protocol.ADAPTIVE, protocol.ELASTIC])
def test_each_rival_meets_its_textbook_optimality_conditions(fits, method):
    l1, l2 = {protocol.RIDGE: (0, 1), protocol.ELASTIC: (0.5, 0.5)}.get(method, (1, 0))
    if method == protocol.ADAPTIVE:
        l1 = 1 / np.abs(fits[protocol.RIDGE].coef)
    fit = fits[method]
    alpha, used = fit.record["alpha"], fit.coef != 0
    slope = score(fit) / alpha - l2 * fit.coef
    assert used.any()
    np.testing.assert_allclose(slope[used], (l1 * np.sign(fit.coef))[used], atol=1e-8)
    assert (np.abs(slope) <= l1 + 1e-8).all()


@pytest.mark.parametrize(("suffix", "exponent"), [("", np.log(2) / np.log(9)), (protocol.UNIT, 0)])
def test_sglmg_meets_the_bound_of_its_own_weights(fits, suffix, exponent):
    fit = fits[protocol.TRUE_GRAPH + suffix]
    groups = [[j, *EXAMPLE.graph[j]] for j in EXAMPLE.graph]
    ratios = [np.linalg.norm(score(fit)[group]) / len(group) ** exponent for group in groups]
    assert max(ratios) == pytest.approx(fit.record["alpha"], rel=1e-9)


def test_the_lasso_is_tuned_as_scikit_learn_would_tune_it(fits):
    grid = np.abs(X.T @ (Y - Y.mean())).max() / 60 * np.geomspace(1, protocol.GRID_END, protocol.GRID_SIZE)
    losses = []
    for alpha in grid:
        peer = LogisticRegression(C=1 / (60 * alpha), l1_ratio=1, solver="saga", tol=1e-7, max_iter=10**5)
        if peer.get_params().get("penalty") == "l2":  # before version 1.8, l1_ratio alone does not choose it
            peer.set_params(penalty="elasticnet")
        peer.set_params(random_state=0).fit(X, Y)
        losses.append(log_loss(EXAMPLE.y[VALIDATION], peer.predict_proba(EXAMPLE.X[VALIDATION])))
    assert 0 < np.argmin(losses) < len(grid) - 1
    assert fits[protocol.LASSO].record["alpha"] == pytest.approx(grid[np.argmin(losses)])


def test_every_fit_on_every_grid_is_counted_and_certified(fits):
    *tuned, null = fits.values()
    assert all(fit.record["fits"] >= protocol.GRID_SIZE for fit in tuned)
    assert all(0 < fit.record["worst_gap"] <= 1e-12 for fit in tuned)
    assert (expit(null.intercept), null.record["fits"]) == (pytest.approx(Y.mean()), 0)
