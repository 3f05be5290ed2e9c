import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import covariance

import sglmg_cvx as sg
from sglmg_cvx.learn.graph.estimation import glasso, nodewise


def chain(n, p, seed=0):
    lags = np.abs(np.subtract.outer(range(p), range(p)))
    return np.random.default_rng(seed).multivariate_normal(np.zeros(p), 0.6**lags, n)


def assert_optimal(S, alpha, precision):
    excess = np.linalg.inv(precision) - S
    signs = np.sign(precision) * (1 - np.eye(len(S)))
    assert np.linalg.eigvalsh(precision)[0] > 0
    assert np.abs(excess - alpha * signs)[precision != 0].max() <= 2e-7
    assert np.abs(excess).max() <= alpha + 2e-7


def test_two_columns_have_a_closed_form():
    X = chain(50, 2)
    r = np.corrcoef(X.T)[0, 1]
    assert sg.estimate_graph(X, 0.2).edges[0, 1]["partial_correlation"] == pytest.approx(r - 0.2, abs=1e-6)
    assert not sg.estimate_graph(X, r + 1e-9).edges


def test_it_matches_scikit_learn_where_that_converges():
    S = np.corrcoef(chain(200, 10).T)
    _, expected = covariance.graphical_lasso(S, 0.1, tol=1e-10, enet_tol=1e-12, max_iter=1000)
    found = glasso.graphical_lasso(S, 0.1).precision
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_array_equal(found != 0, expected != 0)
    with pytest.raises(AssertionError):
        assert_optimal(S, 0.11, found)


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(3, 15), st.sampled_from([0.05, 0.2, 0.6]))
def test_it_converges_with_more_columns_than_rows_and_equal_columns(seed, n, alpha):
    rng = np.random.default_rng(seed)
    X = 3 * rng.standard_normal((n, 2)) @ rng.standard_normal((2, 20)) + rng.standard_normal((n, 20))
    S = np.corrcoef(np.column_stack([X, X[:, 0]]).T)
    assert_optimal(S, alpha, glasso.graphical_lasso(S, alpha).precision)


def test_an_unconverged_fit_is_refused(monkeypatch):
    monkeypatch.setattr(glasso, "MAX_ITERATIONS", 2)
    with pytest.raises(sg.InputError, match="optimality conditions"):
        sg.estimate_graph(chain(20, 10), 0.05)


def test_each_criterion_finds_a_chain_and_the_stricter_keeps_fewer_edges():
    graphs = [sg.estimate_graph(chain(300, 12), criterion=name) for name in ("ebic", "bic", "cv")]
    assert all(set(nx.path_graph(12).edges) <= set(graph.edges) for graph in graphs)
    assert len(graphs[0].edges) <= len(graphs[1].edges) < len(graphs[2].edges) < 66


def test_the_search_stops_early_at_the_least_bic_of_the_whole_grid():
    X = chain(60, 8)
    S, found = np.corrcoef(X.T), sg.estimate_graph(X, criterion="bic").graph

    def bic(alpha):
        theta = glasso.graphical_lasso(S, alpha).precision
        return 60 * (np.sum(S * theta) - np.linalg.slogdet(theta)[1]) + np.log(60) * np.count_nonzero(
            np.triu(theta, 1)
        )

    assert len(found["alphas"]) < 40
    assert found["alpha"] == pytest.approx(min(found["alphas"][0] * np.geomspace(1, 0.01, 40), key=bic))


def test_the_looser_search_of_wide_data_ends_in_the_same_graph(monkeypatch):
    X = chain(30, 40)
    expected = sg.estimate_graph(X)
    monkeypatch.setattr("sglmg_cvx.learn.graph.estimation.glasso_search.MANY_COLUMNS", 40)
    found = sg.estimate_graph(X)
    assert found.graph["scores"] != expected.graph["scores"]
    assert nx.utils.edges_equal(found.edges(data=True), expected.edges(data=True))
    assert found.graph["violation"] <= 1e-7


