"""Is another solver's answer right, how wrong is it, and why?"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers, answers_from, is_path
from sglmg_cvx.checks.audit.excess import Excess
from sglmg_cvx.checks.audit.nearest_optimum import nearest_optimum
from sglmg_cvx.checks.audit.optimum import optima_of
from sglmg_cvx.checks.audit.references import references
from sglmg_cvx.checks.diagnosis.diagnose import diagnose
from sglmg_cvx.checks.propositions.gradient import without_invariants
from sglmg_cvx.checks.report import Audit, Diagnosis, PathAudit
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.solver.threads import quiet_and_serial

_CELLS_PER_BATCH = 1_000_000
_NOT_FINITE = Diagnosis(
    ("not finite",),
    "the answer holds NaN or an infinity, as when a solver diverges.",
    conditions=("domain: every number of an answer must be finite",),
)


def audit(
    problem: Problem,
    lam: Any,
    coef: Any = None,
    intercept: Any = None,
    *,
    latent: Any = None,
    tol: float = 1e-8,
    l1_ratio: float = 1.0,
    ridge_factors: Any = None,
    standardize: bool = False,
    reference: Any = None,
) -> Any:
    """Prove how far another solver's answer is from the optimum, and say why if it is too far.

    Parameters
    ----------
    problem : Problem
        What the solver was meant to solve.
    lam : float or sequence
        For a sequence, `coef`, `intercept` and `latent` have one row per lam.
    coef : array, dict, Series or DataFrame
        One value per column, in order or by name; of shape (p, K) with K responses or classes.
    intercept : float or array
        0 if left out.
    latent : array or matrix
        The parts W, as the coefficients of ``X[:, problem.groups.members]`` or as a matrix with a row per
        group. They are judged by the objective of (7), so a wasteful decomposition counts as excess.
    tol : float
        The largest excess objective that passes, as a share of the optimum's size.
    l1_ratio : float
        Below 1, the elastic net: the norm gets ``lam * l1_ratio``, and a ridge term the rest of each lam.
    ridge_factors : sequence, optional
        In place of `l1_ratio`: what the problem's ridge term is multiplied by at each lam.
    standardize : bool
        Whether the solver penalised columns of unit variance, and scaled its coefficients back.
    reference : Solution, Path, Audit or PathAudit, optional
        Of this same problem, at these lams. It spares solving again, as for a solver's iterates.

    Returns
    -------
    Audit or PathAudit
        The second for a sequence of lams. It is true if every answer passed.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> problem = sg.Problem([[1, 0], [0, 1]], [4, 0], intercept=False)
    >>> sg.audit(problem, 0.5, [3, 0]).verdict, sg.audit(problem, 0.5, [2.9, 0]).verdict
    ('optimal', 'suboptimal')
    """
    given, tol = answers_from(problem, lam, coef, intercept, latent), number(tol, "tol", positive=True)
    answers, solutions = references(problem, given, l1_ratio, ridge_factors, standardize, reference)
    norm_solver = NormSolver(solutions[0].problem.data.penalty)
    excess = np.full((2, len(answers)), math.inf)
    with quiet_and_serial():
        for rows in _batches(answers, solutions):
            excess[:, rows] = Excess(norm_solver, answers[rows], [solutions[i] for i in rows]).bounds(tol)
        audits = [
            _compared(
                norm_solver, answers[[i]], solutions[i], float(given.lams[i]), tol, *excess[:, i].tolist()
            )
            for i in range(len(answers))
        ]
    failed, finite = np.array([not report.passed for report in audits]), answers.finite
    rows = np.flatnonzero(failed & finite)
    shared = cache(partial(diagnose, answers[rows], [audits[i] for i in rows]))
    for i in np.flatnonzero(failed):
        audits[i]._explain_with(shared if finite[i] else lambda: _NOT_FINITE)
    return PathAudit(tuple(audits)) if is_path(lam) else audits[0]


def _batches(answers: Answers, solutions: Sequence[Solution]) -> Iterator[Array]:
    """The finite answers, few enough at a time for their balls to fit in memory."""
    data, rows = solutions[0].problem.data, np.flatnonzero(answers.finite)
    size = max(1, _CELLS_PER_BATCH // (len(data.penalty.groups.members) + data.design.shape[0]))
    yield from (rows[start : start + size] for start in range(0, len(rows), size))


def _compared(
    norm_solver: NormSolver,
    answer: Answers,
    solution: Solution,
    lam: float,
    tol: float,
    lower: float,
    upper: float,
) -> Audit:
    problem, (optimum,) = solution.problem, optima_of([solution])
    passes, fails = optimum.allowed(tol)
    verdict = "optimal" if upper <= passes else "suboptimal" if lower > fails else "undecided"
    if verdict == "optimal":
        solution = nearest_optimum(norm_solver, answer, solution)

    data, ours = problem.data, solution.point
    moved = data.design.times(answer.coef[0] - ours.coef) + (answer.intercepts[0] - ours.intercept)
    intercept, coef = problem.unflattened(answer.intercepts[0], answer.coef[0])
    shift = np.atleast_1d(intercept - solution.intercept)
    if problem.classes is not None:  # only differences between the classes' intercepts mean anything
        shift = shift - shift.mean()

    def named(mask: Array) -> tuple[Any, ...]:
        return tuple(problem.feature_names[k] for k in np.unique(mask.nonzero()[0]))

    return Audit(
        lam=lam,
        verdict="invalid" if lower == math.inf else verdict,
        tol=tol,
        excess_lower=lower,
        excess_upper=upper,
        size=optimum.sizes[0],
        allowed=passes,
        coef_error=float(np.abs(coef - solution.coef).max()),
        intercept_error=float(np.abs(shift).max()),
        eta_error=float(np.abs(without_invariants(data, moved, data.v)).max()),
        wrongly_zero=named((coef == 0) & (solution.coef != 0)),
        wrongly_nonzero=named((np.abs(coef) > 0) & (solution.coef == 0)),
        reference=solution,
    )
