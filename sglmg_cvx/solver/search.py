"""One lam: try starts in turn, and keep the best that the proof has seen."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import CertificationError
from sglmg_cvx.solver import starts
from sglmg_cvx.solver.conic.clarabel import solve_conic
from sglmg_cvx.solver.newton.continuation import Fit, Tracker
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.proposal import Proposal, propose, propose_precisely
from sglmg_cvx.solver.solution import Solution, prove

_FIRST_WORKING_SET, _MOST_ROWS, _MOST_CELLS = 10, 600, 60_000
_DEEPEST_START = 0.08  # of lambda_max; further down, so few groups say little about the optimum
_LOOSE, _TIGHT = 1e-4, 1e-8  # Clarabel's tolerance on the first working set, and otherwise


class Search:
    def __init__(self, problem: Problem, lam: float, tol: float) -> None:
        self.problem, self.lam, self.tol = problem, lam, tol
        self.status: str | None = None
        self.best: Solution | None = None
        self.obstacle: str | None = None
        self._examined = False

    def run(self, method: str, start: Any) -> Solution:
        for fit, fitted_at in self._fits(method, start):
            coordinates = self.problem.coordinates(fitted_at)
            self._consider(propose(coordinates, fit))
            if fit.converged and not (self._proved or self.obstacle):
                self._consider(
                    propose_precisely(coordinates, fitted_at, fit, self.problem.null_model.deviance)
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

    def _consider(self, proposal: Proposal) -> None:
        (solution,) = prove([(self.problem, self.lam)], [proposal], self.status)
        if self.best is None or _rank(solution) < _rank(self.best):
            self.best = solution
        if solution.certificate.lower == -math.inf and not self._examined:
            self._examined, self.obstacle = True, self.problem.obstacle(self.lam, proposal)

    def _fits(self, method: str, start: Any) -> Iterator[tuple[Fit, float]]:
        """Each with the lam that it was fitted at, which is infinite for the null model."""
        problem, lam, null = self.problem, self.lam, self.problem.null_model
        tracker = starts.from_null(problem, lam) if start is None else starts.from_answer(problem, lam, start)
        if null.fit is not None and lam >= null.lambda_max and method != "literal":
            yield null.fit, math.inf
        if method == "literal":
            tracker = self._clarabel(lam, problem.data.roles(lam).ids, _TIGHT)
        elif method == "conic":
            tracker = self._first_working_set(tracker, from_null=start is None and null.fit is not None)
        yield tracker.fit(lam), lam
        if method != "newton" or start is not None:
            tracker = starts.from_null(problem, lam)
            yield tracker.fit(lam), lam
        yield self._clarabel(lam, starts.worst_violators(tracker, lam), _TIGHT).fit(lam), lam

    def _first_working_set(self, tracker: Tracker, from_null: bool) -> Tracker:
        """Clarabel's time grows far faster than Newton's, so it gets only a part of a large problem."""
        data, violators = self.problem.data, starts.worst_violators(tracker, self.lam)
        stride = math.ceil(len(data.y) / _MOST_ROWS)
        room = _MOST_CELLS * stride // len(data.y) - np.count_nonzero(data.roles(self.lam).free)
        first = violators[:_FIRST_WORKING_SET] if from_null else violators
        first = first[data.groups.sizes[first].cumsum() <= room]
        if room < 0 or len(first) == 0 < len(violators):
            return tracker
        lam = self.lam
        if from_null and len(first) < len(violators):
            lam = max(lam, _DEEPEST_START * self.problem.lambda_max)
        tracker = self._clarabel(lam, first, _LOOSE, stride)
        if lam > self.lam:
            tracker.approach(lam)
        return tracker

    def _clarabel(self, lam: float, groups: Array, tolerance: float, stride: int = 1) -> Tracker:
        answer = solve_conic(self.problem.data.every(stride), lam, np.sort(groups), tolerance)
        self.status = answer.status
        return starts.from_clarabel(self.problem, lam, answer, tolerance)


def _rank(solution: Solution) -> tuple[float, float]:
    return solution.certificate.gap, solution.certificate.upper
