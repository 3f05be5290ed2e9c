"""scikit-learn's input checks, refusing with InputError."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from sglmg_cvx.errors import InputError


@contextmanager
def as_input_error(argument: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{argument}: {error}") from None


def checked_matrix(X: Any, min_rows: int = 1) -> np.ndarray:
    with as_input_error("X"):
        X = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=min_rows)
    return X.toarray() if sparse.issparse(X) else X


def checked_weights(sample_weight: Any, n: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n)
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (n,) or not np.all(np.isfinite(weights) & (weights >= 0)) or not weights.any():
        raise InputError(f"sample_weight must be {n} finite numbers, none negative and not all zero.")
    return weights
