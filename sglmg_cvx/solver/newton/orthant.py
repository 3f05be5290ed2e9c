"""The Newton step for multipliers t >= 0: minimise step' Q step / 2 - pull' step with t + step >= 0."""

import numpy as np
from numpy import ndarray as Array
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from sglmg_cvx.solver.newton.cholesky import factor, solve_with

DAMPING = 1e-12  # Q is singular where t is not unique
_MOST_EXCHANGES = 8


class OrthantStep:
    """Keeps its factorisation between calls, for as long as the same multipliers are positive."""

    def __init__(self, hessian: Array, floor: Array | float, damping: float = DAMPING) -> None:
        """`floor` stands in for a vanishing diagonal entry."""
        self.hessian = hessian
        self._damping = damping * np.abs(hessian.diagonal()) + floor
        self._moving = b""

    def __call__(self, pull: Array, t: Array) -> Array:
        moving = (t > 0) | (pull > 0)
        for _ in range(_MOST_EXCHANGES):
            step = self._step_on(moving, pull, t)
            misplaced = np.where(moving, step < -t, pull > self.hessian @ step + self._damping * step)
            if not misplaced.any():
                return step
            moving ^= misplaced
        return np.maximum(self._step_on(self._moving_by_least_squares(pull, t), pull, t), -t)

    def _step_on(self, moving: Array, pull: Array, t: Array) -> Array:
        """The best step that sends every other multiplier to zero."""
        if moving.tobytes() != self._moving:
            index = moving.nonzero()[0]
            self._lower = factor(self.hessian.take(index, 0).take(index, 1), self._damping[index])
            self._moving, self._index = moving.tobytes(), index
        step = -t
        step[self._index] = 0.0
        remaining = pull - self.hessian @ step if step.any() else pull
        step[self._index] = solve_with(self._lower, remaining[self._index])
        return step

    def _moving_by_least_squares(self, pull: Array, t: Array) -> Array:
        """Slower than exchanging blocks, but it cannot cycle."""
        lower = np.tril(factor(self.hessian, self._damping))
        target = lower.T @ t + solve_triangular(lower, pull, lower=True, check_finite=False)
        if not np.isfinite(target).all():
            raise np.linalg.LinAlgError("The Newton step is not finite.")
        try:
            return nnls(lower.T / np.linalg.norm(lower, axis=1), target, maxiter=30 * len(t))[0] > 0
        except RuntimeError as error:
            raise np.linalg.LinAlgError(str(error)) from error
