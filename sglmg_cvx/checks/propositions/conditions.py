"""How far an answer is from each optimality condition.

Let g = -grad(loss + ridge term), and u what is left of g once the l1 terms and the bounds have taken what
they can. Then u = 0 on the intercept and the free columns; ||u[N_j]|| <= lam d_j for every group; and
u[N_j] = lam d_j W_j / ||W_j|| wherever W_j != 0.
"""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.propositions.gradient import ROUNDING, Gradient, relative
from sglmg_cvx.model.data import Data
from sglmg_cvx.model.groups import group_lengths
from sglmg_cvx.norm.norm_solver import NormSolver

_STEP_ERROR = 1e-12  # of the change that a Newton step makes to g


def parts_of(data: Data, answer: Answers) -> Array:
    """In the layout of (7), without the unpenalised columns: those given, or else optimal ones."""
    if answer.latent is not None:
        parts = answer.latent[0]
    elif answer.finite[0]:
        norm_solver = NormSolver(data.penalty)
        parts = norm_solver.latent(answer.coef[0], norm_solver.exactly(answer.coef).tau[0])
    else:
        parts = np.nan
    return np.where(data.penalty.unpenalized[data.penalty.groups.members], 0.0, parts)


class Conditions:
    """`of_groups` has a violation for each group, and `of_columns` for each free column and the intercept."""

    def __init__(self, data: Data, answer: Answers, tol: float) -> None:
        self.data, penalty, groups, lam = data, data.penalty, data.penalty.groups, answer.lams[0]
        self.gradient = gradient = Gradient(data, answer.intercepts[0], answer.coef[0])

        # 1. What u should be on each active group. A column's longest part sets what it should be there.
        parts, self.groups = parts_of(data, answer), groups
        self.length = group_lengths(groups, parts)
        self.bound = np.where(np.isfinite(penalty.weights), lam * penalty.weights, np.inf)
        self.direction = np.where(parts == 0, 0.0, parts / self.length[groups.owners])
        self.target = np.where(parts == 0, 0.0, self.bound[groups.owners] * self.direction)
        used = np.flatnonzero(np.isfinite(self.target) & (parts != 0))
        used = used[np.argsort(self.length[groups.owners[used]])]
        self.wanted = np.zeros(len(gradient.beta))
        self.wanted[groups.members[used]] = self.target[used]

        # 2. The free columns, with the intercepts first. They are in no group.
        self._is_intercept = np.append(~groups.covered(), True)
        free = np.flatnonzero(np.append(data.roles(lam).free, data.intercept))
        self.free = free[np.argsort(~self._is_intercept[free], kind="stable")]
        self.wanted[free] = 0.0

        # 3. The subdifferential of each column's l1 term and box, from `_least` to `_most`.
        beta, l1 = gradient.beta, np.append(lam * penalty.l1_weights, 0.0)
        lower, upper = np.append(penalty.lower, -np.inf), np.append(penalty.upper, np.inf)
        self._least = np.where(beta <= lower * (1 - ROUNDING), -np.inf, np.where(beta > 0, l1, -l1))
        self._most = np.where(beta >= upper * (1 - ROUNDING), np.inf, np.where(beta < 0, -l1, l1))
        self.outside = (beta < lower * (1 + ROUNDING)) | (beta > upper * (1 + ROUNDING))

        # 4. The conditions as they stand.
        self._measure(gradient.values)
        if not np.isfinite(gradient.values).all():
            return

        # 5. No float64 answer meets them exactly, so take the best point within rounding of this one.
        smooth = self._least == self._most
        if self._may_be_rounding(tol):
            moving = np.union1d(self.free, np.flatnonzero(self.wanted))
            moving = moving[smooth[moving]]
            # A second step skips harmless errors, which on a column of small scale can use up a whole step.
            for harmless in (0.0, tol / 100 * lam * np.append(data.roles(lam).price, 0.0)[moving]):
                error = (self.unexplained(self.g) - self.wanted)[moving]
                error[np.abs(error) < harmless] = 0.0
                self._measure(gradient.after_newton_step(self.g, moving, error, gradient.rounding))

        # 6. An error in the free columns that looks small can be what makes the groups' conditions hold.
        flat = self.free[(gradient.ridge[self.free] == 0) & smooth[self.free]]
        if len(flat) and self.worst <= tol:
            corrected = gradient.after_newton_step(self.g, flat, self.unexplained(self.g)[flat])
            hidden = self._violations(corrected).max() - self.of_groups.max()
            culprit = flat[self.of_columns[flat].argmax()]
            self.of_columns[culprit] = max(self.of_columns[culprit], hidden)

    @property
    def worst(self) -> float:
        return float(max(self.of_groups.max(), self.of_columns.max()))

    def unexplained(self, g: Array) -> Array:
        """u."""
        return np.asarray(g - np.clip(g - self.wanted, self._least, self._most))

    def entries(self, values: Array) -> Array:
        """values[N_j] for each group, end to end."""
        members = self.groups.members
        return np.where(self.data.penalty.unpenalized[members], 0.0, values[members])

    def gradient_norms(self) -> Array:
        return group_lengths(self.groups, self.entries(self.unexplained(self.g)))

    def pulled_inward(self) -> Array:
        """For each penalised column at a nonzero bound, how far u falls short, over what it should be."""
        held = np.isinf(self._most - self._least) & (self.wanted != 0)
        return np.where(held, np.abs(self.unexplained(self.g) / self.wanted - 1), 0.0)

    def _measure(self, g: Array) -> None:
        self.g, self.of_columns, groups = g, np.zeros(len(g)), self.groups
        first = self._is_intercept[self.free]
        self.of_columns[self.free] = self.gradient.imbalance(self.unexplained(g), self.free, first)
        self.of_groups = self._violations(g)
        if not self.data.intercept and self.gradient.beta[-1] != 0:
            self.of_columns[-1] = np.inf
        self.of_columns[self.free[self.outside[self.free]]] = np.inf
        # A group with lam d_j = 0 leaves its columns free, and any group answers for their bounds.
        of_members = np.where(self.bound[groups.owners] == 0, self.entries(self.of_columns), 0.0)
        np.maximum.at(self.of_groups, groups.owners, np.where(self.entries(self.outside), np.inf, of_members))

    def _violations(self, g: Array) -> Array:
        noise = self.gradient.noise + _STEP_ERROR * np.abs(g - self.gradient.values)
        distance = group_lengths(self.groups, self.entries(self.unexplained(g)) - self.target)
        distance -= group_lengths(self.groups, self.entries(noise))
        distance = np.maximum(np.where(self.length == 0, distance - self.bound, distance), 0)
        return np.where(self.bound == 0, 0.0, relative(distance, self.bound))

    def _may_be_rounding(self, tol: float) -> bool:
        """Whether something is wrong, and rounding could explain all that is wrong with the groups."""
        gradient = self.gradient
        most = gradient.rounding * np.sqrt(np.count_nonzero(gradient.beta) + len(self.free))
        reach = relative(group_lengths(self.groups, self.entries(most * gradient.lengths)), self.bound)
        return self.worst > tol / 100 and bool((self.of_groups <= tol + reach)[self.bound > 0].all())
