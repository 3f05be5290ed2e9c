"""Numbers and arrays as users pass them, checked and copied into float64."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.tables import column_labels, require_complete
from sglmg_cvx.reports import listing as listing

MOST_CELLS = 50_000_000  # of a sparse matrix, only the nonzeros count
MOST_ROWS = 2_000_000
MOST_COLUMNS = 200_000
LARGEST_VALUE = 1e100  # products of three such numbers stay within float64

T = TypeVar("T")


def number(value: Any, name: str, *, positive: bool = False) -> float:
    """A finite number that is at least zero or, if asked, above it."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real) or isinstance(value, bool):
        raise InputError(f"{name} must be one number; got {type(value).__name__} {str(value)[:40]!r}.")
    result = float(value)
    if not math.isfinite(result) or result < 0 or (positive and result == 0):
        raise InputError(
            f"{name} must be finite and {'positive' if positive else 'at least 0'}; got {value}."
        )
    return result


def fraction(value: Any, name: str, *, positive: bool = False) -> float:
    if number(value, name, positive=positive) > 1:
        raise InputError(f"{name} must be at most 1; got {value!r}.")
    return float(value)


def whole_number(value: Any, name: str, *, least: int, most: int | None = None) -> int:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):
        rule = f"at least {least}" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number, {rule}; got {value!r}.")
    return int(value)


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def choice(value: Any, name: str, choices: Collection[T]) -> T:
    """One of a few words or numbers."""
    for allowed in choices:
        if isinstance(value, Hashable) and not isinstance(value, bool) and value == allowed:
            return allowed
    raise InputError(f"{name} must be one of {listing(list(choices), len(choices))}; got {value!r}.")


