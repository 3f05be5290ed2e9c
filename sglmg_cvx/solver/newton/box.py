"""A convex quadratic over a box, by an active-set method in which every move descends."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.solver import settings


def minimise_in_box(
    pull: Array,
    low: Array,
    high: Array,
    solve: Callable[[Array, Array], Array],
    times: Callable[[Array], Array],
    may_be_dependent: Array,
) -> Array:
    """The step from `low` <= 0 to `high` >= 0 that minimises step' Q step / 2 - pull' step.

    `times(x)` is Q x, and `solve(moving, rhs)` solves with the rows and columns of Q in that mask.
    The entries that `may_be_dependent` leave their bounds only a few at a time.
    """
    step, optimal_on_face, went_far = np.zeros(len(pull)), False, True
    for _ in range(settings.MOST_FACES):
        # 1. Choose the face: the entries inside the box, and those that are pulled into it.
        moving = (low < step) & (step < high)
        freed = ~moving & np.where(pull > 0, step < high, (pull < 0) & (low < step))
        if optimal_on_face and not freed.any():
            break
        if went_far:
            queue = np.flatnonzero(freed & may_be_dependent)
            moving |= freed & ~may_be_dependent
            moving[queue[strongest(np.abs(pull[queue]), int((moving & may_be_dependent).sum()))]] = True

        # 2. Head for the minimum on that face. An entry that meets its bound on the way stays there.
        direction = solve(moving, pull * moving)
        ends = np.where(direction > 0, high, low)
        reach = np.where(direction == 0, np.inf, (ends - step) / direction)
        inside = not (reach < 1).any()
        for length in [1.0] if inside else _lengths(reach, direction, pull, times):
            trial = np.where(reach <= length, ends, step + length * direction)
            resistance = times(trial - step)
            if inside or (pull - resistance / 2) @ (trial - step) > 0:
                break
        else:
            break  # only rounding is left
        step, pull, optimal_on_face, went_far = trial, pull - resistance, inside, length == 1
    return step


def _lengths(reach: Array, direction: Array, pull: Array, times: Callable[[Array], Array]) -> Iterator[float]:
    """From the whole way, halving the number of bounds that are met. The last length is sure to descend."""
    yield 1.0
    stops = np.sort(reach[(reach > 0) & (reach < 1)])
    count = len(stops)
    while count := count // 2:
        yield stops[count]
    first_leg = np.where(reach > 0, direction, 0.0)
    yield stops.min(initial=(pull @ first_leg) / (first_leg @ times(first_leg)))


def strongest(violations: Array, n_active: int) -> Array:
    """The positions of the worst violations, as many as may join that many active ones at once."""
    room = max(settings.FEWEST_NEWCOMERS, n_active // 2)
    return np.argpartition(-violations, room)[:room] if len(violations) > room else np.arange(len(violations))
