"""The paper's function phi, for the families with loss = phi(eta) - y eta."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy import ndarray as Array


def is_canonical(family: Any) -> bool:
    """Whether the residual is y - phi'(eta)."""
    at_zero, at_one = family.residual(np.array([-1.0, -1.0]), np.array([0.0, 1.0]))
    return math.isclose(at_one - at_zero, 1)


def extreme_derivatives(family: Any, radius: float) -> tuple[Array, Array]:
    """|phi'| and phi'' at the ends and the middle of {|eta| <= radius} in Theta, where their extremes lie."""
    eta = np.array([-radius, -0.0] if family.needs_negative_eta else [-radius, 0.0, radius])
    y = (eta > 0).astype(float)  # any y would do, but with this one the logistic tails lose no digits
    with np.errstate(over="ignore", divide="ignore"):
        residual = family.residual(eta, y)
        return np.abs(y - residual), family.curvature(residual, y)
