"""Cholesky factors straight from LAPACK: at these sizes SciPy's checks cost more than the arithmetic."""

import numpy as np
from numpy import ndarray as Array
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrf, dpotrs


def factor(matrix: Array, diagonal: Array | float = 0.0) -> Array:
    """The lower factor of matrix + diag(diagonal), its diagonal raised if rounding made it indefinite."""
    size = len(matrix)
    for lift in (0.0, 1e-14, 1e-11, 1e-8, 1e-4):
        shifted = matrix.copy()
        pivots = shifted.reshape(-1)[:: size + 1]
        pivots += diagonal
        if lift:
            pivots *= 1 + lift
        lower, failed = dpotrf(shifted.T, lower=1, overwrite_a=1, clean=0)
        if not failed:
            return lower
    raise np.linalg.LinAlgError("The Newton system is not positive definite.")


def solve_with(lower: Array, rhs: Array) -> Array:
    if rhs.ndim == 1 and len(lower) > 80:  # twice as fast, since dpotrs treats a vector as a matrix
        return dtrsv(lower, dtrsv(lower, rhs, lower=1), lower=1, trans=1, overwrite_x=1)
    return dpotrs(lower, rhs, lower=1)[0] if len(lower) else rhs
