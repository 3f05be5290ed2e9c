"""What other people's test suites import. It needs no test framework."""

from __future__ import annotations

from typing import Any

from sglmg_cvx.checks.audit.verdict import audit
from sglmg_cvx.checks.duplicated import Duplicated, duplicate
from sglmg_cvx.checks.report import PathAudit
from sglmg_cvx.checks.scorecard import Score, Scorecard, scorecard
from sglmg_cvx.datasets.reference.export import export_reference_problems
from sglmg_cvx.datasets.reference.suite import ReferenceProblem, reference_problems
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.solver.problem import Problem

__all__ = [
    "Duplicated",
    "ReferenceProblem",
    "Score",
    "Scorecard",
    "assert_optimal",
    "duplicate",
    "export_reference_problems",
    "reference_problems",
    "scorecard",
]


def assert_optimal(
    problem: Problem,
    lam: Any,
    coef: Any = None,
    intercept: Any = None,
    *,
    latent: Any = None,
    tol: float = 1e-8,
    coef_tol: float | None = None,
    same_support: bool = False,
) -> Any:
    """Raise an `AssertionError` that explains, unless the answer's relative excess is proved at most `tol`.

    The arguments are those of `audit`, for one lam or a path, and so is the result. Two more demands compare
    the answer with our float64 optimum: `coef_tol` on the largest absolute error of a coefficient or the
    intercept, and `same_support` on which coefficients are exactly zero.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    most = None if coef_tol is None else number(coef_tol, "coef_tol")
    report = audit(problem, lam, coef, intercept, latent=latent, tol=tol)
    if not report.passed:
        raise AssertionError(f"The answer is not proved optimal.\n{report}")
    for single in report if isinstance(report, PathAudit) else [report]:
        if most is not None and not max(single.coef_error, single.intercept_error) <= most:
            raise AssertionError(f"The objective passes, but an error exceeds coef_tol = {most:g}.\n{single}")
        if same_support and (single.wrongly_zero or single.wrongly_nonzero):
            raise AssertionError(f"The objective passes, but the support differs.\n{single}")
    return report
