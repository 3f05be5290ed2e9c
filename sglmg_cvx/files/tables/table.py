"""A rectangular table with named columns, as spreadsheets, R and pandas save one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx.files.names import cleaned_text, word
from sglmg_cvx.files.numbers import MISSING, MISSING_TEXT, decimal_mark, is_number, plain_numbers, to_number
from sglmg_cvx.files.rows import Row, find_header, note_title, read_rows
from sglmg_cvx.files.source import Source
from sglmg_cvx.reports import listing

MAX_CELLS = 25_000_000
IDENTIFIER_WORDS = {"id", "sampleid", "subjectid", "patientid", "rownames", "rowname", "rowid", "unnamed0"}
TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|mean|average", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """`columns` holds the cells as text. Without a header, the names are V1, V2 and so on, as in R.

    `lines` has the line of each row or, if the file has the predictors in its rows, of each column.
    `annotations` are the columns that the format sets apart from the measurements.
    """

    source: Source
    separator: str
    names: list[str]
    columns: list[Sequence[str]]
    lines: list[int]
    has_header: bool
    is_transposed: bool = False
    annotations: Sequence[int] = ()

    def __len__(self) -> int:
        return len(self.columns[0])

    def part(self, rows: Iterable[int], columns: Sequence[int]) -> Table:
        cells = [[self.columns[k][i] for i in rows] for k in columns]
        return replace(
            self,
            names=[self.names[k] for k in columns],
            columns=[*cells],
            lines=[self.lines[i] for i in rows],
        )

    @cached_property
    def _mark(self) -> str:
        named = (column for name, column in zip(self.names, self.columns, strict=True) if name)
        return decimal_mark(self.source, self.separator, (cell for column in named for cell in column))

    def is_numeric(self, k: int) -> bool:
        """Whether most of column k is numbers; `numbers` then refuses the cells that are not."""
        if plain_numbers(self.columns[k][:20], "."):
            return True
        sample = list(islice((cell for cell in self.columns[k] if cell.lower() not in MISSING), 200))
        return 2 * sum(map(is_number, sample)) >= len(sample)

    def numbers(self, k: int, finite: bool = True) -> np.ndarray:
        mark, cells = self._mark, self.columns[k]
        values: Sequence[float | None] | None = plain_numbers(cells, mark)
        values = values or [to_number(cell, mark) for cell in cells]
        if None in values:
            raise self.cell_error(values.index(None), k, f"is not a number with the decimal mark {mark!r}.")
        numbers = np.array(values, dtype=float)
        if finite and not np.isfinite(numbers).all():
            row = int(np.argmin(np.isfinite(numbers)))
            raise self.cell_error(row, k, "is missing or infinite. Fill it in, or remove the row.")
        return numbers

    def texts(self, k: int) -> list[str | None]:
        """None where a value is missing. Texts that look the same are the same."""
        cleaned = {
            cell: cleaned_text(cell) for cell in set(self.columns[k]) if cell.lower() not in MISSING_TEXT
        }
        return list(map(cleaned.get, self.columns[k]))

    def values(self, k: int) -> Any:
        return self.numbers(k, finite=False) if self.is_numeric(k) else self.texts(k)

    def cell_error(self, row: int, k: int, fault: str) -> Exception:
        place, line = ("row", self.lines[k]) if self.is_transposed else ("column", self.lines[row])
        return self.source.error(f"{self.columns[k][row][:40]!r} in {place} {self.names[k]!r} {fault}", line)


def as_frame(columns: dict[str, Any], n_rows: int) -> pd.DataFrame:
    """The numbers go in as one block, since pandas is slow to take thousands of columns one by one."""
    numeric = {name: values for name, values in columns.items() if isinstance(values, np.ndarray)}
    block = pd.DataFrame(np.reshape(list(numeric.values()), (len(numeric), n_rows)).T, columns=list(numeric))
    others = pd.DataFrame({name: columns[name] for name in columns if name not in numeric}, block.index)
    return pd.concat([block, others], axis=1)[list(columns)]


def read_table(source: Source) -> Table:
    source.require("a table")
    separator, stream = read_rows(source)
    return as_table(source, separator, stream)


def as_table(source: Source, separator: str, stream: Iterable[Row], has_header: bool = False) -> Table:
    rows = collect(source, stream)
    if separator == "," and not has_header and _is_one_column_with_commas(source, rows):
        separator, rows = ";", [Row(row.line, [",".join(row.cells)]) for row in rows]
    if not has_header:
        rows = _below_preamble(source, list(find_header(source, iter(rows))[2]))
    first, width = rows[0], Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]
    if len(first.cells) == width - 1 and not any(row.cells[-1] for row in rows[1:]):
        first = Row(first.line, [*first.cells, ""])
    elif len(first.cells) == width - 1:
        # R's write.table gives the row names no header cell.
        first = Row(first.line, ["", *first.cells])
    rows[0] = first
    for row in rows:
        if len(row.cells) < width or any(row.cells[width:]):
            raise source.error(f"has {len(row.cells)} cells, but most lines have {width}.", row.line)
    columns = [column for column in zip(*(row.cells for row in rows), strict=False) if any(column)]
    has_header = has_header or _has_header(columns)
    if len(rows) == has_header:
        raise source.error("has a header but no rows.")
    if TOTAL.fullmatch(label := next(cell for cell in rows[-1].cells if cell)):
        raise source.error(f"the row {label!r} is a summary, not data. Remove it.", rows[-1].line)
    names = [column[0] if has_header else f"V{k + 1}" for k, column in enumerate(columns)]
    if has_header:
        names[0] = names[0].removeprefix("#").strip()
        if all(map(is_number, names)):
            source.note(f"line {first.line} is read as a header, although it holds only numbers.")
    else:
        source.note(f"line {first.line} is read as data, not as a header.")
    lines = [row.line for row in rows[has_header:]]
    return Table(source, separator, names, [column[has_header:] for column in columns], lines, has_header)


def require_distinct(source: Source, names: Sequence[str], what: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise source.error(f"{what} must be distinct; repeated: {listing(repeated)}.")


def collect(source: Source, stream: Iterable[Row]) -> list[Row]:
    rows, cells = [], 0
    for row in stream:
        rows.append(row)
        if (cells := cells + len(row.cells)) > MAX_CELLS:
            raise source.error(f"has more than {MAX_CELLS:,} cells, the limit. Keep fewer rows or columns.")
    return rows


def _is_one_column_with_commas(source: Source, rows: list[Row]) -> bool:
    """A single name above lines like 1,5 is one column with decimal commas."""
    values = [is_number(",".join(row.cells)) for row in rows]
    if True not in values or not all(values[values.index(True) :]):
        return False
    start = values.index(True)
    return len(rows[start - 1].cells) == 1 if start else source.decimal == ","


def _below_preamble(source: Source, rows: list[Row]) -> list[Row]:
    """Leave out a title as wide as the table, which an empty line sets apart from a header below it."""
    for k, row in enumerate(rows[1:10], start=1):
        if any(map(is_number, rows[k - 1].cells[:1])):
            break
        set_apart = row.line > rows[k - 1].line + 1 or rows[k - 1].cells[0].startswith("#")
        is_gap = all(cell.lower() in MISSING for cell in row.cells[1:] or row.cells)
        heads_numbers = any(map(is_number, rows[-1].cells)) and not any(map(is_number, row.cells))
        if set_apart and heads_numbers and not is_gap and k + 1 < len(rows):
            note_title(source, rows[:k])
            return rows[k:]
    return rows


def _has_header(columns: list[tuple[str, ...]]) -> bool:
    first = [column[0] for column in columns]
    if (not first[0] and len(first) > 1) or word(first[0]) in IDENTIFIER_WORDS:
        return True
    words = [c for c in columns if not is_number(c[0]) and c[0].lower() not in MISSING]
    if any(len(column) > 1 and is_number(column[-1]) for column in words):
        return True
    if len(words) == len(columns):
        return not any(column[0] in column[1:] for column in words)
    # Gene numbers or positions can be names: distinct whole numbers, above fractions or counting from 0.
    numeric = [column for column in columns if is_number(column[0])]
    labels = [column[0] for column in numeric]
    if len(set(labels)) < max(len(labels), 2) or not all(label.isdecimal() for label in labels):
        return False
    fractions = sum(any("." in cell or "," in cell for cell in column[1:3]) for column in numeric)
    counts_from_zero = len(labels) > 2 and labels == [str(k) for k in range(len(labels))]
    return counts_from_zero or (len(labels) > 2 and 2 * fractions > len(labels))
