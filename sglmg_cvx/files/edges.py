"""Edges from a delimited file: an edge list, a STRING table or an adjacency matrix."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sglmg_cvx.files.names import Names, word
from sglmg_cvx.files.numbers import is_number, to_number
from sglmg_cvx.files.pairs import NUMBERED_NAME, cell, find_header
from sglmg_cvx.files.records import Record, read_records
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.table import Table, as_table, require_distinct
from sglmg_cvx.inputs.arguments import listing

NAMED_ENDS = (("source", "target"), ("from", "to"), ("preferrednamea", "preferrednameb"), ("row", "col"))
NUMBERED_END = re.compile(r"(node|protein|gene|var|vertex|feature|interactor|officialsymbolinteractor)[1a]")
SCORE_WORDS = ("combinedscore", "score", "weight", "value", "freq", "correlation", "partialcorrelation")


class Edge(NamedTuple):
    """A node alone is an edge to itself. `per_mille` marks STRING's scores, which come on two scales."""

    a: str
    b: str
    score: float | None = None
    per_mille: bool = False


def read_delimited(source: Source, names: Names) -> Iterator[Edge]:
    separator, records = read_records(source)
    words, head, records = find_header(source, records, _named_ends)
    if ends := _named_ends(words):
        _require_header(source, words, head)
        score = next((words.index(name) for name in SCORE_WORDS if name in words), None)
        is_string = "combinedscore" in words or "preferrednamea" in words
        return _edge_list(source, records, ends, score, is_string)
    if _is_matrix(head, len(names.columns)):
        return _matrix(as_table(source, separator, records), names)
    # An empty first header cell stands above R's row names.
    first = 0 if head[0].cells[0] else 1
    last = head[-1].cells
    _require_ends(source, head, first)
    _refuse_third_node(source, head, first, names)
    score = first + 2 if len(last) == first + 3 and is_number(last[-1]) else None
    top = head[0].cells
    above_numbers = len(head) > 1 and not any(map(is_number, top[:2]))
    above_numbers &= all(is_number(text) for row in head[1:] for text in row.cells[:2])
    has_header = first or above_numbers or top[:2] == ["V1", "V2"] or (score and not is_number(top[-1]))
    if has_header:
        _require_header(source, [word(text) for text in next(records).cells], head[1:])
    start = f", from line {head[0].line + bool(has_header)} on"
    source.note(f"columns {first + 1} and {first + 2} are read as the ends of each edge{start}.")
    return _edge_list(source, records, (first, first + 1), score, False)


def _named_ends(words: list[str]) -> tuple[int, int] | None:
    # Nodes may be called gene1 and gene2 too: a header of ends has no third such name, and no number.
    numbered = [
        (name, name[:-1] + ("2" if name[-1] == "1" else "b"))
        for name in words
        if NUMBERED_END.fullmatch(name) and name[:-1] + ("3" if name[-1] == "1" else "c") not in words
    ]
    for a, b in (*NAMED_ENDS, *numbered):
        if a in words and b in words and not any(name.isdecimal() for name in words):
            return words.index(a), words.index(b)
    return None


def _require_header(source: Source, words: list[str], below: list[Record]) -> None:
    """Above nodes such as gene3, the line gene1,gene2 could be the first edge, unless that comes again."""
    numbered = NUMBERED_NAME.fullmatch(words[0])
    if len(words) != 2 or not numbered:
        return
    rows = [{word(text) for text in row.cells} for row in below]
    if set(words) not in rows and any(re.fullmatch(rf"{numbered[1]}\d+", x) for row in rows for x in row):
        raise source.error(
            f"its first line ({', '.join(words)}) could be a header or an edge. "
            "Start the file with the header 'source,target', in its place or above it."
        )


def _refuse_third_node(source: Source, head: list[Record], first: int, names: Names) -> None:
    for row in head:
        if more := [text for text in row.cells[first + 2 :] if not is_number(text) and names.find(text)]:
            raise source.error(
                f"has the predictor {more[0]!r} beyond its first two columns. Write one edge a line, head "
                "the ends 'source' and 'target', or name the file .sif if that is its format.",
                row.line,
            )


