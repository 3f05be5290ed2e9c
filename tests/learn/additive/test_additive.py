"""The additive estimators against their formulas, transcribed on raw B-splines."""

import pickle
from itertools import pairwise

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import BSpline
from sklearn.exceptions import NotFittedError

import sglmg_cvx as sg
from sglmg_cvx.datasets import additive_example

DATA = additive_example(3, n=60, p=6, t=0, random_state=0)
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, 60)
CENTRED = (DATA.y - DATA.y.mean()) / DATA.y.std()
RESPONSES = {
    "gaussian": DATA.y,
    "binomial": (CENTRED > 0) * 1.0,
    "poisson": np.round(np.exp(1 + CENTRED)),
    "gamma-log": np.exp(CENTRED),
    "gamma": np.exp(CENTRED / 2),
}
TWICE_THE_LOSS = {
    "gaussian": lambda eta, y: cp.square(y - eta),
    "binomial": lambda eta, y: 2 * (cp.logistic(eta) - cp.multiply(y, eta)),
    "poisson": lambda eta, y: 2 * (cp.exp(eta) - cp.multiply(y, eta)),
    "gamma-log": lambda eta, y: 2 * (cp.multiply(y, cp.exp(-eta)) + eta),
    "gamma": lambda eta, y: 2 * (-cp.log(-eta) - cp.multiply(y, eta)),
}


def splines(x, interior_knots):
    """The B-splines at x, and D with ||D b||^2 the integral of f''^2, by Simpson's rule."""
    breaks = np.concatenate([[0], (interior_knots - x.min()) / np.ptp(x), [1]])
    knots = np.pad(breaks, 3, mode="edge")
    B = BSpline(knots, np.eye(len(knots) - 4), 3)
    root_weights = np.sqrt(np.array([[1], [4], [1]]) / 6)
    D = [np.sqrt(b - a) * root_weights * B([a, (a + b) / 2, b], nu=2) for a, b in pairwise(breaks)]
    return B((x - x.min()) / np.ptp(x)), np.vstack(D)


def assert_matches_transcription(model, penalty, family="gaussian", weights=None):
    y, v = RESPONSES[family], np.full(60, 1 / 60) if weights is None else weights / weights.sum()
    model.fit(DATA.X, y, sample_weight=weights)
    functions, total = [], 0
    for x, knots in zip(DATA.X.T, model.knots_, strict=True):
        B, D = splines(x, knots)
        b = cp.Variable(B.shape[1])
        functions.append(B @ b)
        total += penalty(cp.multiply(np.sqrt(v), B @ b), D @ b)
    loss = v @ TWICE_THE_LOSS[family](cp.Variable() + sum(functions), y)
    optimum = cp.Problem(cp.Minimize(loss + total)).solve(cp.CLARABEL)

    assert 0 < len(model.active_features_) < 6
    assert model.certificate_.relative_gap <= model.tol
    assert model.certificate_.lower <= model.objective_ == pytest.approx(optimum, rel=1e-6)
    for j, f in enumerate(functions):
        np.testing.assert_allclose(model.component(j, DATA.X[:, j]), f.value, atol=2e-3)


def single_root(l1, l2, l3):
    return lambda f, bend: l1 * cp.norm(cp.hstack([f, np.sqrt(l2) * bend])) + l3 * cp.sum_squares(bend)


@pytest.mark.parametrize(
    ("l2", "l3", "weights"), [(1e-4, 0, None), (1e-4, "l2", None), (1e-5, 3e-4, WEIGHTS), (0, 0, None)]
)
def test_the_single_root_matches_its_formula(l2, l3, weights):
    penalty = single_root(2, l2, l2 if l3 == "l2" else l3)
    assert_matches_transcription(sg.SparseAdditiveRegressor(2, l2, l3), penalty, weights=weights)


@pytest.mark.parametrize(
    ("family", "l1"), [("binomial", 0.25), ("poisson", 2.0), ("gamma-log", 0.5), ("gamma", 0.3)]
)
def test_other_families_match_their_formula(family, l1):
    if family == "binomial":
        model = sg.SparseAdditiveClassifier(l1, 1e-4, "l2")
    else:
        model = sg.SparseAdditiveRegressor(l1, 1e-4, "l2", family=family)
    assert_matches_transcription(model, single_root(l1, 1e-4, 1e-4), family)


@pytest.mark.parametrize(("l2", "weights"), [(2e-3, None), (0.02, WEIGHTS), (0, None)])
def test_two_norms_match_their_formula(l2, weights):
    model = sg.TwoNormAdditiveRegressor(1.8, l2)
    assert_matches_transcription(
        model, lambda f, bend: 1.8 * cp.norm(f) + l2 * cp.norm(bend), weights=weights
    )


