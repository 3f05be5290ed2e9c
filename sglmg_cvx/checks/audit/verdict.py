"""Is another solver's answer right, how wrong is it, and why?"""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from sglmg_cvx.checks.answers import Answers, answers_from, is_path
from sglmg_cvx.checks.audit.excess import Excess
from sglmg_cvx.checks.audit.nearest_optimum import nearest_optimum
from sglmg_cvx.checks.diagnosis.diagnose import diagnose
from sglmg_cvx.checks.report import Audit, Diagnosis, PathAudit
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
) -> Any:
    """Judge an answer at one lam, giving an `Audit`, or at each of several, giving a `PathAudit`.

    Parameters
    ----------
    lam : a number, or a sequence. For a sequence, the other arguments have one row per lam.
    coef : one value per column, in order or by name.
    intercept : 0 if left out.
    latent : the parts W, as the coefficients of `X[:, problem.groups.members]` or as a matrix with a row
        per group. They are judged by the objective of (7), so a wasteful decomposition counts as excess.
    tol : the largest excess objective that passes, as a share of the certificate's scale.
    """
    answers, tol = answers_from(problem, lam, coef, intercept, latent), number(tol, "tol", positive=True)
    optima, norm_solver = solve_path(problem, answers.lams).solutions, NormSolver(problem.data)
    lower, upper = np.full((2, len(answers)), math.inf)
    finite = np.flatnonzero(answers.finite)
    size = max(1, _CELLS_PER_BATCH // (len(problem.groups.members) + len(problem.y)))
    with quiet_and_serial():
        for rows in (finite[start : start + size] for start in range(0, len(finite), size)):
            excess = Excess(norm_solver, answers[rows], [optima[i] for i in rows])
            lower[rows], upper[rows] = excess.bounds(tol)
        audits = [
            _compared(norm_solver, answers[i : i + 1], optima[i], tol, float(lower[i]), float(upper[i]))
            for i in range(len(answers))
        ]
        failed = [i for i in finite if not audits[i].passed]
        diagnosis = diagnose(norm_solver, answers[failed], [audits[i] for i in failed]) if failed else None
    for i in np.flatnonzero([not report.passed for report in audits]):
        audits[i] = replace(audits[i], diagnosis=diagnosis if i in finite else _NOT_FINITE)
    return PathAudit(tuple(audits)) if is_path(lam) else audits[0]


def _verdict(lower: float, upper: float, tol: float, scale: float) -> str:
    allowed = Fraction(tol) * Fraction(scale)
    if lower == math.inf:
        return "invalid"
    return "optimal" if upper <= allowed else "suboptimal" if lower > allowed else "undecided"


def _compared(
    norm_solver: NormSolver, answer: Answers, optimum: Solution, tol: float, lower: float, upper: float
) -> Audit:
    verdict, coef, X = (
        _verdict(lower, upper, tol, optimum.certificate.scale),
        answer.coef[0],
        norm_solver.data.X,
    )
    if verdict == "optimal":
        optimum = nearest_optimum(norm_solver, answer, optimum)
    moved, shift = coef - optimum.coef, answer.intercepts[0] - optimum.intercept
    errors = (float(np.abs(error).max()) for error in (moved, shift, X @ moved + shift))
    wrong = ((coef == 0) & (optimum.coef != 0), (np.abs(coef) > 0) & (optimum.coef == 0))
    names = (tuple(optimum.problem.feature_names[k] for k in np.flatnonzero(mask)) for mask in wrong)
    return Audit(verdict, tol, lower, upper, *errors, *names, optimum)  # type: ignore[call-arg, arg-type]
