"""Clarabel at the tight tolerances that the two conic estimators need."""

from __future__ import annotations

import warnings

import cvxpy as cp

_TOLERANCES = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-12)


def found_point(model: cp.Problem, **settings: float) -> bool:
    """Solve, and say whether the variables hold a point. Only a proof can say how good it is."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        try:
            model.solve(
                cp.CLARABEL, direct_solve_method="qdldl", accept_unknown=True, **_TOLERANCES, **settings
            )
        except cp.SolverError:
            return False
    return all(variable.value is not None for variable in model.variables())
