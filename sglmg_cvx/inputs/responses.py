"""The family, and y, its strata and its offset in the shapes that the family takes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import floats, vector
from sglmg_cvx.inputs.rows import checked_offset
from sglmg_cvx.model.losses import BaseFamily, Gamma, named_families
from sglmg_cvx.reports import listing

MOST_RESPONSES = 200


@dataclass(frozen=True, eq=False)
class Responses:
    y: Array  # as `Problem.y` shows it
    table: Array  # as `family.bind` takes it
    count: int = 1  # K, the number of linear predictors on each row
    classes: Array | None = None
    strata: Array | None = None

    def offset(self, offset: Any) -> Array:
        """One value for each linear predictor."""
        n = len(self.y)
        if self.count == 1:
            return checked_offset(offset, n)
        if offset is None or np.isscalar(offset):
            return checked_offset(offset, n * self.count).reshape(n, self.count)
        values = floats(offset, "offset")
        if values.shape != (n, self.count):
            raise InputError(
                f"offset must have one column for each of the {self.count} responses or classes, and shape "
                f"({n}, {self.count}); got shape {values.shape}."
            )
        return values


def family_from(family: str | BaseFamily) -> Any:
    if isinstance(family, BaseFamily):
        return family
    if isinstance(family, str) and family.lower() in named_families():
        return named_families()[family.lower()]
    choices = ", ".join(map(repr, sorted(named_families())))
    raise InputError(
        f"family must be one of {choices}, or an instance of Cox(ties), Huber(delta), "
        "NegativeBinomial(theta), Tweedie(power), Weibull(shape) or your own subclass of Family; "
        f"got {family!r}."
    )


def checked_responses(y: Any, strata: Any, family: BaseFamily, n: int) -> Responses:
    if strata is not None and not family.takes_strata:
        raise InputError(
            f"strata are for family='cox'; the {family} family has none. Add them to X as dummies."
        )
    if family.takes_labels:
        labels, classes, codes = _labels(y, "y", n)
        _require_classes(classes)
        return Responses(labels, np.eye(len(classes))[codes], len(classes), classes)
    values = family.encode(_numbers(y, family, n))
    if not family.takes_strata:
        return Responses(values, values, values.size // n)
    labels, _, codes = _labels(np.zeros(n) if strata is None else strata, "strata", n)
    return Responses(values, np.column_stack([values, codes]), strata=None if strata is None else labels)


def _labels(values: Any, name: str, n: int) -> tuple[Array, Array, Array]:
    """A copy of the labels, the distinct ones in order, and each row's position among those."""
    labels = np.array(values)
    labels = labels[:, 0] if labels.shape == (n, 1) else labels
    if labels.shape != (n,):
        raise InputError(f"{name} must have one label per row ({n}); got shape {labels.shape}.")
    try:
        return labels, *np.unique(labels, return_inverse=True)
    except TypeError as error:
        kinds = sorted({type(label).__name__ for label in labels})
        raise InputError(
            f"{name} must hold labels of one type, to be sorted; got {listing(kinds)}."
        ) from error


def _require_classes(classes: Array) -> None:
    if classes.dtype.kind == "f" and (classes % 1 != 0).any():
        raise InputError(
            f"y must hold class labels for the multinomial family; got {listing(classes[classes % 1 != 0])}. "
            "For a measurement, use family='gaussian'."
        )
    if not 2 <= len(classes) <= MOST_RESPONSES:
        raise InputError(f"y must hold from 2 to {MOST_RESPONSES} classes; got {len(classes):,}.")


def _numbers(y: Any, family: BaseFamily, n: int) -> Array:
    if fields := getattr(getattr(y, "dtype", None), "names", None):
        # scikit-survival's records put the event, a boolean, first.
        y = np.column_stack([y[name] for name in sorted(fields, key=lambda name: y.dtype[name].kind == "b")])
    values = floats(y, "y")
    width = values.shape[1] if values.ndim == 2 else 1
    if width == 1 and 1 in family.y_columns:
        return vector(values, "y", n)
    if width in family.y_columns and width <= MOST_RESPONSES and values.shape == (n, width):
        return values
    if 1 not in family.y_columns:
        rule = f"the columns (time, event) or (start, stop, event), and {n} rows"
    elif len(family.y_columns) > 1:
        rule = f"one row per row of X ({n}), and at most {MOST_RESPONSES} columns"
    else:
        rule = f"one value per row ({n})"
    hint = " It has no censoring: for (time, event), use family='cox'." if isinstance(family, Gamma) else ""
    raise InputError(
        f"y must have {rule} for the {family} family; got shape {values.shape}.{hint * (width in (2, 3))}"
    )
