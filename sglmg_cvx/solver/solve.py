"""`solve` and `solve_path`: propose, refine, prove."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import CertificationError, InputError
from sglmg_cvx.inputs.arguments import choice, fraction, instance, number, vector, whole_number
from sglmg_cvx.solver.path_following import follow
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.search import Search
from sglmg_cvx.solver.solution import Path, Solution
from sglmg_cvx.solver.threads import quiet_and_serial

METHODS = ("conic", "literal", "newton")
MOST_LAMS = 100_000
SMALLEST_SIZE = 1e-100  # of a column or a ridge term; below it, products of them underflow


def solve(
    problem: Problem, lam: float, tol: float = 1e-12, method: str | None = None, start: Any = None
) -> Solution:
    """The optimum at lam, with a proved relative gap of at most `tol`.

    Every method ends in Newton refinement to full precision, and in the same proof.

    Parameters
    ----------
    problem : Problem
        The data, the loss and the penalty.
    lam : float
        The factor on the penalty, at least 0.
    tol : float
        The largest relative gap that is accepted.
    method : {"conic", "literal", "newton"}
        The start. "literal" gives Clarabel all of (6), and "newton" calls it only if the proof fails. The
        default, "conic", is "literal" on a small problem and "newton" on a large one or with a `start`.
    start : Solution or array
        An earlier solution, or coefficients, from which Newton begins.

    Returns
    -------
    Solution
        The point, with exact zeros, and its certificate.

    Raises
    ------
    NoMinimizerError
        If there is proved to be no optimum.
    CertificationError
        If the tolerance is not proved. It carries the best solution found.

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> problem = sg.Problem(2 * np.eye(4), [6.0, -4.0, 1.0, 0.0], intercept=False)
    >>> sg.solve(problem, 1.0).coef.round(12)
    array([ 2., -1.,  0.,  0.])
    """
    lam = number(lam, "lam")
    tol, method = _checked(problem, tol, method or ("conic" if start is None else "newton"))
    with quiet_and_serial(), _blaming_underflow(problem):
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

    Parameters
    ----------
    problem : Problem
        The data, the loss and the penalty.
    lams : sequence of float
        In any order, with repeats if you like.
    tol, method
        As in `solve`. With "newton", each lam starts from the solution at the one above it.
    n_lams, min_ratio
        As in `lambda_grid`, if `lams` is not given.
    ridge_factors : sequence of float
        One for each lam. The problem's ridge term is multiplied by each in turn, as along an elastic net's
        path. Each solution's `problem` then has that ridge term.

    Returns
    -------
    Path
        One solution for each lam.

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> problem = sg.Problem(2 * np.eye(4), [6.0, -4.0, 1.0, 0.0], intercept=False)
    >>> np.count_nonzero(sg.solve_path(problem, [4.0, 2.5, 1.0]).coefs, axis=1).tolist()
    [0, 1, 2]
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
    with quiet_and_serial(), _blaming_underflow(problem):
        steps = [(problems[factor], lam) for lam, factor in falling]
        found = follow(steps, tol, method)
    return Path(tuple(found[problems[factor], lam] for lam, factor in asked))


def lambda_grid(problem: Problem, n_lams: int = 50, min_ratio: float = 0.01) -> Array:
    """Values evenly spaced on the log scale, from `lambda_max` down to `min_ratio` of it.

    Parameters
    ----------
    problem : Problem
        Its `lambda_max` is the first value.
    n_lams : int
        How many values. If `lambda_max` is 0, there is only that one.
    min_ratio : float
        The last value over the first.

    Returns
    -------
    array
        The values, from the largest down.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> sg.lambda_grid(sg.Problem([[1.0], [-1.0]], [2.0, -2.0]), 3).round(9).tolist()
    [2.0, 0.2, 0.02]
    """
    n_lams = whole_number(n_lams, "n_lams", least=1, most=MOST_LAMS)
    min_ratio = fraction(min_ratio, "min_ratio", positive=True)
    if problem.lambda_max == math.inf:
        raise InputError(
            "lams must be given: no null model has eta < 0 on every row, so lambda_max is infinite."
        )
    return problem.lambda_max * np.geomspace(1, min_ratio, n_lams if problem.lambda_max else 1)


@contextmanager
def _blaming_underflow(problem: Problem) -> Iterator[None]:
    """Numbers this small often do no harm, so they are refused only once a proof has failed."""
    try:
        yield
    except CertificationError as error:
        largest = abs(problem.X).max(axis=0)
        largest = largest.toarray().ravel() if sparse.issparse(largest) else largest
        for name, sizes in (("X", largest), ("ridge", problem.ridge)):
            for k in np.flatnonzero((sizes > 0) & (sizes < SMALLEST_SIZE))[:1]:
                raise InputError(
                    f"{name} must be zero or reach {SMALLEST_SIZE:g} in size on each column; column "
                    f"{problem.feature_names[k]!r} reaches only {sizes[k]:.2g}, and no fit was proved. "
                    "Change its units."
                ) from error
        raise


def _checked(problem: Problem, tol: float, method: str) -> tuple[float, str]:
    instance(problem, "problem", Problem, "a Problem(X, y, graph)")
    return number(tol, "tol", positive=True), choice(method, "method", METHODS)
