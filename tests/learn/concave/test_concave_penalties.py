from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LinearRegression

import sglmg_cvx as sg


def draw(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((40, 7)) + rng.standard_normal((40, 1)) + 1
    return X, X[:, :3] @ [2, -1, 0.5] + rng.standard_normal(40)


X, Y = draw(0)
WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, 40)
PENALTIES = {
    "power": (sg.LGammaRegressor(0.15, 0.4), lambda beta: 0.15 * np.abs(beta) ** 0.4),
    "log": (sg.LogPenaltyRegressor(0.08, 0.2), lambda beta: 0.08 * np.log(1 + np.abs(beta) / 0.2)),
}


def weighted_lasso(factors):
    intercept, beta = cp.Variable(), cp.Variable(7)
    error = WEIGHTS @ cp.square(Y - intercept - X @ beta) / WEIGHTS.sum()
    return cp.Problem(cp.Minimize(error + factors @ cp.abs(beta))).solve(cp.CLARABEL), beta.value


@pytest.mark.parametrize("gamma", [0, 0.5, 1])
def test_the_adaptive_lasso_matches_its_formula(gamma):
    model = sg.AdaptiveLasso(0.2, gamma, init=LinearRegression()).fit(X, Y, WEIGHTS)
    optimum, beta = weighted_lasso(0.2 / np.abs(LinearRegression().fit(X, Y, WEIGHTS).coef_) ** (1 - gamma))
    assert 0 < np.count_nonzero(model.coef_) < 7
    assert model.certificate_.relative_gap <= 1e-12
    assert model.objective_ == pytest.approx(optimum, rel=1e-7)
    np.testing.assert_allclose(model.coef_, beta, atol=1e-5)


def test_a_zero_of_the_initial_fit_stays_zero():
    assert np.flatnonzero(sg.AdaptiveLasso(init=[0, 1, 0, 0, 0, 0, 0]).fit(X, 9 * X[:, 1]).coef_) == [1]
    assert not sg.AdaptiveLasso(init=np.zeros(7)).fit(X, Y).coef_.any()


def test_gamma_one_is_the_lasso_at_half_of_lam():
    lasso = Lasso(0.1, tol=1e-14, max_iter=10**5).fit(X, Y)
    np.testing.assert_allclose(sg.LGammaRegressor(0.2, 1).fit(X, Y).coef_, lasso.coef_, atol=1e-10)


@pytest.mark.parametrize(
    ("model", "slope"),
    [
        (sg.LGammaRegressor(0.15, 0.4), lambda beta: 0.15 * 0.4 * np.maximum(np.abs(beta), 1e-6) ** -0.6),
        (sg.LogPenaltyRegressor(0.08, 0.2), lambda beta: 0.08 / (0.2 + np.abs(beta))),
    ],
)
def test_the_result_is_the_limit_of_reweighting_in_cvxpy(model, slope):
    beta = model.fit(X, Y, WEIGHTS).init_coef_
    for _ in range(15):
        beta = weighted_lasso(slope(beta))[1]
    assert 0 < np.count_nonzero(model.coef_) < 7
    np.testing.assert_allclose(model.coef_, beta, atol=1e-5)


@pytest.mark.parametrize("name", PENALTIES)
@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), equal_columns=st.booleans())
def test_proved_steps_descend_to_a_local_minimum(name, seed, equal_columns):
    (model, penalty), (X, y) = PENALTIES[name], draw(seed)
    if equal_columns:
        X[:, 6] = X[:, 0]
    model.set_params(init=np.ones(7)).fit(X, y)
    assert model.converged_
    assert max(step.relative_gap for step in model.step_certificates_) <= 1e-12
    assert np.all(np.diff(model.step_objectives_) <= 1e-13)
    assert not (equal_columns and model.coef_[0] and model.coef_[6])

    moves = 1e-4 * np.vstack([np.zeros(7), np.eye(7), -np.eye(7)])
    values = [np.var(y - X @ beta) + penalty(beta).sum() for beta in model.coef_ + moves]
    assert np.argmin(values) == 0
    assert model.local_objective_ == pytest.approx(values[0])


def test_the_local_solution_need_not_be_global():
    x = np.array([[-1.0], [1.0]])  # the objective is (0.85 - b)^2 + sqrt|b|
    local, at_zero = (sg.LGammaRegressor(1, 0.5, init=[b]).fit(x, 0.85 * x[:, 0]) for b in (0.85, 0))
    root = np.roots([4, 0, -3.4, 1]).max()  # stationary, in sqrt(b)
    assert local.coef_[0] == pytest.approx(root**2, rel=1e-8)
    assert local.local_objective_ > at_zero.local_objective_ == pytest.approx(0.85**2)


def test_stopping_early_is_reported():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert not sg.LGammaRegressor(max_iter=1).fit(X, Y).converged_


def test_best_subsets_match_enumeration():
    def value(subset):
        columns = np.column_stack([np.ones(40), X[:, subset]]) * np.sqrt(WEIGHTS)[:, None]
        return np.linalg.lstsq(columns, Y * np.sqrt(WEIGHTS))[1][0] / WEIGHTS.sum() + 0.05 * len(subset)

    best = min((list(subset) for size in range(8) for subset in combinations(range(7), size)), key=value)
    model = sg.BestSubsetRegressor(0.05).fit(X, Y, WEIGHTS)
    assert 0 < len(best) < 7
    assert model.active_features_.tolist() == np.flatnonzero(model.coef_).tolist() == best
    assert model.objective_ == pytest.approx(value(best), rel=1e-12)
    assert sg.BestSubsetRegressor(1e3).fit(X, Y).intercept_ == pytest.approx(Y.mean())


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (sg.LGammaRegressor(gamma=0), "BestSubsetRegressor"),
        (sg.LGammaRegressor(gamma=1.5), "gamma must"),
        (sg.LogPenaltyRegressor(scale=0), "scale must"),
        (sg.AdaptiveLasso(lam=0), "lam must"),
        (sg.AdaptiveLasso(init=[1, 2]), "init must"),
        (sg.AdaptiveLasso(init="ols"), "init"),
        (sg.BestSubsetRegressor(), "at most 25 columns"),
    ],
)
def test_bad_settings_are_refused(model, message):
    with pytest.raises(sg.InputError, match=message):
        model.fit(np.tile(X, 4), Y)
