"""One BLAS thread for small work, where waking others costs more than it saves."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller sees it)
from threadpoolctl import ThreadpoolController

# The limit is shared by the process, and only the thread that set it can lift it. So one call at a time
# sets and lifts it, and calls that are nested in it or overlap it leave it alone.
_limit_is_held = threading.Lock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def quiet_and_serial() -> Iterator[None]:
    """Trial steps may overflow, and are then rejected; NumPy need not say so."""
    with ExitStack() as stack, np.errstate(all="ignore"):
        if _limit_is_held.acquire(blocking=False):
            stack.callback(_limit_is_held.release)
            stack.enter_context(_blas().limit(limits=1))
        yield
