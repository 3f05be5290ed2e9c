"""Projected Newton on the multipliers of one dual problem. It gives all digits, and exact zeros.

It shares the step in the multipliers with the Newton method for fits, but not the loop. Here beta is known,
so there is no loss and no system in beta to factorise, and a step has a safe length with no line search.
A proximal step stated as a `Problem`, and so also proved, takes about ten times as long.
"""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.norm.dual_problem import DualProblem
from sglmg_cvx.solver.newton.box import strongest
from sglmg_cvx.solver.newton.orthant import OrthantStep
from sglmg_cvx.solver.settings import ROUNDING

FULL_PRECISION = 1e-13
MOST_ACTIVE_GROUPS = 6000
_LARGEST_DENSE_BLOCK = 200_000
_LARGEST_FALL = 0.45  # a step always descends if no column's cover falls by half


def pruned(dual: DualProblem, tau: Array, least_share: Array | float) -> Array:
    """Zero each multiplier that supplies less than `least_share` of the cover of every one of its columns."""
    groups = dual.groups
    shares = dual.entries * tau[groups.owners] / dual.cover(tau)[groups.members]
    return tau * (np.maximum.reduceat(shares, groups.starts[:-1]) > least_share)


def covering(dual: DualProblem, tau: Array) -> Array:
    """The multipliers, with a cheapest group switched on for each column that needs one and has none."""
    groups, bare = dual.groups, (dual.spread(tau) == 0) & (dual.b > dual.shift)
    if not bare.any():
        return tau
    cheapest = np.flatnonzero(bare[groups.members] & (dual.entries == 1))
    members, first = np.unique(groups.members[cheapest], return_index=True)
    return tau + np.sqrt(
        np.bincount(groups.owners[cheapest[first]], (dual.b - dual.shift)[members] ** 2, len(tau))
    )


def newton_step(dual: DualProblem, tau: Array, excess_load: Array, tie: float = ROUNDING) -> Array:
    """The projected Newton step on the active groups and the most overloaded others."""
    cover, active = dual.cover(tau), np.flatnonzero(tau)
    newcomers = np.flatnonzero((tau == 0) & (excess_load > tie))
    newcomers = newcomers[strongest(excess_load[newcomers], len(active))]
    chosen = np.concatenate([active, newcomers])
    hessian = _gram(dual, chosen, dual.b / cover * np.sqrt(2 / cover))
    step = np.zeros(len(tau))
    step[chosen] = OrthantStep(hessian, 1e-200)(excess_load[chosen], tau[chosen])
    return step


def _gram(dual: DualProblem, chosen: Array, roots: Array) -> Array:
    """A diag(roots^2) A' on the chosen groups."""
    if len(chosen) > MOST_ACTIVE_GROUPS:
        raise InputError(
            f"The vector is too large to decompose: it uses about {len(chosen):,} groups, and the size limit "
            f"is {MOST_ACTIVE_GROUPS:,}. The norm's value and its bounds have no such limit."
        )
    groups, entries = dual.groups.take(chosen), dual.entries[dual.groups.entries(chosen)[0]]
    entries = entries * roots[groups.members]
    if len(chosen) * len(roots) > max(_LARGEST_DENSE_BLOCK, 20 * len(entries)):
        matrix = groups.matrix(entries)
        return (matrix @ matrix.T).toarray()
    block = np.zeros((len(chosen), len(roots)))
    block[groups.owners, groups.members] = entries
    return block @ block.T


def _safe_move(dual: DualProblem, tau: Array, step: Array, cover: Array) -> Array:
    """tau + step, limited so that the merit falls.

    If a column's cover would fall too far, first try limiting only its groups, then shorten the whole step.
    """
    groups, moved = dual.groups, tau + step
    fall = 1 - dual.cover(moved) / cover
    if fall.max() <= _LARGEST_FALL:
        return moved
    held = np.where(groups.sums(fall > 0.9) > 0, np.maximum(moved, 0.1 * tau), moved)
    if dual.merit(held) <= dual.merit(tau) * (1 + ROUNDING):
        return held
    return tau + step * (_LARGEST_FALL / fall.max())


def refine(dual: DualProblem, tau: Array, most_steps: int) -> tuple[Array, float]:
    """The best multipliers found, and their error: how far an active load is from 1, or another above it."""
    tau = covering(dual, tau)
    best, least, previous = tau, np.inf, np.inf
    for _ in range(most_steps):
        # 1. Measure the error, and keep the best multipliers so far.
        cover = dual.cover(tau)
        load = dual.loads((dual.b / cover) ** 2)
        error = float(np.where(tau > 0, np.abs(load - 1), load - 1).max(initial=0.0))
        # Far from the optimum, rescale first: that always descends, and corrects any order of magnitude.
        if error > 0.1:
            tau = covering(dual, tau * np.sqrt(load))
            cover = dual.cover(tau)
            load = dual.loads((dual.b / cover) ** 2)
        if error < least:
            best, least = tau, error
        # 2. Stop at rounding error, or when a small error no longer halves.
        if error <= 2 * ROUNDING or previous / 2 < error < FULL_PRECISION:
            break
        # 3. Take a Newton step.
        try:
            step = newton_step(dual, tau, load - 1)
        except np.linalg.LinAlgError:
            break
        tau, previous = _safe_move(dual, tau, step, cover), error
    return best, least
