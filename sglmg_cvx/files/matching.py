"""Pairing the rows of a second file with those of the data, by any column that names the rows in both."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from sglmg_cvx.files.identifiers import counts_rows, identifier_columns, whole_numbers
from sglmg_cvx.files.names import Names, word
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.table import Table
from sglmg_cvx.inputs.arguments import listing

ROW_NUMBER_WORDS = ("", "x", "1", "unnamed0", "index", "rownames", "rowname")


@dataclass(frozen=True)
class Key:
    """A column that names the rows (`is_identifier`), or that could, since no value in it repeats."""

    position: int
    header: str
    cells: Sequence[str]
    is_identifier: bool = True

    @cached_property
    def labels(self) -> list[str]:
        """A spreadsheet saves 007 as 7."""
        numbers = whole_numbers(self.cells)
        return list(map(str, numbers)) if numbers and len(set(numbers)) == len(numbers) else list(self.cells)

    @cached_property
    def is_row_number(self) -> bool:
        """What R and pandas write for rows without names. It says nothing about which row is which."""
        starts_low = self.labels[0] in ("0", "1")
        return starts_low and word(self.header) in ROW_NUMBER_WORDS and counts_rows(self.cells)

    @cached_property
    def _names(self) -> tuple[Names, dict[str | None, int]]:
        return Names(self.labels), {label: i for i, label in enumerate(self.labels)}

    def row_of(self, label: str) -> int | None:
        names, rows = self._names
        return rows.get(names.find(label))


@dataclass(frozen=True)
class Match:
    """`order` lists the file's row for each row of the data."""

    wanted: Key
    own: Key
    order: list[int]


def keys_of(table: Table, without: Iterable[int] = ()) -> list[Key]:
    """The identifiers come first."""
    identifiers, keys = identifier_columns(table), []
    for k in sorted(set(range(len(table.names))).difference(without)):
        cells = table.columns[k]
        could_name = (whole_numbers(cells) or not table.is_numeric(k)) and len(set(cells)) == len(cells)
        if k in identifiers or could_name:
            keys.append(Key(k, table.names[k] if table.has_header else "", cells, k in identifiers))
    return sorted(keys, key=lambda key: not key.is_identifier)


def match_rows(source: Source, own: list[Key], wanted: Sequence[Key]) -> Match | None:
    """None if only their position pairs the rows. Names that contradict each other are refused."""
    pairs = [(a, b) for a in wanted for b in own]
    named = [(a, b) for a, b in pairs if not (a.is_row_number or b.is_row_number)]
    by_name = [Match(a, b, order) for a, b in named if (order := _order(a, b))]
    for match in by_name:
        if match.order != by_name[0].order:
            raise source.error(
                f"{_called(by_name[0].own)} and {_called(match.own)} pair its rows with those of the data "
                "in different ways. Remove or correct one."
            )
    if by_name:
        return by_name[0]

    for a, b in named:
        if a.header and word(a.header) == word(b.header) and a.labels != b.labels:
            raise _mismatch(source, a, b)
    if by_number := _by_row_number(source, pairs):
        return by_number
    named = [(a, b) for a, b in named if a.is_identifier and b.is_identifier]
    if named and not any(a.labels == b.labels for a, b in named):
        raise _mismatch(source, *named[0])
    return None


def _by_row_number(source: Source, pairs: list[tuple[Key, Key]]) -> Match | None:
    """Where only one side numbers its rows in order, the other may have kept the numbers through a sort."""
    if any(a.is_row_number and b.is_row_number for a, b in pairs):
        return None
    for a, b in pairs:
        if a.is_row_number and (b.is_identifier or b.position == 0) and (order := _order(a, b)):
            return Match(a, b, order)
        if b.is_row_number and a.is_identifier and (order := _order(a, b)) and order != sorted(order):
            raise source.error(
                "its rows are numbered in order and those of the data are not, so they could be matched by "
                "number or by position. Remove its first column for position, or call it 'id' for number."
            )
    return None


def _called(key: Key) -> str:
    return f"its column {key.header!r}" if key.header else "its row names"


def _order(wanted: Key, own: Key) -> list[int]:
    """Empty unless the two hold the same names, each once."""
    order = []
    for label in wanted.labels:
        if (row := own.row_of(label)) is None:
            return []
        order.append(row)
    return order if len(set(order)) == len(own.labels) else []


def _mismatch(source: Source, wanted: Key, own: Key) -> Exception:
    absent = [cell for cell, x in zip(wanted.cells, wanted.labels, strict=True) if own.row_of(x) is None]
    fault = f"it lacks {listing(absent)}" if absent else "they repeat, and in another order"
    return source.error(f"the names in {_called(own)} must be those of the data; {fault}.")
