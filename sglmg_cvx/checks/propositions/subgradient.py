"""Proposition 1, with the conditions on the intercept and the free columns that the paper omits."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import answers_from
from sglmg_cvx.checks.propositions.conditions import Conditions
from sglmg_cvx.errors import CertificationError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.reports import TableReport, aligned
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solve import solve
from sglmg_cvx.solver.threads import quiet_and_serial

_SHOWN = 8
_PER_GROUP = ("length", "gradient_norm", "bound", "alignment", "violation")


@dataclass(frozen=True, eq=False, repr=False)
class SubgradientCheck(TableReport):
    """Proposition 1 in floating point; `audit` gives the proof. `table()` has a row for each group.

    Attributes
    ----------
    length, gradient_norm, bound : ndarray
        For each group, `||W_j||`, `||g[N_j]||` and `lam d_j`, where g is the negative gradient, less what
        the l1 terms and the bounds absorb.
    alignment : ndarray
        The cosine between `g[N_j]` and `W_j`; NaN for an inactive group.
    violation : ndarray
        The distance from `g[N_j]` to what Proposition 1 allows, over the bound.
    intercept_violation, unpenalized_violation : float
        The share by which the residuals would have to change to make g zero there.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> problem = sg.Problem([[1, 0], [0, 1]], [4, 0], intercept=False)
    >>> sg.check_subgradient(problem, 0.5, [2, 0]).violation.round(6)
    array([1., 0.])
    """

    lam: float
    tol: float
    group_names: Names
    length: Array
    gradient_norm: Array
    bound: Array
    alignment: Array
    violation: Array
    intercept_violation: float
    unpenalized_violation: float

    @property
    def active(self) -> Array:
        """A mask of the groups whose part is not zero."""
        return self.length > 0

    @property
    def worst_violation(self) -> float:
        """The largest violation of any kind."""
        return float(max(self.violation.max(), self.intercept_violation, self.unpenalized_violation))

    @property
    def holds(self) -> bool:
        """Whether every violation is at most `tol`. It is also the result's truth value."""
        return self.worst_violation <= self.tol

    def __bool__(self) -> bool:
        return self.holds

    def _columns(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("active", *_PER_GROUP)}

    def _index(self) -> tuple[str, Names]:
        return "group", self.group_names

    def _lines(self) -> Iterator[str]:
        violated = self.violation > self.tol
        yield (
            f"Proposition 1 {'holds' if self.holds else 'fails'} at lam = {self.lam:.6g}: "
            f"worst violation {self.worst_violation:.2g} (tol {self.tol:g})"
        )
        yield (
            f"intercept {self.intercept_violation:.2g}, free columns {self.unpenalized_violation:.2g}; "
            f"{self.active.sum()} of {len(self.active)} groups active, {violated.sum()} violated"
        )
        shown = np.lexsort([-self.length, -self.violation * violated])[:_SHOWN]
        rows = ([self.group_names[j], *(f"{getattr(self, x)[j]:.6g}" for x in _PER_GROUP)] for j in shown)
        yield from aligned([["group", *_PER_GROUP], *rows], "<>")
        if len(self.length) > _SHOWN:
            yield f"and {len(self.length) - _SHOWN} more in .table()"


def check_subgradient(
    problem: Problem,
    lam: float,
    coef: Any = None,
    intercept: Any = None,
    *,
    latent: Any = None,
    tol: float = 1e-6,
) -> SubgradientCheck:
    """Check Proposition 1 group by group. Nothing is thresholded: a tiny part counts as active.

    Parameters
    ----------
    problem, lam, coef, intercept, latent
        As in `audit`, for one lam. Without `latent`, an optimal decomposition of `coef` is found.
    tol : float
        The largest violation that passes.

    Returns
    -------
    SubgradientCheck
        It is true if every condition holds.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> problem = sg.Problem([[1, 0], [0, 1]], [4, 0], intercept=False)
    >>> sg.check_subgradient(problem, 0.5, [3, 0]).holds
    True
    """
    lam, tol = number(lam, "lam"), number(tol, "tol", positive=True)
    answer, data = answers_from(problem, lam, coef, intercept, latent), problem.data
    with quiet_and_serial():
        found = Conditions(data, answer, tol)
        groups, u, norm = found.groups, found.entries(found.unexplained(found.g)), found.gradient_norms()
        cosine = np.bincount(groups.owners, found.direction * u / norm[groups.owners], len(groups))
    of_columns, of_intercepts = np.split(found.of_columns, [len(problem.feature_names) * problem.responses])
    check = SubgradientCheck(
        lam=lam,
        tol=tol,
        group_names=problem.group_names,
        length=found.length,
        gradient_norm=norm,
        bound=found.bound,
        alignment=np.where(found.length > 0, np.clip(cosine, -1, 1), np.nan),
        violation=found.of_groups,
        intercept_violation=float(of_intercepts.max()),
        unpenalized_violation=float(
            of_columns[problem.unpenalized.repeat(problem.responses)].max(initial=0.0)
        ),
    )
    # On separated data the gradient vanishes far out, where there is no optimum: `solve` raises then. Only
    # the free columns can run away, so unless lam is 0 the null model settles it.
    if check.holds:
        with suppress(CertificationError):
            _ = problem.null_model if lam else solve(problem, 0.0, method="newton")
    return check
