"""Certificates in the slides' scaling, and the refusal of a fit whose gap is too wide."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sglmg_cvx.errors import CertificationError
from sglmg_cvx.model.data import Point
from sglmg_cvx.proof.certificate import Certificate, require_ordered
from sglmg_cvx.reports import Report


@dataclass(frozen=True, eq=False, repr=False)
class BoundedFit(Report):
    """A point, its dual witness and the bounds that they prove, for a problem that is not a `Problem`."""

    point: Point
    witness: Any
    certificate: Certificate

    def require(self, tol: float) -> None:
        require_ordered(self.certificate.lower, self.certificate.upper)
        gap = self.certificate.relative_gap
        if not gap <= tol:
            raise CertificationError(
                f"A relative gap of {tol:g} was not proved (the best is {gap:.2g}): the error's .solution "
                "has the bounds that do hold. Raise tol, or bring the columns to similar sizes.",
                self,
            )

    def _lines(self) -> list[str]:
        return [f"Fit with {len(self.point.groups)} active groups\n{self.certificate}"]


def doubled(half: Certificate) -> Certificate:
    """The slides' objective is twice `Problem`'s. Doubling a float is exact, so the bounds still hold."""
    return Certificate(2 * half.lower, 2 * half.upper, 2 * half.gap, half.relative_gap, 2 * half.scale)
