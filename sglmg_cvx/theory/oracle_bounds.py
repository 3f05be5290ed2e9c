"""Theorem 5's bounds, as printed and as its proof supports them. They are diagnostics, not certificates."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.pickling import Stored
from sglmg_cvx.reports import Report
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.theory.arguments import usable_groups
from sglmg_cvx.theory.estimation import (
    EstimationErrors,
    checked_coef,
    checked_covariance,
    errors_of,
    problem_of,
)
from sglmg_cvx.theory.scope import CANONICAL, beyond_the_paper, refuse
from sglmg_cvx.theory.sparsest import k_g_above
from sglmg_cvx.theory.structure import A4Check, check_a4

_LEAST_A = math.sqrt(2)


@dataclass(frozen=True)
class OracleConstants(Stored):
    """Theorem 5's constants, under the paper's names. `mu`, `C` and `C_Kb` are None unless given."""

    n: int
    p: int
    n_max: int
    d_min: float
    K: float
    b: float
    k_g: float
    kappa: float
    A: float
    mu: float | None
    C: float | None
    C_Kb: float | None

    @property
    def epsilon_n(self) -> float:
        return 1 / self.n

    @property
    def a(self) -> float:
        return 8 * self.b + self.epsilon_n

    @property
    def delta_n(self) -> float:
        return 2 * self.a + self.b

    @property
    def reach(self) -> float:
        """The largest `|eta|` of a vector of norm 1."""
        return self.K * math.sqrt(self.n_max) / self.d_min

    @property
    def radius(self) -> float:
        """The range of eta over which c_n is taken."""
        return self.reach * (self.a + self.b)

    @property
    def probability(self) -> float:
        """The probability with which the bounds hold; if `C` is not given, the most that it can be."""
        return 1 - (2 * self.n_max + (self.C or 0)) * (2 * self.p) ** (-(self.A**2) / 2)


@dataclass(frozen=True, repr=False)
class OracleReading(Report):
    """Theorem 5, as printed or as corrected.

    Attributes
    ----------
    bounds : EstimationErrors
    c_n : float
        The curvature of the loss that the bounds use.
    least_lam : float or None
        The least lam of `solve` that the theorem covers; None if that needs a constant left open.
    reasons : tuple of str
        Why the theorem says nothing here. It is `vacuous` if there is any.
    """

    bounds: EstimationErrors
    c_n: float
    least_lam: float | None
    reasons: tuple[str, ...]

    @property
    def vacuous(self) -> bool:
        return bool(self.reasons)

    def _lines(self) -> Iterator[str]:
        needs = "an unknown least lam" if self.least_lam is None else f"lam >= {self.least_lam:.4g}"
        yield f"{self.bounds} (c_n = {self.c_n:.3g}; needs {needs})"
        yield from (f"    VACUOUS: {reason}" for reason in self.reasons)


@dataclass(frozen=True, repr=False)
class OracleBounds(Report):
    """The result of `oracle_bounds`.

    Attributes
    ----------
    errors, errors_of_zero : EstimationErrors
        Those of the fit, and those of beta = 0, which a bound must beat to say anything.
    printed, corrected : OracleReading
    constants : OracleConstants
    a4 : A4Check
        Whether the true support meets assumption (A4).
    """

    errors: EstimationErrors
    errors_of_zero: EstimationErrors
    printed: OracleReading
    corrected: OracleReading
    constants: OracleConstants
    a4: A4Check

    def _lines(self) -> Iterator[str]:
        c = self.constants
        yield (
            f"Theorem 5 (not certified): N_max = {c.n_max}, d_min = {c.d_min:.4g}, K = {c.K:.4g}, "
            f"b = {c.b:.4g}, K_G <= {c.k_g:g}, kappa = {c.kappa:.3g}"
        )
        yield f"errors of the fit:  {self.errors}"
        yield f"errors of beta = 0: {self.errors_of_zero}"
        yield f"bounds as printed:  {self.printed}"
        yield f"bounds corrected:   {self.corrected}"


def oracle_bounds(
    solution: Solution,
    true_coef: Any,
    covariance: Any = None,
    *,
    K: float | None = None,
    b: float | None = None,
    k_g: float | None = None,
    kappa: float | None = None,
    A: float = _LEAST_A,
    mu: float | None = None,
    C: float | None = None,
    C_Kb: float | None = None,
) -> OracleBounds:
    """A fit's errors beside Theorem 5's bounds on them. Like the theorem, it ignores the intercept.

    The bounds come as printed, and as corrected: with `c_n = min phi'' / 2` for `max phi''`, lam / 2 for lam,
    and Theorem 2's factor `sqrt(N_max)` in the condition on lam. None of this is certified.

    Parameters
    ----------
    solution : Solution
    true_coef : array-like
        The coefficients that generated the data.
    covariance : array-like of shape (p, p), optional
        E XX', by default its mean over the problem's rows.
    K : float, optional
        The bound on the entries of X in (A1), by default the largest in size.
    b : float, optional
        The bound on the norm of `true_coef` in (A5), by default that norm.
    k_g : float, optional
        K_G, by default its upper bound on the support of `true_coef`.
    kappa : float, optional
        The constant of (A6), by default the least eigenvalue of `covariance` over the largest d_j^2.
    A : float, default sqrt(2)
        At least sqrt(2). A larger one gives a higher probability, and needs a larger lam.
    mu, C, C_Kb : float, optional
        The constants that the paper leaves open.

    Returns
    -------
    OracleBounds

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> example = sg.datasets.paper_example(1, n=200, p=20)
    >>> fit = sg.solve(sg.Problem(example.X, example.y, example.graph, "binomial"), 0.05)
    >>> sg.oracle_bounds(fit, example.coef).corrected.vacuous
    True
    """
    problem = problem_of(solution)
    ids = _check_scope(problem, solution.lam)
    truth, covariance = checked_coef(problem, true_coef), checked_covariance(problem, covariance)
    of_zero, weights = errors_of(problem, truth, covariance), problem.group_weights[ids]
    if kappa is None:
        kappa = _least_eigenvalue(problem, covariance) / weights.max() ** 2
    constants = OracleConstants(
        n=problem.X.shape[0],
        p=problem.X.shape[1],
        n_max=int(problem.groups.sizes[ids].max()),
        d_min=float(weights.min()),
        K=_at_least(K, "K", float(abs(problem.X).max()), "the largest entry of X"),
        b=_at_least(b, "b", of_zero.norm, "the norm of true_coef"),
        k_g=k_g_above(problem, truth != 0) if k_g is None else number(k_g, "k_g"),
        kappa=number(kappa, "kappa"),
        A=_at_least(A, "A", _LEAST_A, "sqrt(2)"),
        mu=None if mu is None else number(mu, "mu"),
        C=None if C is None else number(C, "C"),
        C_Kb=None if C_Kb is None else number(C_Kb, "C_Kb"),
    )
    a4 = check_a4(problem, truth != 0)
    printed, corrected = (_reading(solution, constants, of_zero, a4, corrected=x) for x in (False, True))
    errors = errors_of(problem, solution.coef - truth, covariance)
    return OracleBounds(errors, of_zero, printed, corrected, constants, a4)


def _check_scope(problem: Problem, lam: float) -> Array:
    outside = {
        **beyond_the_paper(problem, CANONICAL),
        "lam = 0": lam == 0,
        "an offset": problem.offset.any(),
        "sample weights": problem.sample_weight is not None and np.ptp(problem.sample_weight) > 0,
        "weights that are all infinite": np.isinf(problem.group_weights).all(),
    }
    remedy = "It is about problem (6) with a canonical link. For the errors alone, use estimation_errors."
    refuse("Theorem 5", outside, remedy)
    return usable_groups(problem)


def _extreme_derivatives(family: Any, radius: float) -> tuple[Array, Array]:
    """|phi'| and phi'' at the ends and the middle of the valid |eta| <= radius, where their extremes lie."""
    eta = np.array([-radius, -0.0] if family.needs_negative_eta else [-radius, 0.0, radius])
    y = (eta > 0).astype(float)  # any y would do, but with this one the logistic tails lose no digits
    with np.errstate(over="ignore", divide="ignore"):
        residual = family.residual(eta, y)
        return np.abs(y - residual), family.curvature(residual, y)


