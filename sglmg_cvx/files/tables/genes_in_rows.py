"""The table of cases, also from files that have a row per predictor: GCT, GEO series matrices and others."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain, islice

from sglmg_cvx.files.names import word
from sglmg_cvx.files.numbers import is_number
from sglmg_cvx.files.rows import Row, read_rows
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.identifiers import whole_numbers
from sglmg_cvx.files.tables.table import Table, as_table, collect, require_distinct
from sglmg_cvx.reports import listing

NAME_HEADERS = ("id", "name", "gene", "entrez", "probe", "feature", "symbol")


def read_cases(source: Source, transpose: bool = False) -> Table:
    """A row per case. GCT files and series matrices are always transposed."""
    source.require("a table")
    separator, stream = read_rows(source)
    head = list(islice(stream, 1))
    if source.suffix == ".gct":
        table = _gct(source, separator, collect(source, chain(head, stream)))
    elif head and head[0].cells[0].lower().startswith(("!series_", "!sample_")):
        table = _series_matrix(source, separator, collect(source, chain(head, stream)))
    else:
        table = as_table(source, separator, chain(head, stream))
        table = _transposed(table, _names_column(table)) if transpose else table
    require_distinct(source, table.names, "row names" if table.is_transposed else "column names")
    return table


def _names_column(table: Table) -> int | None:
    first, header = table.columns[0], word(table.names[0])
    is_numbered = whole_numbers(first) and not any(map(whole_numbers, table.columns[1:]))
    if is_numbered or not header or any(part in header for part in NAME_HEADERS):
        return 0
    return next((k for k in range(len(table.names)) if not table.is_numeric(k)), None)


def _transposed(table: Table, named: int | None) -> Table:
    """`named` is the column that holds the predictors' names."""
    names = [f"V{k + 1}" for k in range(len(table))] if named is None else list(table.columns[named])
    if "" in names:
        raise table.source.error("has no name for its predictor.", table.lines[names.index("")])
    others = [k for k in range(len(table.names)) if k != named]
    cases = [k for k in others if any(map(is_number, table.columns[k]))]
    if not cases:
        raise table.source.error("has no column of numbers.")
    if texts := sorted(set(others).difference(cases)):
        table.source.note(
            f"not read as cases, since they hold no number: {listing([table.names[k] for k in texts])}."
        )
    columns, lines = list(zip(*(table.columns[k] for k in cases), strict=True)), table.lines
    if table.has_header:
        names, lines = ["", *names], [lines[0] - 1, *lines]
        columns.insert(0, tuple(table.names[k] for k in cases))
    return Table(table.source, table.separator, names, list(columns), lines, True, is_transposed=True)


def _gct(source: Source, separator: str, rows: list[Row]) -> Table:
    """The version, the counts (genes, samples and, in 1.3, their annotations), then the table."""
    counts = whole_numbers(" ".join(rows[1].cells).split()) if len(rows) > 3 else []
    if len(counts) not in (2, 4):
        raise source.error(
            "a GCT file starts with a line such as #1.2, then the numbers of genes and samples."
        )
    genes, samples, of_genes, of_samples = [*counts, 1, 0][:4]
    body = [Row(line, [cells[0], *cells[1 + of_genes :]]) for line, cells in rows[2:]]
    table = _transposed(as_table(source, separator, body, has_header=True), named=0)
    if (found := (len(table.names) - 1 - of_samples, len(table))) != (genes, samples):
        raise source.error(f"promises {genes} genes and {samples} samples; got {found[0]} and {found[1]}.", 2)
    return replace(table, annotations=range(1, 1 + of_samples))


def _series_matrix(source: Source, separator: str, rows: list[Row]) -> Table:
    """Lines that start with ! describe the study. The samples' titles and characteristics are kept."""
    body = [row for row in rows if not row.cells[0].startswith("!")]
    if len(body) < 2:
        raise source.error(
            "this series matrix has no expression values. See the series' supplementary files."
        )
    width, annotations = len(body[0].cells), dict[str, Row]()
    for line, (key, *cells) in rows:
        if key.lower().startswith(("!sample_title", "!sample_characteristics")):
            # A sample that lacks a characteristic has its later ones on earlier lines.
            for k, cell in enumerate(cells, start=1):
                name, _, value = cell.partition(": ") if "title" not in key.lower() else ("title", "", cell)
                if value and k < width:
                    annotations.setdefault(name, Row(line, [name] + [""] * (width - 1))).cells[k] = value
    table = as_table(source, separator, [body[0], *annotations.values(), *body[1:]], has_header=True)
    return replace(_transposed(table, named=0), annotations=range(1, 1 + len(annotations)))
