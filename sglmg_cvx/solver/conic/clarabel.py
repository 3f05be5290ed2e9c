"""The package's one call of Clarabel.

`cvxpy.Problem.solve` is not used. It warns, which only a process-wide filter could silence, and it cannot
be interrupted.
"""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, NamedTuple

import clarabel
import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.solver.conic.interrupts import interruptibly, is_abandoned

FAILED = "solver_error"
_MANY_NONZEROS = 50_000  # from here on Clarabel may choose its supernodal factorisation, several times faster
# Clarabel's statuses under CVXPY's names. Any other is a failure.
_STATUSES = {
    "Solved": "optimal",
    "AlmostSolved": "optimal_inaccurate",
    "InsufficientProgress": "optimal_inaccurate",  # a stalled point is often start enough
    "MaxIterations": "user_limit",
    "PrimalInfeasible": "infeasible",
    "AlmostPrimalInfeasible": "infeasible_inaccurate",
    "DualInfeasible": "unbounded",
    "AlmostDualInfeasible": "unbounded_inaccurate",
}


class Outcome(NamedTuple):
    """Clarabel's status, which is not evidence, and its last iterate."""

    status: str
    x: Array
    s: Array
    z: Array

    @property
    def has_point(self) -> bool:
        return self.status.startswith(("optimal", "user_limit")) and bool(np.isfinite(self.x).all())


def call_clarabel(
    P: Any, c: Array, A: Any, b: Array, cones: list[Any], tol: float, **options: Any
) -> Outcome:
    """Minimise x'Px / 2 + c'x subject to Ax + s = b, with s in the cones. P may be None."""
    P = sparse.csc_array((len(c), len(c))) if P is None else sparse.triu(P, format="csc")
    failure = Outcome(FAILED, np.full(len(c), np.nan), np.full(len(b), np.nan), np.full(len(b), np.nan))
    finite = all(np.isfinite(values).all() for values in (P.data, c, A.data)) and not np.isnan(b).any()
    if not (finite and len(c)):
        return failure
    settings = clarabel.DefaultSettings()
    factorisation = "qdldl" if A.nnz < _MANY_NONZEROS else "auto"
    defaults = {"verbose": False, "direct_solve_method": factorisation, "max_threads": 1}
    for name, value in (
        defaults | dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), tol) | options
    ).items():
        setattr(settings, name, value)

    def solve() -> Any:
        solver = clarabel.DefaultSolver(P, c, sparse.csc_array(A), b, cones, settings)
        solver.set_termination_callback(lambda _: is_abandoned())
        return solver.solve()

    try:
        found = interruptibly(solve)
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # a failed assertion in Rust; it cannot be imported
            return failure
        raise
    status = _STATUSES.get(str(found.status), FAILED)
    return Outcome(status, np.array(found.x), np.array(found.s), np.array(found.z))


def run_clarabel(model: Any, tol: float, **options: Any) -> str:
    """Solve a CVXPY problem of our own, and return the status. Without a point, its variables hold None."""
    import cvxpy as cp
    from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import dims_to_solver_cones

    for variable in model.variables():
        variable.value = None
    try:
        compiled, chain, inverse = model.get_problem_data(cp.CLARABEL, solver_opts={})
    except (cp.DCPError, ValueError):  # a constant overflowed
        return FAILED
    cones = dims_to_solver_cones(compiled["dims"])
    outcome = call_clarabel(
        compiled.get("P"), compiled["c"], compiled["A"], compiled["b"], cones, tol, **options
    )
    if outcome.has_point:
        set_values(model, chain, inverse, outcome.x, outcome.z)
    return outcome.status


def set_values(model: Any, chain: Any, inverse: Any, x: Array, z: Array) -> None:
    """Give a compiled problem's variables and constraints the values that x and z stand for."""
    answer = SimpleNamespace(status="Solved", x=x, z=z, obj_val=0.0, solve_time=0.0, iterations=0)
    with np.errstate(all="ignore"):
        model.unpack(chain.invert(answer, inverse))
