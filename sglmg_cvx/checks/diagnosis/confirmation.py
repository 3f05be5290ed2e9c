"""A mistake is named only if solving the problem with that mistake reproduces the answers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.diagnosis.mistakes import PENALISED_INTERCEPT, Mistake, centred_copies, mistakes
from sglmg_cvx.checks.diagnosis.screen import Screen, Suspect, keywords_of, middle
from sglmg_cvx.checks.units import in_units
from sglmg_cvx.errors import CertificationError, InputError, NoMinimizerError
from sglmg_cvx.model.data import Data
from sglmg_cvx.model.design import design_of
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solve import solve_path

EXACT = 1e-6  # shares below this are not told apart
# A suspect is solved only if the answers meet its conditions this much better than ours, and this well.
_IMPROVEMENT, _LARGEST_MISMATCH = 0.1, 0.03
_MOST_SOLVED = 8
_PAIRED = 4  # this many of the likeliest mistakes are tried with each other one


class Fit(NamedTuple):
    """`share` is the answers' distance from the suspect's optimum over their distance from ours."""

    suspect: Suspect
    share: float
    groups: int = 0  # how many different lengths the parts of such an optimum have, at most


def count_distinct(values: Array) -> int:
    """Of the nonzero sizes, to about six digits."""
    return len(np.unique(np.log(np.abs(values[values != 0])).round(6)))


def distances(data: Data, changes: Array, ours: Answers) -> Array:
    """The length of each change in the linear predictor, in the norm of the loss's Hessian at our optimum."""
    pairs = zip(changes, ours.eta(data), strict=True)
    return np.sqrt([abs(change @ data.loss.hessian(eta).times(change)) for change, eta in pairs])


def neighbouring_fits(
    problem: Problem, probes: Answers, optima: Answers, apart: Array
) -> Iterator[list[Fit]]:
    """First for single mistakes, and then for pairs. The probes lie `apart` from our optima."""
    screen, known = Screen(problem, probes), list(mistakes(problem, probes))
    ours, *suspects = screen.suspects(())
    suspects += [suspect for mistake in known for suspect in screen.suspects((mistake,))]

    def solved(candidates: Sequence[Suspect]) -> list[Fit]:
        limit = np.fmin(_IMPROVEMENT * ours.mismatch, _LARGEST_MISMATCH)
        passing = [suspect for suspect in candidates if suspect.mismatch <= limit]
        passing.sort(key=lambda suspect: (suspect.mismatch + EXACT) * 3**suspect.complexity)
        return [_fit(problem, suspect, probes, optima, apart) for suspect in passing[:_MOST_SOLVED]]

    yield solved([suspect for suspect in suspects if len(suspect.mistakes) == 1])

    ranked = sorted((x for x in suspects if x.mismatch < math.inf), key=lambda suspect: suspect.mismatch)
    likeliest = list(dict.fromkeys(x.mistakes[0] for x in ranked if x.mistakes[0] in known))[:_PAIRED]
    pairs = {
        tuple(sorted((one, other), key=known.index)): None
        for one in likeliest
        for other in known
        if _compatible(one, other)
    }
    with_factors = [suspect for suspect in suspects if len(suspect.mistakes) == 2]
    yield solved(with_factors + [suspect for pair in pairs for suspect in screen.suspects(pair)])


def _compatible(one: Mistake, other: Mistake) -> bool:
    regrouped = "groups" in keywords_of((one, other)) or "unpenalized" in (one.kind, other.kind)
    return one.kind != other.kind and not (regrouped and any(x.whitening is not None for x in (one, other)))


def _fit(problem: Problem, suspect: Suspect, probes: Answers, optima: Answers, apart: Array) -> Fit:
    lams = probes.lams * math.prod(mistake.factor for mistake in suspect.mistakes)
    try:
        neighbour = recast = problem._changed(**keywords_of(suspect.mistakes))
        for mistake in suspect.mistakes:
            recast = _with_other_columns(recast, mistake)
        path = solve_path(recast, lams, tol=1e-8)
    except (CertificationError, NoMinimizerError, InputError):
        return Fit(suspect, math.inf)
    given = next((mistake.answers for mistake in suspect.mistakes if mistake.answers), probes)
    theirs, ours = (Answers.from_responses(neighbour, lams, *x.by_response(problem)) for x in (given, optima))
    changes = theirs.eta(neighbour.data) - Answers.of(path).eta(recast.data)
    share = middle(distances(neighbour.data, changes, ours) / apart)
    return Fit(suspect, max(share, EXACT), max(count_distinct(x.lengths) for x in path))


def _with_other_columns(problem: Problem, mistake: Mistake) -> Problem:
    groups, n = problem.groups, len(problem.y)
    if mistake.scale is not None:
        return in_units(problem, mistake.scale)
    if mistake.whitening is not None:
        free = design_of(problem.X).columns(np.flatnonzero(problem.unpenalized))
        X = np.hstack([centred_copies(problem) @ mistake.whitening, free])
        apart = Groups(np.arange(len(groups.members)), groups.starts, X.shape[1])
        none: dict[str, Any] = {"ridge": 0, "l1_weights": 0, "bounds": (-np.inf, np.inf)}
        return problem._changed(X=X, groups=apart, unpenalized=~apart.covered(), **none)
    if mistake.cause == PENALISED_INTERCEPT:  # a column in no group gets its own, of weight 1
        stack: Any = sparse.hstack if sparse.issparse(problem.X) else np.hstack
        return problem._changed(
            X=stack([problem.X, np.ones((n, 1))]),
            groups=replace(groups, n_columns=groups.n_columns + 1),
            intercept=False,
            unpenalized=np.append(problem.unpenalized, False),
            ridge=np.append(problem.ridge, 0),
            l1_weights=np.append(problem.l1_weights, 0),
            bounds=np.column_stack([problem.bounds, [-np.inf, np.inf]]),
        )
    return problem
