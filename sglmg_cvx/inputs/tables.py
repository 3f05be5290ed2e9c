"""Tables of any library (NumPy, SciPy, pandas, polars, pyarrow): their labels, and their missing values."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.reports import listing

_MOST_COLUMNS_SHOWN = 20


def column_labels(table: Any) -> list[Hashable] | None:
    """None for a bare array. pyarrow's `columns` are the data, so its own attribute comes first."""
    for attribute in ("column_names", "columns"):
        if hasattr(type(table), attribute):
            return list(getattr(table, attribute))
    return None


def row_labels(table: Any) -> list[Hashable] | None:
    """None unless pandas has labels other than its default, 0, 1, ..."""
    labels = list(table.index) if hasattr(table, "iloc") else []
    return None if labels == list(range(len(labels))) else labels


def missing_cells(values: Any) -> tuple[Array, ...]:
    """Where the values are NaN, None, NA or masked: the rows in order and, in a table, the columns."""
    if sparse.issparse(values):
        entries = sparse.coo_array(values)
        places = [axis[np.isnan(entries.data)] for axis in entries.coords]
        return tuple(axis[np.lexsort(places[::-1])] for axis in places)
    if hasattr(values, "isna"):
        return np.atleast_1d(values.isna()).nonzero()
    # Without dtype=object, a NaN in a list of text would become the text "nan".
    cells = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if cells.dtype.kind == "O":
        import pandas as pd

        missing = pd.isna(cells)
    else:
        missing = np.isnan(cells) if cells.dtype.kind == "f" else np.False_
    return np.atleast_1d(missing | np.ma.getmask(values)).nonzero()


def require_complete(arguments: Mapping[str, Any], entry: str = "row", remedy: str = "") -> None:
    """Refuse every missing value of these arguments in one message. Text is allowed, and None is skipped."""
    faults, incomplete = [], set()
    for name, values in arguments.items():
        places = (np.zeros(0),) if values is None else missing_cells(values)
        if len(places[0]):
            found = _by_column(*places, values) if len(places) == 2 else _in_vector(places[0], entry)
            faults.append(f"{name} must be finite, with no NaN or missing value; {found}.")
            incomplete |= set(places[0].tolist())
    if not faults:
        return
    if not remedy and entry == "row" and arguments.keys() & {"X", "y", "sample_weight", "offset"}:
        remedy = (
            f"Drop the {len(incomplete):,} incomplete row{'s' * (len(incomplete) > 1)} from X and y alike, "
            "or fill the values in, as sklearn.impute.SimpleImputer does."
        )
    raise InputError("\n".join([*faults, remedy or "Fill them in."]))


def _in_vector(positions: Array, entry: str) -> str:
    return f"{len(positions):,} missing, at {entry} {listing(positions.tolist())}"


def _by_column(rows: Array, columns: Array, table: Any) -> str:
    labels = column_labels(table) or range(columns.max() + 1)
    counts = np.bincount(columns)
    worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shown = [f"{listing([labels[k]])}: {counts[k]:,}" for k in worst[:_MOST_COLUMNS_SHOWN]]
    if rest := len(worst) - len(shown):
        shown.append(f"and {counts[worst[len(shown) :]].sum():,} in {rest:,} more columns")
    first = f"row {rows[0]}, column {listing([labels[columns[0]]])}"
    return f"{len(rows):,} missing, the first at {first}. By column: {', '.join(shown)}"
