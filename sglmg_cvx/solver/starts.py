"""Where Newton starts: the null model, an earlier answer, or Clarabel's."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import vector
from sglmg_cvx.solver.conic.rescaled import ConicAnswer
from sglmg_cvx.solver.newton.continuation import Tracker
from sglmg_cvx.solver.newton.coordinates import Iterate
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution


def _tracker(problem: Problem, lam: float, start: Iterate, optimal_at: float | None = None) -> Tracker:
    return Tracker(problem.coordinates(lam), start, problem.null_model.deviance, optimal_at)


def from_null(problem: Problem, lam: float) -> Tracker:
    null = problem.null_model
    if null.fit is not None and lam > 0:
        return _tracker(problem, lam, null.fit.iterate, null.lambda_max)
    start = problem.coordinates(lam).iterate_at(lam, null.intercept, null.coef, np.zeros(len(problem.groups)))
    return _from_feasible(problem, lam, start) if null.fit is None else _tracker(problem, lam, start)


def _from_feasible(problem: Problem, lam: float, start: Iterate) -> Tracker:
    """A point that is merely feasible can cost far more than the optimum, and then Newton creeps."""
    tracker = _tracker(problem, lam, start)
    while True:
        smaller = Iterate(start.beta / 4, start.t / 4)
        trial = _tracker(problem, lam, smaller)
        if not trial.newton.merit(lam) < tracker.newton.merit(lam):
            break
        start, tracker = smaller, trial
    # An offset can forbid that shrinking. Then rise from a lam at which the penalty is about 1.
    penalty = (lam * tracker.coordinates.weights) ** 2 @ start.t
    if 100 < penalty < math.inf:
        tracker = _tracker(problem, lam, Iterate(start.beta, start.t * penalty))
        for stage in np.geomspace(lam / penalty, lam, math.ceil(math.log2(penalty))):
            tracker.approach(stage)
    return tracker


def _if_better_than_null(problem: Problem, lam: float, start: Iterate) -> Tracker:
    """A start may be outside the domain, or far worse than none."""
    given, null = _tracker(problem, lam, start), from_null(problem, lam)
    return given if given.newton.merit(lam) < null.newton.merit(lam) else null


def from_answer(problem: Problem, lam: float, start: Any) -> Tracker:
    """From a `Solution`, of this problem or of one with the same columns, or from coefficients."""
    p, lengths = problem.X.shape[1], np.zeros(len(problem.groups))
    if not isinstance(start, Solution):
        coef = vector(start, "start", p, "column")
        shift = problem.data.v @ problem.data.X @ (coef - problem.null_model.coef) * problem.intercept
        iterate = problem.coordinates(lam).iterate_at(
            lam, problem.null_model.intercept - shift, coef, lengths
        )
        return _if_better_than_null(problem, lam, iterate)
    if len(start.coef) != p:
        raise InputError(f"start must solve a problem with {p} columns; it has {len(start.coef)}.")
    theirs, ours = start.problem.groups, problem.groups
    if np.array_equal(theirs.starts, ours.starts) and np.array_equal(theirs.members, ours.members):
        lengths = start.lengths
    if start.problem is problem and 0 < lam < start.lam < problem.lambda_max:
        iterate = problem.coordinates(lam).iterate_at(start.lam, start.intercept, start.coef, lengths)
        return _tracker(problem, lam, iterate, start.lam)
    iterate = problem.coordinates(lam).iterate_at(lam, start.intercept, start.coef, lengths)
    return _if_better_than_null(problem, lam, iterate)


def from_clarabel(problem: Problem, lam: float, answer: ConicAnswer, tolerance: float) -> Tracker | None:
    """None if Clarabel gave no point, or stopped short at one that is worse than the null model."""
    if answer.coef is None or answer.lengths is None:
        return None
    # An interior point has no zeros. A group cut here by mistake comes back through Proposition 1.
    lengths = np.where(answer.lengths > math.sqrt(tolerance) * answer.lengths.max(), answer.lengths, 0.0)
    coef = answer.coef * (problem.groups.covered(lengths > 0) | problem.data.roles(lam).free)
    intercept = answer.intercept + problem.data.v @ problem.data.X @ (answer.coef - coef) * problem.intercept
    tracker = _tracker(problem, lam, problem.coordinates(lam).iterate_at(lam, intercept, coef, lengths))
    to_beat = math.inf if answer.status == "optimal" else from_null(problem, lam).newton.merit(lam)
    return tracker if tracker.newton.merit(lam) < to_beat else None


def worst_violators(tracker: Tracker, lam: float, most: int | None = None) -> Array:
    """The groups that are active or break Proposition 1 where the tracker stands, the worst first."""
    ratio = tracker.ratios(lam, tracker.newton.r)
    ratio[tracker.newton.iterate().t > 0] = np.inf
    order = np.argsort(-ratio, kind="stable")[: np.count_nonzero(ratio > 0.99)]
    return tracker.coordinates.ids[order[:most]]
