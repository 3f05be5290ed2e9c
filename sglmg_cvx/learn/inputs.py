"""scikit-learn's input checks, refusing with InputError."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.arguments import check_size, vector


@contextmanager
def as_input_error(argument: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{argument}: {error}") from None


def dense(X: Any) -> Any:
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
