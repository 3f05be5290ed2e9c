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
from sglmg_cvx.solver import starts
from sglmg_cvx.solver.conic.rescaled import solve_conic
from sglmg_cvx.solver.newton.continuation import Fit
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.proposal import Proposal, propose, propose_precisely
from sglmg_cvx.solver.solution import Solution, prove

# The largest problem that Clarabel gets whole by default: its time grows far faster than Newton's.
_MOST_ROWS, _MOST_CELLS, _MOST_MEMBERS = 500, 20_000, 2_000
_LOOSE, _TIGHT = 1e-5, 1e-8  # Clarabel's tolerance by default, and when it is asked for or the last resort


class Search:
    def __init__(self, problem: Problem, lam: float, tol: float) -> None:
        self.problem, self.lam, self.tol = problem, lam, tol
        self.status: str | None = None
        self.best: Solution | None = None
        self.obstacle: str | None = None
        self._examined = False

    def run(self, method: str, start: Any) -> Solution:
        for fit, fitted_at, used in self._fits(method, start):
            coordinates = self.problem.coordinates(fitted_at)
            self._consider(propose(coordinates, fit), used)
            if fit.converged and not (self._proved or self.obstacle):
                self._consider(
                    propose_precisely(coordinates, fitted_at, fit, self.problem.null_model.deviance), used
                )
            if self._proved or self.obstacle:
                break
        assert self.best is not None
        if self._proved:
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

    @property
    def _proved(self) -> bool:
        return self.best is not None and self.best.certificate.relative_gap <= self.tol

    def _consider(self, proposal: Proposal, method: str) -> None:
        (solution,) = prove([(self.problem, self.lam)], [proposal], self.status)
        if self.best is None or _rank(solution) < _rank(self.best):
            self.best = replace(solution, method=method)
        if solution.certificate.lower == -math.inf and not self._examined:
            self._examined, self.obstacle = True, self.problem.obstacle(self.lam, proposal)

    def _fits(self, method: str, start: Any) -> Iterator[tuple[Fit, float, str]]:
        """Each with the lam that it was fitted at, which is infinite for the null model, and its start."""
        problem, lam, null = self.problem, self.lam, self.problem.null_model
        tracker = starts.from_null(problem, lam) if start is None else starts.from_answer(problem, lam, start)
        if null.fit is not None and lam >= null.lambda_max and method != "literal":
            yield null.fit, math.inf, "newton"
        # 1. Clarabel on all of (6).
        if method == "literal" or (method == "conic" and _is_small(problem.data)):
            yield from self._from_clarabel(
                problem.data.roles(lam).ids, _LOOSE if method == "conic" else _TIGHT
            )
        # 2. Newton alone, from the given start and then from the null model.
        yield tracker.fit(lam), lam, "newton"
        if start is not None:
            tracker = starts.from_null(problem, lam)
            yield tracker.fit(lam), lam, "newton"
        # 3. Clarabel on the groups that matter where Newton ended.
        yield from self._from_clarabel(starts.worst_violators(tracker, lam), _TIGHT)

    def _from_clarabel(self, groups: Array, tolerance: float) -> Iterator[tuple[Fit, float, str]]:
        """One fit, or none if Clarabel gives no usable point."""
        answer = solve_conic(self.problem.data, self.lam, np.sort(groups), tolerance)
        self.status = answer.status
        tracker = starts.from_clarabel(self.problem, self.lam, answer, tolerance)
        if tracker is not None:
            yield tracker.fit(self.lam), self.lam, "literal"


def _is_small(data: Data) -> bool:
    rows, columns = data.X.shape
    return rows <= _MOST_ROWS and rows * columns <= _MOST_CELLS and len(data.groups.members) <= _MOST_MEMBERS


def _rank(solution: Solution) -> tuple[float, float]:
    return solution.certificate.gap, solution.certificate.upper
