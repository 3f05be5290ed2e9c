"""Theorem 6's normal limit, estimated on the columns that a fit selects. It is not certified."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import listing, number
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.model.losses.gamma_log import GammaLog
from sglmg_cvx.model.records import read_only
from sglmg_cvx.reports import Report
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.theory.arguments import picked
from sglmg_cvx.theory.estimation import problem_of
from sglmg_cvx.theory.scope import CANONICAL, FREE_DISPERSION, beyond_the_paper, refuse

_SINGULAR = 1e-7  # a relative singular value of the weighted columns


@dataclass(frozen=True, eq=False, repr=False)
class AsymptoticCovariance(Report):
    """The result of `asymptotic_covariance`. It also has the `standard_errors` of the coefficients.

    Attributes
    ----------
    columns, names
        The selected columns, by position and by name.
    covariance : ndarray
        That of the limit of `sqrt(n) (coef - true_coef)` on those columns.
    n, dispersion : float
    """

    columns: Array
    names: Names
    covariance: Array
    n: float
    dispersion: float

    @property
    def standard_errors(self) -> Array:
        return np.sqrt(np.diag(self.covariance) / self.n)

    def _lines(self) -> Iterator[str]:
        errors = [float(f"{error:.3g}") for error in self.standard_errors]
        yield f"Theorem 6 (not certified): n = {self.n:g}, dispersion {self.dispersion:.4g}"
        yield f"selected: {listing(self.names) or 'none'}"
        yield f"standard errors: {listing(errors) or 'none'}"
        yield "They ignore selection and shrinkage, which vanish only under (A4) and adaptive weights."


def asymptotic_covariance(solution: Solution, *, dispersion: float | None = None) -> AsymptoticCovariance:
    """Theorem 6's covariance: the inverse Fisher information of the selected columns, at the fit.

    It ignores selection and shrinkage, and is not certified. The intercept, which the theorem leaves out, is
    inverted with the columns. Sample weights count as repeated rows.

    Parameters
    ----------
    solution : Solution
    dispersion : float, optional
        By default Pearson's estimate for the Gaussian and gamma families, and otherwise 1.

    Returns
    -------
    AsymptoticCovariance

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> fit = sg.solve(sg.Problem([[-1], [-1], [1], [1]], [0, 1, 2, 3]), 0)
    >>> sg.asymptotic_covariance(fit, dispersion=1).standard_errors.round(9)
    array([0.5])
    """
    problem = problem_of(solution)
    outside = beyond_the_paper(problem, (*CANONICAL, GammaLog))
    refuse("Theorem 6", outside, "To see how much a fit varies, use selection_frequencies.")
    data, family = problem.data, problem.family
    columns = np.flatnonzero((solution.coef != 0) | data.roles(solution.lam).free)
    n = len(data.v) if problem.sample_weight is None else float(problem.sample_weight.sum())
    size = len(columns) + data.intercept
    if size >= min(n, len(data.v) + 1):
        raise InputError(
            f"Theorem 6 needs more rows than coefficients; the fit has {size} coefficients and "
            f"n = {min(n, len(data.v)):g} (sample weights count as repeated rows). Use a larger lam."
        )
    eta = data.eta(solution.intercept, solution.coef)
    residual = data.loss.residual(eta)
    # The expected loss'': with a canonical link it is free of y, and with the gamma's log link it is 1.
    information = data.loss.hessian(eta).diagonal / data.v if type(family) in CANONICAL else np.ones(len(eta))
    if dispersion is None and type(family) in FREE_DISPERSION:
        dispersion = data.v @ (residual**2 / information) * n / (n - size)
    dispersion = 1.0 if dispersion is None else number(dispersion, "dispersion")

    shares, X = data.v * information, data.design.columns(columns)
    if data.intercept:
        X = X - shares @ X / shares.sum()
    root = np.sqrt(shares)[:, None]
    lengths = np.linalg.norm(root * X, axis=0)
    _, singular, rotation = np.linalg.svd(root * X / np.where(lengths > 0, lengths, 1), full_matrices=False)
    if singular.min(initial=1) < _SINGULAR:
        involved = problem.describe_columns(columns[np.abs(rotation[-1]) > 1e-6])
        raise InputError(f"The Fisher information is singular: the selected {involved} are collinear.")
    factor = rotation / singular[:, None] / lengths
    covariance = read_only(dispersion * factor.T @ factor)
    return AsymptoticCovariance(columns, picked(problem.feature_names, columns), covariance, n, dispersion)
