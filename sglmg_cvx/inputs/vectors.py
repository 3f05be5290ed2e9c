"""Coefficient vectors as users pass them. Unlike data, they may have any size, and an audit takes NaN."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.inputs.columns import Names, check_unambiguous, in_order


def real_array(values: Any, name: str) -> Array:
    try:
        raw = values.toarray() if sparse.issparse(values) else np.asarray(values)
        if values is None or raw.dtype.kind not in "biufOU":
            raise TypeError
        result = raw.astype(float, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{name} must be a rectangular array of real numbers; got {str(values)[:60]!r}."
        ) from error
    return np.where(np.ma.getmaskarray(values), np.nan, result) if np.ma.is_masked(values) else result


def label_order(labels: Any, names: Names, name: str) -> list[int]:
    """Where each name stands among the labels of a pandas axis. Its default, 0, 1, ..., means by position."""
    labels, positions = list(labels), tuple(range(len(labels)))
    renumbered = set(map(str, labels)) == set(map(str, names))
    check_unambiguous(labels, names, name)
    if not renumbered and (tuple(labels) == positions or names == tuple(range(len(names)))):
        return list(positions)
    return _named_order(labels, names, name)


def _named_order(labels: list[Any], names: Names, name: str) -> list[int]:
    order = in_order({label: k for k, label in enumerate(labels)}, names, name)
    if len(labels) > len(names):
        known = set(map(str, names))
        extra = listing([label for label in labels if str(label) not in known]) or "a name twice"
        raise InputError(
            f"{name} must name each column once and nothing else; it has {extra}. "
            "An intercept is not a column."
        )
    return list(order)


def is_labelled(values: Any) -> bool:
    """A dict, Series or DataFrame, or a list with such rows."""
    rows = values if isinstance(values, list | tuple) else [values]
    return any(hasattr(row, "keys") and not sparse.issparse(row) for row in rows)


def _aligned(values: Any, name: str, names: Names) -> Any:
    if not is_labelled(values):
        return values
    if isinstance(values, list | tuple):
        return [_aligned(row, name, names) for row in values]
    if hasattr(values, "columns"):
        wanted = set(map(str, names))
        named_rows = set(map(str, values.index)) == wanted != set(map(str, values.columns))
        values = values.T if named_rows or values.shape[1] == 1 < len(names) else values
        return values.iloc[:, label_order(values.columns, names, name)]
    if hasattr(values, "iloc"):
        return values.iloc[label_order(values.index, names, name)]
    entries = list(values.values())
    return [entries[k] for k in _named_order(list(values), names, name)]


def by_column(values: Any, name: str, names: Names) -> Array:
    """An array whose last axis runs over the columns. What `is_labelled` is matched by name."""
    result = real_array(_aligned(values, name, names), name)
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
