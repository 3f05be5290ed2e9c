"""Points on the boundary of a ball, or of a slice through it.

The norm and its dual ignore signs and grow with each |coordinate|. So one orthant gives the whole boundary,
and a slice is star-shaped about the point where its free coordinates are zero.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError

_STEPS, _ACCURACY = 60, 1e-7
_CELLS_PER_BATCH = 2_000_000


@dataclass(frozen=True, eq=False)
class Slice:
    """The points with `gauge` <= 1 that equal `centre` off `columns`. The centre is zero on them."""

    gauge: Callable[[Array], Array]
    columns: Array
    centre: Array

    def boundary(self, directions: Array) -> Array:
        """Where each direction, a row over `columns`, leaves the slice."""
        lengths = self._values(directions, 0 * self.centre)
        if not (np.isfinite(lengths) & (lengths > 0)).all():
            raise InputError("A ball needs group weights that are positive and finite on the columns shown.")
        points = directions / lengths[:, None]
        return points * self._shrinkage(points)[:, None] if self.centre.any() else points

    def _values(self, points: Array, centre: Array) -> Array:
        values = []
        for batch in np.array_split(points, 1 + len(points) * len(centre) // _CELLS_PER_BATCH):
            vectors = np.tile(centre, (len(batch), 1))
            vectors[:, self.columns] = batch
            values.append(self.gauge(vectors))
        return np.concatenate(values)

    def _shrinkage(self, points: Array) -> Array:
        """Secant steps from outside, which on a convex function never overshoot."""
        depth = self.gauge(self.centre[None])[0]
        if not depth < 1:
            raise InputError(f"at must lie inside the ball; its norm is {depth:.4g}. Use smaller values.")
        before, now = np.full(len(points), 1.25), np.ones(len(points))
        excess_before = self._values(points * 1.25, self.centre) - 1
        moving = np.arange(len(points))
        for _ in range(_STEPS):
            excess = self._values(points[moving] * now[moving, None], self.centre) - 1
            moving, excess = moving[excess > _ACCURACY], excess[excess > _ACCURACY]
            if not len(moving):
                break
            step = excess * (before - now)[moving] / (excess_before[moving] - excess)
            before[moving], excess_before[moving] = now[moving], excess
            now[moving] -= step
        return now


def outline(ball: Slice, steps: int = 180) -> Array:
    """The closed boundary of a two-dimensional slice."""
    share = np.linspace(0, 1, steps + 1)
    quarter = ball.boundary(np.column_stack([1 - share, share]))
    half = np.vstack([quarter, quarter[::-1] * [-1, 1]])
    return np.vstack([half, -half])
