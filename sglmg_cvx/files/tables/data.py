"""The data table: its predictors, and the response, weights and offsets, from its columns or other files."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx.files.names import Names, word
from sglmg_cvx.files.numbers import counts_rows
from sglmg_cvx.files.rows import read_matrix_market
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.genes_in_rows import read_cases
from sglmg_cvx.files.tables.row_names import Key, identifier_columns, keys_of, match_rows, why_doubtful
from sglmg_cvx.files.tables.table import Table, as_frame, numbered_names, read_table
from sglmg_cvx.learn.categories import doubt_about
from sglmg_cvx.reports import listing

REMARKS = re.compile("(note|remark|comment|description|memo)s?$")


class DataFile:
    """Take each per-row variable with `variable`; `predictors` is then the columns that are left.

    Missing values come as NaN or None, so that they can be reported together.
    """

    def __init__(self, source: Source, ignore: Sequence[str] = (), transpose: bool = False) -> None:
        self.is_sparse = source.suffix == ".mtx"
        if self.is_sparse:
            # It holds only predictors, which are called V1, V2 and so on. The table just numbers its rows.
            matrix = read_matrix_market(source)
            self._matrix = matrix.T.tocsr() if transpose else matrix
            rows = list(range(1, self._matrix.shape[0] + 1))
            table = Table(source, " ", [""], [list(map(str, rows))], rows)
            self.names = numbered_names(self._matrix.shape[1])
        else:
            table = read_cases(source, transpose)
            self.names = table.names
        self.table, self.identifiers = table, identifier_columns(table)
        self._taken = {_position(table, name, "--ignore") for name in ignore}
        self._kept: set[int] = set()
        self._doubts: dict[int, str] = {}

    def keep(self, name: str, option: str) -> str:
        """Make a column a predictor, whatever it looks like, and give its name as the header spells it."""
        if self.is_sparse and name in self.names:
            return name
        k = _position(self.table, name, option)
        self._kept.add(k)
        self.identifiers = [other for other in self.identifiers if other != k]
        return self.table.names[k]

    def row_names(self) -> pd.Series:
        """The identifier that tells most rows apart, or else the rows' numbers, from 1."""
        table = self.table
        identifiers = [k for k in self.identifiers if k not in table.annotations]
        if not identifiers:
            return pd.Series(range(1, len(table) + 1), name="row")
        k = max(identifiers, key=lambda k: (len(set(table.columns[k])), not counts_rows(table.columns[k])))
        return pd.Series(table.columns[k], dtype=object, name=table.names[k] or "row")

    def places(self, where: str, whole_file: bool = False) -> list[str]:
        """A,B and FILE:A,B stand for two columns; with `whole_file`, FILE is all but its identifiers."""
        path, column = ("", where) if where in self.table.names else split_column(where)
        if "," not in column and (column or not whole_file):
            return [where]
        table = read_table(self.table.source.sibling(path)) if path else self.table
        if not column:
            columns = np.delete(table.names, identifier_columns(table)).tolist()
        else:
            columns = [column] if column in table.names else [name.strip() for name in column.split(",")]
        return [f"{path}:{name}" if path else name for name in columns]

    def variable(self, where: str, option: str, labels: bool = False) -> pd.Series:
        """`where` is a column of the table, a file, or FILE:COLUMN. With `labels`, text is allowed."""
        table = self.table
        path, column = ("", where) if where in table.names else split_column(where)
        if not path or (column and os.path.samefile(path, table.source.path)):
            self._taken.add(k := _position(table, column, option, "neither a file nor"))
            return _values(table, k, labels)
        shape = len(table), len(self.names) - (not self.is_sparse) * len(self.identifiers)
        values, key = read_vector(table.source.sibling(path), option, column, labels, shape, keys_of(table))
        if key and not key.is_identifier:
            self._doubts[key.position] = f"pairs the rows with those of {path}, like an identifier"
        return values

    def predictors(self, categorical: Sequence[str] = ()) -> Any:
        """A DataFrame or a sparse matrix. Text, and the columns named in `categorical`, are categories."""
        if self.is_sparse:
            if categorical:
                raise self.table.source.error("a Matrix Market X has no categories. Write their dummies.")
            return self._matrix
        table = self.table
        declared = [self.keep(name, "--categorical") for name in categorical]
        if set_aside := [table.names[k] or "row names" for k in self.identifiers if k not in self._taken]:
            table.source.note(f"not used as predictors, since they describe the rows: {listing(set_aside)}.")
        chosen = sorted(set(range(len(table.names))).difference(self._taken, self.identifiers))
        if not chosen:
            raise table.source.error("has no predictor column. Are its cells separated by , ; or tabs?")
        columns = {}
        for k in chosen:
            if not (name := table.names[k]):
                raise table.source.error(f"column {k + 1} has no name in the header. Name it or remove it.")
            if doubt := self._doubts.get(k) or why_doubtful(table, k):
                self._refuse_unless_kept(name, doubt)
            columns[name] = pd.Categorical(table.texts(k)) if name in declared else self._predictor(k)
        return as_frame(columns, len(table))

    def _predictor(self, k: int) -> Any:
        table, name = self.table, self.table.names[k]
        if table.is_numeric(k):
            return table.numbers(k)
        texts = pd.Series(table.texts(k), dtype=object)
        doubt = "it seems to hold remarks" if REMARKS.search(word(name)) else doubt_about(texts.dropna())
        if doubt:
            raise table.source.error(
                f"column {name!r} is neither numbers nor a category, since {doubt}. Correct it, or pass "
                f"--ignore {name!r} or --categorical {name!r}."
            )
        table.source.note(f"column {name!r} is read as a category: {listing(sorted(set(texts.dropna())))}.")
        return pd.Categorical(texts)

    def refuse_copies(self, X: pd.DataFrame, response: np.ndarray, has_labels: bool) -> None:
        """No predictor may equal the response or, if either holds labels, be the same under other labels."""
        _, first_rows, codes = np.unique(response, return_index=True, return_inverse=True)
        numeric, categories = X.select_dtypes("number"), X.select_dtypes("category")
        coded = pd.DataFrame({name: column.cat.codes for name, column in categories.items()}, X.index)
        for frame, any_coding in ((numeric, has_labels), (coded, True)):
            values = frame.to_numpy()
            is_copy = (values == (values[first_rows[codes]] if any_coding else response[:, None])).all(axis=0)
            for name in frame.columns[is_copy]:
                if frame[name].nunique() == len(first_rows) > 1:
                    self._refuse_unless_kept(name, "is a copy of the response")

    def _refuse_unless_kept(self, name: str, fault: str) -> None:
        if self.table.names.index(name) not in self._kept:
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
) -> tuple[pd.Series, Key | None]:
    """One column of a file, in the order of the data's rows, and which of the `wanted` keys gave that order.

    `shape` is the number of values needed and, if they belong to a table, its number of columns.
    """
    table = read_table(source)
    if shape and (count := len(table)) != shape[0]:
        hint = "" if table.has_header else " Its first line was read as a value, not as a header."
        hint += " Empty lines are not values." * (table.lines[-1] - table.lines[0] >= count < shape[0])
        hint += " If the data has a column per case, pass --transpose." * (count in shape[1:])
        raise source.error(f"{option} needs {shape[0]} values; got {count}.{hint}")

    # The column may be named, or be called as the option is, or be all that is left beside the rows' names.
    stem = option.rpartition("-")[2].removesuffix("s")
    words = [kind + stem + plural for kind in ("", "sample", "group", "l1") for plural in ("", "s")]
    called = [k for k, name in enumerate(table.names) if word(name) in words]
    chosen = [_position(table, column, option)] if column else called or range(len(table.names))
    if len(chosen) > 1:
        chosen = sorted(set(chosen).difference(identifier_columns(table)))
    keys = keys_of(table, without=chosen if len(chosen) == 1 else ())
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
    return values[order].reset_index(drop=True), match[0]


def _position(table: Table, name: str, option: str, nor: str = "not") -> int:
    found = Names(table.names).find(name)
    if found is None:
        raise table.source.error(f"{option} {name!r} is {nor} one of its columns: {listing(table.names, 8)}.")
    return table.names.index(found)


def _values(table: Table, k: int, labels: bool) -> pd.Series:
    """Labels that differ only in case are one label."""
    if not labels or table.is_numeric(k):
        return pd.Series(table.numbers(k), name=table.names[k])
    spelling: dict[str, str] = {}
    cells = [cell and spelling.setdefault(cell.casefold(), cell) for cell in table.texts(k)]
    if respelled := set(table.texts(k)) - set(cells):
        table.source.note(f"labels are matched regardless of case: {listing(sorted(map(str, respelled)))}.")
    return pd.Series(cells, dtype=object, name=table.names[k])
