"""A mistake is named only if solving the problem with that mistake reproduces the answers."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.diagnosis.suspects import Suspect, middle, ranked_suspects
from sglmg_cvx.checks.report import Diagnosis
from sglmg_cvx.errors import CertificationError, InputError, NoMinimizerError
from sglmg_cvx.model.data import Data
from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solve import solve_path

FACTOR = "lambda factor"
# The answers' distance from a suspect's optimum, as a share of their distance from ours.
_FITS, FITS_WITH_FREE_FACTOR, _EXACT = 0.1, 0.03, 1e-6
_PRICE_OF_COMPLEXITY = 5  # each further mistake must improve the fit this many times
_MOST_SOLVED = 5


class _Fit(NamedTuple):
    suspect: Suspect
    share: float


def distance(data: Data, eta: Array, other: Array) -> Array:
    """In the linear predictor, which is unique."""
    return np.asarray(np.sqrt((eta - other) ** 2 @ data.v))


def neighbouring_problem(
    problem: Problem, norm_solver: NormSolver, probes: Answers, distances: Array, count: int
) -> Diagnosis | None:
    """The probes stand for `count` answers, and lie at these distances from our optima."""
    fits: list[_Fit] = []
    solved = 0
    for suspect in ranked_suspects(norm_solver, probes):
        if solved < _MOST_SOLVED and all(_could_rival(suspect, fit) for fit in fits):
            solved, share = solved + 1, _share(problem, suspect, probes, distances)
            if share <= (_FITS if suspect.factor_name else FITS_WITH_FREE_FACTOR):
                fits.append(_Fit(suspect, max(share, _EXACT)))
    if not fits:
        return None
    best = min(fits, key=lambda x: round(math.log(x.share * _PRICE_OF_COMPLEXITY**x.suspect.complexity), 3))
    causes = _causes(best.suspect)
    rivals = [_causes(x.suspect) for x in fits if x.share <= 3 * best.share]
    alternatives = tuple(dict.fromkeys(" and ".join(x) for x in rivals if not set(causes) <= set(x)))
    message = _message(best, f", judging by {len(probes)} of the {count} lams that fail" * (count > 1))
    if alternatives:
        message += f" This fits as well: {'; '.join(alternatives)}."
    return Diagnosis(causes, message, None if best.suspect.factor == 1 else best.suspect.factor, alternatives)


def _could_rival(suspect: Suspect, fit: _Fit) -> bool:
    known = fit.suspect
    if suspect.complexity > known.complexity or _causes(suspect) == _causes(known):
        return fit.share > _EXACT and suspect.mismatch * _PRICE_OF_COMPLEXITY < known.mismatch
    return suspect.mismatch <= 3 * known.mismatch + _EXACT


def _fitted(problem: Problem, lams: Array) -> Array:
    path = solve_path(problem, lams, tol=1e-8)
    return np.asarray(path.intercepts[:, None] + path.coefs @ problem.X[problem.rows].T)


def _share(problem: Problem, suspect: Suspect, probes: Answers, distances: Array) -> float:
    neighbour, data, lams = suspect.neighbour, problem.data, probes.lams * suspect.factor
    try:
        left = distance(data, neighbour.sign * neighbour.columns.fitted, _fitted(neighbour.problem(), lams))
        if neighbour.mistakes and suspect.factor != 1:  # the mistake must explain what the factor leaves
            alone = distance(data, probes.eta(data) - data.offset, _fitted(problem, lams))
            distances = np.minimum(distances, alone)
    except (CertificationError, NoMinimizerError, InputError):
        return math.inf
    return middle(left / distances)


def _causes(suspect: Suspect) -> tuple[str, ...]:
    return tuple(mistake.cause for mistake in suspect.neighbour.mistakes) + (FACTOR,) * (suspect.factor != 1)


def _message(fit: _Fit, evidence: str) -> str:
    changes = [mistake.change for mistake in fit.suspect.neighbour.mistakes]
    if fit.suspect.factor != 1:
        name = fit.suspect.factor_name or ""
        changes.append(f"lam multiplied by {f'{name} = ' * ('n' in name)}{fit.suspect.factor:.6g}")
        changes[-1] += " (no penalty, or too little to tell)" * (fit.suspect.factor == 0)
    times = "over a million" if fit.share == _EXACT else f"{1 / fit.share:,.0f}"
    return (
        f"the answer solves the problem with {', and with '.join(changes)}. "
        f"It is {times} times nearer to that optimum than to ours{evidence}."
    )
