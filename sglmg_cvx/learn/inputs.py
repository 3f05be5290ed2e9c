"""scikit-learn's input checks, refusing with InputError."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import check_size, design_matrix, listing, vector


@contextmanager
def as_input_error(argument: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{argument}: {error}") from None


def require_same_order(X: Any, **per_row: Any) -> None:
    """Rows pair up by position, so the same index in another order means that they are mispaired.

    An index that only counts the rows says nothing: a Series built from the rows of X has one.
    """
    if not _names_rows(X):
        return
    for name, values in per_row.items():
        if _names_rows(values) and not X.index.equals(values.index) and set(X.index) == set(values.index):
            raise InputError(
                f"{name} must list its rows in the order of X; it has the same index in another order. "
                f"Pass {name}.loc[X.index], or {name}.to_numpy() to pair the rows by position."
            )


def _names_rows(table: Any) -> bool:
    return isinstance(table, pd.DataFrame | pd.Series) and not table.index.equals(pd.RangeIndex(len(table)))


def require_complete(y: Any) -> None:
    """scikit-learn fails on None among labels, and takes a NaN in a list of them for the label "nan"."""
    missing = np.argwhere(pd.isna(np.asarray(y, dtype=object)))
    if missing.size:
        raise InputError(
            f"y must have no NaN or missing value; row {missing[0, 0]} has one. Remove such rows."
        )


def require_columns(X: Any, fitted: list[Any] | None) -> None:
    """scikit-learn compares column names only if they are text, and gene numbers are not."""
    if fitted is None or not hasattr(X, "columns") or all(isinstance(name, str) for name in fitted):
        return
    if list(map(str, X.columns)) != list(map(str, fitted)):
        raise InputError(
            f"X must have the columns of the fit in their order, {listing(fitted)}; "
            f"got {listing(list(X.columns))}. Select them by name."
        )


def dense(X: Any) -> Any:
    if isinstance(X, pd.DataFrame):
        # Unlike scikit-learn's message, this one names the row and the column at fault.
        return pd.DataFrame(design_matrix(X), columns=X.columns, copy=False)
    if not sparse.issparse(X):
        return X
    check_size(X.shape)
    return X.toarray()


def checked_matrix(X: Any, min_rows: int = 1) -> np.ndarray:
    with as_input_error("X"):
        return check_array(dense(X), dtype=np.float64, ensure_min_samples=min_rows)


def checked_weights(sample_weight: Any, n: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n)
    weights = vector(sample_weight, "sample_weight", n, nonnegative=True)
    if not weights.any():
        raise InputError("sample_weight must be positive on some row; all weights are zero.")
    return weights


def checked_offset(offset: Any, n: int) -> np.ndarray:
    """One number stands for every row."""
    if offset is None:
        return np.zeros(n)
    return vector(np.full(n, offset) if np.isscalar(offset) else offset, "offset", n)
