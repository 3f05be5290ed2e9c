"""Clarabel at the tight tolerances that the two conic estimators need."""

from __future__ import annotations

import cvxpy as cp

from sglmg_cvx.solver.conic.clarabel import run_clarabel


def found_point(model: cp.Problem) -> bool:
    """Solve, and say whether the variables hold a point. Only a proof can say how good it is."""
    run_clarabel(model, 1e-12)
    return all(variable.value is not None for variable in model.variables())
