"""Coefficient vectors as users pass them. Unlike data, they may have any size, and an audit takes NaN."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.arguments import listing
from sglmg_cvx.model.columns import Names, in_order


def real_array(values: Any, name: str) -> Array:
    try:
        raw = values.toarray() if sparse.issparse(values) else np.asarray(values)
        if values is None or raw.dtype.kind not in "biufO":
            raise TypeError
        result = raw.astype(float, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{name} must be a rectangular array of real numbers; got {str(values)[:60]!r}."
        ) from error
    return np.where(np.ma.getmaskarray(values), np.nan, result) if np.ma.is_masked(values) else result


def by_column(values: Any, name: str, names: Names) -> Array:
    """An array whose last axis runs over the columns. A dict, Series or DataFrame is matched by name."""
    positions = tuple(range(len(names)))
    if hasattr(values, "columns") and names != positions and tuple(values.columns) != positions:
        if set(map(str, values.index)) == set(map(str, names)) != set(map(str, values.columns)):
            values = values.T
        labels = list(values.columns)
        values = values.iloc[:, in_order({label: k for k, label in enumerate(labels)}, names, name)]
    else:
        named = names != positions or isinstance(values, dict)
        ordered = in_order(values, names if named else None, name)
        labels, values = [] if ordered is values else list(values.keys()), ordered
    if len(labels) > len(names):
        known = set(map(str, names))
        extra = [label for label in labels if str(label) not in known] or "a name twice"
        raise InputError(
            f"{name} must name each column once and nothing else; it has "
            f"{extra if isinstance(extra, str) else listing(extra)}. An intercept is not a column."
        )
    result = real_array(values, name)
    if result.shape[-1:] != (len(names),):
        raise InputError(
            f"{name} must have one value per column ({len(names)}), with one vector a row if there are "
            f"several; got shape {result.shape}."
        )
    return result


def finite_by_column(values: Any, name: str, names: Names) -> Array:
    result = by_column(values, name, names)
    for index in np.argwhere(~np.isfinite(result))[:1]:
        raise InputError(f"{name} must be finite; column {names[index[-1]]!r} is {result[tuple(index)]}.")
    return result
