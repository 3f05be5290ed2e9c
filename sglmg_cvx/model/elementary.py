"""Elementary functions on arrays of floats or of `arb` balls, so that a formula is written once for both."""

from collections.abc import Callable

import numpy as np
from flint import arb
from numpy import ndarray as Array


def _on_floats_or_balls(name: str) -> Callable[[Array], Array]:
    on_floats, on_balls = getattr(np, name), np.frompyfunc(getattr(arb, name), 1, 1)
    return lambda x: on_balls(x) if x.dtype == object else on_floats(x)


exp = _on_floats_or_balls("exp")
log = _on_floats_or_balls("log")
log1p = _on_floats_or_balls("log1p")
sqrt = _on_floats_or_balls("sqrt")
