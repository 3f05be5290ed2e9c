"""The data table: its predictors, and the response, weights and offsets, from its columns or other files."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sglmg_cvx.files.genes_in_rows import read_cases
from sglmg_cvx.files.identifiers import identifier_columns, why_doubtful
from sglmg_cvx.files.matching import Key, keys_of, match_rows
from sglmg_cvx.files.names import Names
from sglmg_cvx.files.numbers import MISSING, MISSING_TEXT, is_number
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.table import Table, read_table
from sglmg_cvx.inputs.arguments import listing


class DataFile:
    """Take each per-row variable with `variable`; `predictors` is then the columns that are left."""

    def __init__(self, source: Source, ignore: Sequence[str] = (), transpose: bool = False) -> None:
        self.table = table = read_cases(source, transpose)
        self._kept: set[int] = set()
        self._taken = {_position(table, name, "--ignore") for name in ignore}
        self._identifiers = [*identifier_columns(table), *table.annotations]
        self._doubts: dict[int, str] = {}

    def keep(self, name: str, option: str) -> str:
        """Make a column a predictor, whatever it looks like, and give its name as the header spells it."""
        k = _position(self.table, name, option)
        self._kept.add(k)
        self._identifiers = [other for other in self._identifiers if other != k]
        return self.table.names[k]

    def variable(self, where: str, option: str, labels: bool = False) -> np.ndarray:
        """`where` is a column of the table, a file, or FILE:COLUMN. With `labels`, text is allowed."""
        path, column = ("", where) if where in self.table.names else split_column(where)
        table = self.table
        if not path or (column and os.path.samefile(path, table.source.path)):
            k = _position(table, column, option, "neither a file nor")
            self._taken.add(k)
            return _values(table, k, labels)
        source, columns = table.source.sibling(path), len(table.names) - len(self._identifiers)
        values, key = read_vector(source, option, column, labels, (len(table), columns), keys_of(table))
        if key and not key.is_identifier:
            self._doubts[key.position] = f"pairs the rows with those of {path}, like an identifier"
        return values

    def predictors(self, response: np.ndarray, binary: bool = False) -> pd.DataFrame:
        """A copy of the response is refused: for a `binary` one, under any two labels."""
        table = self.table
        if set_aside := [table.names[k] or "row names" for k in self._identifiers if k not in self._taken]:
            table.source.note(f"not used as predictors, since they describe the rows: {listing(set_aside)}.")
        unused = self._taken.union(self._identifiers)
        chosen = [k for k in range(len(table.names)) if k not in unused]
        if not chosen:
            raise table.source.error("has no predictor column. Are its cells separated by , ; or tabs?")
        for k in chosen:
            self._check_predictor(k)
        values = np.column_stack([table.numbers(k) for k in chosen])
        _, first_rows, codes = np.unique(response, return_index=True, return_inverse=True)
        relabelled = values[first_rows[codes]] if binary else response[:, None]
        copies = (values == relabelled).all(axis=0) & (np.ptp(values, axis=0) > 0)
        for k in np.array(chosen)[copies]:
            self._refuse_unless_kept(k, "is a copy of the response")
        return pd.DataFrame(values, columns=[table.names[k] for k in chosen])

    def _check_predictor(self, k: int) -> None:
        table, name, cells = self.table, self.table.names[k], self.table.columns[k]
        if not name:
            raise table.source.error(f"column {k + 1} has no name in the header. Name it or remove it.")
        if not table.is_numeric(k):
            remedy = f"Recode the column as numbers, or pass --ignore {name!r}."
            row = next(
                i for i, cell in enumerate(cells) if cell.lower() not in MISSING and not is_number(cell)
            )
            raise table.cell_error(row, k, f"is not a number. {remedy}")
        if doubt := self._doubts.get(k) or why_doubtful(table, k):
            self._refuse_unless_kept(k, doubt)

    def _refuse_unless_kept(self, k: int, fault: str) -> None:
        if k not in self._kept:
            name = self.table.names[k]
            raise self.table.source.error(
                f"column {name!r} {fault}. Pass --ignore {name!r}, or --keep {name!r} if it is a predictor."
            )


def split_column(where: str) -> tuple[str, str]:
    """FILE or FILE:COLUMN as the two; if there is no such file, nothing and `where`."""
    if os.path.exists(where):
        return where, ""
    path, _, column = where.rpartition(":")
    return (path, column) if os.path.exists(path) else ("", where)


def read_vector(
    source: Source,
    option: str,
    column: str = "",
    labels: bool = False,
    shape: tuple[int, ...] = (),
    wanted: Sequence[Key] = (),
) -> tuple[np.ndarray, Key | None]:
    """One column of a file, in the order of the data's rows, and which of the `wanted` keys gave that order.

    `shape` is the number of values needed and, if they belong to a table, its number of columns.
    """
    table = read_table(source)
    if shape and (count := len(table)) != shape[0]:
        hint = "" if table.has_header else " Its first line was read as a value, not as a header."
        hint += " Empty lines are not values." * (table.lines[-1] - table.lines[0] >= count < shape[0])
        hint += " If the data has a column per case, pass --transpose." * (count in shape[1:])
        raise source.error(f"{option} needs {shape[0]} values; got {count}.{hint}")
    chosen = [_position(table, column, option)] if column else list(range(len(table.names)))
    keys = keys_of(table, without=chosen if len(chosen) == 1 else ())
    chosen = [k for k in chosen if k not in [key.position for key in keys if key.is_identifier]]
    keys = [key for key in keys if [key.position] != chosen]
    match = match_rows(source, keys, wanted)
    chosen = [k for k in chosen if not match or k != match[1].position]
    if len(chosen) != 1:
        raise source.error(
            f"{option} needs one column; got {listing(table.names)}. Write {option} {source.path}:COLUMN."
        )
    values = _values(table, chosen[0], labels)
    if not match:
        if shape and any(key.is_identifier and not key.is_row_number for key in (*keys, *wanted)):
            source.note("its rows are paired with those of the data by position, not by name.")
        return values, None
    order = match[1].order(match[0])
    if order != sorted(order):
        source.note("rows were put in the order of the data, by their names.")
    return values[order], match[0]


def _position(table: Table, name: str, option: str, nor: str = "not") -> int:
    found = Names(table.names).find(name)
    if found is None:
        raise table.source.error(f"{option} {name!r} is {nor} one of its columns: {listing(table.names, 8)}.")
    return table.names.index(found)


def _values(table: Table, k: int, labels: bool) -> np.ndarray:
    if not labels or table.is_numeric(k):
        return table.numbers(k)
    spelling: dict[str, str] = {}
    cells = [unicodedata.normalize("NFC", cell) for cell in table.columns[k]]
    for row, cell in enumerate(cells):
        if cell.lower() in MISSING_TEXT:
            raise table.cell_error(row, k, "is missing. Fill it in, or remove the row.")
        spelling.setdefault(cell.casefold(), cell)
        if len(spelling) > 2:
            raise table.cell_error(row, k, f"is a third label, after {listing(list(spelling.values())[:2])}.")
    return np.array([spelling[cell.casefold()] for cell in cells])
