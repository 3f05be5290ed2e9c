"""The table of cases, also from files that have a row per predictor: GCT, GEO series matrices and others."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice

from sglmg_cvx.files.numbers import is_number, whole_numbers
from sglmg_cvx.files.rows import Row, below_title, read_rows
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.table import Table, as_table, numbered_names
from sglmg_cvx.reports import listing

NAME_HEADER = re.compile("^$|id|name|gene|entrez|probe|feature|symbol", re.IGNORECASE)


def read_cases(source: Source, transpose: bool = False) -> Table:
    """A row per case. GCT files and series matrices are always transposed."""
    source.require("a table")
    separator, rows = read_rows(source)
    head = list(islice(rows, 1))
    if source.suffix == ".gct":
        table = _gct(source, separator, rows)
    elif head and head[0].cells[0].lower().startswith(("!series_", "!sample_")):
        table = _series_matrix(source, chain(head, rows))
    else:
        table = as_table(source, separator, chain(*below_title(source, chain(head, rows))))
        table = _transposed(table) if transpose else table
    table.require_distinct_names()
    return table


def _transposed(table: Table, n_annotations: int = 0) -> Table:
    """The predictors' names are in the first column, or else the first that holds no number."""
    cases = [k for k, cells in enumerate(table.columns) if any(map(is_number, cells))]
    is_numbered = whole_numbers(table.columns[0]) and not any(map(whole_numbers, table.columns[1:]))
    if is_numbered or NAME_HEADER.search(table.names[0]) or not table.is_numeric(0):
        cases = [k for k in cases if k > 0]
    if not cases:
        raise table.source.error("has no column of numbers.")
    texts = sorted(set(range(len(table.names))).difference(cases))
    names = list(table.columns[texts[0]]) if texts else numbered_names(len(table))
    if unread := [table.names[k] for k in texts[1:]]:
        table.source.note(f"not read as cases, since they hold no number: {listing(unread)}.")
    if "" in names:
        raise table.source.error("has no name for its predictor.", table.lines[names.index("")])
    row_names = [table.names[k] if table.has_header else str(i + 1) for i, k in enumerate(cases)]
    columns = [row_names, *zip(*(table.columns[k] for k in cases), strict=True)]
    lines, annotations = [table.lines[0] - 1, *table.lines], range(1, 1 + n_annotations)
    return Table(table.source, table.separator, ["", *names], columns, lines, True, True, annotations)


def _gct(source: Source, separator: str, rows: Iterator[Row]) -> Table:
    """Below the version come the counts (genes, samples and, in 1.3, their annotations), then the table."""
    head = list(islice(rows, 2))
    counts = whole_numbers(" ".join(head[0].cells).split()) if len(head) == 2 else []
    if len(counts) not in (2, 4):
        raise source.error(
            "a GCT file starts with a line such as #1.2, then its numbers of genes and samples."
        )
    genes, samples, of_genes, of_samples = [*counts, 1, 0][:4]
    body = (Row(line, [cells[0], *cells[1 + of_genes :]]) for line, cells in chain(head[1:], rows))
    table = _transposed(as_table(source, separator, body, has_header=True), of_samples)
    if (found := (len(table.names) - 1 - of_samples, len(table))) != (genes, samples):
        raise source.error(f"promises {genes} genes and {samples} samples; got {found[0]} and {found[1]}.", 2)
    return table


def _series_matrix(source: Source, rows: Iterator[Row]) -> Table:
    """Lines that start with ! describe the study. The samples' titles and characteristics are kept."""
    annotations, body = dict[str, Row](), []
    for line, (key, *cells) in rows:
        if not key.startswith("!"):
            body.append(Row(line, [key, *cells]))
        elif key.lower().startswith(("!sample_title", "!sample_characteristics")):
            # A sample that lacks a characteristic has its later ones on earlier lines.
            for k, cell in enumerate(cells, start=1):
                name, _, value = ("title", "", cell) if "title" in key.lower() else cell.partition(": ")
                if value:
                    annotations.setdefault(name, Row(line, [name] + [""] * len(cells))).cells[k] = value
    if len(body) < 2:
        raise source.error("this series matrix has no values. See the series' supplementary files.")
    table = as_table(source, "\t", [body[0], *annotations.values(), *body[1:]], has_header=True)
    return _transposed(table, len(annotations))
