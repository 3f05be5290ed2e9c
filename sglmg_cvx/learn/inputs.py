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


def dense(X: Any) -> Any:
    return X.toarray() if sparse.issparse(X) else X


def checked_matrix(X: Any, min_rows: int = 1) -> np.ndarray:
    with as_input_error("X"):
        return check_array(dense(X), dtype=np.float64, ensure_min_samples=min_rows)


def checked_weights(sample_weight: Any, n: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n)
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (n,) or not np.all(np.isfinite(weights) & (weights >= 0)) or not weights.any():
        raise InputError(f"sample_weight must be {n} finite numbers, none negative and not all zero.")
    return weights


def checked_offset(offset: Any, n: int) -> np.ndarray:
    offset = np.asarray(0.0 if offset is None else offset, dtype=float)
    if offset.shape not in ((), (n,)) or not np.isfinite(offset).all():
        raise InputError(f"offset must be one finite number, or one for each of the {n} rows.")
    return np.broadcast_to(offset, n).copy()
