"""A rectangular table with named columns, as spreadsheets, R and pandas save one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx.files.names import cleaned_text, word
from sglmg_cvx.files.numbers import MISSING, NUMBER, is_number, to_numbers
from sglmg_cvx.files.rows import Row, below_title, read_rows
from sglmg_cvx.files.source import Source
from sglmg_cvx.reports import listing

MAX_CELLS = 25_000_000
IDENTIFIER_WORDS = {"id", "sampleid", "subjectid", "patientid", "rownames", "rowname", "rowid", "unnamed0"}
TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|mean|average", re.IGNORECASE)
THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Table:
    """`columns` holds the cells as text. Without a header, the names are V1, V2 and so on, as in R.

    `lines` has the line of each row or, if the file has the predictors in its rows, of each column.
    `annotations` are the columns that the format sets apart from the measurements.
    """

    source: Source
    separator: str
    names: list[str]
    columns: Sequence[Sequence[str]]
    lines: list[int]
    has_header: bool = True
    is_transposed: bool = False
    annotations: Sequence[int] = ()

    def __len__(self) -> int:
        return len(self.columns[0])

    @cached_property
    def _decimal_mark(self) -> str:
        """That of the first number that can be read in one way only: 1,234 cannot."""
        doubtful = None
        for cell in chain(*(cells for name, cells in zip(self.names, self.columns, strict=True) if name)):
            if ("," in cell or "." in cell) and NUMBER.fullmatch(cell):
                if not THOUSANDS.fullmatch(cell) or ("." in cell and self.separator != ";"):
                    return "," if "," in cell else "."
                doubtful = cell
        if doubtful:
            raise self.source.error(
                f"{doubtful!r} could hold a decimal mark or a thousands separator. "
                "Pass --decimal point or --decimal comma, and save numbers without thousands separators."
            )
        return "."

    def is_numeric(self, k: int) -> bool:
        """Whether most of column k is numbers; `numbers` then refuses the cells that are not."""
        if None not in to_numbers(self.columns[k][:20], ".") and is_number(self.columns[k][0]):
            return True
        sample = list(islice((cell for cell in self.columns[k] if cell.lower() not in MISSING), 200))
        return 2 * sum(map(is_number, sample)) >= len(sample)

    def numbers(self, k: int) -> np.ndarray:
        """NaN where a value is missing."""
        mark = self.source.decimal or self._decimal_mark
        values = to_numbers(self.columns[k], mark)
        if None in values:
            row = values.index(None)
            place, line = ("row", self.lines[k]) if self.is_transposed else ("column", self.lines[row])
            cell = f"{self.columns[k][row][:40]!r} in {place} {self.names[k]!r}"
            raise self.source.error(f"{cell} is not a number with the decimal mark {mark!r}.", line)
        return np.array(values)

    def texts(self, k: int) -> list[str | None]:
        """None where a value is missing; "none" is a label here."""
        present = (cell for cell in set(self.columns[k]) if cell.lower() not in MISSING - {"none"})
        return list(map({cell: cleaned_text(cell) for cell in present}.get, self.columns[k]))

    def values(self, k: int) -> Any:
        return self.numbers(k) if self.is_numeric(k) else self.texts(k)

    def require_distinct_names(self) -> None:
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            what = "row" if self.is_transposed else "column"
            raise self.source.error(f"{what} names must be distinct; repeated: {listing(repeated)}.")


def as_frame(columns: dict[str, Any], n_rows: int) -> pd.DataFrame:
    """The numbers go in as one block, since pandas is slow to take thousands of columns one by one."""
    numeric = {name: values for name, values in columns.items() if isinstance(values, np.ndarray)}
    block = pd.DataFrame(np.reshape(list(numeric.values()), (len(numeric), n_rows)).T, columns=list(numeric))
    others = pd.DataFrame({name: columns[name] for name in columns if name not in numeric}, block.index)
    return pd.concat([block, others], axis=1)[list(columns)]


def read_table(source: Source) -> Table:
    source.require("a table")
    separator, rows = read_rows(source)
    return as_table(source, separator, chain(*below_title(source, rows)))


def as_table(source: Source, separator: str, stream: Iterable[Row], has_header: bool = False) -> Table:
    rows, n_cells = [], 0
    for row in stream:
        rows.append(row)
        if (n_cells := n_cells + len(row.cells)) > MAX_CELLS:
            raise source.error(f"has more than {MAX_CELLS:,} cells, the limit. Keep fewer rows or columns.")
    width = mode(len(row.cells) for row in reversed(rows))
    for row in rows:
        if len(row.cells) < width or any(row.cells[width:]):
            raise source.error(f"has {len(row.cells)} cells, but most lines have {width}.", row.line)
    if TOTAL.fullmatch(label := next(cell for cell in rows[-1].cells if cell)):
        raise source.error(f"the row {label!r} is a summary, not data. Remove it.", rows[-1].line)
    columns = [column for column in zip(*(row.cells for row in rows), strict=False) if any(column)]
    lines = [row.line for row in rows]
    if not (has_header or _has_header(columns)):
        source.note(f"line {lines[0]} is read as data, not as a header.")
        return Table(source, separator, numbered_names(len(columns)), columns, lines, has_header=False)
    if len(rows) == 1:
        raise source.error("has a header but no rows.")
    names = [columns[0][0].removeprefix("#").strip(), *(column[0] for column in columns[1:])]
    if all(map(is_number, names)):
        source.note(f"line {lines[0]} is read as a header, although it holds only numbers.")
    return Table(source, separator, names, [column[1:] for column in columns], lines[1:])


def numbered_names(count: int) -> list[str]:
    return [f"V{k + 1}" for k in range(count)]


def _has_header(columns: list[tuple[str, ...]]) -> bool:
    if not columns[0][0] or word(columns[0][0]) in IDENTIFIER_WORDS:
        return True
    words = [c for c in columns if not is_number(c[0]) and c[0].lower() not in MISSING]
    if any(is_number(column[-1]) for column in words):
        return True
    if len(words) == len(columns):
        return not any(column[0] in column[1:] for column in words)
    # Gene numbers or positions can be names: distinct whole numbers, above fractions or counting from 0.
    labels = [column[0] for column in columns if is_number(column[0])]
    if len(set(labels)) < max(len(labels), 3) or not all(map(str.isdecimal, labels)):
        return False
    fractions = sum(any("." in cell or "," in cell for cell in column[1:3]) for column in columns)
    return 2 * fractions > len(labels) or labels == [str(k) for k in range(len(labels))]
