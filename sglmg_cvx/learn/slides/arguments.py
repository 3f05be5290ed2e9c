"""Checks of the arguments that the slides' estimators share."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.arguments import number


def fraction(value: Any, name: str, *, positive: bool = False) -> float:
    if number(value, name, positive=positive) > 1:
        raise InputError(f"{name} must be at most 1; received {value!r}.")
    return float(value)


def whole_number(value: Any, name: str, *, least: int, most: int | None = None) -> int:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):
        rule = f"at least {least}" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number, {rule}; received {value!r}.")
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
