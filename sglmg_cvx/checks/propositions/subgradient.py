"""Proposition 1, with the conditions on the intercept and the free columns that the paper omits.

With g = -grad(loss + ridge term): g = 0 on the intercept and the unpenalised columns;
||g[N_j]|| <= lam d_j for every group; and g[N_j] = lam d_j W_j / ||W_j|| wherever W_j != 0.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers, answers_from
from sglmg_cvx.errors import CertificationError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.model.data import Data
from sglmg_cvx.model.groups import group_lengths
from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solve import solve
from sglmg_cvx.solver.threads import quiet_and_serial

_SHOWN = 8
_PER_GROUP = ("length", "gradient_norm", "bound", "alignment", "violation")


@dataclass(frozen=True, eq=False, repr=False)
class SubgradientCheck:
    """The conditions in floating point; `audit` gives the proof. Each array has one entry per group.

    A violation is the distance from g[N_j] to what Proposition 1 allows, over the bound. Where there is no
    bound (the intercept, free columns, lam d_j = 0), it is over what a typical residual could give.
    """

    lam: float
    tol: float
    group_names: Names
    length: Array  # ||W_j||
    gradient_norm: Array
    bound: Array
    alignment: Array  # the cosine between g[N_j] and W_j; NaN for an inactive group
    violation: Array
    intercept_violation: float
    unpenalized_violation: float

    @property
    def active(self) -> Array:
        return self.length > 0

    @property
    def worst_violation(self) -> float:
        return float(max(self.violation.max(), self.intercept_violation, self.unpenalized_violation))

    @property
    def holds(self) -> bool:
        return self.worst_violation <= self.tol

    def __bool__(self) -> bool:
        return self.holds

    def table(self) -> Any:
        """A DataFrame with one row per group."""
        import pandas as pd

        index = pd.Index(self.group_names, name="group", tupleize_cols=False)
        return pd.DataFrame({name: getattr(self, name) for name in ("active", *_PER_GROUP)}, index)

    def __repr__(self) -> str:
        lines = [
            f"Proposition 1 {'holds' if self.holds else 'fails'} at lam = {self.lam:.6g}: "
            f"worst violation {self.worst_violation:.2g} (tol {self.tol:g})",
            f"intercept {self.intercept_violation:.2g}, free columns {self.unpenalized_violation:.2g}; "
            f"{self.active.sum()} of {len(self.active)} groups active, "
            f"{(self.violation > self.tol).sum()} violated",
            f"{'group':<14}" + "".join(f"{name:>15}" for name in _PER_GROUP),
        ]
        for j in np.lexsort([-self.length, -self.violation * (self.violation > self.tol)])[:_SHOWN]:
            cells = "".join(f"{getattr(self, name)[j]:>15.6g}" for name in _PER_GROUP)
            lines.append(f"{self.group_names[j]!s:<14}{cells}")
        more = len(self.length) - _SHOWN
        return "\n  ".join(lines + [f"and {more} more in .table()"] * (more > 0))


def check_subgradient(
    problem: Problem,
    lam: float,
    coef: Any = None,
    intercept: Any = None,
    *,
    latent: Any = None,
    tol: float = 1e-6,
) -> SubgradientCheck:
    """Check Proposition 1 group by group. Without `latent`, an optimal decomposition of `coef` is found.

    The arguments are those of `audit`, for one lam. Nothing is thresholded: a tiny part counts as active.
    """
    lam, tol = number(lam, "lam"), number(tol, "tol", positive=True)
    answer = answers_from(problem, lam, coef, intercept, latent)
    data, groups, beta = problem.data, problem.groups, answer.coef[0]
    with quiet_and_serial():
        if answer.latent is not None:
            parts = answer.latent[0]
        elif answer.finite[0]:
            norm_solver = NormSolver(data)
            parts = norm_solver.latent(beta, norm_solver.exactly(answer.coef).tau[0])
        else:
            parts = np.full(len(groups.members), np.nan)
        eta = answer.eta(data)[0]
        r = data.family.residual(eta, data.statistic)
        if not answer.finite[0] or (data.family.needs_negative_eta and (eta >= 0).any()):
            r = np.full(len(r), np.nan)  # outside the domain there is no gradient
        gradient = (data.v * _without_intercept_rounding(data, answer, r)) @ data.X - data.ridge * beta
        unit = _typical_residual(data, r)
        reach = unit * np.sqrt(data.v @ data.X**2)

        penalized = ~data.unpenalized[groups.members]
        parts, g = parts * penalized, np.where(penalized, gradient[groups.members], 0.0)
        length, norm = group_lengths(groups, parts), group_lengths(groups, g)
        bound = np.where(np.isfinite(data.group_weights), lam * data.group_weights, np.inf)
        direction = parts / length[groups.owners]
        alignment = np.bincount(groups.owners, direction * g / norm[groups.owners], len(groups))
        off_target = group_lengths(groups, g - bound[groups.owners] * direction)
        distance = np.where(length == 0, np.maximum(norm - bound, 0), off_target)
        violation = _relative(distance, np.where(bound > 0, bound, groups.norms(reach * ~data.unpenalized)))
        of_intercept = (
            _relative(abs(data.v @ r), unit) if data.intercept else np.inf if answer.intercepts[0] else 0
        )
        of_free = _relative(np.abs(gradient), reach)[data.unpenalized].max(initial=0.0)
    per_group = (length, norm, bound, np.where(length > 0, np.clip(alignment, -1, 1), np.nan), violation)
    check = SubgradientCheck(lam, tol, problem.group_names, *per_group, float(of_intercept), float(of_free))
    if check.holds and data.family.name != "gaussian" and (data.roles(lam).free.any() or np.ptp(data.y) == 0):
        # On separated data the gradient vanishes far out, where there is no optimum: `solve` raises then.
        with suppress(CertificationError):
            solve(problem, lam, method="newton")
    return check


def _without_intercept_rounding(data: Data, answer: Answers, r: Array) -> Array:
    """The residual at the best intercept within rounding of the answer's.

    No float64 intercept makes the residuals add up to zero, and a column's mean multiplies what is left.
    """
    if not data.intercept:
        return r
    curvature = data.family.curvature(r, data.statistic)
    terms = abs(answer.intercepts[0]) + data.v @ (np.abs(data.X) @ np.abs(answer.coef[0]))
    rounding = 4 * np.finfo(float).eps * terms
    step = np.clip(np.nan_to_num(data.v @ r / (data.v @ curvature)), -rounding, rounding)
    return np.asarray(r - curvature * step)


def _typical_residual(data: Data, r: Array) -> float:
    """That of a constant fit. For a constant y it is set well above rounding, or taken from the answer."""
    family, y = data.family, data.statistic
    level = np.full(len(y), family.link(data.v @ y))
    constant = np.nan_to_num(family.residual(level, y))
    rounding = 1e-6 * np.nan_to_num(family.curvature(constant, y) * np.maximum(np.abs(level), 1e-300))
    return float(np.sqrt(max(data.v @ constant**2, data.v @ rounding**2) or data.v @ r**2))


def _relative(distance: Any, unit: Any) -> Array:
    ratio = np.where(distance == 0, 0.0, distance / unit)
    return np.where(np.isnan(ratio), np.inf, ratio)
