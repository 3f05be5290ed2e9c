"""Refine a solution far beyond float64, and have the proof enclose the optimum."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.errors import CertificationError, InputError
from sglmg_cvx.inputs.arguments import instance, whole_number
from sglmg_cvx.model.arithmetic import rough
from sglmg_cvx.model.data import Data, Point
from sglmg_cvx.model.losses.contract import Loss
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.scalars import midpoints
from sglmg_cvx.proof.certificate import DEFAULT_BITS, arithmetic
from sglmg_cvx.proof.enclosure import Guess, OptimalSet, enclose_optima
from sglmg_cvx.solver.dual_guess import guess_dual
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
    unique, is reported as undecided.

    Parameters
    ----------
    solution : Solution
        From `solve`, or one of a path's.
    digits : int
        How many digits to prove after the point and, for a nonzero number, significant ones. At most 10,000.

    Returns
    -------
    Enclosure
        Decimal strings, and masks of what is proved zero and nonzero.

    Raises
    ------
    CertificationError
        If not even the objective was enclosed.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> problem = sg.Problem([[3.0], [-3.0]], [2.0, -2.0])
    >>> sg.enclose(sg.solve(problem, 1.0), digits=25).coef
    ('0.5555555555555555555555556',)
    """
    instance(solution, "solution", Solution, "one Solution, from solve or path[i]")
    digits = whole_number(digits, "digits", least=1, most=MOST_DIGITS)
    if (cells := solution.problem.data.design.stored) > MOST_CELLS:
        raise InputError(
            f"solution is too large to enclose: its design has {cells:,} cells, and the size limit is "
            f"{MOST_CELLS:,}. Its certificate still bounds the objective."
        )
    working = max(digits, _FEWEST_WORKING_DIGITS)
    with quiet_and_serial():
        for _ in range(_MOST_ROUNDS):
            # The proof takes the square root of the gap, which halves the digits.
            optima, converged = _prove(solution, math.ceil(2 * (working + _SPARE_DIGITS) * math.log2(10)))
            balls = [optima.objective, optima.intercept, *optima.coef, *optima.eta]
            reached = min((digits_in(ball) for ball in balls if ball.is_finite()), default=0)
            if reached >= digits or not converged:
                break
            working += digits - reached + _SPARE_DIGITS
    return _report(solution, optima, digits, max(0, min(digits, reached)))


def _prove(solution: Solution, bits: int) -> tuple[OptimalSet, bool]:
    """What is proved, and whether Newton converged. If it did not, the solution itself may prove more."""
    problem, data, lam, point = solution.problem, solution.problem.data, solution.lam, solution.point
    coordinates, found = problem.coordinates(lam), []
    start = coordinates.iterate_at(lam, point.intercept, point.coef, solution.lengths)
    with suppress(np.linalg.LinAlgError), arithmetic(bits + GUARD_BITS):
        fit = refine_precisely(coordinates, lam, start, problem.null_model.deviance, bits, thorough=True)
        guess = guess_from(data, lam, fit.point, fit.t, _inside(data.loss, fit.witness, bits))
        found.append(enclose_optima(data, lam, guess))
        if fit.converged and found[0].objective.is_finite():
            return found[0], True
    with arithmetic(DEFAULT_BITS):
        t = np.nan_to_num(solution.lengths / (lam * problem.group_weights), posinf=0.0)
        found.append(enclose_optima(data, lam, guess_from(data, lam, point, t, solution.witness)))
    finite = [optima for optima in found if optima.objective.is_finite()]
    if not finite:
        raise CertificationError(
            f"The optimum at lam = {lam:g} was not enclosed from this solution, whose relative gap is "
            f"{solution.certificate.relative_gap:.2g}. That bound still holds.",
            solution,
        )
    return min(finite, key=lambda optima: optima.objective.rad()), False


def guess_from(data: Data, lam: float, point: Point, t: Array, witness: Array) -> Guess:
    """All that the proof needs. Call it at the proof's precision."""
    eta = rough(data.eta(point.intercept, ArbBalls(point.coef[None])))[0]
    dual = guess_dual(data, ArbBalls, np.array([lam]), [point], witness[None])
    return Guess(point, dual, t, data.loss.hessian(eta).diagonal)


def _inside(loss: Loss, witness: Array, bits: int) -> Array:
    """Move residuals off the edge of the conjugate's domain, by less than the gap will show."""
    if not loss.has_conjugate:
        return witness
    return midpoints(witness + (loss.residual(loss.start) / 2 - witness) * arb(2) ** -bits)


def _nested(texts: Array) -> Any:
    """Tuples of strings, in the shape of the array."""
    return tuple(map(_nested, texts)) if np.ndim(texts) else str(texts)


def _report(solution: Solution, optima: OptimalSet, digits: int, reached: int) -> Enclosure:
    problem, decimals = solution.problem, np.frompyfunc(lambda ball: to_decimal(ball, digits), 1, 1)
    intercepts, balls = problem.unflattened(optima.intercept, optima.coef)
    coef, intercept = decimals(balls), decimals(intercepts)
    eta = np.full((len(problem.y), *balls.shape[1:]), UNDECIDED, dtype=object)
    eta[problem.rows] = decimals(optima.eta).reshape(-1, *balls.shape[1:])
    texts = set(np.append(coef, intercept)) - {"0"}
    places = min((len(text.partition(".")[2]) for text in texts), default=math.inf)
    # No string is further off than three quarters of a unit, which covers the rounding of this float.
    radius = math.inf if UNDECIDED in texts else max(float(f"1e-{places}"), math.ulp(0.0)) if texts else 0.0
    return Enclosure(
        lam=solution.lam,
        coef=_nested(coef),
        intercept=_nested(intercept),
        objective=to_decimal(optima.objective, digits),
        eta=_nested(eta),
        digits=reached,
        radius=radius,
        unique=all(ball.is_finite() for ball in (optima.intercept, *optima.coef)),
        zero=coef == "0",
        nonzero=((balls > 0) | (balls < 0)) & (coef != UNDECIDED),
        zero_groups=optima.zero_groups,
        nonzero_groups=optima.nonzero_groups,
        feature_names=problem.feature_names,
    )
