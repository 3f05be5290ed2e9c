import cvxpy as cp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer

import sglmg_cvx as sg

RNG = np.random.default_rng(0)
X = RNG.standard_normal((50, 10)) + 2
SIGNS = np.sign(X[:, 0] - X[:, 1] + RNG.standard_normal(50) / 2)
WEIGHTS = RNG.uniform(0.5, 2, 50)


@pytest.mark.parametrize(
    "graph", [nx.empty_graph(10), nx.path_graph(10), nx.caveman_graph(5, 2)], ids=["l1", "path", "cliques"]
)
def test_it_matches_its_formula(graph):
    model = sg.HingeClassifier(0.15, graph).fit(X, SIGNS, WEIGHTS)
    intercept, W = cp.Variable(), cp.Variable((10, 10))
    inside = nx.to_numpy_array(graph) + np.eye(10)
    beta, d = cp.sum(W, axis=0), inside.sum(axis=1) ** (np.log(2) / np.log(9))
    loss = WEIGHTS @ cp.pos(1 - cp.multiply(SIGNS, intercept + X @ beta)) / WEIGHTS.sum()
    objective = cp.Minimize(loss + 0.15 * d @ cp.norm(W, axis=1))
    optimum = cp.Problem(objective, [cp.multiply(1 - inside, W) == 0]).solve(cp.CLARABEL)

    assert 0 < len(model.active_features_) < 10
    assert model.certificate_.relative_gap <= 1e-8
    assert model.objective_ == pytest.approx(optimum, rel=1e-7)
    np.testing.assert_allclose(model.coef_, beta.value, atol=1e-4)
    assert model.active_features_.tolist() == np.flatnonzero(np.abs(beta.value) > 1e-5).tolist()


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([3, 70]), st.sampled_from([1e-3, 0.05, 5]), st.booleans())
def test_the_bounds_hold_the_simplex_optimum(seed, p, lam, binary):
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(20, p)) * 1.0 if binary else rng.standard_normal((20, p))
    signs = np.append([-1, 1], rng.choice([-1, 1], 18))
    margins = signs[:, None] * np.column_stack([X, -X, np.ones(20), -np.ones(20)])
    costs = np.concatenate([np.full(2 * p, lam), [0, 0], np.full(20, 1 / 20)])
    optimum = linprog(costs, -np.hstack([margins, np.eye(20)]), -np.ones(20)).fun

    model = sg.HingeClassifier(lam).fit(X, signs)
    assert model.certificate_.lower - 1e-13 <= optimum <= model.certificate_.upper + 1e-13
    loss = np.maximum(1 - signs * model.decision_function(X), 0).mean()
    assert loss + lam * np.abs(model.coef_).sum() == pytest.approx(optimum, abs=1e-8)


def test_two_points_have_their_closed_form():
    steep, flat = (sg.HingeClassifier(lam).fit([[1.0], [5.0]], ["a", "b"]) for lam in (1.9, 2.1))
    assert (steep.coef_[0], steep.intercept_, steep.objective_) == pytest.approx((0.5, -1.5, 0.95))
    assert (flat.coef_[0], flat.objective_) == (0, pytest.approx(1))


@pytest.mark.parametrize("lam", [1e-5, 0.1])
def test_raw_columns_of_very_different_sizes(lam):
    X, y = load_breast_cancer(return_X_y=True)
    model = sg.HingeClassifier(lam, np.abs(np.corrcoef(X.T)) > 0.7).fit(X, y)
    assert model.certificate_.relative_gap <= 1e-8
    assert model.score(X, y) > 0.9


def test_groups_go_by_name_and_an_infinite_weight_drops_one():
    table = pd.DataFrame(X[:, :4], columns=list("abcd"))
    model = sg.HingeClassifier(groups=[["a", "d"], ["c", "b"]], group_weights=[1, np.inf]).fit(table, SIGNS)
    assert (model.active_features_.tolist(), model.active_groups_.tolist()) == ([0, 3], [0])


def test_refusals():
    with pytest.raises(sg.InputError, match="lam must"):
        sg.HingeClassifier(0).fit(X, SIGNS)
    with pytest.raises(sg.InputError, match="group 0 has 0"):
        sg.HingeClassifier(group_weights=np.arange(10)).fit(X, SIGNS)
    with pytest.raises(sg.CertificationError, match="1e-30 was not proved"):
        sg.HingeClassifier(tol=1e-30).fit(X, SIGNS)
    with pytest.raises(sg.InputError, match="got 2,000 x 1,500"):
        sg.HingeClassifier().fit(np.zeros((2000, 1500)), np.arange(2000) % 2)


@pytest.mark.parametrize("graph", [None, nx.path_graph(10)], ids=["l1", "path"])
@pytest.mark.parametrize(("shift", "spread"), [(1.7e9, 1), (1.7e9, 3e7), (1.7e12, 1e10)])
def test_a_timestamp_is_as_good_as_the_time_since_its_origin(graph, shift, spread):
    for seed in range(3):
        stamped, since = X.copy(), X.copy()
        stamped[:, 0] = shift + spread * (X[:, 0] + np.random.default_rng(seed).standard_normal(50))
        since[:, 0] = stamped[:, 0] - shift
        one, other = (sg.HingeClassifier(0.02, graph).fit(table, SIGNS) for table in (stamped, since))
        assert one.objective_ == pytest.approx(other.objective_, abs=1e-8)
        assert one.coef_[0] == pytest.approx(other.coef_[0], rel=1e-4, abs=0)
