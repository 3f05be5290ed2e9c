"""The Newton step for multipliers t >= 0: minimise step' Q step / 2 - pull' step with t + step >= 0."""

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.solver import settings
from sglmg_cvx.solver.newton.box import minimise_in_box
from sglmg_cvx.solver.newton.cholesky import factor, solve_with


class OrthantStep:
    """Keeps its factorisation between calls, for as long as the same multipliers are positive."""

    def __init__(self, hessian: Array, floor: Array | float, damping: float = settings.DAMPING) -> None:
        """`floor` stands in for a vanishing diagonal entry."""
        self.hessian, self.diagonal = hessian, hessian.diagonal()
        self._damping = damping * np.abs(self.diagonal) + floor
        self._moving = b""

    def __call__(self, pull: Array, t: Array) -> Array:
        # Guess which multipliers stay positive, send the others to zero, and exchange the wrong guesses.
        moving = t > 0
        if moving.tobytes() != self._moving:
            moving |= pull > 0
        for _ in range(settings.MOST_EXCHANGES):
            dropped = np.where(moving, 0.0, -t)
            step = dropped + self._solve(moving, pull - self.hessian.dot(dropped))
            misplaced = np.where(moving, step < -t, pull > self._times(step))
            if not np.count_nonzero(misplaced):
                return step
            moving ^= misplaced
        # Exchanges can cycle.
        return minimise_in_box(pull, -t, np.full(len(t), np.inf), self._solve, self._times, t == 0)

    def _times(self, step: Array) -> Array:
        return self.hessian.dot(step) + self._damping * step

    def factor_on(self, moving: Array) -> tuple[Array, Array]:
        """The positions in this mask, and the lower factor of Q on them."""
        if moving.tobytes() != self._moving:
            index = moving.nonzero()[0]
            self._lower = factor(self.hessian.take(index, 0).take(index, 1), self._damping[index])
            self._moving, self._index = moving.tobytes(), index
        return self._index, self._lower

    def _solve(self, moving: Array, rhs: Array) -> Array:
        (index, lower), step = self.factor_on(moving), np.zeros(len(rhs))
        step[index] = solve_with(lower, rhs[index])
        return step
