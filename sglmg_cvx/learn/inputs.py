"""Where scikit-learn's input checks meet ours."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import dense_or_sparse_matrix, design_matrix
from sglmg_cvx.inputs.tables import column_labels
from sglmg_cvx.reports import listing

# scikit-learn's checks swap the warning filters, and two threads that do so at once leave one behind.
_checking = threading.RLock()


@contextmanager
def as_input_error(argument: str) -> Iterator[None]:
    """Around a check of scikit-learn's."""
    try:
        with _checking:
            yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{argument}: {error}") from None


def require_columns(X: Any, fitted: list[Any] | None) -> None:
    """scikit-learn compares column names only if they are text, and gene numbers are not."""
    given = column_labels(X)
    if fitted is None or given is None or all(isinstance(name, str) for name in fitted):
        return
    if list(map(str, given)) != list(map(str, fitted)):
        raise InputError(
            f"X must have the columns of the fit in their order, {listing(fitted)}; "
            f"got {listing(given)}. Select them by name."
        )


def numeric_table(X: Any, keep_sparse: bool = False) -> Any:
    """What scikit-learn should check. Unlike its messages, ours name the row and the column at fault."""
    if (labels := column_labels(X)) is not None:
        return pd.DataFrame(design_matrix(X), columns=getattr(X, "axes", [None, labels])[1], copy=False)
    if sparse.issparse(X):
        return dense_or_sparse_matrix(X) if keep_sparse else design_matrix(X)
    return X


def checked_matrix(X: Any, min_rows: int = 1, keep_sparse: bool = False) -> Any:
    with as_input_error("X"):
        X = check_array(numeric_table(X, keep_sparse), "csr", dtype=np.float64, ensure_min_samples=min_rows)
    return sparse.csr_array(X) if sparse.issparse(X) else X
