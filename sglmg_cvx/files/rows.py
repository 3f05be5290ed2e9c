"""Any delimited file, spreadsheet or Parquet file as a stream of rows, and where its title ends.

Delimited text goes through `csv`, since `pandas.read_csv` takes nine times as long on a table with a column
per gene, and hides that a line is short of cells.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from io import StringIO
from itertools import chain, islice, pairwise
from statistics import mode
from string import digits
from typing import Any, NamedTuple

import pandas as pd

from sglmg_cvx.files.numbers import MISSING, is_number
from sglmg_cvx.files.source import Source

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
EXCEL_HINT = re.compile(r'"?sep=.?"?\s*$')
HEAD_ROWS = 50  # how many rows the layout of a file is judged from


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def has_numbers(self) -> bool:
        return any(map(is_number, self.cells))

    @property
    def is_words(self) -> bool:
        """No number and no missing value, although the cell above the row names may be empty."""
        return not self.has_numbers and MISSING.isdisjoint(map(str.lower, self.cells[1:] or self.cells))


def read_rows(source: Source, separators: str = "\t;,| ", quotes: bool = True) -> tuple[str, Iterator[Row]]:
    """The separator, and the rows that are not empty."""
    if source.suffix in (*SPREADSHEETS, ".parquet"):
        return "", _numbered(_stored_cells(source))
    lines = source.lines()
    head = ["\n" if EXCEL_HINT.match(line) else line for line in islice(lines, HEAD_ROWS)]
    separator = _separator(head, separators, source.decimal)
    quoting = csv.QUOTE_MINIMAL if quotes or separator != "\t" else csv.QUOTE_NONE
    return separator, _numbered(_split(source, chain(head, lines), separator, quoting))


def _separator(head: list[str], separators: str, decimal: str | None) -> str:
    """The first that most lines hold. The later lines decide, since a title may hold any punctuation."""
    lines = [
        re.sub(r'"[^"]*"', "x", line).strip(" \n") for line in head if line.strip() and line[0] not in "#!"
    ]
    # Under a single name, lines such as 1,5 are one column with decimal commas.
    words = [line for line in lines if not is_number(line)]
    if lines and is_number(lines[-1]) and ("," not in words[-1] if words else decimal == ","):
        return ";"
    lines = lines[len(lines) // 3 :]
    return next((s for s in separators if 2 * sum(s in line for line in lines) > len(lines)), separators[0])


def _numbered(rows: Iterable[list[str]]) -> Iterator[Row]:
    for line, cells in enumerate(rows, start=1):
        if any(stripped := list(map(str.strip, cells))):
            yield Row(line, stripped)


def _split(source: Source, lines: Iterable[str], separator: str, quoting: Any) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)
    with source.reading("delimited text"):
        for line, cells in enumerate(reader, start=1):
            if reader.line_num > line and any(cell.count("\n") > 1 for cell in cells):
                raise source.error("a quotation mark is not closed.", line)
            yield cells


def _stored_cells(source: Source) -> list[list[str]]:
    with source.reading(source.suffix), source.open("rb") as file:
        if source.suffix == ".parquet":
            frame = pd.read_parquet(file)
            has_names = not isinstance(frame.index, pd.RangeIndex) or bool(frame.index.name)
            return list(csv.reader(StringIO(frame.to_csv(index=has_names, na_rep="NA"), newline="")))
        sheets = pd.read_excel(file, sheet_name=None, header=None, dtype=str, na_filter=False)
    name = max(sheets, key=lambda name: min(*sheets[name].shape, 2))  # a sheet of remarks may come first
    if len(sheets) > 1:
        source.note(f"of its {len(sheets)} sheets, only {name!r} is read.")
    return sheets[name].fillna("#N/A").to_numpy().tolist()


def read_matrix_market(source: Source) -> Any:
    """A sparse array."""
    from scipy import io, sparse

    with source.reading("Matrix Market"):
        return sparse.csr_array(io.mmread(StringIO("".join(filter(str.strip, source.lines())))), dtype=float)


def below_title(
    source: Source, rows: Iterator[Row], is_header: Callable[[list[str]], object] | None = None
) -> tuple[list[Row], Iterator[Row]]:
    """The first rows below the title, and the rest. `is_header` knows the headers of a kind of file."""
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise source.error("is empty.")
    start = next((k for k, row in enumerate(head) if is_header and is_header(row.cells)), None)
    if start is None:
        start = _title_length(head)
    elif head[start].cells[0].rstrip(digits) == head[0].cells[0].rstrip(digits):
        start = 0  # below an edge such as gene3,gene4, the line gene1,gene2 is an edge too
    if start:
        source.note(f"skipped the title above line {head[start].line}.")
    top, *body = head[start:]
    # A header that is one cell short lacks that of an empty last column, or of R's row names.
    if body and all(len(row.cells) == len(top.cells) + 1 for row in body):
        is_last_empty = not any(row.cells[-1] for row in body)
        top = Row(top.line, [*top.cells, ""] if is_last_empty else ["", *top.cells])
    return [top, *body], rows


def _title_length(head: list[Row]) -> int:
    """The number of rows above the header or, if there is none, above the data."""
    width = mode(row.filled for row in reversed(head[len(head) // 3 :]))
    is_numeric = all(row.has_numbers for row in head[-2:])
    for k, (row, below) in enumerate(pairwise(head)):
        first = row.cells[0]
        if not first or is_number(first) or (len(row.cells) >= width > 2 and is_number(row.cells[-1])):
            is_title = False  # however many of its cells are empty
        elif is_numeric and below.is_words:
            # The header is still to come, so a title may be as wide as the table.
            is_set_apart = below.line > row.line + 1 or first[0] == "#" or ": " in first
            is_title = is_set_apart or row.filled < below.filled
        elif first[0] == "#" or (width <= 3 and " " in first) or not (is_numeric or row.cells[-1]):
            is_title = row.filled < width
        else:
            is_title = row.filled <= min(width - 2, max(2, width // 2))  # a header may lack one cell
        if not is_title:
            return k
    return len(head) - 1
