"""Enclosing a vector that is exactly orthogonal to given columns."""

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.norm_bounds import Balls


def _guess_whitening(columns: Array, weights: Array) -> Array:
    """For each row of weights, T such that `columns` T is about orthonormal under them. Any T is sound."""
    triangles = np.linalg.qr(np.sqrt(weights)[:, :, None] * columns, mode="r")
    pivots = np.diagonal(triangles, axis1=1, axis2=2)
    usable = np.isfinite(triangles).all(axis=(1, 2)) & (pivots != 0).all(axis=1)
    return np.linalg.inv(np.where(usable[:, None, None], triangles, np.eye(columns.shape[1])))


def orthogonal_enclosure(r: Balls, columns: Array, w: Array | None, freedom: Array) -> Balls:
    """For each row of r, balls that hold a nearby r* with columns' (w r*) = 0 exactly; NaN if undecided.

    Entry i moves in proportion to `freedom[i]`, which keeps it inside the conjugate's domain.
    """
    kind, (n, f) = type(r), columns.shape
    if f == 0:
        return r
    if f > n:
        return r.only_where(np.zeros(r.shape, dtype=bool))
    freedom = np.maximum(freedom, 0) / np.max(freedom, axis=1, keepdims=True)

    # 1. With B = columns T and the directions M, prove ||I - B'wM|| <= 1/2 in the maximum norm.
    #    B'wM is then invertible, so B has full rank and spans what the columns span.
    whitening = _guess_whitening(columns, freedom if w is None else freedom * w)
    basis = FloatBalls(columns) @ FloatBalls(whitening)
    directions = basis.mid * freedom[:, :, None]
    weighted = FloatBalls(directions) if w is None else FloatBalls(directions) * FloatBalls(w[:, None])
    defect = (FloatBalls(np.eye(f)) - basis.transposed() @ weighted).magnitude()
    contracts = (FloatBalls(0.5) - defect * float(f)).is_nonnegative().all(axis=(1, 2))

    exact_columns = kind(columns)

    def overlap(vector: Balls) -> Balls:
        products = (vector if w is None else vector * kind(w)) @ exact_columns
        return products[:, None, :] @ kind(whitening)

    # 2. Remove nearly all of the overlap. Any exact vector may come out of this step.
    step = kind(overlap(r).mid) @ kind(directions.mT)
    r = kind((r - step[:, 0, :]).mid)

    # 3. r* = r - M c, where (B'wM) c = b = B'w r. By step 1, max |c| <= 2 max |b| <= 2 sum |b|.
    #    Then c = b + (I - B'wM) c bounds each entry.
    b = overlap(r).magnitude()
    largest = b @ kind(np.full((len(freedom), f, 1), 2.0))
    row_sums = (defect @ FloatBalls(np.ones((f, 1)))).magnitude().mid.mT
    c = (b + kind(row_sums) * largest).magnitude()
    return r.widened((c @ kind(np.abs(directions).mT))[:, 0, :]).only_where(contracts.reshape(-1, 1))
