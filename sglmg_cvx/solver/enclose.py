"""Refine a solution far beyond float64, and have the proof enclose the optimum."""

from __future__ import annotations

import math

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.errors import CertificationError, InputError
from sglmg_cvx.inputs.arguments import instance, whole_number
from sglmg_cvx.proof.balls.scalars import midpoints, precision
from sglmg_cvx.proof.enclosure import OptimalSet, enclose_optima
from sglmg_cvx.solver.precise.decimals import UNDECIDED, digits_in, to_decimal
from sglmg_cvx.solver.precise.refine import refine_precisely
from sglmg_cvx.solver.proved_digits import Enclosure
from sglmg_cvx.solver.settings import GUARD_BITS
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.solver.threads import quiet_and_serial

MOST_DIGITS = 10_000
MOST_CELLS = 20_000_000  # each cell of X becomes a ball, of about 100 bytes in all
_FEWEST_WORKING_DIGITS = 20  # enough to tell a tie from a near miss of one rounding error
_SPARE_DIGITS = 12
_MOST_ROUNDS = 3


def enclose(solution: Solution, digits: int = 30) -> Enclosure:
    """Proved digits of the optimum that `solution` approximates, its support, and whether it is unique.

    The solution is only a starting point. What cannot be proved, as at a tie or where the optimum is not
    unique, is reported as undecided. `CertificationError` means that not even the objective was enclosed.
    """
    instance(solution, "solution", Solution, "one Solution, from solve or path[i]")
    digits = whole_number(digits, "digits", least=1, most=MOST_DIGITS)
    n, p = solution.problem.data.X.shape
    if n * p > MOST_CELLS:
        raise InputError(
            f"solution is too large to enclose: X is {n:,} x {p:,}, and the size limit is {MOST_CELLS:,} "
            "cells. Its certificate still bounds the objective."
        )
    digits, working = int(digits), max(int(digits), _FEWEST_WORKING_DIGITS)
    with quiet_and_serial():
        for _ in range(_MOST_ROUNDS):
            # The proof takes the square root of the gap, which halves the digits.
            optima, converged = _prove(solution, math.ceil(2 * (working + _SPARE_DIGITS) * math.log2(10)))
            balls = [optima.objective, optima.intercept, *optima.coef, *optima.eta]
            reached = min((digits_in(ball) for ball in balls if ball.is_finite()), default=0)
            if reached >= digits or not converged:
                break
            working += digits - reached + _SPARE_DIGITS
    if not optima.objective.is_finite():
        raise _failure(solution)
    return _report(solution, optima, digits, max(0, min(digits, reached)))


def _failure(solution: Solution) -> CertificationError:
    return CertificationError(
        f"The optimum at lam = {solution.lam:g} was not enclosed: Newton's method did not converge from this "
        f"solution, whose relative gap is {solution.certificate.relative_gap:.2g}. That bound still holds.",
        solution,
    )


def _prove(solution: Solution, bits: int) -> tuple[OptimalSet, bool]:
    problem, lam = solution.problem, solution.lam
    coordinates = problem.coordinates(lam)
    start = coordinates.iterate_at(lam, solution.intercept, solution.coef, solution.lengths)
    try:
        fit = refine_precisely(coordinates, lam, start, problem.null_model.deviance, bits, thorough=True)
    except np.linalg.LinAlgError as error:
        raise _failure(solution) from error
    with precision(bits + GUARD_BITS):
        witness = _inside(fit.witness, problem.family.escape_signs(problem.data.y), bits)
    return enclose_optima(problem.data, lam, fit.point, fit.t, witness, bits + GUARD_BITS), fit.converged


def _inside(residual: Array, escape_signs: Array, bits: int) -> Array:
    """Move the residuals off the edge of the conjugate's domain, by less than the gap will show."""
    margin = arb(2) ** -bits
    size = max(abs(value).mid() for value in residual)
    return midpoints(residual * (1 - margin) + escape_signs.astype(float) * (margin * size))


def _report(solution: Solution, optima: OptimalSet, digits: int, reached: int) -> Enclosure:
    problem = solution.problem
    coef, intercept = tuple(to_decimal(x, digits) for x in optima.coef), to_decimal(optima.intercept, digits)
    eta = np.full(len(problem.y), UNDECIDED, dtype=object)
    eta[problem.rows] = [to_decimal(ball, digits) for ball in optima.eta]
    texts = {intercept, *coef} - {"0"}
    places = min((len(text.partition(".")[2]) for text in texts), default=math.inf)
    # No string is further off than three quarters of a unit, which covers the rounding of this float.
    radius = math.inf if UNDECIDED in texts else max(float(f"1e-{places}"), math.ulp(0.0)) if texts else 0.0
    return Enclosure(
        lam=solution.lam,
        coef=coef,
        intercept=intercept,
        objective=to_decimal(optima.objective, digits),
        eta=tuple(eta),
        digits=reached,
        radius=radius,
        unique=all(ball.is_finite() for ball in (optima.intercept, *optima.coef)),
        zero=np.array([ball.is_zero() for ball in optima.coef]),
        nonzero=np.array([ball.is_finite() and (ball > 0 or ball < 0) for ball in optima.coef]),
        zero_groups=optima.zero_groups,
        nonzero_groups=optima.nonzero_groups,
        feature_names=problem.feature_names,
    )
