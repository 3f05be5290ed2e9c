"""The data table: its predictors, and the response, weights and offsets, from its columns or other files."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sglmg_cvx.cli.read.identifiers import counts_rows, identifier_columns, why_doubtful
from sglmg_cvx.cli.read.names import Names
from sglmg_cvx.cli.read.numbers import MISSING, is_number
from sglmg_cvx.cli.read.source import Source, some
from sglmg_cvx.cli.read.table import Table, read_table, require_distinct


class DataFile:
    """Take each per-row variable with `variable`; `predictors` is then the columns that are left."""

    def __init__(self, source: Source, ignore: Sequence[str] = ()) -> None:
        self.table = table = read_table(source)
        require_distinct(source, table.names, "column names")
        self._kept: set[int] = set()
        self._taken = {_position(table, name, "--ignore") for name in ignore}
        self._identifiers = identifier_columns(table)
        self._response: np.ndarray | None = None

    def keep(self, name: str, option: str) -> str:
        """Make a column a predictor, whatever it looks like, and give its name as the header spells it."""
        k = _position(self.table, name, option)
        self._kept.add(k)
        self._identifiers = [other for other in self._identifiers if other != k]
        return self.table.names[k]

    def variable(self, where: str, option: str, labels: bool = False) -> np.ndarray:
        """`where` is a column of the table, a file, or FILE:COLUMN. With `labels`, text is allowed."""
        path, column = ("", where) if where in self.table.names else split_column(where)
        if not path or (column and os.path.samefile(path, self.table.source.path)):
            k = _position(self.table, column, option, "neither a file nor")
            self._taken.add(k)
            return _values(self.table, k, labels)
        row_names = self.table.columns[self._identifiers[0]] if self._identifiers else None
        source = self.table.source.sibling(path)
        values = read_vector(source, option, len(self.table.lines), row_names, column, labels)
        if option == "--response" and values.dtype.kind == "f":
            self._response = values
        return values

    def predictors(self) -> pd.DataFrame:
        table = self.table
        if set_aside := [table.names[k] or "row names" for k in self._identifiers if k not in self._taken]:
            table.source.note(f"not used as predictors, since they identify rows: {some(set_aside)}.")
        unused = self._taken.union(self._identifiers)
        chosen = [k for k in range(len(table.names)) if k not in unused]
        if not chosen:
            raise table.source.error("has no predictor column. Are its cells separated by , ; or tabs?")
        for k in chosen:
            self._check_predictor(k)
        values = np.column_stack([table.numbers(k) for k in chosen])
        if self._response is not None:
            for k in np.array(chosen)[(values == self._response[:, None]).all(axis=0)]:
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
        if doubt := why_doubtful(table, k):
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
    length: int | None = None,
    row_names: Sequence[str] | None = None,
    column: str = "",
    labels: bool = False,
) -> np.ndarray:
    """One column of a file, put in the order of `row_names` if the file names its rows too."""
    table = read_table(source)
    identifiers = identifier_columns(table) if len(table.names) > 1 else []
    if not identifiers and len(table.names) > 1 and set(table.columns[0]) == set(row_names or ()):
        identifiers = [0]  # numbers, but the very names that are wanted
    others = [k for k in range(len(table.names)) if k not in identifiers]
    if not column and len(others) != 1:
        raise source.error(
            f"{option} needs one column; got {some(table.names)}. Write {option} {source.path}:COLUMN."
        )
    k = _position(table, column, option) if column else others[0]
    values = _values(table, k, labels)
    if length is not None and len(values) != length:
        hint = "" if table.has_header else " Its first line was read as a value, not as a header."
        hint += " Empty lines are not values." * (table.lines[-1] - table.lines[0] >= len(values) < length)
        raise source.error(f"{option} needs {length} values; got {len(values)}.{hint}")
    if row_names is None or not identifiers or k == identifiers[0]:
        return values
    return values[_row_order(table, identifiers[0], row_names)]


def _row_order(table: Table, k: int, wanted: Sequence[str]) -> list[int]:
    source, own = table.source, table.columns[k]
    in_order = list(range(len(own)))
    if list(own) == list(wanted):
        return in_order
    names = Names(own)
    found = [names.find(name) for name in wanted]
    if set(found) != set(own) or len(set(own)) < len(own):
        if counts_rows(wanted) or counts_rows(own):
            return in_order
        strangers = [name for name, match in zip(wanted, found, strict=True) if match is None]
        fault = f"it lacks {some(strangers)}" if strangers else "they repeat, and in another order"
        raise source.error(f"its row names must be those of the data; {fault}.")
    if not table.names[k] and counts_rows(own):
        raise source.error(
            "its rows are numbered in order and those of the data are not, so they could be matched by "
            "number or by position. Remove its first column for position, or call it 'id' for number."
        )
    position = {name: i for i, name in enumerate(own)}
    order = [position[name] for name in found if name is not None]
    if order != in_order:
        source.note("rows were put in the order of the data, by their names.")
    return order


def _position(table: Table, name: str, option: str, nor: str = "not") -> int:
    found = Names(table.names).find(name)
    if found is None:
        raise table.source.error(f"{option} {name!r} is {nor} one of its columns: {some(table.names, 8)}.")
    return table.names.index(found)


def _values(table: Table, k: int, labels: bool) -> np.ndarray:
    if not labels or table.is_numeric(k):
        return table.numbers(k)
    spelling: dict[str, str] = {}
    cells = [unicodedata.normalize("NFC", cell) for cell in table.columns[k]]
    for row, cell in enumerate(cells):
        if cell.lower() in MISSING - {"none"}:
            raise table.cell_error(row, k, "is missing. Fill it in, or remove the row.")
        spelling.setdefault(cell.casefold(), cell)
        if len(spelling) > 2:
            raise table.cell_error(row, k, f"is a third label, after {some(list(spelling.values())[:2])}.")
    return np.array([spelling[cell.casefold()] for cell in cells])
