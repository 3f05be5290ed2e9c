"""One BLAS thread for small work, where waking others costs more than it saves."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller sees it)
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limits: list[Any] = []  # one entry per call in progress; the first holds the caller's setting


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def quiet_and_serial() -> Iterator[None]:
    """Trial steps may overflow, and are then rejected; NumPy need not say so."""
    with _lock:
        _limits.append(None if _limits else _blas().limit(limits=1))
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with _lock:
            limit = _limits.pop()
            if limit is not None:
                limit.restore_original_limits()