def test_two_norms_make_components_exactly_straight():
    model = sg.TwoNormAdditiveRegressor(0.5, 0.03).fit(DATA.X, DATA.y)
    assert model.component_norms_[0] > 0 == model.component_roughness_[0]
    assert model.component_roughness_[3] > 0


def test_a_gap_that_is_not_proved_is_an_error():
    with pytest.raises(sg.CertificationError) as caught:
        sg.TwoNormAdditiveRegressor(tol=1e-30).fit(DATA.X, DATA.y)
    assert 1e-30 < caught.value.solution.certificate.relative_gap < 1e-8


@pytest.mark.parametrize("kind", [sg.SparseAdditiveRegressor, sg.TwoNormAdditiveRegressor])
class TestBothPenalties:
    def test_constant_binary_tied_and_equal_columns(self, kind):
        rng = np.random.default_rng(0)
        X = pd.DataFrame({"constant": 0.1, "binary": rng.integers(2, size=80), "smooth": rng.random(80)})
        X["tied"], X["copy"] = rng.exponential(size=80) * (rng.random(80) < 0.1), X["smooth"]
        y = 2 * X["binary"] + np.sin(6 * X["smooth"]) + X["tied"]
        model = pickle.loads(pickle.dumps(kind(0.01, 1e-6).fit(X, y)))
        assert model.score(X, y) > 0.99
        assert not model.component("constant", [0.1, 5]).any()
        assert np.diff(model.component("binary", [0, 1])) == pytest.approx(2, abs=0.05)
        assert not kind().fit(X, np.full(80, 3.0)).active_features_.size

    def test_prediction_uses_the_training_basis_and_is_linear_beyond_it(self, kind):
        model = kind().fit(DATA.X, DATA.y)
        np.testing.assert_allclose(model.predict(DATA.X[:1]), model.predict(DATA.X)[:1])
        near, middle, far = model.predict(np.outer([2, 3, 4], np.ones(6)))
        assert far - middle == pytest.approx(middle - near)
        assert abs(far - middle) > 1

    def test_an_offset_is_subtracted_from_y(self, kind):
        shifted = kind().fit(DATA.X, DATA.y + WEIGHTS, offset=WEIGHTS)
        np.testing.assert_allclose(shifted.predict(DATA.X, 0), kind().fit(DATA.X, DATA.y).predict(DATA.X))

    @settings(max_examples=8)
    @given(seed=st.integers(0, 10**6), unit=st.sampled_from([1e-6, -3.0, 1e9]))
    def test_the_fit_ignores_the_columns_units_and_attains_its_objective(self, kind, seed, unit):
        data = additive_example(1, n=48, p=5, random_state=seed)
        model, moved = (kind(0.5, 1e-3).fit(X, data.y) for X in (data.X, unit * (data.X + 7)))
        assert moved.objective_ == pytest.approx(model.objective_, rel=1e-9)
        sizes, bends = model.component_norms_, model.component_roughness_
        two_norms = kind is sg.TwoNormAdditiveRegressor
        penalty = 0.5 * sizes + 1e-3 * bends if two_norms else 0.5 * np.sqrt(sizes**2 + 1e-3 * bends**2)
        error = np.mean((data.y - model.predict(data.X)) ** 2)
        assert error + penalty.sum() == pytest.approx(model.objective_, rel=1e-12)


def test_the_stored_solution_verifies_again():
    model = sg.SparseAdditiveRegressor().fit(DATA.X, DATA.y)
    assert model.solution_.verify().relative_gap <= 1e-12
    assert model.solution_.active_groups.tolist() == model.active_features_.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"l1": -1}, "l1 must"),
        ({"l2": np.nan}, "l2 must"),
        ({"l3": "l1"}, "l3 must"),
        ({"n_knots": 2.5}, "n_knots must"),
        ({"n_knots": 10**9}, "n_knots must"),
        ({"family": "binomial"}, "Classifier"),
        ({"family": "cauchy"}, "family must"),
    ],
)
def test_bad_settings_are_refused_and_leave_no_fit(options, message):
    model = sg.SparseAdditiveRegressor(**options)
    with pytest.raises(sg.InputError, match=message):
        model.fit(DATA.X, DATA.y)
    with pytest.raises(NotFittedError):
        model.component(0, [0.5])


def test_separation_without_a_penalty_names_the_remedy():
    with pytest.raises(sg.NoMinimizerError, match="use l1 > 0"):
        sg.SparseAdditiveClassifier(0).fit(DATA.X[:, :1], DATA.X[:, 0] > 0.5)


def test_too_large_a_spline_design_is_refused_before_it_is_built():
    X = np.random.default_rng(0).random((30_000, 2))
    with pytest.raises(sg.InputError, match="Lower n_knots"):
        sg.SparseAdditiveRegressor(n_knots=1000).fit(X, X[:, 0])
