"""One lam: try starts in turn, and keep the best that the proof has seen."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import CertificationError
from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.certificate import arithmetic
from sglmg_cvx.proof.primal import upper_bound
from sglmg_cvx.solver import settings, starts
from sglmg_cvx.solver.conic.rescaled import solve_conic
from sglmg_cvx.solver.newton.continuation import Fit
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.proposal import Proposal, propose, propose_precisely
from sglmg_cvx.solver.proving import certify_point
from sglmg_cvx.solver.solution import Solution, prove


class Search:
    def __init__(self, problem: Problem, lam: float, tol: float) -> None:
        self.problem, self.lam, self.tol = problem, lam, tol
        self.status: str | None = None  # Clarabel's last
        self.best: Solution | None = None
        self.obstacle: str | None = None  # a checked reason why no start can succeed
        self._looked_for_obstacle = False

    def run(self, method: str, start: Any) -> Solution:
        for fit, fitted_at, used in self._fits(method, start):
            # Prove the fit as it is. If that fails, or float64 has blurred it, refine it in `arb` first.
            coordinates = self.problem.coordinates(fitted_at)
            self._consider(propose(coordinates, fit), used)
            near = fit.converged or np.count_nonzero(fit.iterate.beta) <= settings.MOST_ARB_COLUMNS
            if (
                near
                and not self.obstacle
                and (fit.blurred or not (fit.converged and self._is_proved(self.best)))
            ):
                self._consider(propose_precisely(coordinates, fitted_at, fit), used)
            # Where one column inflates the scale, even a fit that stopped short is proved, so go on.
            if self.obstacle or (self._is_proved(self.best) and (fit.converged or self._is_tight(self.best))):
                break
        assert self.best is not None
        if self._is_proved(self.best):
            return self.best
        cause = (
            self.obstacle or "the error's .solution has the bounds that do hold. A larger tol may be reached."
        )
        raise CertificationError(
            f"A relative gap of {self.tol:g} was not proved at lam = {self.lam:g} (the best is "
            f"{self.best.certificate.relative_gap:.2g}; Clarabel: {self.status or 'not run'}): {cause}",
            replace(self.best, status=self.status),
            self.status,
        )

    def _is_proved(self, solution: Solution | None) -> bool:
        return solution is not None and solution.certificate.relative_gap <= self.tol

    def _is_tight(self, solution: Solution | None) -> bool:
        """Whether the gap is also small beside the optimum's own size."""
        assert solution is not None
        proved = solution.certificate
        return proved.gap <= self.tol * (proved.upper - self.problem.data.loss.saturated)

    def _consider(self, proposal: Proposal, method: str) -> None:
        (solution,) = prove([(self.problem, self.lam)], [proposal], self.status, self.tol)
        if self.best is None or self._is_tight(solution) or _rank(solution) < _rank(self.best):
            self.best = replace(solution, method=method)
        if solution.certificate.lower == -math.inf and not self._looked_for_obstacle:
            self._looked_for_obstacle, self.obstacle = True, self.problem.obstacle(self.lam, proposal)
        if not (self._is_proved(self.best) or self.obstacle) and self._only_rounding_fails(
            proposal, solution
        ):
            self.obstacle = _too_few_digits(solution)

    def _only_rounding_fails(self, proposal: Proposal, rounded: Solution) -> bool:
        """Whether the point was good enough until it was rounded, which raised its objective too much."""
        if proposal.unrounded is None:
            return False
        data, lam, scale = self.problem.data, self.lam, rounded.certificate.scale
        if certify_point(data, lam, proposal.unrounded, proposal.witness, scale).relative_gap > self.tol:
            return False
        with arithmetic(proposal.bits) as kind:
            after, before = (
                upper_bound(data, kind, np.array([lam]), [x])[0] for x in (proposal.point, proposal.unrounded)
            )
            return bool(after - before > self.tol * scale / 2)

    def _fits(self, method: str, start: Any) -> Iterator[tuple[Fit, float, str]]:
        """Each with the lam that it was fitted at, which is infinite for the null model, and its start."""
        problem, lam, null = self.problem, self.lam, self.problem.null_model
        newton = starts.from_null(problem, lam) if start is None else starts.from_answer(problem, lam, start)
        if null.fit is not None and lam >= null.lambda_max and method != "literal":
            yield null.fit, math.inf, "newton"

        # 1. Clarabel on all of (6).
        every_group = problem.data.roles(lam).ids
        if method == "literal":
            yield from self._from_clarabel(every_group, settings.CONIC_TIGHT_TOLERANCE)
        elif method == "conic" and _is_small(problem.data):
            yield from self._from_clarabel(every_group, settings.CONIC_DEFAULT_TOLERANCE)

        # 2. Newton alone, from the given start and then from the null model.
        yield newton.fit(lam), lam, "newton"
        if start is not None:
            newton = starts.from_null(problem, lam)
            yield newton.fit(lam), lam, "newton"

        # 3. The null model, if it leaves almost nothing to fit.
        if null.fit is not None and lam > 0 and null.deviance < 1e-6 * null.scale:
            yield null.fit, math.inf, "newton"

        # 4. Clarabel on the groups that matter where Newton ended.
        cones = problem.data.loss.conic_size
        if cones is not None and cones * len(newton.newton.beta) <= settings.CONIC_LAST_RESORT_CELLS:
            yield from self._from_clarabel(
                starts.worst_violators(newton, lam), settings.CONIC_TIGHT_TOLERANCE
            )

    def _from_clarabel(self, groups: Array, tolerance: float) -> Iterator[tuple[Fit, float, str]]:
        """One fit, or none if Clarabel gives no usable point."""
        answer = solve_conic(self.problem.data, self.lam, np.sort(groups), tolerance)
        self.status = answer.status
        newton = starts.from_clarabel(self.problem, self.lam, answer, tolerance)
        if newton is not None:
            yield newton.fit(self.lam), self.lam, "literal"


def _is_small(data: Data) -> bool:
    cones = data.loss.conic_size
    return (
        cones is not None
        and cones <= settings.CONIC_MOST_ROWS
        and math.prod(data.design.shape) <= settings.CONIC_MOST_CELLS
        and len(data.penalty.groups.members) <= settings.CONIC_MOST_MEMBERS
    )


def _rank(solution: Solution) -> tuple[float, float]:
    return solution.certificate.gap, solution.certificate.upper


def _too_few_digits(rounded: Solution) -> str:
    largest = max(abs(rounded.point.intercept), np.abs(rounded.point.coef).max())
    return (
        "the optimum was found and proved with more digits, but rounding it to float64 loses the tolerance. "
        f"Its coefficients reach {largest:.2g}. Subtract any large constant from y and from the columns, or "
        "use a larger tol; the error's .solution is the rounded optimum."
    )
