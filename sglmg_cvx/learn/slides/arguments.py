"""Checks of the arguments that the slides' estimators share."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from sglmg_cvx.errors import InputError


def number(name: str, value: Any, *, positive: bool = False, most: float = math.inf) -> float:
    """A finite number from 0 (excluded if `positive`) to `most`."""
    real = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not real or not 0 <= value <= most or (positive and value == 0):
        rule = "above 0" if positive else "at least 0"
        rule += f" and at most {most:g}" if math.isfinite(most) else ""
        raise InputError(f"{name} must be a finite number {rule}; received {value!r}.")
    return float(value)


def whole_number(name: str, value: Any, *, least: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number, at least {least}; received {value!r}.")
    return int(value)


def feature_positions(name: str, features: Any, p: int, labels: Any = ()) -> list[int]:
    """The positions of one feature or several, each given by its position or by its name."""
    named = {label: k for k, label in enumerate(labels) if isinstance(label, str)}
    positions = []
    for feature in features if np.iterable(features) and not isinstance(features, str) else [features]:
        position = named.get(feature) if isinstance(feature, str) else feature
        if not isinstance(position, Integral) or isinstance(position, bool) or not 0 <= int(position) < p:
            raise InputError(
                f"{name} must hold column names of X, or positions from 0 to {p - 1}; received {feature!r}."
            )
        positions.append(int(position))
    return positions
