"""What a solve returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.model.groups import group_lengths
from sglmg_cvx.pickling import ReadOnly, Stored
from sglmg_cvx.proof.bounds import Point
from sglmg_cvx.proof.certificate import Certificate, certify, certify_many
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.proposal import Proposal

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
class Solution(ReadOnly):
    """A point, and the certificate that says how far its objective is from the optimum."""

    problem: Problem
    lam: float
    point: Point
    witness: Array  # the dual witness: a residual for each row of positive weight
    certificate: Certificate
    status: str | None = None  # Clarabel's, if it ran. It is not evidence.
    method: str = "newton"  # the start that was used: "literal" if it was Clarabel's solution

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
        return self.point.coef

    @property
    def intercept(self) -> float:
        return self.point.intercept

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

    @property
    def lengths(self) -> Array:
        """||W_j|| for every group."""
        groups, lengths = self.problem.groups, np.zeros(len(self.problem.groups))
        lengths[self.active_groups] = group_lengths(groups.take(self.active_groups), self.point.parts)
        return lengths

    @property
    def latent(self) -> sparse.csr_array:
        """One row W^(j) per group. The rows add up to `coef`, except on `unpenalized` columns."""
        groups, used = self.problem.groups.take(self.active_groups), self.point.parts != 0
        places = (self.active_groups[groups.owners[used]], groups.members[used])
        return sparse.csr_array(
            (self.point.parts[used], places), shape=(len(self.problem.groups), len(self.coef))
        )

    def verify(self) -> Certificate:
        """Prove the bounds again from the stored point and witness, in `arb` at 192 bits."""
        return certify(self.problem.data, self.lam, self.point, self.witness, self.certificate.scale)

    def __repr__(self) -> str:
        return (
            f"Solution: {self.problem.family}, lam = {self.lam:.6g}, objective = {self.objective:.15g}\n"
            f"  {np.count_nonzero(self.coef)} of {len(self.coef)} coefficients nonzero, "
            f"intercept {self.intercept:.6g}\n"
            f"  {len(self.active_groups)} of {len(self.problem.groups)} groups active"
            f"{': ' * bool(len(self.active_groups))}{listing(self.active_group_names)}\n{self.certificate}"
        )


def prove(
    settings: Sequence[Setting], proposals: Sequence[Proposal], status: str | None = None
) -> list[Solution]:
    """Each proposal with its certificate. The problems may differ only by `with_ridge_times`."""
    if not settings:
        return []
    problems, lams = zip(*settings, strict=True)
    points, witnesses = [x.point for x in proposals], [x.witness for x in proposals]
    bits = max((x.bits for x in proposals if x.bits), default=None)
    scales = [problem.null_model.scale for problem in problems]
    ridges = [problem.ridge for problem in problems] if len(set(problems)) > 1 else None
    certificates = certify_many(problems[0].data, lams, points, witnesses, scales, bits, ridges)
    rows = zip(problems, lams, points, witnesses, certificates, strict=True)
    return [Solution(*row, status) for row in rows]


@dataclass(frozen=True, eq=False, repr=False)
class Path(Stored, Sequence[Solution]):
    """Solutions in the order that their lams were given."""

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

    def __repr__(self) -> str:
        if not self.solutions:
            return "Path: no solutions"
        counts = [np.count_nonzero(solution.coef) for solution in self.solutions]
        return (
            f"Path: {len(self)} solutions, lam from {self.lams.max():.6g} to {self.lams.min():.6g}, "
            f"{min(counts)} to {max(counts)} coefficients nonzero\n"
            f"  worst relative gap {self.worst_relative_gap:.2g}"
        )
