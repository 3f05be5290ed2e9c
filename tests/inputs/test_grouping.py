import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import sglmg_cvx as sg

X = np.random.default_rng(0).standard_normal((6, 4))
FRAME, Y = pd.DataFrame(X, columns=list("abcd")), X[:, 0]
EDGES, EXPECTED = [(3, 1), (1, 0)], [[0, 1], [0, 1, 3], [2], [1, 3]]
UPPER = np.array([[0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0]])


def groups_of(X, *graph, **keywords):
    return [group.tolist() for group in sg.Problem(X, Y, *graph, **keywords).groups]


@pytest.mark.parametrize(
    "graph",
    [
        nx.Graph(EDGES),
        nx.DiGraph(EDGES),
        nx.MultiGraph([*EDGES, (0, 1), (2, 2)]),
        UPPER,
        UPPER.T.tolist(),
        2 * np.eye(4) - 1e-9 * (UPPER + UPPER.T),
        sparse.csr_array(UPPER),
        sparse.dok_array(UPPER),
        pl.DataFrame(UPPER, orient="row"),
        sparse.coo_matrix(([1, 1, 0], ([0, 1, 2], [1, 3, 3])), shape=(4, 4)),
    ],
)
def test_every_form_of_a_graph_gives_the_same_neighbourhoods(graph):
    assert groups_of(X, graph) == EXPECTED


def test_a_dataframe_is_matched_by_name():
    adjacency = pd.DataFrame(UPPER, index=list("abcd"), columns=list("abcd"))
    assert groups_of(FRAME, nx.Graph([("d", "b"), ("b", "a")])) == EXPECTED
    assert groups_of(FRAME, adjacency.loc[list("dcab"), list("bdca")]) == EXPECTED


@pytest.mark.parametrize("table", [pl.DataFrame, pa.table])
def test_tables_of_other_libraries_are_matched_by_name(table):
    order = [3, 0, 2, 1]
    adjacency = table({"abcd"[k]: UPPER[order, k] for k in order})
    problem = sg.Problem(table(FRAME.to_dict("list")), Y, adjacency)
    assert [group.tolist() for group in problem.groups] == EXPECTED
    assert problem.feature_names == tuple("abcd")
    np.testing.assert_array_equal(problem.X, X)


def test_integer_names_are_names_not_positions():
    assert groups_of(FRAME.set_axis(["7", "3", "0", "1"], axis=1), nx.Graph([(1, 3), (3, 7)])) == EXPECTED


def test_a_column_in_no_group_is_a_group_of_its_own():
    problem = sg.Problem(FRAME, Y, groups={"first": ["b", "a", "b"]}, group_weights={"first": 3})
    assert [group.tolist() for group in problem.groups] == [[0, 1], [2], [3]]
    assert problem.group_names == ("first", "c", "d")
    assert problem.group_weights.tolist() == [3, 1, 1]


def test_absent_names_are_left_out_and_reported():
    with pytest.warns(
        UserWarning, match="2 names .* left out: '1-Dec', 'zz'; that empties the groups 'gone'"
    ):
        problem = sg.Problem(FRAME, Y, groups={"p": ["a", "1-Dec"], "q": ["a"], "gone": ["zz"]})
    assert problem.left_out == ("1-Dec", "zz")
    assert [group.tolist() for group in problem.groups][:3] == [[0], [0], []]
    assert sg.solve(problem, problem.lambda_max / 2).active_group_names == ("p",)


def test_the_default_weights_are_the_papers():
    problem = sg.Problem(X, Y, nx.Graph(EDGES))
    np.testing.assert_allclose(problem.group_weights[[1, 2]], [np.sqrt(2), 1], rtol=1e-15)


@pytest.mark.parametrize(
    ("table", "keywords", "message"),
    [
        (X, {"graph": nx.path_graph([1, 2, 3, 4])}, "numbered from 1"),
        (X, {"groups": [[1, 2], [3, 4]]}, "numbered from 1"),
        (X, {"groups": [[0, -1]]}, "positions from 0 to 3; got -1"),
        (X, {"graph": nx.Graph([("a", "b")])}, "X has no column names"),
        (FRAME, {"graph": nx.Graph([("A", "B")])}, "No name in graph matches"),
        (FRAME, {"graph": nx.path_graph(4)}, "No name in graph matches"),
        (X, {"graph": np.eye(3)}, r"shape \(4, 4\)"),
        (X, {"graph": np.where(UPPER, np.nan, 0)}, "graph must be finite.*row 0, column 1"),
        (X, {"graph": UPPER, "groups": [[0]]}, "not both"),
        (X, {"groups": [0, [1, 2]]}, "lists of columns"),
        (X, {"groups": [[0], []]}, "group 1"),
        (X, {"group_weights": [1, 1, -1, 1]}, "negative; group 2"),
        (X, {"group_weights": [1, 1]}, r"one value per group \(4\)"),
        (X, {"group_weights": "cube"}, "'paper', 'sqrt', 'unit'"),
    ],
)
def test_a_bad_graph_or_grouping_names_its_cause(table, keywords, message):
    with pytest.raises(sg.InputError, match=message):
        sg.Problem(table, Y, **keywords)
