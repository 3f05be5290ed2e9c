"""How far an answer is from each optimality condition.

With g = -grad(loss + ridge term): g = 0 on the intercept and the free columns; ||g[N_j]|| <= lam d_j for
every group; and g[N_j] = lam d_j W_j / ||W_j|| wherever W_j != 0.
"""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.propositions.gradient import Gradient, relative
from sglmg_cvx.model.data import Data
from sglmg_cvx.model.groups import group_lengths
from sglmg_cvx.norm.norm_solver import NormSolver

_STEP_ERROR = 1e-12  # of the change that a Newton step makes to g


class Conditions:
    """`of_groups` has a violation for each group, and `of_columns` for each free column and the intercept."""

    def __init__(self, data: Data, answer: Answers, tol: float) -> None:
        self.data, self.groups, lam = data, data.groups, answer.lams[0]
        self.gradient = gradient = Gradient(data, answer.coef[0], answer.intercepts[0])
        self.counted = ~data.unpenalized[self.groups.members]
        parts = _parts(data, answer) * self.counted
        self.length = group_lengths(self.groups, parts)
        self.bound = np.where(np.isfinite(data.group_weights), lam * data.group_weights, np.inf)
        self.direction = np.where(parts == 0, 0.0, parts / self.length[self.groups.owners])
        self.target = np.where(parts == 0, 0.0, self.bound[self.groups.owners] * self.direction)
        self.free = np.roll(np.flatnonzero(np.append(data.roles(lam).free, data.intercept)), data.intercept)

        # 1. The conditions as they stand.
        self.of_columns = np.zeros(len(gradient.values))
        self._measure(gradient.values)
        if not np.isfinite(gradient.values).all():
            return

        # 2. No float64 answer meets them exactly, so take the best point within rounding of this one.
        if self._may_be_rounding(tol):
            self._measure(self._within_rounding())

        # 3. An error in the free columns that looks small can be what makes the groups' conditions hold.
        flat = self.free[gradient.ridge[self.free] == 0]
        if len(flat) and self.worst <= tol:
            hidden = self._violations(gradient.after_newton_step(self.g, flat, self.g[flat])).max()
            culprit = flat[self.of_columns[flat].argmax()]
            self.of_columns[culprit] = max(self.of_columns[culprit], hidden - self.of_groups.max())

    @property
    def worst(self) -> float:
        return float(max(self.of_groups.max(), self.of_columns.max()))

    def entries(self, g: Array) -> Array:
        """g[N_j] for each group, end to end."""
        return np.where(self.counted, g[self.groups.members], 0.0)

    def _measure(self, g: Array) -> None:
        self.g = g
        self.of_columns[self.free] = self.gradient.imbalance(g, self.free)
        if not self.data.intercept and self.gradient.beta[-1] != 0:
            self.of_columns[-1] = np.inf
        self.of_groups = self._violations(g)
        free = self.counted & (self.bound == 0)[self.groups.owners]  # such a group's columns are free
        np.maximum.at(self.of_groups, self.groups.owners[free], self.of_columns[self.groups.members[free]])

    def _violations(self, g: Array) -> Array:
        distance = group_lengths(self.groups, self.entries(g) - self.target)
        distance -= group_lengths(self.groups, self.entries(_STEP_ERROR * (g - self.gradient.values)))
        distance = np.maximum(np.where(self.length == 0, distance - self.bound, distance), 0)
        return np.where(self.bound == 0, 0.0, relative(distance, self.bound))

    def _may_be_rounding(self, tol: float) -> bool:
        """Whether rounding is large enough to matter, and to explain all that is wrong with the groups."""
        gradient, priced = self.gradient, self.bound > 0
        most = gradient.rounding() * np.sqrt(np.count_nonzero(gradient.beta) + len(self.free))
        reach = relative(
            group_lengths(self.groups, self.entries(most * gradient.column_lengths())), self.bound
        )
        return self.worst > tol / 100 and bool((self.of_groups <= tol + reach)[priced].all())

    def _within_rounding(self) -> Array:
        g, wanted = self.gradient.values, np.zeros(len(self.g))
        used = np.flatnonzero(self.target)
        used = used[np.argsort(self.length[self.groups.owners[used]])]  # a column's longest part has the say
        wanted[self.groups.members[used]] = self.target[used]
        wanted[self.free] = 0.0
        moving = np.union1d(self.free, np.flatnonzero(wanted))
        return self.gradient.after_newton_step(g, moving, (g - wanted)[moving], self.gradient.rounding())


def _parts(data: Data, answer: Answers) -> Array:
    if answer.latent is not None:
        return np.asarray(answer.latent[0])
    if not answer.finite[0]:
        return np.full(len(data.groups.members), np.nan)
    norm_solver = NormSolver(data)
    return norm_solver.latent(answer.coef[0], norm_solver.exactly(answer.coef).tau[0])
