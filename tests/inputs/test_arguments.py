import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import sglmg_cvx as sg
from sglmg_cvx.inputs.arguments import choice, dense_or_sparse_matrix, design_matrix, flag, instance
from sglmg_cvx.inputs.rows import check_rows

HOLES = {"age": [1.0, None, 3.0, 4.0], "dose": [1.0, 2.0, 3.0, 4.0], "bmi": [1.0, None, None, 4.0]}


@pytest.mark.parametrize(
    "table", [pd.DataFrame(HOLES), pd.DataFrame(HOLES, dtype="Float64"), pl.DataFrame(HOLES), pa.table(HOLES)]
)
def test_missing_values_are_counted_by_column(table):
    with pytest.raises(
        sg.InputError, match=r"row 1, column 'age'. By column: 'bmi': 2, 'age': 1.\nDrop the 2 "
    ):
        design_matrix(table)


def test_missing_values_of_every_argument_come_in_one_message():
    table = pd.DataFrame(HOLES).assign(sex=pd.Categorical(["f", "m", None, "f"]))
    with pytest.raises(
        sg.InputError, match=r"'sex': 1.\ny must .* 1 missing, at row 3.\nDrop the 3 .*SimpleImputer"
    ):
        check_rows(table, y=["a", "b", "a", np.nan], offset=None)


def test_the_report_of_a_wide_table_is_cut_short():
    with pytest.raises(sg.InputError, match=r"19: 3, and 90 in 30 more columns\."):
        design_matrix(np.full((3, 50), np.nan))


@pytest.mark.parametrize("kind", [sparse.coo_array, sparse.csr_matrix, sparse.dok_array, sparse.lil_array])
def test_a_sparse_matrix_becomes_a_canonical_copy(kind):
    given = kind(sparse.coo_array(([1, 2, 0, 5], ([2, 2, 0, 1], [1, 1, 0, 1])), shape=(3, 2)))
    found = dense_or_sparse_matrix(given)
    assert (found.format, found.dtype) == ("csc", float)
    assert (found.indices.tolist(), found.data.tolist()) == ([1, 2], [5, 3])
    assert not np.shares_memory(dense_or_sparse_matrix(found).data, found.data)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.nan, "1 missing, the first at row 7, column 90000"),
        (1e200, "row 7, column 90000 is 1e"),
        (1j, "real"),
    ],
)
def test_a_sparse_matrix_is_checked_without_being_made_dense(value, message):
    matrix = sparse.coo_array(([1, value], ([0, 7], [3, 90_000])), shape=(100_000, 100_000))
    tracemalloc.start()
    with pytest.raises(sg.InputError, match=message):
        dense_or_sparse_matrix(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e7


def test_the_limit_of_a_sparse_matrix_counts_nonzeros(monkeypatch):
    monkeypatch.setattr("sglmg_cvx.inputs.arguments.MOST_CELLS", 100)
    assert dense_or_sparse_matrix(sparse.eye_array(100)).nnz == 100
    with pytest.raises(sg.InputError, match=r"101 nonzeros. The size limit is 100 nonzeros"):
        dense_or_sparse_matrix(sparse.eye_array(101))


def test_words_flags_and_kinds():
    assert (choice(np.int64(2), "number", (1, 2)), flag(np.True_, "refit")) == (2, True)
    for value in ("c", True, np.ones(2)):
        with pytest.raises(sg.InputError, match="rule must be one of 'a', 1; got"):
            choice(value, "rule", ("a", 1))
    with pytest.raises(sg.InputError, match="x must be text; got int"):
        instance(1, "x", str, "text")
