"""A few digits of many large norms, cheaply: each multiplier is multiplied by a power of its group's load.

An audit needs no more for an answer with noise where the optimum has zeros. Newton's method would have to
factorise a matrix with a row for every group.
"""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.norm.norm_solver import NormSolver, Split

_POWER = 0.9  # 1/2 always descends, and the iteration is stable below 1
_STEPS_PER_CHECK, _MOST_CHECKS = 15, 40
_TINY = 1e-40  # keeps a multiplier alive, and away from the slow subnormal numbers


def with_noise_added(solver: NormSolver, vectors: Array, main: Split, tol: float) -> Split:
    """Extend `main`, the split of the large entries, to the small ones, within `tol` of their own cost."""
    A, (b, size) = solver.matrix, solver.scaled(vectors)
    tau = main.tau * (main.size / size)[:, None]
    u = np.abs(main.witness) / np.where(solver.price > 0, solver.price, 1.0)
    noise, room = b * (tau @ A == 0), np.maximum(1 - (u * u) @ A.T, 1e-9)
    start = np.sqrt(noise**2 @ A.T) * (tau == 0)
    extra, small = _rescaled(solver, noise, room, start, tol, np.zeros(len(b)))
    return solver.split(vectors, tau + extra, u + small)


def improved(solver: NormSolver, vectors: Array, guess: Split, error: Array) -> Split:
    """Until each norm is known to its absolute `error`, or progress is too slow."""
    b, size = solver.scaled(vectors)
    start = guess.tau + 1e-3 * np.sqrt(b**2 @ solver.matrix.T)
    return solver.split(vectors, *_rescaled(solver, b, np.ones(start.shape), start, 0.0, error / size))


def _rescaled(
    solver: NormSolver, b: Array, room: Array, tau: Array, relative: float, absolute: Array
) -> tuple[Array, Array]:
    """Multipliers and a feasible u for: maximise b'u subject to A u^2 <= room."""
    A, holders = solver.matrix, solver.matrix.T.tocsr()
    covered = np.flatnonzero(np.diff(holders.indptr))
    best_tau, best_u, rows = tau.copy(), np.zeros(b.shape), np.flatnonzero(b.any(axis=1))
    b, room, tau = (np.ascontiguousarray(values[rows].T) for values in (b, room, tau))
    for _ in range(_MOST_CHECKS):
        if len(rows) == 0:
            break
        # 1. Update the multipliers.
        for _ in range(_STEPS_PER_CHECK):
            used = tau
            u = b / (holders @ used + _TINY**2)
            fill = A @ (u * u) / room
            tau = np.maximum(used * np.minimum(fill, 1e6) ** _POWER, _TINY)
        # 2. Shrink u until it is feasible, and drop the vectors whose gap is small enough.
        upper = np.sqrt((b * u).sum(axis=0) * (used * room).sum(axis=0))
        fullest = np.maximum.reduceat(fill[holders.indices], holders.indptr[covered])
        u[covered] /= np.sqrt(fullest + _TINY)
        best_tau[rows], best_u[rows] = used.T, u.T
        going = upper - (b * u).sum(axis=0) > relative * upper + absolute[rows]
        rows, b, room, tau = rows[going], b[:, going], room[:, going], tau[:, going]
    return best_tau, best_u
