"""Edges from an adjacency or precision matrix."""

from __future__ import annotations

from typing import Any

import numpy as np

from sglmg_cvx.files.graphs.edges import Edges
from sglmg_cvx.files.names import Names
from sglmg_cvx.files.numbers import is_number
from sglmg_cvx.files.rows import Row, read_matrix_market
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.table import Table, require_distinct
from sglmg_cvx.reports import listing


def is_matrix(head: list[Row], p: int) -> bool:
    """Rows of numbers are a matrix, unless they are as narrow as a list of numbered edges."""
    last = head[-1].cells[: max(k for k, text in enumerate(head[-1].cells) if text) + 1]
    if len(last) < 2 or not all(is_number(text) for text in last[1:] if text):
        return False
    top = head[0].cells
    has_corner = len(top) < len(last) or not is_number(top[0])
    if len(last) > 4 or (has_corner and top[-len(last) + 1 :] == [row.cells[0] for row in head[1:]]):
        return True
    return len(last) - p in (0, 1) and len(head) - p in (0, 1) and (p > 2 or len(last) + len(head) != 5)


def table_edges(table: Table, names: Names) -> Edges:
    source, first = table.source, len(table.names) - len(table)
    if first not in (0, 1) or (first == 0 and not (table.names[0] and table.is_numeric(0))):
        raise source.error(
            f"an adjacency matrix must be square; got {len(table)} rows and {len(table.names)} columns, "
            "row names included. An edge list needs the header 'source,target'."
        )
    columns = rows = table.names[first:]
    require_distinct(source, columns, "column names")
    if first and not _are_placeholders(row_names := list(table.columns[0])):
        own = Names(columns)
        rows = [own.find(name) or name for name in row_names]
        if not table.has_header or _are_placeholders(columns):
            columns = rows = row_names
        elif strangers := sorted(set(rows) ^ set(columns)):
            raise source.error(f"rows and columns need the same names; only one has {listing(strangers)}.")
    elif not table.has_header or (_are_placeholders(columns) and not set(columns) <= set(names.columns)):
        columns = rows = _in_order(source, names, len(table)) or columns
    return _entries(np.column_stack([table.numbers(first + k) for k in range(len(table))]), rows, columns)


def matrix_market_edges(source: Source, names: Names) -> Edges:
    matrix = read_matrix_market(source)
    if (size := matrix.shape[0]) != matrix.shape[1]:
        raise source.error(f"an adjacency matrix must be square; got the shape {matrix.shape}.")
    nodes = _in_order(source, names, size) or [f"V{k + 1}" for k in range(size)]
    return _entries(matrix, nodes, nodes)


def _in_order(source: Source, names: Names, size: int) -> list[str]:
    """The nodes of a matrix that has no names: the predictors, if they are known."""
    if names.columns and size != len(names.columns):
        raise source.error(f"a matrix without names needs {len(names.columns)} rows; got {size}.")
    if names.columns:
        source.note("the matrix has no names, so it is read in the order of the predictors.")
    return names.columns


def _entries(matrix: Any, rows: list[str], columns: list[str]) -> Edges:
    """Of a dense or sparse matrix."""
    i, j = matrix.nonzero()
    entries = zip(i.tolist(), j.tolist(), np.ravel(matrix[i, j]).tolist() if len(i) else [], strict=True)
    return Edges(
        [*((node, node, "") for node in columns), *((rows[a], columns[b], x) for a, b, x in entries)]
    )


def _are_placeholders(labels: list[str]) -> bool:
    """V1, V2, ... or 1, 2, ... or 0, 1, ...: what R and pandas write where there are no names."""
    styles = (("V", 1), ("", 1), ("", 0))
    return any(labels == [f"{prefix}{k + start}" for k in range(len(labels))] for prefix, start in styles)
