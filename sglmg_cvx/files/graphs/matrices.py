"""Edges from an adjacency or precision matrix."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from sglmg_cvx.files.graphs.edge_lists import Edges
from sglmg_cvx.files.names import Names
from sglmg_cvx.files.numbers import counts_rows, is_number
from sglmg_cvx.files.rows import Row
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.table import Table, numbered_names
from sglmg_cvx.reports import listing

NEITHER = (
    "is neither an adjacency matrix nor a plain edge list. An adjacency matrix must be square, with a number "
    "in every cell. A list with other columns needs the header 'source,target' above its ends."
)


def could_be_matrix(head: list[Row], p: int) -> bool:
    """Without a header to say so, a file is an edge list only if it cannot be anything else."""
    top, last = head[0].cells, head[-1]
    if len(head) > 2 and not is_number(top[0]) and top[1:4] == [row.cells[0] for row in head[1:4]]:
        return True
    values = last.cells if top[0] else last.cells[1:]  # without row names
    if not any(map(is_number, values[:2])):
        return False
    # Numbers can also be the ends of an edge, if both are and only a score follows.
    if any(values[3:]) or (last.filled > 2 and not all(map(is_number, values[:2]))):
        return True
    shape = len(head), last.filled
    return shape in ((p, p), (p + 1, p + 1), (p + 1, p)) and shape != (3, 2)  # (3, 2) could be three edges


def table_edges(table: Table, names: Names) -> Edges:
    source, first = table.source, len(table.names) - len(table)
    if first not in (0, 1) or not (table.is_numeric(first) and table.is_numeric(-1)):
        raise source.error(NEITHER)
    matrix = np.column_stack([table.numbers(first + k) for k in range(len(table))])
    if not np.isfinite(matrix).all() or not table.names[first]:
        raise source.error(NEITHER)
    table.require_distinct_names()
    rows = table.columns[0] if first and not counts_rows(table.columns[0]) else ()
    header = table.names[first:]
    if not table.has_header or (counts_rows(header) and not set(header) <= set(names.columns)):
        return matrix_edges(source, matrix, names, rows or (() if names.columns else header))
    # The rows may come in another order than the columns, and R changes the punctuation of the header.
    order = list(map(Names(header).find, rows or header))
    if strangers := set(header).difference(order):
        raise source.error(f"rows and columns need the same names; no row has {listing(sorted(strangers))}.")
    position = {name: i for i, name in enumerate(order)}
    return matrix_edges(source, matrix[[position[name] for name in header]], names, header)


def matrix_edges(source: Source, matrix: Any, names: Names, nodes: Sequence[str] = ()) -> Edges:
    """Of a dense or sparse matrix. Without `nodes`, it is in the order of the predictors."""
    if not nodes:
        nodes = names.columns or numbered_names(matrix.shape[0])
        source.note("the matrix has no names, so it is read in the order of the predictors.")
    if matrix.shape != (size := (len(nodes), len(nodes))):
        raise source.error(f"a matrix without names needs the shape {size}; got {matrix.shape}.")
    yield from ((node, node, "") for node in nodes)
    i, j = matrix.nonzero()
    for a, b, score in zip(i.tolist(), j.tolist(), matrix[i, j].tolist() if len(i) else [], strict=True):
        yield nodes[a], nodes[b], score
