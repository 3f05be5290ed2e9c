"""A delimited file, a spreadsheet or a Parquet file as rows of text, without its title and empty rows.

Delimited text goes through `csv`, since `pandas.read_csv` takes ten times as long on a table with a column
per gene, and hides that a line is short of cells.
"""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from io import StringIO
from itertools import chain, islice
from typing import Any, NamedTuple

import pandas as pd

from sglmg_cvx.files.names import word
from sglmg_cvx.files.numbers import is_number
from sglmg_cvx.files.source import Source

SEPARATORS = "\t;,| "
STORED = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet")  # which pandas reads, if their engine is installed
HEAD_ROWS = 50  # how many rows the layout of a file is judged from
NUMBERED_NAME = re.compile(r"([a-z]+)\d+")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def read_rows(
    source: Source, separators: str = SEPARATORS, tabs_quote: bool = True
) -> tuple[str, Iterator[Row]]:
    """The first of `separators` that splits most lines, and the rows that hold anything."""
    if source.suffix == ".mtx":
        raise source.error("Matrix Market is read only as a graph, or as the DATA of a command.")
    if source.suffix in STORED:
        return "", _filled(enumerate(_stored_cells(source), start=1))
    lines = source.lines()
    head = ["\n" if re.match(r'"?sep=.?"?\s*$', line) else line for line in islice(lines, HEAD_ROWS)]
    # The later lines decide, since a title may hold any punctuation.
    body = [line for line in head if line.strip() and line[0] not in "#!"] or head
    body = [re.sub(r'"[^"]*"', "x", line).strip(" \n") for line in body[len(body) // 3 :]]
    separator = next(
        (s for s in separators if 2 * sum(s in line for line in body) > len(body)), separators[0]
    )
    quoting = csv.QUOTE_NONE if separator == "\t" and not tabs_quote else csv.QUOTE_MINIMAL
    return separator, _filled(_split(source, chain(head, lines), separator, quoting))


def _filled(rows: Iterable[tuple[int, list[str]]]) -> Iterator[Row]:
    return (Row(line, stripped) for line, cells in rows if any(stripped := list(map(str.strip, cells))))


def _split(
    source: Source, lines: Iterable[str], separator: str, quoting: Any
) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting), 0
    try:
        for cells in reader:
            if reader.line_num > line + 1 and any(cell.count("\n") > 1 for cell in cells):
                raise source.error("a quotation mark is not closed.", line + 1)
            line = reader.line_num
            yield line, cells
    except csv.Error as error:
        raise source.error(f"{error}. Is a quotation mark not closed?", line + 1) from None


def _stored_cells(source: Source) -> list[list[str]]:
    with source.open(source.suffix, binary=True) as file:
        if source.suffix == ".parquet":
            frame = pd.read_parquet(file)
            if not isinstance(frame.index, pd.RangeIndex) or frame.index.name:
                frame = frame.reset_index(names=[name or "" for name in frame.index.names])
            return [list(map(str, frame)), *frame.astype("string").to_numpy(object, na_value="NA").tolist()]
        sheets = pd.read_excel(file, sheet_name=None, header=None, dtype=str, na_filter=False)
    # A sheet of remarks may come before the table.
    names = sorted(
        (name for name in sheets if sheets[name].size), key=lambda name: -min(*sheets[name].shape, 2)
    )
    if not names:
        raise source.error("is empty.")
    if len(names) > 1:
        source.note(f"of its {len(names)} sheets, only {names[0]!r} is read.")
    return sheets[names[0]].fillna("#N/A").to_numpy().tolist()


def read_matrix_market(source: Source) -> Any:
    """A sparse array."""
    from scipy import io, sparse

    with source.open("Matrix Market"):
        text = "".join(line for line in source.lines() if line.strip())
        return sparse.csr_array(io.mmread(StringIO(text)), dtype=float)


def find_header(
    source: Source, rows: Iterator[Row], is_header: Callable[[list[str]], object] = lambda words: False
) -> tuple[list[str], list[Row], Iterator[Row]]:
    """The words of a header that `is_header` knows (or none), the first rows below it, and all of them."""
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise source.error("is empty.")
    for k, row in enumerate(head):
        words = [word(cell) for cell in row.cells[:HEAD_ROWS]]
        if is_header(words):
            note_title(source, head[:k])
            head = head[k + 1 :]
            # R's write.table gives the row names no header cell.
            has_row_names = head and all(row.filled == len(row.cells) == len(words) + 1 for row in head)
            return [""] * bool(has_row_names) + words, head, chain(head, rows)
        # Below an edge such as gene3,gene4, the line gene1,gene2 is an edge too.
        if sum(map(bool, map(NUMBERED_NAME.fullmatch, words))) > 1 and not row.cells[0].startswith("#"):
            break
    body = [row for row in head if not row.cells[0].startswith("#")] or head
    width = Counter(row.filled for row in reversed(body)).most_common(1)[0][0]
    start = next((k for k, row in enumerate(head) if not _is_title(row, width)), 0)
    note_title(source, head[:start])
    return [], head[start:], chain(head[start:], rows)


def note_title(source: Source, title: list[Row]) -> None:
    if title:
        source.note(f"skipped the title above line {title[-1].line + 1}.")


def _is_title(row: Row, width: int) -> bool:
    """Whether a row at the top is too narrow to be the header or data."""
    first = row.cells[0]
    if row.filled >= width:
        return width == 1 and bool(re.match(r"[^\d:]+: \S", first))
    if first.startswith("#"):
        return True
    # A row of data with empty cells is no title: dropping it would lose an observation.
    if re.fullmatch(r"[-+.,\deE]+", first) or (len(row.cells) >= width > 2 and is_number(row.cells[-1])):
        return False
    # A header may lack a name for the row names.
    if row.filled == width - 1 and (width > 3 or not first or len(row.cells) < width):
        return width <= 3 and " " in first
    return row.filled <= max(2, width // 2)
