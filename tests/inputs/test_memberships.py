import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

import sglmg_cvx as sg

X = np.random.default_rng(0).standard_normal((6, 4))
FRAME, Y = pd.DataFrame(X, columns=list("abcd")), X[:, 0]
MATRIX = np.array([[1, 1, 0, 0], [0, 1, 1, 1]])
TABLE = pd.DataFrame(MATRIX, ["p", "q"], list("abcd"))
LABELS = pd.Series(["q", "p", "q", "p"], list("abcd"))


def read(groups, X=FRAME):
    problem = sg.Problem(X, Y, groups=groups)
    return dict(zip(problem.group_names, [group.tolist() for group in problem.groups], strict=True))


@pytest.mark.parametrize(
    "groups",
    [
        LABELS.tolist(),
        LABELS.to_numpy(str),
        LABELS.to_numpy(str)[:, None],
        LABELS[::-1],
        LABELS.reset_index(drop=True),
        LABELS.astype("category").array,
        LABELS[::-1].to_dict(),
        LABELS[::-1].to_frame("pathway"),
        LABELS[::-1].reset_index(),
        pl.Series(LABELS.tolist()),
        pa.array(LABELS.tolist()),
    ],
)
def test_one_label_per_column(groups):
    assert list(read(groups).items()) == [("p", [1, 3]), ("q", [0, 2])]


@pytest.mark.parametrize("table", [X, FRAME])
def test_numbers_are_labels_and_not_positions(table):
    for groups in ([3, 1, 3, 1], np.array([[3], [1], [3], [1]]), np.array([3.0, 1, 3, 1])):
        assert read(groups, table) == {1: [1, 3], 3: [0, 2]}
    assert read(np.arange(4), table) == {k: [k] for k in range(4)}


def test_a_missing_label_leaves_its_column_alone():
    assert read(["p", None, np.nan, "p"]) == {"p": [0, 3], "b": [1], "c": [2]}


def test_a_long_table_may_put_a_column_in_several_groups():
    long = pd.DataFrame({"gene": list("abbcd"), "pathway": list("ppqqq")})
    assert read(long) == read(long.set_index("gene")["pathway"]) == {"p": [0, 1], "q": [1, 2, 3]}


@pytest.mark.parametrize("table", [X, FRAME])
@pytest.mark.parametrize(
    "groups",
    [
        MATRIX,
        MATRIX.T,
        MATRIX.tolist(),
        MATRIX.T.tolist(),
        MATRIX > 0,
        MATRIX * 1.0,
        sparse.dok_array(MATRIX.T),
    ],
)
def test_a_membership_matrix_either_way_round(groups, table):
    assert read(groups, table) == {0: [0, 1], 1: [1, 2, 3]}


@pytest.mark.parametrize(
    "groups",
    [
        TABLE.iloc[:, ::-1],
        TABLE.T[::-1],
        TABLE.T[::-1].reset_index(),
        pl.from_pandas(TABLE.T[::-1].reset_index()),
    ],
)
def test_a_membership_table_is_matched_by_name(groups):
    assert read(groups) == {"p": [0, 1], "q": [1, 2, 3]}


def test_a_table_goes_by_position_where_x_has_no_names():
    assert read(TABLE, X) == read(TABLE.T, X) == {"p": [0, 1], "q": [1, 2, 3]}


def test_a_square_table_is_settled_by_its_names():
    square = pd.DataFrame(np.tri(4, dtype=int), list("wxyz"), list("abcd"))
    assert read(square) == read(square.T) == {"w": [0], "x": [0, 1], "y": [0, 1, 2], "z": [0, 1, 2, 3]}


def test_a_table_reports_the_names_that_x_lacks():
    with pytest.warns(UserWarning, match="left out: 'e'"):
        assert read(TABLE.assign(e=1)) == read(TABLE)


@pytest.mark.parametrize(
    "lists", [[[0, 1]], [[0], [1]], [[0, 1], [1, 0]], [[3], [2], [1], [0]], np.arange(4).reshape(2, 2)]
)
def test_lists_of_columns_stay_lists(lists):
    assert list(read(lists, X).values())[: len(lists)] == [sorted(group) for group in lists]


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (np.tri(4, dtype=int), "two things: .* either the rows or the columns"),
        ([[0], [0], [2], [2]], "two things: .* numpy.ravel"),
        (np.array([[0], [0], [1], [1]]), "two things"),
        (pd.DataFrame({"p": [0, 0, 1, 1]}), "two things: one column of 0 and 1"),
        (list("abcd"), "two things: 'a', 'b', 'c', 'd' may be labels"),
        ([-1, 0, 0, 1], "two things: a negative label"),
        ([2, 2], r"one label per column \(4\); got 2"),
        (MATRIX[:, :3], r"for each column of X \(4\); got shape \(2, 3\)"),
        (TABLE * 0.5, "0 and 1 alone; got 0.5"),
        (TABLE.rename(columns=str.upper), "No name in groups matches"),
        (TABLE.set_axis(["p", "p"]), "distinct names"),
        ("groups.gmt", "read_groups"),
    ],
)
def test_a_doubt_or_a_fault_is_named(groups, message):
    with pytest.raises(sg.InputError, match=message):
        read(groups)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(arrays(int, st.tuples(st.integers(1, 5), st.just(4)), elements=st.integers(0, 1)), st.booleans())
def test_a_membership_matrix_is_never_read_as_another_model(matrix, transposed):
    try:
        found = list(read(matrix.T if transposed else matrix, X).values())
    except sg.InputError as error:
        found = str(error)
    if isinstance(found, str):
        assert "two things" in found
        assert len(matrix) in (1, 4)
    else:
        assert found[: len(matrix)] == [np.flatnonzero(row).tolist() for row in matrix]


def test_a_norm_takes_the_same_forms():
    assert sg.GraphNorm(groups=LABELS).feature_names == tuple("abcd")
    assert sg.GraphNorm(groups=[7, 7, 9], group_weights="unit")([3, 4, 1]) == pytest.approx(6)
    assert sg.GraphNorm(groups=MATRIX, features=4).groups.sizes.tolist() == [2, 3]
    with pytest.raises(sg.InputError, match="needs features="):
        sg.GraphNorm(groups=MATRIX)
