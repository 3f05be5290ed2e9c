"""`solve` and `solve_path`: propose, refine, prove."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import choice, fraction, instance, number, vector, whole_number
from sglmg_cvx.solver.path_following import follow
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.search import Search
from sglmg_cvx.solver.solution import Path, Solution
from sglmg_cvx.solver.threads import quiet_and_serial

METHODS = ("conic", "literal", "newton")
MOST_LAMS = 100_000


def solve(
    problem: Problem, lam: float, tol: float = 1e-12, method: str | None = None, start: Any = None
) -> Solution:
    """The optimum at lam, with a proved relative gap of at most `tol`.

    Every method ends in Newton refinement to full precision, and in the same proof.

    - "conic", the default, is "literal" on a small problem and "newton" on a large one.
      `solution.method` says which start was used.
    - "literal" gives Clarabel all of (6).
    - "newton", the default with a `start` (a `Solution`, or coefficients), calls Clarabel only if the
      proof fails.

    Raises `NoMinimizerError` if there is proved to be no optimum, and `CertificationError`, which carries
    the best solution found, if the tolerance is not proved.
    """
    lam = number(lam, "lam")
    tol, method = _checked(problem, tol, method or ("conic" if start is None else "newton"))
    with quiet_and_serial():
        return Search(problem, lam, tol).run(method, start)


def solve_path(
    problem: Problem,
    lams: Any = None,
    tol: float = 1e-12,
    method: str = "newton",
    *,
    n_lams: int = 50,
    min_ratio: float = 0.01,
    ridge_factors: Any = None,
) -> Path:
    """A certified solution for each lam, in the order given; by default, for `lambda_grid`.

    With `ridge_factors`, one for each lam, the problem's ridge term is multiplied by each in turn, as along
    an elastic net's path. Each solution's `problem` then has that ridge term.
    """
    tol, method = _checked(problem, tol, method)
    if lams is None:
        lams = lambda_grid(problem, n_lams, min_ratio)
    values = vector(
        list(lams) if isinstance(lams, Iterator) else lams, "lams", None, "entry", nonnegative=True
    )
    if not 0 < len(values) <= MOST_LAMS:
        raise InputError(f"lams must hold from 1 to {MOST_LAMS:,} values; got {len(values):,}.")
    factors = np.ones(len(values))
    if ridge_factors is not None:
        factors = vector(ridge_factors, "ridge_factors", len(values), "lam", nonnegative=True)
    asked = list(zip(values.tolist(), factors.tolist(), strict=True))
    problems = {factor: problem.with_ridge_times(factor) for factor in set(factors.tolist())}
    falling = sorted(set(asked), reverse=True)
    with quiet_and_serial():
        steps = [(problems[factor], lam) for lam, factor in falling]
        followed = follow(steps, tol) if method == "newton" else {}
        found = {
            key: followed.get(step) or Search(*step, tol).run(method, None)
            for key, step in zip(falling, steps, strict=True)
        }
    return Path(tuple(found[key] for key in asked))


def lambda_grid(problem: Problem, n_lams: int = 50, min_ratio: float = 0.01) -> Array:
    """Values evenly spaced on the log scale, from `lambda_max` down to `min_ratio` of it."""
    n_lams = whole_number(n_lams, "n_lams", least=1, most=MOST_LAMS)
    min_ratio = fraction(min_ratio, "min_ratio", positive=True)
    if problem.lambda_max == math.inf:
        raise InputError(
            "lams must be given: no null model has eta < 0 on every row, so lambda_max is infinite."
        )
    return problem.lambda_max * np.geomspace(1, min_ratio, n_lams if problem.lambda_max else 1)


def _checked(problem: Problem, tol: float, method: str) -> tuple[float, str]:
    instance(problem, "problem", Problem, "a Problem(X, y, graph)")
    return number(tol, "tol", positive=True), choice(method, "method", METHODS)
