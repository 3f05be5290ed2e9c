"""Turning where Newton ended into a candidate and a witness that the proof can take."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.proof.balls.scalars import to_fraction
from sglmg_cvx.proof.bounds import Point
from sglmg_cvx.proof.certificate import DEFAULT_BITS
from sglmg_cvx.solver.newton.continuation import Fit
from sglmg_cvx.solver.newton.coordinates import Coordinates
from sglmg_cvx.solver.precise.refine import refine_precisely


@dataclass(frozen=True, eq=False)
class Proposal:
    point: Point
    witness: Array  # floats or, with `bits`, fractions
    bits: int | None  # the precision that its proof needs; None where float64 products will do


def propose(coordinates: Coordinates, fit: Fit) -> Proposal:
    return Proposal(
        coordinates.point(*coordinates.to_user(fit.iterate.beta), fit.iterate.t), fit.witness, None
    )


def propose_precisely(coordinates: Coordinates, lam: float, fit: Fit, scale: float) -> Proposal:
    """For when float64 cannot reach the tolerance. Only the witness keeps the extra digits."""
    try:
        precise = refine_precisely(coordinates, lam, fit.iterate, scale, DEFAULT_BITS // 2, thorough=True)
    except np.linalg.LinAlgError:
        return propose(coordinates, fit)
    if not all(value.is_finite() for value in precise.residual):
        return propose(coordinates, fit)
    point = coordinates.point(float(precise.intercept), precise.values.astype(float), precise.t.astype(float))
    # A residual too small for float64 would make a fraction of unbounded length.
    rounded = precise.residual.astype(float)
    witness = [
        to_fraction(value) if abs(rough) > 1e-150 else float(inside)
        for value, rough, inside in zip(
            precise.residual,
            rounded,
            coordinates.data.family.interior(rounded, coordinates.data.statistic),
            strict=True,
        )
    ]
    return Proposal(point, np.array(witness, dtype=object), DEFAULT_BITS)
