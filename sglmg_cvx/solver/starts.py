"""Where Newton starts: the null model, an earlier answer, or Clarabel's."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import vector
from sglmg_cvx.model.data import Data
from sglmg_cvx.solver.conic.rescaled import ConicAnswer
from sglmg_cvx.solver.newton.continuation import Continuation
from sglmg_cvx.solver.newton.coordinates import Iterate
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution


def _continuation(
    problem: Problem, lam: float, start: Iterate, optimal_at: float | None = None
) -> Continuation:
    return Continuation(problem.coordinates(lam), start, problem.null_model.deviance, optimal_at)


def from_null(problem: Problem, lam: float) -> Continuation:
    null = problem.null_model
    if null.fit is not None and lam > 0:
        return _continuation(problem, lam, null.fit.iterate, null.lambda_max)
    start = problem.coordinates(lam).iterate_at(lam, null.intercept, null.coef, np.zeros(len(problem.groups)))
    return _from_feasible(problem, lam, start) if null.fit is None else _continuation(problem, lam, start)


def _from_feasible(problem: Problem, lam: float, start: Iterate) -> Continuation:
    """A point that is merely feasible can cost far more than the optimum, and then Newton creeps."""
    continuation = _continuation(problem, lam, start)
    while True:
        smaller = Iterate(start.beta / 4, start.t / 4)
        trial = _continuation(problem, lam, smaller)
        if not trial.newton.merit(lam) < continuation.newton.merit(lam):
            break
        start, continuation = smaller, trial
    # An offset can forbid that shrinking. Then rise from a lam at which the penalty is about 1.
    penalty = (lam * continuation.newton.coordinates.weights) ** 2 @ start.t
    if 100 < penalty < math.inf:
        continuation = _continuation(problem, lam, Iterate(start.beta, start.t * penalty))
        for stage in np.geomspace(lam / penalty, lam, math.ceil(math.log2(penalty))):
            continuation.approach(stage)
    return continuation


def _if_better_than_null(problem: Problem, lam: float, start: Iterate) -> Continuation:
    """A start may be outside the domain, or far worse than none."""
    given, null = _continuation(problem, lam, start), from_null(problem, lam)
    return given if given.newton.merit(lam) < null.newton.merit(lam) else null


def _with_same_mean(data: Data, intercept: float, coef: Array, new_coef: Array) -> float:
    """The intercept that keeps the mean of eta where it was, if there is one."""
    return intercept + data.v @ data.design.times(coef - new_coef) * data.intercept


def from_answer(problem: Problem, lam: float, start: Any) -> Continuation:
    """From a `Solution`, of this problem or of one with the same columns, or from coefficients."""
    coordinates, null, lengths = problem.coordinates(lam), problem.null_model, np.zeros(len(problem.groups))
    if not isinstance(start, Solution):
        coef = _flat_coefficients(problem, start)
        intercept = _with_same_mean(problem.data, null.intercept, null.coef, coef)
        return _if_better_than_null(problem, lam, coordinates.iterate_at(lam, intercept, coef, lengths))

    shape = problem.unflattened(0.0, null.coef)[1].shape
    if start.coef.shape != shape:
        raise InputError(
            f"start must solve a problem whose coef has the shape {shape}; its has {start.coef.shape}."
        )
    intercept, coef = problem.flattened(start.intercept, start.coef)
    theirs, ours = start.problem.groups, problem.groups
    if np.array_equal(theirs.starts, ours.starts) and np.array_equal(theirs.members, ours.members):
        lengths = start.lengths
    if start.problem is problem and 0 < lam < start.lam < problem.lambda_max:
        return _continuation(
            problem, lam, coordinates.iterate_at(start.lam, intercept, coef, lengths), start.lam
        )
    return _if_better_than_null(problem, lam, coordinates.iterate_at(lam, intercept, coef, lengths))


def _flat_coefficients(problem: Problem, start: Any) -> Array:
    """With several responses, the intercepts are the null model's."""
    intercept, coef = problem.unflattened(0.0, problem.null_model.coef)
    if problem.responses == 1:
        return vector(start, "start", len(coef), "column")
    if np.shape(start) != coef.shape:
        raise InputError(
            f"start must have a row per column and the shape {coef.shape}; got {np.shape(start)}."
        )
    return problem.flattened(intercept, vector(np.ravel(start), "start", coef.size, "entry"))[1]


def from_clarabel(problem: Problem, lam: float, answer: ConicAnswer, tolerance: float) -> Continuation | None:
    """None if Clarabel gave no point, or stopped short at one that is worse than the null model."""
    if answer.coef is None or answer.lengths is None:
        return None
    # An interior point has no zeros. A group cut here by mistake comes back through Proposition 1.
    data, penalty, cut = problem.data, problem.data.penalty, math.sqrt(tolerance)
    lengths = np.where(answer.lengths > cut * answer.lengths.max(), answer.lengths, 0.0)
    coef = answer.coef * (penalty.groups.covered(lengths > 0) | data.roles(lam).free)
    coef = np.clip(coef, penalty.lower, penalty.upper)
    intercept = _with_same_mean(data, answer.intercept, answer.coef, coef)
    given = _continuation(problem, lam, problem.coordinates(lam).iterate_at(lam, intercept, coef, lengths))
    to_beat = math.inf if answer.status == "optimal" else from_null(problem, lam).newton.merit(lam)
    return given if given.newton.merit(lam) < to_beat else None


def worst_violators(continuation: Continuation, lam: float) -> Array:
    """The groups that are active or break Proposition 1 where Newton stands, the worst first."""
    ratio = continuation.newton.ratios(lam, continuation.newton.r)
    ratio[continuation.newton.iterate().t > 0] = np.inf
    order = np.argsort(-ratio, kind="stable")[: np.count_nonzero(ratio > 0.99)]
    return continuation.newton.coordinates.ids[order]
