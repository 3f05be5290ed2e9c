"""e^x for arrays of floats, with a derived error bound. No system `exp` is trusted.

Write x = a + b / 1024 + s exactly, with whole a and b and |s| <= 2^-11. Then e^x = e^a e^(b/1024) e^s. The
first two factors come from tables of `arb` values, and the last from a polynomial. docs/proof.md adds up the
roundings: 4.01 u, with u = 2^-53.
"""

from functools import cache

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.proof.balls.scalars import precision

LOWEST, HIGHEST = -600, 700
RELATIVE_ERROR = 4.25 * 2.0**-53


@cache
def _tables() -> tuple[Array, Array]:
    """Each entry is the float nearest to a 128-bit value."""
    with precision(128):
        whole = [float(arb(a).exp()) for a in range(LOWEST, HIGHEST + 1)]
        return np.array(whole), np.array([float((arb(b) / 1024).exp()) for b in range(1024)])


def bounded_exp(x: Array) -> Array:
    """Within RELATIVE_ERROR of e^x, for x from LOWEST to HIGHEST. NaN gives NaN."""
    whole, fraction = _tables()
    scaled = x * 1024.0
    nearest = np.rint(scaled)
    s = (scaled - nearest) * (1 / 1024)
    steps = nearest.astype(np.intp) - 1024 * LOWEST
    tabled = whole.take(steps >> 10, mode="clip") * fraction.take(steps & 1023)
    return tabled + tabled * (s * (1 + s * (1 / 2 + s * (1 / 6 + s * (1 / 24)))))
