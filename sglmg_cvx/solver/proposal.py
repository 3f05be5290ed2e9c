"""Turning where Newton ended into a candidate and a witness that the proof can take."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.data import Point
from sglmg_cvx.model.losses.contract import Loss
from sglmg_cvx.proof.balls.scalars import to_fraction
from sglmg_cvx.proof.certificate import DEFAULT_BITS
from sglmg_cvx.solver.newton.continuation import Fit
from sglmg_cvx.solver.newton.coordinates import Coordinates
from sglmg_cvx.solver.precise.refine import refine_precisely


@dataclass(frozen=True, eq=False)
class Proposal:
    point: Point
    witness: Array  # floats or, with `bits`, fractions
    bits: int | None = None  # the precision that its proof needs; None where float64 products will do
    unrounded: Point | None = None  # with `bits`, the point before it was rounded to float64


def propose(coordinates: Coordinates, fit: Fit) -> Proposal:
    intercept, values = coordinates.to_user(fit.iterate.beta)
    return Proposal(coordinates.point(float(intercept), values, fit.iterate.t), fit.witness)


def propose_precisely(coordinates: Coordinates, lam: float, fit: Fit) -> Proposal:
    """For when float64 steps fall short. The point is rounded again; the witness keeps the extra digits."""
    try:
        precise = refine_precisely(coordinates, lam, fit.iterate, fit.scale, DEFAULT_BITS // 2, thorough=True)
    except np.linalg.LinAlgError:
        return propose(coordinates, fit)
    if not all(value.is_finite() for value in precise.witness):
        return propose(coordinates, fit)
    exact = precise.point
    point = Point(float(exact.intercept), exact.coef.astype(float), exact.groups, exact.parts.astype(float))
    return Proposal(point, _in_fractions(coordinates.data.loss, precise.witness), DEFAULT_BITS, exact)


def _in_fractions(loss: Loss, witness: Array) -> Array:
    """An entry too small for float64 would make a fraction of unbounded length, so a float stands in."""
    rounded = witness.astype(float)
    inside = loss.interior(rounded) if hasattr(loss, "interior") else rounded
    # Huber's residuals lie on the edge of the conjugate's domain, and at lam = 0 nothing shrinks them.
    share = 1 - Fraction(int(loss.has_conjugate), 2**80)
    entries = zip(witness, np.abs(rounded) > 1e-150, inside.tolist(), strict=True)
    return np.array(
        [to_fraction(value) * share if large else small for value, large, small in entries], dtype=object
    )
