"""The surface of a three-dimensional ball, with its creases and corners."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy import ndarray as Array
from scipy.spatial import ConvexHull

from sglmg_cvx.norm.graph_norm import GraphNorm
from sglmg_cvx.plot.boundary import Slice
from sglmg_cvx.plot.creases import NO_POINTS, creases_of_ball, creases_of_dual_ball

_SIGNS = np.array(list(product((1, -1), repeat=3)))


@dataclass(frozen=True, eq=False)
class Octant:
    """The part of a ball with no negative coordinate. The rest is its mirror images."""

    points: Array
    triangles: Array  # three positions in `points` each
    creases: Array  # segments, of shape (count, 2, 3)
    corners: Array


def octant(norm: GraphNorm, ball: Slice, dual: bool, steps: int = 42) -> Octant:
    """`steps` is the number of triangles along a rim."""
    i, j = np.nonzero(np.add.outer(np.arange(steps + 1), np.arange(steps + 1)) <= steps)
    points = ball.boundary(np.column_stack([i, j, steps - i - j]) / steps)
    if dual:
        creases, corners = creases_of_dual_ball(norm, ball), NO_POINTS
        points = np.vstack([points, creases.reshape(-1, 3)])  # so that the triangles follow them
    else:
        creases, corners = creases_of_ball(norm, ball)
    # The triangles are those of the convex hull. A slight bulge keeps them small on flat faces too.
    scaled = points / points.max(axis=0)
    bulged = scaled / (1 + 0.01 * np.linalg.norm(scaled, axis=1, keepdims=True))
    hull = ConvexHull(np.vstack([bulged, np.zeros(3)]))
    return Octant(points, hull.simplices[hull.equations[:, 3] < -1e-6], creases, corners)


def mirrored(shapes: Array) -> Array:
    """Points, segments or triangles of the first octant, in all eight."""
    return np.vstack([shapes * signs for signs in _SIGNS])