def instance(value: Any, name: str, kind: type[T], wanted: str) -> T:
    """`wanted` says what it must be and where one comes from, as in "a Problem(X, y, graph)"."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {wanted}; got {type(value).__name__}.")
    return value


def generator(seed: Any, name: str) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a non-negative integer or a Generator; got {seed!r}.") from error


def feature_positions(name: str, features: Any, p: int, labels: Any = ()) -> list[int]:
    """The positions of one feature or several, each given by its position or by its name."""
    named = {label: k for k, label in enumerate(labels) if isinstance(label, str)}
    positions = []
    for feature in features if np.iterable(features) and not isinstance(features, str) else [features]:
        position = named.get(feature) if isinstance(feature, str) else feature
        if not isinstance(position, Integral) or isinstance(position, bool) or not 0 <= int(position) < p:
            raise InputError(
                f"{name} must hold column names of X, or positions from 0 to {p - 1}; got {feature!r}."
            )
        positions.append(int(position))
    return positions


def _place(index: Sequence[int], entry: str, names: Sequence[Hashable] | None) -> str:
    if len(index) != 2:
        return f"{entry} {index[0] if len(index) else 0}"
    return f"row {index[0]}, column {index[1] if names is None else repr(names[index[1]])}"


def floats(
    values: Any, name: str, entry: str = "row", *, allow_infinity: bool = False, copy: bool = True
) -> Array:
    """A float64 copy with no missing value."""
    names = column_labels(values)
    try:
        raw = values.toarray() if sparse.issparse(values) else np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array; its rows differ in length.") from error
    if raw.dtype.kind not in "biufOUS":
        raise InputError(f"{name} must hold real numbers; got values of type {raw.dtype}.")
    try:
        result = raw.astype(float, order="C", copy=copy)
    except (TypeError, ValueError, OverflowError) as error:
        require_complete({name: values}, entry)
        index, cell = next((index, cell) for index, cell in np.ndenumerate(raw) if not _is_number(cell))
        raise InputError(
            f"{name} must hold numbers; {_place(index, entry, names)} is {str(cell)[:40]!r}. "
            "Encode categories as numbers."
        ) from error
    if np.ma.is_masked(values):
        result[np.ma.getmaskarray(values)] = np.nan
    if result.size and not -LARGEST_VALUE <= result.min() <= result.max() <= LARGEST_VALUE:
        require_complete({name: values}, entry)
        invalid = ~(np.abs(result) <= LARGEST_VALUE) & ~(allow_infinity & (result == np.inf))
        for index in map(tuple, np.argwhere(invalid)[:1]):
            raise _out_of_range(name, _place(index, entry, names), float(result[index]))
    return result


def _is_locked(values: Any) -> bool:
    """Whether it is a read-only array, and no view of a writable one."""
    if type(values) is not np.ndarray or values.flags.writeable:
        return False
    return values.base is None or isinstance(values.base, bytes) or _is_locked(values.base)


def _out_of_range(name: str, place: str, value: float) -> InputError:
    rule = f"at most {LARGEST_VALUE:g} in size" if np.isfinite(value) else "finite, with no NaN or infinity"
    return InputError(f"{name} must be {rule}; {place} is {value}.")


def _is_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def vector(
    values: Any,
    name: str,
    length: int | None,
    entry: str = "row",
    *,
    nonnegative: bool = False,
    allow_infinity: bool = False,
) -> Array:
    """One number per `entry`; a table of one column counts. With `length` None, any number of them."""
    result = floats(values, name, entry, allow_infinity=allow_infinity)
    if result.ndim == 2 and result.shape[1] == 1:
        result = result[:, 0]
    if result.ndim != 1 or length not in (None, len(result)):
        count = "" if length is None else f" ({length})"
        raise InputError(f"{name} must have one value per {entry}{count}; got shape {result.shape}.")
    if nonnegative and (result < 0).any():
        position = int(np.argmax(result < 0))
        raise InputError(f"{name} must not be negative; {entry} {position} is {result[position]:g}.")
    return result


def check_size(shape: tuple[int, ...], nonzeros: int | None = None) -> None:
    """The limit on X, dense or, if its nonzeros are given, sparse."""
    if len(shape) != 2 or 0 in shape:
        raise InputError(
            f"X must be a table with at least one row and one column; got shape {shape}. "
            "For a single predictor, use X.reshape(-1, 1)."
        )
    n, p = shape
    if (n * p if nonzeros is None else nonzeros) > MOST_CELLS or n > MOST_ROWS or p > MOST_COLUMNS:
        held = "" if nonzeros is None else f" with {nonzeros:,} nonzeros"
        counted = "cells (zeros included)" if nonzeros is None else "nonzeros"
        raise InputError(
            f"X is too large: {n:,} x {p:,}{held}. The size limit is {MOST_CELLS:,} {counted}, "
            f"{MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns. Screen the columns or sample the rows first."
        )


def check_size_of(X: Any) -> None:
    """Refuse a table that is too large before any copy of it is made."""
    if len(getattr(X, "shape", ())) == 2 and 0 not in X.shape:
        check_size(tuple(X.shape), X.nnz if sparse.issparse(X) else None)


def design_matrix(X: Any) -> Array:
    """A dense float64 copy of X."""
    if hasattr(X, "shape"):  # refuse before a copy is made
        check_size(tuple(X.shape))
    result = floats(X, "X")
    check_size(result.shape)
    return result


def dense_or_sparse_matrix(X: Any, *, share_locked: bool = False) -> Array | sparse.csc_array:
    """A float64 copy of X. A sparse one stays sparse: sorted, with no stored zero or repeated entry.

    With `share_locked`, an array that nothing can change is not copied.
    """
    if share_locked and _is_locked(X):
        check_size(X.shape)
        return floats(X, "X", copy=False)
    if not sparse.issparse(X):
        return design_matrix(X)
    check_size(X.shape, X.nnz)
    if X.dtype.kind not in "biuf":
        raise InputError(f"X must hold real numbers; got values of type {X.dtype}.")
    result = sparse.csc_array(X, dtype=float, copy=True)
    result.sum_duplicates()
    result.eliminate_zeros()
    for k in np.flatnonzero(~(np.abs(result.data) <= LARGEST_VALUE))[:1]:
        require_complete({"X": result})
        place = result.indices[k], np.searchsorted(result.indptr, k, side="right") - 1
        raise _out_of_range("X", _place(place, "row", None), result.data[k])
    return result