def _require_ends(source: Source, head: list[Record], first: int) -> None:
    """Without a header to say so, two columns are ends only if they cannot be a damaged matrix."""
    pairs = [row.cells[first : first + 2] for row in head[1:] if len(row.cells) >= first + 2]
    numbered = [all(map(is_number, column)) for column in zip(*pairs, strict=True)]
    named_matrix = len(head) > 2 and [row.cells[0] for row in head[1:4]] == head[0].cells[1:4]
    unlike = any(numbered) and (head[-1].filled > first + 3 or not all(numbered))
    if named_matrix or (unlike and head[-1].filled > 2):
        raise source.error(
            "is neither an adjacency matrix (row names, then a number in every cell) nor a plain edge list. "
            "Remove the other columns, or head the ends of the edges 'source' and 'target'."
        )


def _edge_list(
    source: Source, records: Iterator[Record], ends: tuple[int, int], score: int | None, is_string: bool
) -> Iterator[Edge]:
    for record in records:
        a, b = cell(source, record, ends[0]), cell(source, record, ends[1])
        if score is None:
            yield Edge(a, b)
            continue
        text = cell(source, record, score)
        value = to_number(text, source.decimal or ("," if "," in text else "."))
        if value is None or math.isnan(value):
            raise source.error(f"the score {text!r} is not a number.", record.line)
        yield Edge(a, b, value, is_string)


def _is_matrix(head: list[Record], p: int) -> bool:
    """Rows of numbers are a matrix, unless they are as narrow as a list of numbered edges."""
    last = head[-1].cells[: max(k for k, text in enumerate(head[-1].cells) if text) + 1]
    if len(last) < 2 or not all(is_number(text) for text in last[1:] if text):
        return False
    top = head[0].cells
    has_corner = len(top) < len(last) or not is_number(top[0])
    if len(last) > 4 or (has_corner and top[-len(last) + 1 :] == [row.cells[0] for row in head[1:]]):
        return True
    return len(last) - p in (0, 1) and len(head) - p in (0, 1) and (p > 2 or len(last) + len(head) != 5)


def _matrix(table: Table, names: Names) -> Iterator[Edge]:
    source, size = table.source, len(table.lines)
    first = len(table.names) - size
    if first not in (0, 1) or (first == 0 and not (table.names[0] and table.is_numeric(0))):
        raise source.error(
            f"an adjacency matrix must be square; got {size} rows and {len(table.names)} columns, "
            "row names included. An edge list needs the header 'source,target'."
        )
    nodes = table.names[first:] if table.has_header or not first else list(table.columns[0])
    require_distinct(source, nodes, "column names")
    matrix = np.column_stack([table.numbers(k) for k in range(first, first + size)])
    rows = nodes
    if first and not _are_placeholders(list(table.columns[0])):
        own = Names(nodes)
        rows = [own.find(name) or name for name in table.columns[0]]
        if _are_placeholders(nodes):
            nodes = rows = list(table.columns[0])
        elif strangers := sorted(set(rows) ^ set(nodes)):
            raise source.error(f"rows and columns need the same names; only one has {listing(strangers)}.")
    if names.columns and _are_placeholders(nodes) and not set(nodes) <= set(names.columns):
        if size != len(names.columns):
            raise source.error(f"a matrix without names needs {len(names.columns)} rows; got {size}.")
        source.note("the matrix has no names, so it is read in the order of the predictors.")
        nodes = rows = names.columns
    yield from (Edge(node, node) for node in nodes)
    yield from (Edge(rows[i], nodes[j], float(matrix[i, j])) for i, j in np.argwhere(matrix))


def _are_placeholders(labels: list[str]) -> bool:
    """V1, V2, ... or 1, 2, ... or 0, 1, ...: what R and pandas write where there are no names."""
    styles = (("V", 1), ("", 1), ("", 0))
    return any(labels == [f"{prefix}{k + start}" for k in range(len(labels))] for prefix, start in styles)
