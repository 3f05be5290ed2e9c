"""Our side of an audit: proved bounds on an optimum, and the excess over it that may pass."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.checks.propositions.gradient import ROUNDING, size_of_terms
from sglmg_cvx.model.data import Point
from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.proof.balls.scalars import float_above, float_below, precision, to_arb
from sglmg_cvx.proof.certificate import DEFAULT_BITS, arithmetic, require_ordered
from sglmg_cvx.proof.primal import upper_bound
from sglmg_cvx.solver.precise.refine import refine_precisely
from sglmg_cvx.solver.proving import lower_from
from sglmg_cvx.solver.solution import Solution

ARB_BITS = 90  # enough to evaluate a float64 point; `DEFAULT_BITS` serves one that was refined further
_REFINED_BITS = 100
_EXACT_FIT = 1e-12  # times the default tol, this asks an exact fit for ten digits of its linear predictor


class Optimum:
    """least <= the optimum <= most, and `saturated` is the loss of a perfect fit."""

    def __init__(self, solution: Solution, saturated: arb) -> None:
        data, point, proved = solution.problem.data, solution.point, solution.certificate
        curvature = data.loss.hessian(data.eta(point.intercept, point.coef)).diagonal
        # To second order, the most that the loss gains if each term of eta moves by its own size.
        # If eta is exactly zero, the natural size of the loss stands in.
        self.reach = size_of_terms(data, curvature, point.intercept, point.coef) ** 2 / 2 or proved.scale
        self.rounding = max(ROUNDING**2 * self.reach, 1e-300)
        self._size_of_exact_fit = _EXACT_FIT * max(self.reach, self.rounding)
        self.least, self.most, self.saturated = arb(proved.lower), arb(proved.upper), saturated
        self.narrow(self.least, self.most, 0)

    def narrow(self, lower: arb, upper: arb, bits: int) -> None:
        """Take in bounds of this precision. `sizes` brackets the optimum less the saturated loss."""
        with precision(DEFAULT_BITS):
            self.least = lower.lower() if lower > self.least else self.least
            self.most = upper.upper() if upper < self.most else self.most
            require_ordered(self.least, self.most)
            low, high = float_below(self.least - self.saturated), float_above(self.most - self.saturated)
        self.sizes = (
            (self._size_of_exact_fit,) * 2 if high <= self.rounding else (max(low, self.rounding), high)
        )
        self.bits = bits

    def allowed(self, tol: float) -> tuple[float, float]:
        """An excess up to the first number passes, and one above the second fails."""
        return max(tol * self.sizes[0], self.rounding), max(tol * self.sizes[1], self.rounding)


# What was proved about a solution serves every later audit that is given it as its reference.
_KNOWN: WeakKeyDictionary[Solution, Optimum] = WeakKeyDictionary()


def optima_of(solutions: Sequence[Solution]) -> list[Optimum]:
    """For solutions whose problems differ at most in the ridge term, as everywhere here."""
    if new := [solution for solution in dict.fromkeys(solutions) if solution not in _KNOWN]:
        with arithmetic(None) as kind:
            saturated = new[0].problem.data.loss.infimum(kind(0.0)).to_arb()[()]
        _KNOWN.update({solution: Optimum(solution, saturated) for solution in new})
    return [_KNOWN[solution] for solution in solutions]


def ridges_of(solutions: Sequence[Solution]) -> Array | None:
    """Each one's ridge term, if they differ."""
    differ = len({solution.problem for solution in solutions}) > 1
    return np.array([solution.problem.data.penalty.ridge for solution in solutions]) if differ else None


def costs_of(norm_solver: NormSolver, solutions: Sequence[Solution]) -> Array:
    """d_j ||W_j|| for each solution and each of the solver's groups."""
    return np.array([x.lengths[norm_solver.ids] for x in solutions]) * norm_solver.weights


def tighten(norm_solver: NormSolver, solutions: Sequence[Solution], bits: int) -> None:
    """Bound these optima again in `arb`. Above `ARB_BITS`, Newton first refines them beyond float64."""
    wanted = [x for x in dict.fromkeys(solutions) if _KNOWN[x].bits < bits]
    for batch in filter(None, ([x for x in wanted if x.lam == 0], [x for x in wanted if x.lam > 0])):
        data, lams, ridges = batch[0].problem.data, np.array([x.lam for x in batch]), ridges_of(batch)
        if bits > ARB_BITS:
            points, witnesses = zip(*map(_refined, batch), strict=True)
        with arithmetic(bits) as kind:
            if bits <= ARB_BITS:  # parts that add up exactly cost nothing for their rounding
                coef = np.array([x.point.coef for x in batch])
                ids, parts = norm_solver.parts(coef, to_arb(costs_of(norm_solver, batch)))
                points = tuple(replace(x.point, groups=ids, parts=parts[i]) for i, x in enumerate(batch))
                witnesses = tuple(x.witness for x in batch)
            uppers = upper_bound(data, kind, lams, points, ridges)
            lowers = lower_from(data, kind, lams, points, np.array(witnesses), ridges)
            saturated = data.loss.infimum(kind(0.0)).to_arb()[()]
        for solution, lower, upper in zip(batch, lowers, uppers, strict=True):
            _KNOWN[solution].saturated = saturated
            _KNOWN[solution].narrow(lower, upper, bits)
            if bits > ARB_BITS:
                _KNOWN[solution].narrow(lower, _null_objective(solution), bits)


def _null_objective(solution: Solution) -> arb:
    """Where the null model fits y to rounding, it is nearer to the optimum than Newton's method comes."""
    data, null = solution.problem.data, solution.problem.null_model
    point = Point(null.intercept, null.coef, np.zeros(0, dtype=int), np.zeros(0))
    with arithmetic(DEFAULT_BITS) as kind:
        return upper_bound(data, kind, np.array([solution.lam]), [point])[0]


def _refined(solution: Solution) -> tuple[Point, Array]:
    problem, lam = solution.problem, solution.lam
    coordinates = problem.coordinates(lam)
    start = coordinates.iterate_at(lam, solution.point.intercept, solution.point.coef, solution.lengths)
    try:
        precise = refine_precisely(coordinates, lam, start, problem.null_model.deviance, _REFINED_BITS)
    except np.linalg.LinAlgError:
        return solution.point, solution.witness
    return precise.point, precise.witness
