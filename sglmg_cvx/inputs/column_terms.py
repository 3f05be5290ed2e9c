"""The keywords that give each column a term of its own: `ridge`, `l1_weights` and `bounds`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import LARGEST_VALUE, number, vector
from sglmg_cvx.inputs.columns import Names, in_order
from sglmg_cvx.inputs.vectors import real_array


def _is_several(values: Any) -> bool:
    return (
        isinstance(values, Iterable) and not isinstance(values, str) and getattr(values, "shape", None) != ()
    )


def per_column(values: Any, name: str, names: Names | None, unpenalized: Array) -> Array:
    """Factors that are at least 0. One number for all columns spares the unpenalised ones."""
    if not _is_several(values):
        values = np.where(unpenalized, 0.0, number(values, name))
    return vector(in_order(values, names, name), name, len(unpenalized), "column", nonnegative=True)


def checked_bounds(bounds: Any, names: Names | None, p: int) -> tuple[Array, Array]:
    """The lower and the upper bound of each column. None stands for no bound."""
    if not _is_several(bounds) or isinstance(bounds, Mapping) or len(bounds) != 2:
        raise InputError(
            f"bounds must be a pair (lower, upper), of numbers or of arrays; got {str(bounds)[:60]!r}."
        )
    sides = []
    for given, side, sign in zip(bounds, ("lower", "upper"), (-1, 1), strict=True):
        values = real_array(sign * np.inf if given is None else in_order(given, names, "bounds"), "bounds")
        if values.shape not in ((), (p,)):
            raise InputError(f"bounds must have one {side} bound, or {p} of them; got shape {values.shape}.")
        reach = sign * np.full(p, values)
        for k in np.flatnonzero(~((reach >= 0) & ((reach <= LARGEST_VALUE) | (reach == np.inf))))[:1]:
            raise InputError(
                f"bounds must have lower <= 0 <= upper, each infinite or at most {LARGEST_VALUE:g} in size; "
                f"the {side} bound of column {(names or range(p))[k]!r} is {sign * reach[k]:g}. To keep a "
                "coefficient away from zero, move part of it into the offset."
            )
        sides.append(sign * reach + 0.0)
    return sides[0], sides[1]
