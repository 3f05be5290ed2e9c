"""`certify`: proved bounds on the optimum of any convex CVXPY problem."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from flint import arb

from sglmg_cvx.errors import CertificationError, NoMinimizerError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.proof.balls.scalars import float_above, float_below, precision
from sglmg_cvx.reports import Report
from sglmg_cvx.solver.conic.bound_search import BoundSearch
from sglmg_cvx.solver.conic.compiled import Compiled, compile_problem
from sglmg_cvx.solver.conic.interrupts import interruptibly
from sglmg_cvx.solver.conic.restated import with_shared_expressions_named
from sglmg_cvx.solver.threads import quiet_and_serial


@dataclass(frozen=True, repr=False)
class ConeCertificate(Report):
    """Proved bounds on the optimum of a CVXPY problem.

    Attributes
    ----------
    lower, upper : float
        `lower <= optimum <= upper`. A bound that was not proved is infinite.
    gap : float
        At least the distance between the bounds before the objective's constant is added to them.
    relative_gap : float
        `gap / scale`, rounded up.
    scale : float
        The smaller size of the two bounds, or 1 if they enclose 0.
    radius : float
        No entry of a variable's value is further than this from an exactly feasible point, whose objective
        lies between the bounds. It is infinite if no feasible point was proved.
    """

    lower: float
    upper: float
    gap: float
    relative_gap: float
    scale: float
    radius: float

    def _lines(self) -> Iterator[str]:
        yield f"Certificate: {self.lower!r} <= optimum <= {self.upper!r}"
        yield f"gap {self.gap:.2g}, relative gap {self.relative_gap:.2g} (scale {self.scale:.6g})"
        if self.radius < math.inf:
            yield f"the variables are within {self.radius:.2g} of a feasible point"


def certify(problem: Any, tol: float = 1e-7) -> ConeCertificate:
    """Solve a convex CVXPY problem, and prove bounds on its optimum in ball arithmetic.

    The proof is about the cone program as CVXPY compiled it. The variables get their values, and the
    constraints their dual values, as from `problem.solve()`.

    Parameters
    ----------
    problem : cvxpy.Problem
        It follows CVXPY's rules of convexity, and compiles to zero, nonnegative, second-order, exponential
        and power cones, with at most 50,000 variables and 1,000,000 nonzero coefficients.
    tol : float
        The largest relative gap to accept.

    Returns
    -------
    ConeCertificate

    Raises
    ------
    InputError
        For integer variables, semidefinite cones, and atoms that CVXPY only approximates.
    NoMinimizerError
        If the problem is proved infeasible or unbounded.
    CertificationError
        If `tol` is not proved. Its `solution` is a `ConeCertificate` with the bounds that do hold.

    Examples
    --------
    >>> import cvxpy as cp, sglmg_cvx as sg
    >>> x = cp.Variable(4)
    >>> proved = sg.certify(cp.Problem(cp.Maximize(cp.sum(cp.entr(x))), [cp.sum(x) == 1]))
    >>> print(f"{proved.lower:.5f} {proved.upper:.5f}", x.value.round(3))  # log 4, at equal shares
    1.38629 1.38629 [0.25 0.25 0.25 0.25]
    """
    tol = number(tol, "tol", positive=True)
    with quiet_and_serial():
        compiled, search = _searched(problem, tol, stop_if_tilted=True)
        if search.may_be_tilted and not search.finished:
            compiled, search = _searched(with_shared_expressions_named(problem), tol)
    for variable in problem.variables():
        variable.value = None
    if search.lower > search.upper or (search.infeasible and search.x is not None):
        raise CertificationError("The proved bounds contradict each other, which is a fault in sglmg_cvx.")
    if search.infeasible:
        raise NoMinimizerError("The problem is proved infeasible: no point meets all of its constraints.")
    if search.unbounded:
        raise NoMinimizerError(
            "The problem is proved unbounded: its objective improves for ever along a ray."
        )
    if search.x is not None:
        compiled.set_values(problem, search.x, search.z)
    certificate = _certificate(compiled, search)
    if not certificate.relative_gap <= tol:
        raise CertificationError(
            f"A relative gap of {tol:g} was not proved (Clarabel: {search.status}): {certificate.lower!r} <= "
            f"optimum <= {certificate.upper!r}. {_advice(search)}",
            certificate,
            search.status,
        )
    return certificate


def _searched(problem: Any, tol: float, stop_if_tilted: bool = False) -> tuple[Compiled, BoundSearch]:
    compiled = compile_problem(problem)
    search = BoundSearch(compiled.program, compiled.constant, tol)
    interruptibly(lambda: search.run(stop_if_tilted))
    return compiled, search


def _certificate(compiled: Compiled, search: BoundSearch) -> ConeCertificate:
    with precision(128):
        lower = float_below(arb(search.lower) + compiled.constant)
        upper = float_above(arb(search.upper) + compiled.constant)
        gap = float_above(arb(search.upper) - search.lower)
        scale = 1.0 if lower <= 0 <= upper else min(abs(lower), abs(upper))
        relative_gap = float_above(arb(gap) / scale)
    if compiled.sign < 0:
        lower, upper = -upper, -lower
    return ConeCertificate(lower, upper, gap, relative_gap, scale, float(search.reach[compiled.shown].max()))


def _advice(search: BoundSearch) -> str:
    if search.rounded_columns and search.lower == -math.inf:
        return "Some columns are dependent to five digits or more, but not exactly. Centre them, or drop one."
    if search.rounded_equalities and search.x is None:
        return "Some equalities are dependent to five digits or more, but not exactly. Drop one of them."
    if search.x is None:
        return "No point was proved feasible."
    if search.lower == -math.inf:
        return "No bound was proved from the dual, as happens when the optimum is not attained."
    return "A larger tol may be reached."
