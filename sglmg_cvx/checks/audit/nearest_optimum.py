"""Of several optima, the one beside a passing answer, so that it is not blamed for its choice."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.propositions.gradient import without_invariants
from sglmg_cvx.model.data import Data, Point
from sglmg_cvx.model.groups import group_lengths
from sglmg_cvx.norm.decomposition import TIE
from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.solver.solve import solve

_SAME_FIT, _LARGEST_GAP = 1e-11, 1e-12


def nearest_optimum(norm_solver: NormSolver, answer: Answers, optimum: Solution) -> Solution:
    data, coef = optimum.problem.data, answer.coef[0]
    if not _differs_invisibly(data, coef, optimum.point.coef):
        return optimum
    ids, parts = norm_solver.parts(answer.coef, norm_solver.exactly(answer.coef).tau)
    point = Point(answer.intercepts[0], coef.copy(), ids, parts[0])
    return _projected(point, optimum) or solve(
        optimum.problem, optimum.lam, start=replace(optimum, point=point)
    )


def _differs_invisibly(data: Data, coef: np.ndarray, ours: np.ndarray) -> bool:
    """Whether the coefficients differ by much in a direction that X hides: the sign of several optima."""
    moved = (coef - ours) * (data.penalty.ridge == 0)  # a ridge term makes its coefficient unique
    k = np.abs(moved).argmax()
    if abs(moved[k]) <= 1e-4 * np.abs(ours).max():
        return False
    changes = np.column_stack([data.design.times(moved), moved[k] * data.design.columns(k[None])])
    in_all, in_one = np.ptp(without_invariants(data, changes, data.v), axis=0)
    return bool(in_one == 0 or in_all < 1e-2 * in_one)


def _projected(point: Point, optimum: Solution) -> Solution | None:
    """The optimum that is nearest to the point and keeps its zeros, if one is proved.

    All optima share the gradient g, the linear predictor and the coefficients with a ridge term. Their parts
    are multiples of g on the groups that reach their bound, so what is left to solve is linear.
    """
    data, lam, ours = optimum.problem.data, optimum.lam, optimum.point
    penalty, roles, eta = data.penalty, data.roles(lam), data.eta(ours.intercept, ours.coef)

    # 1. The directions in which an optimum may move.
    g = data.design.transposed_times(data.v * data.loss.residual(eta)) - penalty.ridge * ours.coef
    g = (g - lam * penalty.l1_weights * np.sign(point.coef)) * (roles.penalized & (point.coef != 0))
    groups = penalty.groups.take(point.groups)
    tight = (lam > 0) & (groups.norms(g) >= lam * penalty.weights[point.groups] * (1 - TIE))
    multiples = group_lengths(groups, point.parts)[tight] / groups.norms(g)[tight]
    groups, free = groups.take(np.flatnonzero(tight)), np.flatnonzero(roles.free & (point.coef != 0))
    directions = groups.matrix(g[groups.members])

    # 2. The least change to the point that gives our linear predictor and our ridged coefficients.
    used = np.flatnonzero((point.coef != 0) | (ours.coef != 0))
    rows = without_invariants(data, data.design.columns(used), data.v)
    ones = np.full(len(rows), float(data.intercept))
    rows = np.vstack([rows, np.eye(len(used))[penalty.ridge[used] > 0]])
    ones = np.pad(ones, (0, len(rows) - len(ones)))
    system = np.column_stack([ones, rows[:, np.searchsorted(used, free)], rows @ directions[:, used].T])
    target = ones * ours.intercept + rows @ ours.coef[used]
    x = np.concatenate([[point.intercept], point.coef[free], multiples])
    lengths = np.linalg.norm(system, axis=0)
    lengths[lengths == 0] = 1
    x += np.linalg.lstsq(system / lengths, target - system @ x)[0] / lengths
    if np.abs(system @ x - target).max() > _SAME_FIT * np.abs(target).max():
        return None

    # 3. The proof.
    multiples = x[1 + len(free) :]
    coef = multiples @ directions + 0.0
    coef[free] = x[1 : 1 + len(free)]
    parts = multiples[groups.owners] * g[groups.members]
    moved = replace(optimum, point=Point(float(x[0]), coef, point.groups[tight], parts))
    moved = replace(moved, certificate=moved.verify())
    return moved if moved.certificate.relative_gap <= _LARGEST_GAP else None
