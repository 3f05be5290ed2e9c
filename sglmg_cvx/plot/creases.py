"""Where a three-dimensional slice of a ball is not smooth. These are the places that a fit can stick to."""

from __future__ import annotations

from itertools import combinations

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.norm.decomposition import TIE
from sglmg_cvx.norm.graph_norm import GraphNorm
from sglmg_cvx.plot.boundary import Slice

_SEGMENTS = 48  # along a whole rim or edge
NO_SEGMENTS, NO_POINTS = np.zeros((0, 2, 3)), np.zeros((0, 3))


def creases_of_ball(norm: GraphNorm, ball: Slice) -> tuple[Array, Array]:
    """The creases in the first octant, as segments, and the corners on its axes, as points.

    The dual witness of a vector is unique on its support, so the norm can have a kink only where a coordinate
    is zero. It has one if every group of that column has slack, for then the witness is free there.
    """
    tips, segments = ball.boundary(np.eye(3)), [NO_SEGMENTS]
    share = np.linspace(0, 1, 2 * _SEGMENTS + 1)[:, None]
    for zero in range(3):
        first, second = np.delete(tips, zero, axis=0)
        rim = ball.boundary((1 - share) * first + share * second)
        creased = [_kinks(norm, ball, middle)[zero] for middle in rim[1::2]]
        segments.append(_segments(rim[::2])[creased])
    return np.vstack(segments), tips[[_kinks(norm, ball, tip).sum() == 2 for tip in tips]]


def _kinks(norm: GraphNorm, ball: Slice, point: Array) -> Array:
    """For each of the three columns, whether the norm has a kink along it at this point."""
    beta = ball.centre.copy()
    beta[ball.columns] = point
    in_a_tight_group = norm.groups.take(norm.decompose(beta).tight_groups).covered()
    return (point == 0) & ~in_a_tight_group[ball.columns]


def creases_of_dual_ball(norm: GraphNorm, ball: Slice) -> Array:
    """The creases in the first octant, as segments: the curves along which two groups' cylinders meet.

    In s = u^2 the slice is the polytope `rows @ s <= room`, and the creases are among its edges.
    """
    members = norm.groups.incidence[:, ball.columns].toarray()
    left = norm.group_weights**2 - norm.groups.sums(ball.centre**2)
    faces = np.unique(members[members.any(axis=1) & np.isfinite(left)], axis=0)
    rows = np.vstack([faces, -np.eye(3)])
    room = np.array([left[(members == face).all(axis=1)].min() for face in faces] + [0.0] * 3)
    tie, segments = TIE * room[: len(faces)].min(), [NO_SEGMENTS]
    for pair in map(list, combinations(range(len(faces)), 2)):
        # 1. Cut the line on which two faces meet down to its part inside the polytope.
        start, direction = np.linalg.lstsq(rows[pair], room[pair])[0], np.cross(*rows[pair])
        slack, rate = room - rows @ start, rows @ direction
        low, high = (slack[rate < 0] / rate[rate < 0]).max(), (slack[rate > 0] / rate[rate > 0]).min()
        if high - low <= tie or (slack[rate == 0] < -tie).any():
            continue
        # 2. Cylinders that differ only in columns that are zero on this edge touch, and leave no crease.
        middle = start + (low + high) / 2 * direction
        if middle[rows[pair[0]] != rows[pair[1]]].max() > tie:
            # These steps are short at the ends, where the square root is steep.
            steps = low + (high - low) * np.sin(np.linspace(0, np.pi / 2, _SEGMENTS + 1)) ** 2
            segments.append(_segments(np.sqrt(np.maximum(start + steps[:, None] * direction, 0))))
    return np.vstack(segments)


def _segments(points: Array) -> Array:
    return np.stack([points[:-1], points[1:]], axis=1)
