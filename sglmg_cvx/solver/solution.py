"""What a solve returns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.model.data import Point
from sglmg_cvx.model.groups import Groups, group_lengths
from sglmg_cvx.pickling import ReadOnly
from sglmg_cvx.proof.certificate import DEFAULT_BITS, Certificate
from sglmg_cvx.reports import Report
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.proposal import Proposal
from sglmg_cvx.solver.proving import certify_point, certify_points

Setting = tuple[Problem, float]  # a problem and a lam


def point_state(point: Point) -> dict[str, Any]:
    """A point as a pickle holds it."""
    return {
        "intercept": point.intercept,
        "coef": point.coef,
        "active_groups": point.groups,
        "parts": point.parts,
    }


def point_from(state: dict[str, Any]) -> Point:
    """Take what `point_state` gave out of a pickle's state."""
    point = Point(*map(state.pop, ("intercept", "coef", "active_groups", "parts")))
    point.lock_arrays()
    return point


@dataclass(frozen=True, eq=False, repr=False)
class Solution(ReadOnly, Report):
    """A point, and the certificate that says how far its objective is from the optimum.

    Attributes
    ----------
    problem : Problem
        What was solved.
    lam : float
        The factor on the penalty.
    certificate : Certificate
        The proved bounds.
    method : str
        The start that was used: "literal" if it was Clarabel's solution, and otherwise "newton".
    status : str or None
        Clarabel's, if it ran. It is not evidence.
    witness : array
        What the lower bound is proved from, for the rows of positive weight: the residuals or, if the loss's
        conjugate has no closed form, the linear predictors at which its tangents are taken.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> solution = sg.solve(sg.Problem([[1.0], [-1.0]], [2.0, -2.0]), 0.5)
    >>> solution.coef.round(12), solution.verify().relative_gap < 1e-12
    (array([1.5]), True)
    """

    problem: Problem
    lam: float
    point: Point
    witness: Array
    certificate: Certificate
    status: str | None = None
    method: str = "newton"

    def __post_init__(self) -> None:
        self.point.lock_arrays()
        self.lock_arrays()

    def _public_state(self) -> dict[str, Any]:
        state = super()._public_state()
        return state | point_state(state.pop("point"))

    def _rebuild(self, state: dict[str, Any]) -> None:
        point = point_from(state)
        super()._rebuild(state | {"point": point})

    @property
    def coef(self) -> Array:
        """One per column; of shape (p, K) with K responses or classes."""
        return self.problem.unflattened(self.point.intercept, self.point.coef)[1]

    @property
    def intercept(self) -> Any:
        """A number; of shape (K,) with K responses or classes."""
        return self.problem.unflattened(self.point.intercept, self.point.coef)[0]

    @property
    def objective(self) -> float:
        """P at this point, rounded up: `certificate.upper`."""
        return self.certificate.upper

    @property
    def active_groups(self) -> Array:
        """The groups with W_j != 0. Of identical groups, the first of the cheapest stands for all."""
        return self.point.groups

    @property
    def active_group_names(self) -> Names:
        return tuple(self.problem.group_names[j] for j in self.active_groups)

    def _active(self) -> Groups:
        return self.problem.groups.take(self.active_groups).for_responses(self.problem.responses)

    @property
    def lengths(self) -> Array:
        """||W_j|| for every group."""
        lengths = np.zeros(len(self.problem.groups))
        lengths[self.active_groups] = group_lengths(self._active(), self.point.parts)
        return lengths

    @property
    def latent(self) -> sparse.csr_array:
        """One row W^(j) per group. The rows add up to `coef.ravel()`, except on `unpenalized` columns."""
        groups, used = self._active(), self.point.parts != 0
        places = (self.active_groups[groups.owners[used]], groups.members[used])
        return sparse.csr_array(
            (self.point.parts[used], places), shape=(len(self.problem.groups), self.coef.size)
        )

    def verify(self) -> Certificate:
        """Prove the bounds again from the stored point and witness, in `arb` at 192 bits."""
        return certify_point(self.problem.data, self.lam, self.point, self.witness, self.certificate.scale)

    def _lines(self) -> Iterator[str]:
        intercepts = ", ".join(f"{value:.6g}" for value in np.atleast_1d(self.intercept))
        names = f": {listing(self.active_group_names)}" * bool(len(self.active_groups))
        yield f"Solution: {self.problem.family}, lam = {self.lam:.6g}, objective = {self.objective:.15g}"
        nonzero, active = np.count_nonzero(self.coef), len(self.active_groups)
        yield f"{nonzero} of {self.coef.size} coefficients nonzero, intercept {intercepts}"
        yield f"{active} of {len(self.problem.groups)} groups active{names}\n{self.certificate}"


def prove(
    settings: Sequence[Setting], proposals: Sequence[Proposal], status: str | None = None, tol: float = 1e-12
) -> list[Solution]:
    """Each proposal with its certificate. The problems may differ only by `with_ridge_times`."""
    if not settings:
        return []
    problems, lams = zip(*settings, strict=True)
    points, witnesses = [x.point for x in proposals], [x.witness for x in proposals]
    bits = max((x.bits for x in proposals if x.bits), default=None)
    scales = [problem.null_model.scale for problem in problems]
    ridges = [problem.data.penalty.ridge for problem in problems] if len(set(problems)) > 1 else None
    certificates = certify_points(problems[0].data, lams, points, witnesses, scales, bits, ridges)
    if bits is None and not problems[0].data.loss.has_conjugate:
        # Tangents in float64 balls can be too wide where the witness itself is good enough.
        for i, first in enumerate(certificates):
            if tol < first.relative_gap < 1e-3:
                arguments = problems[i].data, lams[i], points[i], witnesses[i], scales[i]
                second = certify_point(*arguments, DEFAULT_BITS // 2)
                certificates[i] = second if second.gap < first.gap else first
    rows = zip(problems, lams, points, witnesses, certificates, strict=True)
    return [Solution(*row, status) for row in rows]


@dataclass(frozen=True, eq=False, repr=False)
class Path(Report, Sequence[Solution]):
    """A sequence of solutions, in the order that their lams were given.

    Attributes
    ----------
    solutions : tuple of Solution
        They are also reached by indexing the path.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> path = sg.solve_path(sg.Problem([[1.0], [-1.0]], [2.0, -2.0]), [1.0, 0.5])
    >>> path.coefs.round(12).tolist()
    [[1.0], [1.5]]
    """

    solutions: tuple[Solution, ...]

    def __len__(self) -> int:
        return len(self.solutions)

    def __getitem__(self, index: Any) -> Any:
        return Path(self.solutions[index]) if isinstance(index, slice) else self.solutions[index]

    @property
    def lams(self) -> Array:
        return np.array([solution.lam for solution in self.solutions])

    @property
    def coefs(self) -> Array:
        """One row per lam."""
        return np.array([solution.coef for solution in self.solutions])

    @property
    def intercepts(self) -> Array:
        return np.array([solution.intercept for solution in self.solutions])

    @property
    def worst_relative_gap(self) -> float:
        return max((solution.certificate.relative_gap for solution in self.solutions), default=0.0)

    def _lines(self) -> Iterator[str]:
        if not self.solutions:
            yield "Path: no solutions"
            return
        counts = [np.count_nonzero(solution.coef) for solution in self.solutions]
        yield (
            f"Path: {len(self)} solutions, lam from {self.lams.max():.6g} to {self.lams.min():.6g}, "
            f"{min(counts)} to {max(counts)} coefficients nonzero"
        )
        yield f"worst relative gap {self.worst_relative_gap:.2g}"
