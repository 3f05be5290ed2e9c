"""The Newton system by conjugate gradients, for a sparse X or for very many active groups.

The preconditioner is the same system with X'HX cut down to its diagonal. Its Hessian in t is then as sparse
as the overlaps of the groups, so it is solved exactly, however stiff the penalty is.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from scipy.sparse.linalg import splu

from sglmg_cvx.model.losses.contract import Hessian
from sglmg_cvx.solver import settings
from sglmg_cvx.solver.newton.box import minimise_in_box
from sglmg_cvx.solver.newton.cholesky import factor, solve_with
from sglmg_cvx.solver.newton.jacobian import Jacobian, inverse_of, overlaps
from sglmg_cvx.solver.newton.working_set import WorkingSet

_MOST_EXCHANGES = 4


class SlowerThanFactors(Exception):
    """Conjugate gradients have taken as long as factors would."""


class Iterative(Jacobian):
    """`accuracy` is relative. Past a `budget` of iterations for one solve, it raises `SlowerThanFactors`."""

    def __init__(
        self,
        work: WorkingSet,
        hessian: Hessian,
        z: Array,
        inverse_z: Array | None,
        accuracy: float,
        budget: float,
    ) -> None:
        self.work, self._hessian, self._accuracy, self._budget = work, hessian, accuracy, budget
        self.diagonal = work.squares(hessian) + (0.0 if work.ridge is None else work.ridge)
        self.inverse_z = inverse_of(z, self.diagonal, work.n_free) if inverse_z is None else inverse_z
        self._inverse = 1 / (self.diagonal + self.inverse_z)

    def _off_diagonal(self, step: Array) -> Array:
        return self.work.curvature_times(self._hessian, step) - self.diagonal * step

    def _iterate(self, precondition: Callable[[Array], Array], step: Array, residual: Array) -> Array:
        """`step` has the change in beta, and then any in t. Only the equations of beta have a residual.

        The preconditioner's product with each direction follows from a recurrence, so that nothing is
        multiplied by 1 / z, which may be huge.
        """
        width = len(residual)
        enough = self._accuracy**2 * (self.diagonal @ step[:width] ** 2)
        direction, preconditioned, previous = np.zeros(len(step)), np.zeros(width), np.inf
        for count in range(settings.MOST_ITERATIONS):
            correction = precondition(residual)
            size = residual @ correction[:width]
            if not size > enough:
                break
            if count > self._budget:
                raise SlowerThanFactors
            direction = correction + size / previous * direction
            preconditioned = residual + size / previous * preconditioned
            product = preconditioned + self._off_diagonal(direction[:width])
            length = size / (direction[:width] @ product)
            if not length > 0:
                break
            step, residual, previous = step + length * direction, residual - length * product, size
        return step

    def solve(self, rhs: Array) -> tuple[Array, Array]:
        step = rhs * self._inverse
        step = self._iterate(self._inverse.__mul__, step, -self._off_diagonal(step))
        return step, -self.work.curvature_times(self._hessian, step)

    def prepare(self, g: Array, floor: Array, damping: float, extra: sparse.csr_array | None = None) -> None:
        groups, kept = self.work.groups, self.inverse_z * self._inverse
        self._coupling = groups.matrix((g * kept)[groups.members])
        curvature = overlaps(self.work, g * g * kept * self.diagonal)
        self.diagonal_in_t = curvature.diagonal() + (0.0 if extra is None else extra.diagonal())
        # While the steps are rough, more damping keeps the system well conditioned.
        damped = sparse.diags_array(
            max(damping, 1e-2 * self._accuracy) * self.diagonal_in_t + floor, format="csr"
        )
        self._extra = damped if extra is None else damped + extra
        self._curvature = curvature + self._extra

    def step_in_t(self, g: Array, pull: Array, t: Array) -> tuple[Array, Array, Array]:
        # Exchange wrong guesses at the positive multipliers as `OrthantStep` does, but only a few times.
        moving, in_beta = (t > 0) | (pull > 0), np.zeros(len(g))
        for _ in range(_MOST_EXCHANGES):
            in_t, in_beta = self._step_on(moving, pull, t, in_beta)
            in_g = -self.work.curvature_times(self._hessian, in_beta)
            misplaced = np.where(
                moving, in_t < -t, pull + self.work.groups.sums(g * in_g) > self._extra @ in_t
            )
            if not misplaced.any():
                return in_t, in_beta, in_g
            moving ^= misplaced
        if self._accuracy > settings.CAREFUL_ACCURACY:
            return np.maximum(in_t, -t), in_beta, in_g

        # Clipping them has not been enough, so take the method that cannot cycle.
        def response(in_t: Array) -> tuple[Array, Array]:
            return self.solve(self.inverse_z * self.work.groups.spread(in_t) * g)

        in_t = minimise_in_box(
            pull,
            -t,
            np.full(len(t), np.inf),
            lambda moving, rhs: self._step_on(moving, rhs, 0 * t, 0 * g)[0],
            lambda step: self._extra @ step - self.work.groups.sums(g * response(step)[1]),
            t == 0,
        )
        return in_t, *response(in_t)

    def _step_on(self, moving: Array, pull: Array, t: Array, guess: Array) -> tuple[Array, Array]:
        """The changes in t and beta that send every other multiplier to zero, from a guess at the latter."""
        index, in_t, width = moving.nonzero()[0], np.where(moving, 0.0, -t), len(guess)
        solve, coupling = _solver(self._curvature[index][:, index]), self._coupling[index]
        transposed = coupling.T

        def precondition(residual: Array, pull: Array | float = 0.0) -> Array:
            moved = solve(pull + coupling @ residual)
            return np.concatenate([residual * self._inverse + transposed @ moved, moved])

        coupled = self._off_diagonal(guess)
        step = precondition(-coupled, (pull - self._curvature @ in_t)[index])
        step[:width] += in_t @ self._coupling
        step = self._iterate(precondition, step, coupled - self._off_diagonal(step[:width]))
        in_t[index] = step[width:]
        return in_t, step[:width]


def _solver(matrix: sparse.csr_array) -> Callable[[Array], Array]:
    """For a positive definite matrix."""
    size = matrix.shape[0]
    if matrix.nnz <= size:  # the groups are disjoint
        return (1 / matrix.diagonal()).__mul__
    if matrix.nnz > 12 * size and size * size <= settings.MOST_FACTORED_CELLS:  # sparse factors would fill in
        lower = factor(matrix.toarray())
        return lambda rhs: solve_with(lower, rhs)
    try:
        return splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True}).solve
    except RuntimeError as error:
        raise np.linalg.LinAlgError("The Newton system is singular.") from error
