"""Trying a user's family on sample values, before a proof relies on it. A sample can refute, never prove."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.arithmetic import rough
from sglmg_cvx.model.derivatives import differentiated
from sglmg_cvx.model.losses import BaseFamily, Family
from sglmg_cvx.proof.certificate import DEFAULT_BITS, arithmetic

_MOST_VALUES_OF_Y = 24
_DISTANCES = np.geomspace(1e-3, 1e4, 57)
_AGREEMENT = 1e-9
_LEVEL = 1e-6


def check_own_family(family: BaseFamily, y: Array) -> None:
    """Refuse a family from outside the package that balls cannot run, or that is seen not to be convex."""
    if family.is_ours():
        return
    if not isinstance(family, Family):
        raise InputError(
            f"family must be one of ours, or a subclass of sg.Family; got {type(family).__name__}."
        )
    y = np.unique(y)
    y = y[np.unique(np.linspace(0, len(y) - 1, _MOST_VALUES_OF_Y).astype(int))]
    with arithmetic(None) as kind:
        try:
            statistic, exact = family.statistic(y.copy()), family.statistic(kind(y))
            lowest = family.lowest_eta(statistic)
            eta = _trial_etas(lowest)
            in_floats, in_balls = (
                differentiated(family.loss, eta, statistic),
                differentiated(family.loss, kind(eta), exact),
            )
            family.loss(kind(eta), exact).total()
        except Exception as error:
            raise InputError(
                f"The loss of {family} cannot run on the balls of the proof: {error}. Write it row by row "
                "with +, -, *, /, **, abs and sg.elementary, such as its maximum in place of np.where."
            ) from error
        for i in np.flatnonzero(~np.isfinite(in_floats.value).any(axis=0))[:1]:
            raise InputError(
                f"The loss of {family} is not finite at any eta that was tried, for y = {y[i]:g}."
            )
        _require_convex(family, y, kind(eta), in_balls.value, in_balls.first)
        if not (in_floats.second * np.isfinite(in_floats.value) > 0).any():
            raise InputError(
                f"The loss of {family} has no curvature at any eta that was tried, and Newton's method needs "
                "a smooth loss. State a piecewise linear one in CVXPY, and prove it with sg.certify."
            )
        _require_agreement(family, lowest + np.array([[-0.5], [-0.01], [0.01], [0.5]]), statistic)
    _require_floor(family, y, lowest)


def _trial_etas(lowest: Array) -> Array:
    """A sorted column for each y: near and far, about zero and about the least loss."""
    offsets = np.concatenate([-_DISTANCES, _DISTANCES])[:, None]
    return np.sort(np.vstack([offsets + 0 * lowest, offsets + lowest]), axis=0)


def _require_convex(family: Family, y: Array, eta: Any, value: Any, slope: Any) -> None:
    """A convex loss lies above its tangents. Only a violation that balls prove counts."""
    for at, near in ((slice(None, -1), slice(1, None)), (slice(1, None), slice(None, -1))):
        above = (value[at] + slope[at] * (eta[near] - eta[at]) - value[near]).is_positive()
        for row, i in np.argwhere(above)[:1]:
            raise InputError(
                f"The loss of {family} is not convex: for y = {y[i]:g}, it is below its tangent at eta = "
                f"{rough(eta[at])[row, i]:.6g} when eta = {rough(eta[near])[row, i]:.6g}."
            )


def _require_floor(family: Family, y: Array, lowest: Array) -> None:
    """The scale is measured from each row's least loss. `arb` looks beyond it, where floats may overflow."""
    with arithmetic(DEFAULT_BITS) as kind:
        eta = lowest + np.outer([0, -1, 1], 1 + np.abs(lowest))
        value = family.loss(kind(eta), family.statistic(kind(y)))
        falls = (value[0] - value[1:] - (abs(value[0]) + 1) * _LEVEL).is_positive()
    for i in np.flatnonzero(falls.any(axis=0))[:1]:
        raise InputError(
            f"The loss of {family} must be bounded below on every row; for y = {y[i]:g}, it still falls at "
            f"eta = {lowest[i]:.6g}, so a gap has no scale. State the model in CVXPY, and use sg.certify."
        )


def _require_agreement(family: Family, eta: Array, y: Array) -> None:
    """The proof uses neither a stated `residual` nor a `conjugate`, but one that is wrong shows a mistake."""
    found = differentiated(family.loss, eta, y)
    r = -found.first
    expected = {
        "residual": (eta, r, np.abs(r) + found.second),
        "conjugate": (r, -r * eta - found.value, np.abs(r * eta)),
    }
    for name, (argument, value, size) in expected.items():
        stated: Any = next(
            (vars(kind) for kind in type(family).__mro__ if name in vars(kind) or "loss" in vars(kind)), {}
        )
        if name in stated:
            allowed = _AGREEMENT * (size + np.abs(value) + np.abs(found.value))
            if (np.abs(getattr(family, name)(argument, y) - value) > allowed).any():
                raise InputError(
                    f"The {name} of {family} disagrees with its loss. Remove it: only loss is needed."
                )
