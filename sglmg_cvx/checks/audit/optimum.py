"""Our side of an audit: proved bounds on an optimum, and the excess over it that may pass."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.checks.propositions.gradient import ROUNDING
from sglmg_cvx.model.data import Data
from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.proof.balls.scalars import float_above, float_below, precision, to_arb
from sglmg_cvx.proof.bounds import Point, evaluating
from sglmg_cvx.proof.certificate import DEFAULT_BITS
from sglmg_cvx.solver.precise.refine import refine_precisely
from sglmg_cvx.solver.solution import Solution

ARB_BITS = 90  # enough to evaluate a float64 point; `DEFAULT_BITS` serves one that was refined further
_REFINED_BITS = 100
_EXACT_FIT = 1e-12  # times the default tol, this asks an exact fit for ten digits of its linear predictor


@dataclass(eq=False)
class Optimum:
    """least <= the optimum <= most, and `saturated` is the loss of a perfect fit."""

    least: arb
    most: arb
    saturated: arb
    rounding: float  # the excess that rounding the optimum to float64 can cost
    stand_in: float  # the size of an optimum that has none, because it fits y exactly
    bits: int = 0  # the precision that the bounds have been given; 0 for the certificate's own

    def sizes(self) -> tuple[float, float]:
        """The optimum less the saturated loss, from both sides."""
        with precision(DEFAULT_BITS):
            low, high = float_below(self.least - self.saturated), float_above(self.most - self.saturated)
        return (self.stand_in, self.stand_in) if high <= self.rounding else (max(low, self.rounding), high)

    def allowed(self, tol: float) -> tuple[float, float]:
        """An excess up to the first number passes, and one above the second fails."""
        low, high = self.sizes()
        return max(tol * low, self.rounding), max(tol * high, self.rounding)


# What was proved about a solution serves every later audit that is given it as its reference.
_KNOWN: WeakKeyDictionary[Solution, Optimum] = WeakKeyDictionary()


def optima_of(data: Data, solutions: Sequence[Solution]) -> list[Optimum]:
    if new := [solution for solution in dict.fromkeys(solutions) if solution not in _KNOWN]:
        with evaluating(data, DEFAULT_BITS) as evaluator:
            saturated = evaluator.saturated()
        for solution, reach in zip(new, _reach(data, new), strict=True):
            proved = solution.certificate
            least, most = arb(proved.lower), arb(proved.upper)
            rounding = max(ROUNDING**2 * reach, 1e-300)
            stand_in = _EXACT_FIT * (reach if reach > rounding else proved.scale)
            _KNOWN[solution] = Optimum(least, most, saturated, rounding, stand_in)
    return [_KNOWN[solution] for solution in solutions]


def _reach(data: Data, solutions: Sequence[Solution]) -> list[float]:
    """To second order, what the loss gains if each term of the linear predictor moves by its own size."""
    coef, intercepts = np.array([x.coef for x in solutions]), np.array([x.intercept for x in solutions])
    terms = np.abs(intercepts)[:, None] + np.abs(coef) @ np.abs(data.X.T) + np.abs(data.offset)
    curvature = data.family.curvature(np.array([x.witness for x in solutions], dtype=float), data.statistic)
    return list(map(float, (curvature * terms**2) @ data.v / 2))


def costs_of(norm_solver: NormSolver, solutions: Sequence[Solution]) -> Array:
    """d_j ||W_j|| for each solution and each of the solver's groups."""
    return np.array([x.lengths[norm_solver.ids] for x in solutions]) * norm_solver.weights


def tighten(data: Data, norm_solver: NormSolver, solutions: Sequence[Solution], bits: int) -> None:
    """Bound these optima again in `arb`. Above `ARB_BITS`, Newton first refines them beyond float64."""
    wanted = [x for x in dict.fromkeys(solutions) if _KNOWN[x].bits < bits]
    for batch in filter(None, ([x for x in wanted if x.lam == 0], [x for x in wanted if x.lam > 0])):
        duals = [_refined(x) if bits > ARB_BITS else (x.point, x.witness) for x in batch]
        lams, coef = np.array([x.lam for x in batch]), np.array([x.coef for x in batch])
        with evaluating(data, bits) as evaluator:
            # Parts that add up exactly cost nothing for their rounding.
            ids, parts = norm_solver.parts(coef, to_arb(costs_of(norm_solver, batch)))
            points = [replace(x.point, groups=ids, parts=row) for x, row in zip(batch, parts, strict=True)]
            uppers = evaluator.upper(lams, points)
            lowers = evaluator.lower(lams, [point for point, _ in duals], np.array([r for _, r in duals]))
            for solution, lower, upper in zip(batch, lowers, uppers, strict=True):
                known = _KNOWN[solution]
                known.bits = bits
                known.least = lower.lower() if lower > known.least else known.least
                known.most = upper.upper() if upper < known.most else known.most


def _refined(solution: Solution) -> tuple[Point, Array]:
    problem, lam = solution.problem, solution.lam
    coordinates = problem.coordinates(lam)
    start = coordinates.iterate_at(lam, solution.point.intercept, solution.point.coef, solution.lengths)
    try:
        precise = refine_precisely(coordinates, lam, start, problem.null_model.deviance, _REFINED_BITS)
    except np.linalg.LinAlgError:
        return solution.point, solution.witness
    return precise.point, precise.witness