def _at_least(value: float | None, name: str, least: float, meaning: str) -> float:
    if value is not None and number(value, name) < least * (1 - 1e-12):
        raise InputError(f"{name} must be at least {meaning}, {least:.6g}; got {value}.")
    return least if value is None else float(value)


def _least_eigenvalue(problem: Problem, covariance: Array | None) -> float:
    n, p = problem.X.shape
    if covariance is None and n < p:
        return 0.0
    matrix = problem.X.T @ problem.X / n if covariance is None else covariance
    values = np.linalg.eigvalsh(sparse.csr_array(matrix).toarray() if sparse.issparse(matrix) else matrix)
    return float(values[0]) if values[0] > p * np.finfo(float).eps * values[-1] else 0.0


def _reading(
    solution: Solution, c: OracleConstants, of_zero: EstimationErrors, a4: A4Check, corrected: bool
) -> OracleReading:
    family = solution.problem.family
    curvatures = _extreme_derivatives(family, c.radius)[1]
    c_n = float(curvatures.min() / 2 if corrected else curvatures.max())
    bounds = _bounds(c, solution.lam / 2 if corrected else solution.lam, c_n)

    steepest = float(_extreme_derivatives(family, (c.reach if corrected else c.K) * c.delta_n)[0].max())
    least_lam = math.inf if steepest == math.inf else None
    if least_lam is None and c.mu is not None and c.C_Kb is not None:
        noise = c.A * c.K * c.mu * max(c.C_Kb, steepest) * math.sqrt(2 * math.log(2 * c.p) / c.n)
        least_lam = noise / c.d_min * (2 * math.sqrt(c.n_max) if corrected else 1)

    reasons = {
        "(A3) fails: log(2p) > n": math.log(2 * c.p) > c.n,
        "(A4) fails: a group lies partly inside the true support": not a4.holds,
        "(A6) fails: kappa = 0": c.kappa == 0,
        "lam is below the least that it covers": solution.lam < (least_lam or 0),
        "its probability is not positive; raise A": c.probability <= 0,
        "no bound is below the error of beta = 0": np.greater_equal(astuple(bounds), astuple(of_zero)).all(),
    }
    return OracleReading(
        bounds, c_n, least_lam, tuple(reason for reason, applies in reasons.items() if applies)
    )


def _bounds(c: OracleConstants, lam: float, c_n: float) -> EstimationErrors:
    if c_n * c.kappa == 0 or c.kappa == 0:
        return EstimationErrors(math.inf, math.inf, math.inf)
    in_norm = 4 * lam * c.k_g / (c_n * c.kappa) + (1 + 1 / lam) * c.epsilon_n / 2
    prediction = (12 * lam * lam * c.k_g / (c_n * c.kappa) + (3 + 4 * lam) * c.epsilon_n / 2) / c_n
    return EstimationErrors(in_norm, in_norm / c.d_min, prediction)
