"""Of several optima, the one beside a passing answer, so that it is not blamed for its choice."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.model.groups import group_lengths
from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.proof.bounds import Point
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.solver.solve import solve

_TIE, _SAME_FIT, _LARGEST_GAP = 1e-9, 1e-11, 1e-12


def nearest_optimum(norm_solver: NormSolver, answer: Answers, optimum: Solution) -> Solution:
    coef = answer.coef[0]
    moved = (coef - optimum.coef) * (norm_solver.data.ridge == 0)  # a ridge term makes its coefficient unique
    if not _differs_invisibly(norm_solver.data.X, moved, optimum.coef):
        return optimum
    ids, parts = norm_solver.parts(answer.coef, norm_solver.exactly(answer.coef).tau)
    point = Point(answer.intercepts[0], coef.copy(), ids, parts[0])
    return _projected(point, optimum) or solve(
        optimum.problem, optimum.lam, start=replace(optimum, point=point)
    )


def _differs_invisibly(X: Array, moved: Array, coef: Array) -> bool:
    """Whether the coefficients differ by much in a direction that X hides: the sign of several optima."""
    if np.abs(moved).max() <= 1e-4 * np.abs(coef).max():
        return False
    k = np.abs(moved).argmax()
    return bool(np.ptp(X[:, k]) == 0 or np.ptp(X @ moved) < 1e-2 * np.ptp(X[:, k]) * abs(moved[k]))


def _projected(point: Point, optimum: Solution) -> Solution | None:
    """The optimum that is nearest to the point and keeps its zeros, if one is proved.

    All optima share the gradient g, the linear predictor and the coefficients with a ridge term. Their parts
    are multiples of g on the groups that reach their bound, so what is left to solve is linear.
    """
    data, lam = optimum.problem.data, optimum.lam
    roles, groups = data.roles(lam), data.groups.take(point.groups)
    g = ((data.v * optimum.witness.astype(float)) @ data.X - data.ridge * optimum.coef) * roles.penalized
    tight = (lam > 0) & (groups.norms(g) >= lam * data.group_weights[point.groups] * (1 - _TIE))
    multiples = group_lengths(groups, point.parts)[tight] / groups.norms(g)[tight]
    groups, free = groups.take(np.flatnonzero(tight)), np.flatnonzero(roles.free & (point.coef != 0))
    directions = groups.matrix(g[groups.members])
    ridged = np.flatnonzero((data.ridge > 0) & ((point.coef != 0) | (optimum.coef != 0)))

    rows = np.vstack([data.X, np.arange(len(g)) == ridged[:, None]])
    ones = (np.arange(len(rows)) < len(data.X)) * float(data.intercept)
    system = np.column_stack([ones, rows[:, free], rows @ directions.T])
    target = ones * optimum.intercept + rows @ optimum.coef
    x = np.concatenate([[point.intercept], point.coef[free], multiples])
    lengths = np.linalg.norm(system, axis=0)
    lengths[lengths == 0] = 1
    x += np.linalg.lstsq(system / lengths, target - system @ x)[0] / lengths
    if np.abs(system @ x - target).max() > _SAME_FIT * np.abs(target).max():
        return None

    multiples = x[1 + len(free) :]
    coef = multiples @ directions + 0.0
    coef[free] = x[1 : 1 + len(free)]
    parts = multiples[groups.owners] * g[groups.members]
    moved = replace(optimum, point=Point(float(x[0]), coef, point.groups[tight], parts))
    moved = replace(moved, certificate=moved.verify())
    return moved if moved.certificate.relative_gap <= _LARGEST_GAP else None
