"""Cubic splines of one column, in a basis where both `||f||_n` and `I(f)` are diagonal.

For `f = sum_k c_k u_k` in that basis (Demmler and Reinsch's),

    ||f||_n^2 = sum_k c_k^2,        I^2(f) = integral over [0, 1] of f''^2 = sum_k roughness_k c_k^2,

and f has mean zero on the training rows. `u_0` is the straight line, whose roughness is exactly 0.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg.lapack import dgejsv

from sglmg_cvx.pickling import Stored

DEGREE = 3
# Values closer than this fraction of their column's range count as tied.
RESOLUTION = 1e-10


@dataclass(frozen=True, eq=False)
class ColumnBasis(Stored):
    """The functions `u_k` of one column, whose training range `[low, high]` is mapped to [0, 1]."""

    low: float
    high: float
    unit_knots: np.ndarray
    """The B-splines' knot vector on [0, 1], with each end four times."""
    spline_coef: np.ndarray
    """Column k holds the B-spline coefficients of `u_k`."""
    roughness: np.ndarray

    @classmethod
    def zero(cls) -> ColumnBasis:
        """The single function 0."""
        return cls(0.0, 0.0, np.zeros(0), np.zeros((0, 1)), np.zeros(1))

    @property
    def knots(self) -> np.ndarray:
        """The interior knots, in the column's own units."""
        return self.low + (self.high - self.low) * self.unit_knots[DEGREE + 1 : -DEGREE - 1]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """One column per `u_k`, each continued along its tangent beyond the training range."""
        if self.low == self.high:
            return np.zeros((len(x), 1))
        spline = BSpline.construct_fast(self.unit_knots, self.spline_coef, DEGREE)
        unit = (x - self.low) / (self.high - self.low)
        inside = unit.clip(0.0, 1.0)
        values = spline(inside)
        beyond = unit != inside
        if beyond.any():
            values[beyond] += (unit - inside)[beyond, None] * spline(inside[beyond], nu=1)
        return values


def roughness_root(knots: np.ndarray) -> np.ndarray:
    """D such that `||D b||^2` is the integral of `f''^2` for the spline with B-spline coefficients b.

    `f''^2` is a quadratic between knots, so two Gauss points on each interval integrate it exactly.
    """
    breaks = knots[DEGREE:-DEGREE]
    half = np.diff(breaks) / 2
    nodes = (breaks[:-1] + half)[:, None] + half[:, None] * np.array([-1.0, 1.0]) / np.sqrt(3.0)
    return np.sqrt(half).repeat(2)[:, None] * _b_splines(knots)(nodes.ravel(), nu=2)


def column_basis(x: np.ndarray, weights: np.ndarray, quantiles: np.ndarray) -> ColumnBasis:
    """The basis for the values x, whose positive weights sum to 1, with knots at `quantiles`.

    It has one function for each direction the data can tell apart, so only the line for a binary column.
    Between the values of a tied column each is the smoothest interpolant. A constant column keeps one
    function, zero, so that every feature has a block.
    """
    low, high = float(x.min()), float(x.max())
    if low == high:
        return ColumnBasis.zero()
    unit = (x - low) / (high - low)
    knots = _knot_vector((quantiles - low) / (high - low))

    # A line's B-spline coefficients are its values at the knot averages.
    mean = weights @ unit
    line = ((knots[1:-3] + knots[2:-2] + knots[3:-1]) / 3 - mean) / np.sqrt(weights @ (unit - mean) ** 2)
    straight = np.column_stack([np.ones_like(line), line])

    values = np.sqrt(weights)[:, None] * _b_splines(knots)(unit)
    curved, roughness = _curved_functions(values, straight, roughness_root(knots))
    return ColumnBasis(low, high, knots, np.column_stack([line, curved]), np.append(0.0, roughness))


def _b_splines(knots: np.ndarray) -> BSpline:
    return BSpline.construct_fast(knots, np.eye(len(knots) - DEGREE - 1), DEGREE)


def _knot_vector(candidates: np.ndarray) -> np.ndarray:
    distinct = (np.diff(candidates, prepend=0.0) > RESOLUTION) & (candidates < 1 - RESOLUTION)
    return np.concatenate([np.zeros(DEGREE + 1), candidates[distinct], np.ones(DEGREE + 1)])


def _curved_functions(
    values: np.ndarray, straight: np.ndarray, root: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The basis functions orthogonal to the lines, from the smoothest up, and their roughness."""
    # Without the first and last B-spline, no line is left in the span.
    lines = values @ straight
    coef = np.eye(values.shape[1])[:, 1:-1] - straight @ (lines.T @ values[:, 1:-1])
    root = root[:, 1:-1]
    _, sizes, directions = np.linalg.svd(np.linalg.qr(values @ coef, mode="r"))
    rank = int(np.sum(sizes > RESOLUTION))
    if rank == 0:
        return coef[:, :0], np.zeros(0)
    seen, unseen = directions[:rank].T / sizes[:rank], directions[rank:].T
    if unseen.size:
        seen = seen - unseen @ np.linalg.lstsq(root @ unseen, root @ seen)[0]
    # Uneven knots scale the rows of `root` very unevenly; Jacobi's SVD keeps the small values accurate.
    bends, _, rotation, scaling, _, _ = dgejsv(root @ seen, joba=2, jobu=3, jobv=0)
    return coef @ seen @ rotation[:, ::-1], (bends[::-1] * scaling[0] / scaling[1]) ** 2