def test_names_units_constant_columns_and_weights():
    X, weights = chain(40, 4), np.arange(40) % 3
    frame = pd.DataFrame(X * [1e-9, 1, 1e9, 1] + 5, columns=list("abcd")).assign(e=0.1)
    graph = sg.estimate_graph(frame, 0.3, sample_weight=weights)
    expected = nx.relabel_nodes(sg.estimate_graph(X.repeat(weights, axis=0), 0.3), dict(enumerate("abcd")))
    assert list(graph) == list("abcde")
    assert set(graph.edges) == set(expected.edges) != set()


@pytest.mark.parametrize(
    "setting",
    [
        {"alpha": 0},
        {"criterion": "aic"},
        {"gamma": -1},
        {"method": "guess"},
        {"alpha": 1, "method": "nodewise"},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(sg.InputError, match=next(iter(setting))):
        sg.estimate_graph(chain(10, 3), **setting)


@pytest.mark.parametrize(("method", "p"), [("glasso", 5_000), (None, 60_000)])
def test_too_many_columns_are_refused(method, p):
    with pytest.raises(sg.InputError, match=f"at most {p:,} columns"):
        sg.estimate_graph(np.zeros((2, p + 1)), method=method)


@pytest.mark.parametrize("method", [None, "nodewise"])
@pytest.mark.parametrize("n", [50, 500])
@pytest.mark.parametrize("kind", ["twin", "dummies"])
def test_one_collinear_pair_does_not_join_the_other_columns(kind, n, method):
    counts = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, sex = rng.standard_normal((n, 10)), rng.random(n) < 0.5
        pair = [X[:, 9] + 0.14 * rng.standard_normal(n)] if kind == "twin" else [sex, ~sex]
        graph = sg.estimate_graph(np.column_stack([X, *pair]), method=method)
        assert graph.has_edge(len(graph) - 2, len(graph) - 1)
        counts.append(graph.number_of_edges())
    assert np.mean(counts) <= 2


def forward_regression(X, target, gamma):
    """The textbook loop, with a least-squares fit for every candidate."""
    (n, p), X, chosen = X.shape, X - X.mean(axis=0), []

    def rss(columns):
        return np.sum((X[:, target] - X[:, columns] @ np.linalg.lstsq(X[:, columns], X[:, target])[0]) ** 2)

    while True:
        best = min(set(range(p)) - {target, *chosen}, key=lambda k: rss([*chosen, k]))
        if (n - len(chosen) - 2) * np.log(rss(chosen) / rss([*chosen, best])) <= np.log(n * p ** (2 * gamma)):
            return chosen
        chosen.append(best)


@pytest.mark.parametrize("form", ["stored", "in blocks", "sparse"])
def test_the_nodewise_graph_is_forward_regression_of_each_column(form, monkeypatch):
    X = np.maximum(chain(80, 20) + chain(80, 20, seed=1)[:, ::-1].cumsum(axis=1) / 4, 0)
    expected = nx.Graph({target: forward_regression(X, target, 0.2) for target in range(20)})
    if form == "in blocks":
        monkeypatch.setattr(nodewise, "MOST_STORED", 0)
        monkeypatch.setattr(nodewise, "CELLS_PER_BLOCK", 0)
    found = sg.estimate_graph(sparse.csc_array(X) if form == "sparse" else X, method="nodewise", gamma=0.2)
    assert max(dict(expected.degree).values()) > 3
    assert nx.utils.edges_equal(found.edges, expected.edges)


def test_wide_data_get_the_nodewise_graph_in_every_fold():
    X = chain(150, 300)
    model = sg.GraphRegressorCV("estimate", alphas=[0.5], cv=2).fit(X, X[:, 0])
    true = sum(abs(i - j) == 1 for i, j in model.graph_.edges)
    assert true > 290
    assert len(model.graph_.edges) - true < 10
    assert "node-wise" in str(model.summary())
