"""Lines split into cells, whatever the separator, without the title and the empty rows."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from sglmg_cvx.files.numbers import is_number
from sglmg_cvx.files.source import Source

SEPARATORS = "\t;,| "
LINES_SAMPLED = 50
EXCEL_HINT = re.compile(r'"?sep=.?"?\s*$')


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def read_records(source: Source, separators: str = SEPARATORS) -> tuple[str, Iterator[Record]]:
    """The first of `separators` that splits most lines, and the rows that hold anything."""
    lines = source.lines()
    sample = ["\n" if EXCEL_HINT.match(line) else line for line in islice(lines, LINES_SAMPLED)]
    separator = _find_separator([line for line in sample if line.strip()], separators)
    return separator, _split(source, chain(sample, lines), separator)


def skip_title(source: Source, records: Iterator[Record]) -> Iterator[Record]:
    """Leave out the rows at the top that are too narrow to be the header or data."""
    head = list(islice(records, LINES_SAMPLED))
    if not head:
        raise source.error("is empty.")
    body = [record for record in head if not record.cells[0].startswith("#")] or head
    width = Counter(record.filled for record in reversed(body)).most_common(1)[0][0]
    start = next((k for k, record in enumerate(head) if not _is_title(record, width)), 0)
    note_skipped(source, head[:start])
    return chain(head[start:], records)


def note_skipped(source: Source, title: list[Record]) -> None:
    if title:
        source.note(f"skipped the title above line {title[-1].line + 1}.")


def _is_title(record: Record, width: int) -> bool:
    if width == record.filled == 1 and re.match(r"[^\d:]+: \S", record.cells[0]):
        return True
    if record.filled >= width:
        return False
    if record.cells[0].startswith("#"):
        return True
    # A row of data with empty cells is no title: dropping it would lose an observation.
    if re.fullmatch(r"[-+.,\deE]+", record.cells[0]):
        return False
    if len(record.cells) >= width > 2 and is_number(record.cells[-1]):
        return False
    # A header may lack a name for the row names.
    if record.filled == width - 1 and (width > 3 or not record.cells[0]):
        return False
    if record.filled == width - 1 and len(record.cells) < width:
        return " " in record.cells[0]
    return record.filled <= max(2, width // 2)


def _find_separator(lines: list[str], separators: str) -> str:
    lines = [line for line in lines if not line.startswith("#")] or lines
    # The later lines decide, since a title may hold any punctuation.
    unquoted = [re.sub(r'"[^"]*"', "x", line).strip(" \n") for line in lines[len(lines) // 3 :]]
    for separator in separators:
        if 2 * sum(separator in line for line in unquoted) > len(unquoted):
            return separator
    return separators[0]


def _split(source: Source, lines: Iterable[str], separator: str) -> Iterator[Record]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    previous = 0
    try:
        for cells in reader:
            if reader.line_num > previous + 1 and any(cell.count("\n") > 1 for cell in cells):
                raise source.error("a quotation mark is not closed.", previous + 1)
            previous = reader.line_num
            if any(cells := list(map(str.strip, cells))):
                yield Record(previous, cells)
    except csv.Error as error:
        raise source.error(f"{error}. Is a quotation mark not closed?", previous + 1) from None
