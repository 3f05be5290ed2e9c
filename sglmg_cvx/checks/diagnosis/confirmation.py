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
_IMPROVEMENT = 0.2  # a suspect is solved only if it meets its conditions this much better than ours
_MOST_SOLVED = 8
_PAIRED = 4  # this many of the likeliest mistakes are tried with each other one


class Fit(NamedTuple):
    """`share` is the answers' distance from the suspect's optimum over their distance from ours."""

    suspect: Suspect
    share: float


def distances(data: Data, eta: Array, optimal: Array) -> Array:
    """In the linear predictor, which is unique, and in the norm of the loss's Hessian at the optimum."""
    pairs = zip(eta - optimal, optimal, strict=True)
    return np.sqrt([abs(apart @ data.loss.hessian(at).times(apart)) for apart, at in pairs])


def neighbouring_fits(problem: Problem, probes: Answers, apart: Array) -> Iterator[list[Fit]]:
    """First for single mistakes, and then for pairs. The probes lie `apart` from our optima."""
    screen, known = Screen(problem, probes), list(mistakes(problem, probes))
    ours, *suspects = screen.suspects(())
    suspects += [suspect for mistake in known for suspect in screen.suspects((mistake,))]

    def solved(candidates: Sequence[Suspect]) -> list[Fit]:
        limit = _IMPROVEMENT * ours.mismatch if ours.mismatch < math.inf else _IMPROVEMENT
        passing = [suspect for suspect in candidates if suspect.mismatch <= limit]
        passing.sort(key=lambda suspect: (suspect.mismatch + EXACT) * 3**suspect.complexity)
        return [Fit(suspect, _share(problem, suspect, probes, apart)) for suspect in passing[:_MOST_SOLVED]]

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


def _share(problem: Problem, suspect: Suspect, probes: Answers, apart: Array) -> float:
    lams = probes.lams * math.prod(mistake.factor for mistake in suspect.mistakes)
    try:
        neighbour = problem._changed(**keywords_of(suspect.mistakes))
        theirs = next((mistake.answers for mistake in suspect.mistakes if mistake.answers), probes)
        eta = Answers.from_responses(neighbour, lams, *theirs.by_response(problem)).eta(neighbour.data)
        for mistake in suspect.mistakes:
            neighbour = _with_other_columns(neighbour, mistake)
        path = solve_path(neighbour, lams, tol=1e-8)
    except (CertificationError, NoMinimizerError, InputError):
        return math.inf
    left = distances(neighbour.data, eta, Answers.of(path).eta(neighbour.data))
    # An answer that is far from both optima is not near the other one for being farther from ours.
    return max(middle(left / np.minimum(apart, math.sqrt(path[0].certificate.scale))), EXACT)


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
