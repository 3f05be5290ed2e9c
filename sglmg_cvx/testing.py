"""What other people's test suites import. It needs no test framework."""

from __future__ import annotations

from typing import Any

from sglmg_cvx.checks.audit.verdict import audit
from sglmg_cvx.checks.duplicated import Duplicated, duplicate
from sglmg_cvx.checks.scorecard import Demands, Score, Scorecard, scorecard
from sglmg_cvx.datasets.reference.export import export_reference_problems
from sglmg_cvx.datasets.reference.reading import read_reference_problems
from sglmg_cvx.datasets.reference.suite import ReferenceProblem, reference_problems
from sglmg_cvx.solver.problem import Problem

__all__ = [
    "Duplicated",
    "ReferenceProblem",
    "Score",
    "Scorecard",
    "assert_optimal",
    "duplicate",
    "export_reference_problems",
    "read_reference_problems",
    "reference_problems",
    "scorecard",
]


def assert_optimal(
    problem: Problem,
    lam: Any,
    coef: Any = None,
    intercept: Any = None,
    *,
    coef_tol: float | None = None,
    same_support: bool = False,
    **options: Any,
) -> Any:
    """Raise an `AssertionError` that explains, unless `audit` proves the answer optimal.

    Parameters
    ----------
    problem, lam, coef, intercept
        As in `audit`, for one lam or a path.
    coef_tol : float, optional
        Also demand that no coefficient or intercept is further than this from our float64 optimum.
    same_support : bool
        Also demand that the same coefficients are exactly zero as in our float64 optimum.
    **options
        The other keywords of `audit`, such as `latent` and `tol`.

    Returns
    -------
    Audit or PathAudit
        What `audit` gave.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> from sglmg_cvx.testing import assert_optimal
    >>> problem = sg.Problem([[1, 0], [0, 1]], [4, 0], intercept=False)
    >>> assert_optimal(problem, 0.5, [3, 0], same_support=True).verdict
    'optimal'
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    demands = Demands.checked(coef_tol, same_support)
    report = audit(problem, lam, coef, intercept, **options)
    if not report.passed:
        raise AssertionError(f"The answer is not proved optimal.\n{report}")
    for complaint, single in demands.unmet(report):
        raise AssertionError(f"The objective passes, but {complaint}.\n{single}")
    return report
