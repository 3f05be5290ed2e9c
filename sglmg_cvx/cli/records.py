"""The parts of the stored results that several commands share."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from sglmg_cvx.cli.output import Table
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution


def problem_record(problem: Problem, labels: list[str] | None) -> dict[str, Any]:
    return {
        "family": str(problem.family),
        "labels": labels,
        "n_rows": len(problem.y),
        "features": [str(name) for name in problem.feature_names],
        "n_groups": len(problem.groups),
        "left_out": [str(name) for name in problem.left_out],
    }


def settings_record(model: Any) -> dict[str, Any]:
    return {"standardize": model.standardize, "l1_ratio": model.l1_ratio, "adaptive": model.adaptive}


def fit_record(solution: Solution, lam: float, intercept: float, coef: np.ndarray) -> dict[str, Any]:
    """`lam` as the user gives it, before `l1_ratio` splits it; `intercept` and `coef` in the data's units."""
    return {
        "lam": lam,
        "objective": solution.objective,
        "intercept": intercept,
        "coef": coef,
        "active_groups": [str(name) for name in solution.active_group_names],
        "certificate": asdict(solution.certificate),
    }


def coefficient_table(problem: Problem, headers: list[str], intercepts: Any, coefs: Any) -> Table:
    """As R's `coef()` lays it out, which is what `audit` reads: the intercept first, a column per fit."""
    columns = np.column_stack([intercepts, coefs])
    return {
        "name": ["(Intercept)", *map(str, problem.feature_names)],
        **dict(zip(headers, columns, strict=True)),
    }
