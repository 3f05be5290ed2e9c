"""Is another solver's answer right, how wrong is it, and why?"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from sglmg_cvx.checks.answers import Answers, answers_from, is_path
from sglmg_cvx.checks.audit.excess import Excess
from sglmg_cvx.checks.audit.nearest_optimum import nearest_optimum
from sglmg_cvx.checks.audit.optimum import optima_of
from sglmg_cvx.checks.diagnosis.diagnose import diagnose
from sglmg_cvx.checks.report import Audit, Diagnosis, PathAudit
from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.solver.solve import solve_path
from sglmg_cvx.solver.threads import quiet_and_serial

_CELLS_PER_BATCH = 1_000_000
_NOT_FINITE = Diagnosis(("not finite",), "the answer holds NaN or an infinity, as when a solver diverges.")


def audit(
    problem: Problem,
    lam: Any,
    coef: Any = None,
    intercept: Any = None,
    *,
    latent: Any = None,
    tol: float = 1e-8,
    reference: Any = None,
) -> Any:
    """Judge an answer at one lam, giving an `Audit`, or at each of several, giving a `PathAudit`."""
    answers, tol = answers_from(problem, lam, coef, intercept, latent), number(tol, "tol", positive=True)
    solutions, norm_solver = _solutions(problem, answers, reference), NormSolver(problem.data)
    lower, upper = np.full((2, len(answers)), math.inf)
    finite = np.flatnonzero(answers.finite)
    size = max(1, _CELLS_PER_BATCH // (len(problem.groups.members) + len(problem.y)))
    with quiet_and_serial():
        for rows in (finite[start : start + size] for start in range(0, len(finite), size)):
            excess = Excess(norm_solver, answers[rows], [solutions[i] for i in rows])
            lower[rows], upper[rows] = excess.bounds(tol)
        audits = [
            _compared(norm_solver, answers[i : i + 1], solutions[i], tol, float(lower[i]), float(upper[i]))
            for i in range(len(answers))
        ]
    failed = [i for i in finite if not audits[i].passed]
    shared = cache(partial(diagnose, norm_solver, answers[failed], [audits[i] for i in failed]))
    for i in np.flatnonzero([not report.passed for report in audits]):
        audits[i]._explain_with(shared if answers.finite[i] else lambda: _NOT_FINITE)
    return PathAudit(tuple(audits)) if is_path(lam) else audits[0]


def _solutions(problem: Problem, answers: Answers, reference: Any) -> Sequence[Solution]:
    if reference is None:
        return solve_path(problem, answers.lams).solutions
    given: list[Any] = [
        getattr(x, "reference", x) for x in (reference if isinstance(reference, Sequence) else [reference])
    ]
    if not all(isinstance(x, Solution) and x.problem is problem for x in given):
        raise InputError(
            "reference must be a solution, a path or an earlier audit of this same Problem object; got "
            f"{type(reference).__name__}. Leave it out, or pass solve(problem, lam)."
        )
    by_lam = {x.lam: x for x in given}
    for lam in set(answers.lams.tolist()) - set(by_lam):
        raise InputError(f"reference must hold a solution at each lam; it has none at {lam!r}.")
    return [by_lam[lam] for lam in answers.lams]


def _compared(
    norm_solver: NormSolver, answer: Answers, solution: Solution, tol: float, lower: float, upper: float
) -> Audit:
    problem, coef = solution.problem, answer.coef[0]
    (optimum,) = optima_of(problem.data, [solution])
    passes, fails = optimum.allowed(tol)
    verdict = "optimal" if upper <= passes else "suboptimal" if lower > fails else "undecided"
    if verdict == "optimal":
        solution = nearest_optimum(norm_solver, answer, solution)
    moved, shift = coef - solution.coef, answer.intercepts[0] - solution.intercept
    names = problem.feature_names
    return Audit(
        verdict="invalid" if lower == math.inf else verdict,
        tol=tol,
        excess_lower=lower,
        excess_upper=upper,
        size=optimum.sizes()[0],
        allowed=passes,
        coef_error=float(np.abs(moved).max()),
        intercept_error=float(np.abs(shift).max()),
        eta_error=float(np.abs(problem.data.X @ moved + shift).max()),
        wrongly_zero=tuple(names[k] for k in np.flatnonzero((coef == 0) & (solution.coef != 0))),
        wrongly_nonzero=tuple(names[k] for k in np.flatnonzero((np.abs(coef) > 0) & (solution.coef == 0))),
        reference=solution,
    )
