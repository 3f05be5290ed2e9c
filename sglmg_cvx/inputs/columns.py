"""Finding columns by name or by position."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.tables import column_labels
from sglmg_cvx.reports import listing

Names = tuple[Hashable, ...]


def column_names(X: Any) -> Names | None:
    """The column labels of a table, or None for a bare array."""
    if (labels := column_labels(X)) is None:
        return None
    names = tuple(labels)
    repeated = [name for name, count in Counter(map(str, names)).items() if count > 1]
    if repeated:
        raise InputError(f"X must have distinct column names; {listing(repeated)} repeat. Rename them.")
    return names


def _is_position(label: Any) -> bool:
    return isinstance(label, int | np.integer) and not isinstance(label, bool)


def locate(labels: Sequence[Any], names: Names | None, p: int, argument: str) -> Array:
    """The column of each label, or -1 for a name that X lacks. The name 7157 matches the name "7157"."""
    numbered = names is None or names == tuple(range(p))
    if numbered and all(map(_is_position, labels)):
        outside = sorted({int(label) for label in labels if not 0 <= label < p})
        if outside == [p] and min(labels) >= 1:
            raise InputError(
                f"{argument} looks numbered from 1: it names column {p} and not column 0. "
                f"Column positions run from 0 to {p - 1}; subtract 1."
            )
        if names is None and outside:
            raise InputError(
                f"{argument} must use column positions from 0 to {p - 1}; got {listing(outside)}."
            )
    if names is None:
        strangers = [label for label in labels if not _is_position(label)]
        if strangers:
            raise InputError(
                f"{argument} names {listing(strangers)}, which no column can match: X has no column names. "
                "Pass X as a DataFrame, or use integer column positions. In a scikit-learn pipeline, "
                'set_output(transform="pandas") makes the earlier steps keep the names.'
            )
        return np.array(labels, dtype=np.intp)
    by_text = {str(name): k for k, name in enumerate(names)}
    by_name = {name: k for k, name in enumerate(names)}
    found = np.array([by_name.get(label, by_text.get(str(label), -1)) for label in labels], dtype=np.intp)
    if len(found) and found.max() < 0:
        raise InputError(
            f"No name in {argument} matches a column of X: {argument} has {listing(labels)}, and X has "
            f"{listing(names)}. Use the same names and letter case, or pass an array to match by position."
        )
    return found


def column_mask(chosen: Any, names: Names | None, p: int, argument: str) -> Array:
    """A mask from a mask, one column, or several. Integers that are not names are positions."""
    mask = np.zeros(p, dtype=bool)
    if chosen is None:
        return mask
    labels = list(chosen) if isinstance(chosen, Iterable) and not isinstance(chosen, str) else [chosen]
    if labels and all(isinstance(label, bool | np.bool_) for label in labels):
        if len(labels) != p:
            raise InputError(f"{argument} as a mask must have one value per column ({p}); got {len(labels)}.")
        return np.array(in_order(chosen, names, argument) if len(labels) > 1 else labels, dtype=bool)
    if names is not None and all(map(_is_position, labels)) and not any(str(x).isdigit() for x in names):
        names = None
    found = locate(labels, names, p, argument)
    absent = [label for label, k in zip(labels, found, strict=True) if k < 0]
    if absent:
        raise InputError(f"{argument} names {listing(absent)}, which X does not have.")
    mask[found] = True
    return mask


def check_unambiguous(labels: Sequence[Hashable], names: Sequence[Hashable], argument: str) -> None:
    """pandas labels an axis 0, 1, ... by default, and that means by position unless those are names too."""
    given, wanted = list(map(str, labels)), list(map(str, names))
    if list(labels) == list(range(len(labels))) and given != wanted and set(given) == set(wanted):
        raise InputError(
            f"{argument} is labelled 0, 1, ..., and the names are those numbers in another order "
            f"({listing(names)}). Pass a dict to match by name, or .to_numpy() to match by position."
        )


def in_order(values: Any, names: Sequence[Hashable] | None, argument: str) -> Any:
    """A dict or labelled Series as a list in the order of `names`; anything else as it is."""
    if not isinstance(values, Mapping):
        labelled = hasattr(values, "to_dict") and values.ndim == 1
        if not labelled or names is None:
            return values
        check_unambiguous(list(values.index), names, argument)
        if list(values.index) == list(range(len(values))):
            return values
    if names is None:
        raise InputError(f"{argument} is given by name, but X has no column names. Pass an array.")
    by_text = {str(name): value for name, value in values.items()}
    absent = [name for name in names if str(name) not in by_text]
    if absent:
        raise InputError(f"{argument} is given by name, but has no value for {listing(absent)}.")
    return [by_text[str(name)] for name in names]
