import pickle

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from sglmg_cvx import InputError, Weibull
from sglmg_cvx.datasets import paper_example


def test_example_1_has_the_stated_covariance_and_three_cliques():
    example = paper_example(1)
    covariance = np.eye(100)
    covariance[:15, :15] = np.kron(np.eye(3), np.ones((5, 5)) + 0.16 * np.eye(5))
    np.testing.assert_allclose(example.precision @ covariance, np.eye(100), atol=1e-13)
    assert example.graph.number_of_edges() == 30
    assert example.coef.tolist() == [0.3] * 15 + [0.0] * 85


def test_example_2_has_the_stated_covariance_and_a_path():
    example = paper_example(2, signal=3)
    covariance = 0.5 ** np.abs(np.subtract.outer(range(100), range(100)))
    np.testing.assert_allclose(example.precision @ covariance, np.eye(100), atol=1e-13)
    assert nx.utils.graphs_equal(example.graph, nx.path_graph(100))
    assert example.coef.tolist() == [3.0] * 15 + [0.0] * 85


@pytest.mark.parametrize(("p", "mean_degree", "expected"), [(100, None, 4.95), (400, 3, 3), (6, 5, 5)])
def test_example_3_has_unit_diagonal_and_condition_number_p(p, mean_degree, expected):
    example = paper_example(3, p=p, mean_degree=mean_degree)
    precision = example.precision.toarray()
    eigenvalues = np.linalg.eigvalsh(precision)
    assert eigenvalues[-1] / eigenvalues[0] == pytest.approx(p)
    assert (precision.diagonal() == 1).all()
    assert 2 * example.graph.number_of_edges() / p == pytest.approx(expected, rel=0.2)
    np.testing.assert_allclose(np.linalg.solve(precision, example.coef), 0.1 * (np.arange(p) < 4), atol=1e-12)


def test_example_3_without_edges_has_independent_columns():
    assert (paper_example(3, mean_degree=0).precision.toarray() == np.eye(100)).all()


@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.parametrize("p", [7, 30])
def test_rows_are_drawn_with_the_reported_precision(number, p):
    example = paper_example(number, 20_000, p)
    white = example.X @ np.linalg.cholesky(example.precision.toarray())
    np.testing.assert_allclose(white.T @ white / 20_000, np.eye(p), atol=0.05)


@pytest.mark.parametrize(
    ("family", "law"),
    [
        ("gaussian", stats.norm),
        ("binomial", lambda eta: stats.bernoulli(expit(eta))),
        ("poisson", lambda eta: stats.poisson(np.exp(eta))),
        ("gamma", lambda eta: stats.gamma(2, scale=-0.5 / eta)),
        ("gamma-log", lambda eta: stats.gamma(2, scale=np.exp(eta) / 2)),
        ("exponential", lambda eta: stats.expon(scale=-1 / eta)),
        (Weibull(2.5), lambda eta: stats.weibull_min(2.5, scale=(-eta) ** -0.4)),
    ],
)
def test_the_response_follows_its_family(family, law):
    example = paper_example(2, 5000, 20, family=family)

    def uniformity(coef):
        y, fitted = example.y, law(example.intercept + example.X @ coef)
        jump = fitted.pmf(y) if family in ("binomial", "poisson") else 0.0
        levels = fitted.cdf(y) - jump * np.random.default_rng(1).random(5000)
        return stats.kstest(levels[example.X @ example.coef > 1], "uniform").pvalue

    assert uniformity(example.coef) > 1e-3
    assert uniformity(0 * example.coef) < 1e-6


def test_seeds_fix_the_data_and_the_graph_apart():
    first, again, other = (paper_example(3, seed=seed) for seed in (1, 1, 2))
    assert (first.X == again.X).all()
    assert (first.y == again.y).all()
    assert (first.X != other.X).all()
    assert (first.coef == other.coef).all()
    assert set(first.graph.edges) != set(paper_example(3, seed=1, graph_seed=1).graph.edges)


def test_an_example_pickles_and_prints_briefly():
    copy = pickle.loads(pickle.dumps(paper_example(1)))
    assert repr(copy) == "Example 1, binomial: 80 rows, 100 columns, 30 edges, 15 nonzero coefficients"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"number": 4}, "number must be one of 1, 2, 3"),
        ({"n": 0}, "n must be a whole number"),
        ({"p": 20.5}, "p must be a whole number"),
        ({"signal": np.nan}, "signal must be a finite"),
        ({"family": "logit"}, "family must be one of"),
        ({"n": 10**6, "p": 10**4}, "size limit"),
        ({"number": 3, "p": 20_000}, "at most 10,000"),
        ({"seed": -1}, "seed must be"),
        ({"mean_degree": 3}, "Example 3 only"),
        ({"number": 3, "mean_degree": 100}, "between 0 and p - 1"),
        ({"family": "poisson", "signal": 10}, "signal is too large"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        paper_example(**{"number": 1, **arguments})
