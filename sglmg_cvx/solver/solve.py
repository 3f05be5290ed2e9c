"""Propose, refine, prove."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import CertificationError, InputError
from sglmg_cvx.model.arguments import number, vector
from sglmg_cvx.proof.certificate import certify_many
from sglmg_cvx.solver import starts
from sglmg_cvx.solver.conic import solve_conic
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.proposal import Proposal, propose, propose_precisely
from sglmg_cvx.solver.solution import Path, Solution
from sglmg_cvx.solver.threads import quiet_and_serial
from sglmg_cvx.solver.tracker import Fit, Tracker

METHODS = ("conic", "literal", "newton")
MOST_LAMS = 100_000
_FIRST_WORKING_SET = 10
_LOOSE, _TIGHT = 1e-4, 1e-8  # Clarabel's tolerance on the first working set, and otherwise


def solve(
    problem: Problem, lam: float, tol: float = 1e-12, method: str | None = None, start: Any = None
) -> Solution:
    """The optimum at lam, with a proved relative gap of at most `tol`.

    Every method ends in Newton refinement to full precision, and in the same proof.

    - "conic", the default, starts from Clarabel's solution of (6) on the groups that most violate
      Proposition 1 at the null model.
    - "literal" gives Clarabel all of (6).
    - "newton", the default with a `start` (a `Solution`, or coefficients), calls Clarabel only if the proof fails.

    Raises `NoMinimizerError` if there is proved to be no optimum, and `CertificationError`, which carries
    the best solution found, if the tolerance is not proved.
    """
    lam = number(lam, "lam")
    tol, method = _checked(problem, tol, method or ("conic" if start is None else "newton"))
    with quiet_and_serial():
        return _Search(problem, lam, tol).run(method, start)


def solve_path(
    problem: Problem,
    lams: Any = None,
    tol: float = 1e-12,
    method: str = "newton",
    *,
    n_lams: int = 50,
    min_ratio: float = 0.01,
) -> Path:
    """A certified solution for each lam, in the order given; by default, for `lambda_grid`."""
    tol, method = _checked(problem, tol, method)
    if lams is None:
        lams = lambda_grid(problem, n_lams, min_ratio)
    values = vector(
        list(lams) if isinstance(lams, Iterator) else lams, "lams", None, "entry", nonnegative=True
    )
    if not 0 < len(values) <= MOST_LAMS:
        raise InputError(f"lams must hold from 1 to {MOST_LAMS:,} values; got {len(values):,}.")
    falling = np.unique(values)[::-1].tolist()
    with quiet_and_serial():
        found = _follow(problem, [lam for lam in falling if lam > 0], tol) if method == "newton" else {}
        for lam in falling:
            if lam not in found:
                found[lam] = _Search(problem, lam, tol).run(method, None)
    return Path(tuple(found[lam] for lam in values.tolist()))


def lambda_grid(problem: Problem, n_lams: int = 50, min_ratio: float = 0.01) -> Array:
    """Values evenly spaced on the log scale, from `lambda_max` down to `min_ratio` of it."""
    if not isinstance(n_lams, Integral) or not 0 < int(n_lams) <= MOST_LAMS:
        raise InputError(f"n_lams must be a whole number from 1 to {MOST_LAMS:,}; got {n_lams!r}.")
    if number(min_ratio, "min_ratio", positive=True) > 1:
        raise InputError(f"min_ratio must be at most 1; got {min_ratio}.")
    if problem.lambda_max == math.inf:
        raise InputError(
            "lams must be given: no null model has eta < 0 on every row, so lambda_max is infinite."
        )
    return problem.lambda_max * np.geomspace(1, min_ratio, n_lams if problem.lambda_max else 1)


def _checked(problem: Problem, tol: float, method: str) -> tuple[float, str]:
    if not isinstance(problem, Problem):
        raise InputError(f"problem must be a Problem(X, y, graph); got {type(problem).__name__}.")
    if method not in METHODS:
        raise InputError(f"method must be 'conic', 'literal' or 'newton'; got {method!r}.")
    return number(tol, "tol", positive=True), method


def _prove(
    problem: Problem, lams: Sequence[float], proposals: Sequence[Proposal], status: str | None = None
) -> list[Solution]:
    points, witnesses = [x.point for x in proposals], [x.witness for x in proposals]
    bits = max((x.bits for x in proposals if x.bits), default=None)
    certificates = certify_many(problem.data, lams, points, witnesses, problem.null_model.scale, bits)
    return [
        Solution(problem, *row, status) for row in zip(lams, points, witnesses, certificates, strict=True)
    ]


def _follow(problem: Problem, falling: list[float], tol: float) -> dict[float, Solution]:
    """The solutions that Newton alone gets proved. The proofs share their matrix products."""
    if not falling:
        return {}
    null, design, tracker = problem.null_model, problem.design(1.0), starts.from_null(problem, falling[0])
    fits: dict[float, Fit] = {}
    for lam in falling:
        fit = null.fit if null.fit is not None and lam >= null.lambda_max else tracker.fit(lam)
        if fit.converged:
            fits[lam] = fit
        else:
            tracker = starts.from_null(problem, lam)
    first = _prove(problem, list(fits), [propose(design, fit) for fit in fits.values()])
    found = {x.lam: x for x in first if x.certificate.relative_gap <= tol}
    hard = [lam for lam in fits if lam not in found]
    if hard:
        second = _prove(
            problem, hard, [propose_precisely(design, lam, fits[lam], null.deviance) for lam in hard]
        )
        found |= {x.lam: x for x in second if x.certificate.relative_gap <= tol}
    return found


class _Search:
    """One lam: try starts in turn, and keep the best that the proof has seen."""

    def __init__(self, problem: Problem, lam: float, tol: float) -> None:
        self.problem, self.lam, self.tol = problem, lam, tol
        self.status: str | None = None
        self.best: Solution | None = None
        self.obstacle: str | None = None
        self._examined = False

    def run(self, method: str, start: Any) -> Solution:
        for fit, coordinates in self._fits(method, start):
            design = self.problem.design(coordinates)
            self._consider(propose(design, fit))
            if fit.converged and not (self._proved or self.obstacle):
                self._consider(propose_precisely(design, coordinates, fit, self.problem.null_model.deviance))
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
        (solution,) = _prove(self.problem, [self.lam], [proposal], self.status)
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
            tracker = self._clarabel(problem.data.roles(lam).ids, _TIGHT)
        elif method == "conic":
            most = _FIRST_WORKING_SET if start is None and null.fit is not None else None
            tracker = self._clarabel(starts.worst_violators(tracker, lam, most), _LOOSE)
        yield tracker.fit(lam), lam
        if method != "newton" or start is not None:
            tracker = starts.from_null(problem, lam)
            yield tracker.fit(lam), lam
        yield self._clarabel(starts.worst_violators(tracker, lam), _TIGHT).fit(lam), lam

    def _clarabel(self, groups: Array, tolerance: float) -> Tracker:
        answer = solve_conic(self.problem.data, self.lam, np.sort(groups), tolerance)
        self.status = answer.status
        return starts.from_clarabel(self.problem, self.lam, answer, tolerance)


def _rank(solution: Solution) -> tuple[float, float]:
    return solution.certificate.gap, solution.certificate.upper
