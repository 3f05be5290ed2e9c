"""Mistakes made after the solve: the right optimum, reported wrongly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.diagnosis.confirmation import EXACT, Fit, distances
from sglmg_cvx.checks.diagnosis.mistakes import Mistake
from sglmg_cvx.checks.diagnosis.screen import Suspect, middle
from sglmg_cvx.checks.units import row_weights
from sglmg_cvx.model.groups import group_lengths
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution


def readout_fits(
    problem: Problem, probes: Answers, optima: Sequence[Solution], apart: Array
) -> Iterator[Fit]:
    data, ours = problem.data, Answers.of(optima)
    for cause, change, intercepts, coef in _readouts(problem, optima):
        misread = Answers.from_responses(problem, probes.lams, intercepts, coef)
        share = middle(distances(data, probes.eta(data) - misread.eta(data), ours) / apart)
        yield Fit(Suspect((Mistake("readout", cause, change),), 0.0), max(share, EXACT))


def _readouts(problem: Problem, optima: Sequence[Solution]) -> Iterator[tuple[str, str, Array, Array]]:
    (intercepts, coef), weights = Answers.of(optima).by_response(problem), row_weights(problem)
    centre = problem.intercept * (weights / weights.sum()) @ problem.X
    yield "flipped sign", "the sign of the linear predictor reversed", -intercepts, -coef
    if problem.intercept:
        yield "missing intercept", "the intercept left out, or set to 0, afterwards", 0 * intercepts, coef
        yield (
            "centred intercept",
            "the intercept still that of centred columns",
            intercepts + centre @ coef,
            coef,
        )

    members = problem.groups.members
    if len(members) == len(centre):
        return
    folded = [("copies averaged", "each column's copies averaged", coef / np.bincount(members)[:, None])]
    parts = np.array([_evenly_spread(solution) for solution in optima]).reshape(len(coef), len(members), -1)
    # Where equal shares are an optimal decomposition too, a copy cannot be told from the average.
    equal, groups = folded[0][2][:, members], problem.data.penalty.groups
    costs = [
        np.nansum(group_lengths(groups, x.reshape(len(x), -1)) * problem.group_weights)
        for x in (parts, equal)
    ]
    parts = equal if costs[1] <= costs[0] * (1 + 1e-9) else parts
    for which, order in (("last", slice(None)), ("first", slice(None, None, -1))):
        kept = np.empty(coef.shape)
        kept[:, members[order]] = parts[:, order]
        folded.append(("copies overwritten", f"only each column's {which} copy kept", kept))
    for cause, change, wrong in folded:
        # A solver that centres its columns works out the intercept from the wrong coefficients too.
        for level in (intercepts, intercepts + centre @ (coef - wrong)):
            yield cause, f"{change}, where they should be added", level, wrong


def _evenly_spread(solution: Solution) -> Array:
    """The parts as in (7), shared equally among copies that are alike, as gradient steps leave them."""
    penalty, point = solution.problem.data.penalty, solution.point
    groups, first = penalty.groups, penalty.groups.representatives(penalty.weights)
    parts = np.zeros(len(groups.members))
    parts[groups.entries(point.groups)[0]] = point.parts
    alike = penalty.weights == penalty.weights[first]
    shares = alike / np.bincount(first, alike)[first]
    spread = parts[groups.entries(first)[0]] * shares[groups.owners]
    free = (point.coef / np.bincount(groups.members, minlength=len(point.coef)).clip(min=1))[groups.members]
    return np.where(penalty.unpenalized[groups.members], free, spread)
