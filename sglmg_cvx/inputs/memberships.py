"""The forms in which users give groups, each turned into the members of each group, by the group's name."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import floats
from sglmg_cvx.inputs.columns import Names, check_unambiguous
from sglmg_cvx.inputs.tables import column_labels, missing_cells, row_labels
from sglmg_cvx.reports import listing

Members = dict[Hashable, list[Any]]  # columns by name or, if X has no names, by position

_AS_DICT = "a dict of each group's columns"


def members_by_group(groups: Any, columns: Names) -> Members:
    """Read lists of columns, one label per column, or a membership matrix. `columns` are those of X."""
    if column_labels(groups) is not None:
        return _from_table(groups, columns)
    if sparse.issparse(groups):
        return _from_matrix(groups, columns)
    if isinstance(groups, str) or not isinstance(groups, Iterable):
        raise InputError(
            "groups must be lists of columns, a dict of them, one label per column or a membership matrix; "
            f"got {type(groups).__name__}. Read a file with read_groups(path)."
        )
    is_array = isinstance(groups, np.ndarray)
    if isinstance(groups, np.ndarray):
        groups = groups.tolist()
    elif hasattr(groups, "to_pylist"):
        groups = groups.to_pylist()
    entries = dict(groups.items() if hasattr(groups, "items") else enumerate(groups))
    if entries and not any(map(_is_collection, entries.values())):
        keyed = isinstance(groups, Mapping) or row_labels(groups) is not None
        if hasattr(groups, "iloc") and not keyed:
            check_unambiguous(list(entries), columns, "groups")
        values = list(groups.values() if isinstance(groups, Mapping) else groups)
        return _from_labels(values, list(groups.keys()) if keyed else None, columns)
    lists = {label: _members(label, group) for label, group in entries.items()}
    return lists if hasattr(groups, "items") else _from_nested(lists, is_array, columns)


def implied_columns(groups: Any) -> Any:
    """The columns that groups mention where there is no X, or None if they are lists of columns."""
    is_matrix = column_labels(groups) is not None or sparse.issparse(groups)
    if not is_matrix and _is_collection(groups):
        entries = list(groups.values() if isinstance(groups, Mapping) else groups)
        if entries and not any(map(_is_collection, entries)):
            return list(dict.fromkeys(groups.keys())) if hasattr(groups, "keys") else len(entries)
        rows = [list(entry) for entry in entries if _is_collection(entry)]
        binary = all(isinstance(cell, Real | np.bool_) and cell in (0, 1) for row in rows for cell in row)
        is_matrix = binary and any(len(set(row)) < len(row) for row in rows)
    if is_matrix:
        raise InputError(
            "groups as a matrix or a table needs features=, to say which axis holds the columns."
        )
    return None


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _members(label: Hashable, group: Any) -> list[Any]:
    if not _is_collection(group):
        raise InputError(f"groups must be lists of columns; group {label!r} is {group!r}. Write [{group!r}].")
    members = group.tolist() if isinstance(group, np.ndarray) else list(group)
    if not members or not all(isinstance(member, Hashable) for member in members):
        raise InputError(f"groups must each list at least one column; group {label!r} is {members!r}.")
    return members


def _from_nested(lists: Members, is_array: bool, columns: Names) -> Members:
    """Rows of one length may be lists of columns, a membership matrix or a column of labels."""
    rows, p = list(lists.values()), len(columns)
    if len(set(map(len, rows))) != 1:
        return lists
    width, values = len(rows[0]), [value for row in rows for value in row]
    if all(isinstance(value, bool | np.bool_) for value in values):
        return _from_matrix(np.array(rows), columns)
    binary = set(values) <= {0, 1}
    if width == 1 and len(rows) == p and len(set(values)) < p:
        if is_array and not binary:
            return _from_labels(values, None, columns)
        raise InputError(
            f"groups could mean two things: its {p} rows of one value, with repeats, may label the columns "
            f"or list the members of groups. For labels, pass numpy.ravel(groups); otherwise pass {_AS_DICT}."
        )
    # As lists of columns, such rows would repeat a member, or give the same pair for every column.
    if binary and (width > 2 or (width == 2 and len(rows) == p > 2)):
        return _from_matrix(np.array(rows), columns)
    if binary and width == p == 2 and any(row[0] == row[1] for row in rows):
        return _from_matrix(np.array(rows), columns)
    return lists


def _from_labels(labels: list[Any], keys: list[Any] | None, columns: Names) -> Members:
    """Equal labels make a group, and a missing one leaves its column alone. `keys` name the columns."""
    if keys is None and len(labels) != len(columns):
        raise InputError(
            f"groups as a flat list must have one label per column ({len(columns)}); got {len(labels)}. For "
            "one group of these columns, write [[...]]. For groups of these sizes, pass "
            "numpy.repeat(range(len(sizes)), sizes)."
        )
    known = set(map(str, columns))
    distinct_columns = len(set(labels)) == len(labels) and set(map(str, labels)) <= known
    if distinct_columns and any(isinstance(label, str) for label in labels) and len(labels) > 1:
        raise InputError(
            f"groups could mean two things: {listing(labels)} may be labels, or the columns that are "
            f"members. Pass {_AS_DICT}, each in a list."
        )
    members: Members = {}
    missing = set(missing_cells(labels)[0].tolist())
    for k, (column, label) in enumerate(zip(keys or columns, labels, strict=True)):
        if k not in missing:
            members.setdefault(label.item() if isinstance(label, np.generic) else label, []).append(column)
    if any(isinstance(label, Real) and label < 0 for label in members):
        raise InputError(
            "groups could mean two things: a negative label is 'in no group' to some packages and "
            "'unpenalised' to others. Use None for a column in no group, and unpenalized= for a free one."
        )
    return dict(sorted(members.items(), key=lambda item: (isinstance(item[0], str), item[0])))


def _from_table(table: Any, columns: Names) -> Members:
    """A table is matched by name, on the axis that has the names of X."""
    headings, index, cells = column_labels(table) or [], row_labels(table), np.asarray(table)
    if index is None and len(headings) > 1 and all(isinstance(cell, str) for cell in cells[:, 0]):
        index, headings, cells = cells[:, 0].tolist(), headings[1:], cells[:, 1:]  # names in the first column
    if len(headings) == 1:
        labels = cells[:, 0].tolist()
        if not set(labels) <= {0, 1}:
            return _from_labels(labels, index, columns)
        if not isinstance(labels[0], bool):
            raise InputError(
                "groups could mean two things: one column of 0 and 1 may label two groups, or mark the "
                "members of one. Pass a Series for labels, or a table of booleans for members."
            )
    matrix, known = floats(cells, "groups", "row"), set(map(str, columns))
    named_headings = headings != list(range(len(headings)))
    in_rows = len(known & set(map(str, index or ())))
    in_headings = len(known & set(map(str, headings))) * named_headings
    # Where X has only positions, a few numbers among the labels are more likely the names of groups.
    if max(in_rows, in_headings) >= (len(columns) if columns == tuple(range(len(columns))) else 1):
        named = (index if in_rows >= in_headings else None, headings if in_headings >= in_rows else None)
        return _from_matrix(matrix, columns, (index, headings), named)
    if any(isinstance(name, str) for name in columns) and index is not None and named_headings:
        raise InputError(
            f"No name in groups matches a column of X: groups has {listing(index)} and {listing(headings)}, "
            f"and X has {listing(columns)}. Use the same names, or pass an array to match by position."
        )
    return _from_matrix(matrix, columns, (index, headings))


def _from_matrix(matrix: Any, columns: Names, labels: Any = (None, None), named: Any = None) -> Members:
    """1 marks a member. `labels` are those of the two axes, and `named` has them where they are columns."""
    if named is None:
        named = [columns if length == len(columns) else None for length in matrix.shape]
    if named[0] is None and named[1] is None:
        raise InputError(
            "groups as a membership matrix must have a row or a column for each column of X "
            f"({len(columns)}); got shape {matrix.shape}."
        )
    entries = sparse.csr_array(matrix, dtype=float, copy=True)
    entries.eliminate_zeros()
    if (entries.data != 1).any():
        raise InputError(
            "groups as a membership matrix must hold 0 and 1 alone; got "
            f"{entries.data[entries.data != 1][0]:g}. Pass groups != 0 if every nonzero entry marks a member."
        )
    both = named[0] is not None and named[1] is not None
    if both and (list(named[0]) != list(named[1]) or (entries != entries.T).nnz):
        raise InputError(
            f"groups could mean two things: in this matrix of shape {matrix.shape}, either the rows or the "
            f"columns may be the groups. Pass {_AS_DICT}, or a DataFrame with the names of X on one axis "
            "only."
        )
    axis = int(named[1] is None)  # the one that runs over the groups
    entries, names = sparse.csr_array(entries.T) if axis else entries, named[1 - axis]
    groups = labels[axis] or range(entries.shape[0])
    if len(set(groups)) < len(groups):
        raise InputError(f"groups must have distinct names; some repeat among {listing(groups)}.")
    rows = np.split(entries.indices, entries.indptr[1:-1])
    return {group: [names[k] for k in row.tolist()] for group, row in zip(groups, rows, strict=False)}
