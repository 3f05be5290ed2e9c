import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import recall_score

from sglmg_cvx import InputError, datasets

TRUTH = np.array([1.0, 1, 1, 0, 0, 0, 0])
ESTIMATE = np.array([1.0, 2, 0, 2, 2, 0, 0])
PATH = nx.path_graph(7)


def test_a_case_worked_by_hand():
    assert datasets.l2_distance(ESTIMATE, TRUTH) == pytest.approx(np.sqrt(10))
    assert datasets.prediction_error(ESTIMATE, TRUTH, [np.ones(7), np.eye(7)[1]]) == (16 + 1) / 2
    assert datasets.false_positive_rate(ESTIMATE, TRUTH) == 2 / 4
    assert datasets.false_negative_rate(ESTIMATE, TRUTH) == 1 / 3


@pytest.mark.parametrize(
    "graph",
    [
        PATH,
        nx.Graph(reversed(list(PATH.edges))),
        nx.to_scipy_sparse_array(PATH),
        2 * np.eye(7) - nx.to_numpy_array(PATH),
    ],
)
def test_match_ratios_count_only_the_edges_of_their_denominator(graph):
    assert datasets.nonzero_match_ratio(ESTIMATE, TRUTH, graph) == 1 / 2
    assert datasets.zero_match_ratio(ESTIMATE, TRUTH, graph) == 1 / 3
    assert datasets.nonzero_match_ratio(np.ones(7), TRUTH, graph) == 1
    assert datasets.zero_match_ratio(np.zeros(7), TRUTH, graph) == 1


def test_a_rate_with_nothing_to_count_is_nan():
    example = datasets.paper_example(1)
    assert np.isnan(datasets.zero_match_ratio(example.coef, example.coef, example.graph))
    assert np.isnan(datasets.nonzero_match_ratio(TRUTH, TRUTH, nx.empty_graph(7)))
    assert np.isnan(datasets.false_positive_rate([1, 0], [1, 1]))


@given(st.lists(st.sampled_from([0.0, -0.0, 1e-300, -2.0]), min_size=7, max_size=7))
def test_rates_agree_with_scikit_learn(coef):
    truth, selected = TRUTH != 0, np.array(coef) != 0
    assert 1 - datasets.false_negative_rate(coef, TRUTH) == pytest.approx(recall_score(truth, selected))
    assert 1 - datasets.false_positive_rate(coef, TRUTH) == pytest.approx(recall_score(~truth, ~selected))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: datasets.l2_distance([ESTIMATE], TRUTH), "vectors of one length"),
        (lambda: datasets.false_positive_rate(np.nan * TRUTH, TRUTH), "coef must be finite"),
        (lambda: datasets.l2_distance("abc", TRUTH), "coef must hold numbers"),
        (lambda: datasets.prediction_error(ESTIMATE, TRUTH, np.eye(3)), "7 columns"),
        (lambda: datasets.zero_match_ratio(ESTIMATE, TRUTH, nx.path_graph(8)), "graph"),
        (lambda: datasets.zero_match_ratio(ESTIMATE, TRUTH, np.eye(3)), "graph"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
