"""Which columns name the rows of a table, and how they pair its rows with those of a second file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import product

from sglmg_cvx.files.names import Names, word
from sglmg_cvx.files.numbers import counts_rows, whole_numbers
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.table import IDENTIFIER_WORDS, Table
from sglmg_cvx.reports import listing

ROW_NUMBER_WORDS = ("", "x", "1", "unnamed0", "index", "rownames", "rowname")
# These name the rows only if no two values are equal and none is a fraction; "case" can also be 0/1.
COUNTER_WORDS = {
    *("index", "idx", "row", "obs", "observation", "no", "nr", "number", "record", "name"),
    *("sample", "samples", "subject", "patient", "participant", "case", "barcode", "mrn", "eid", "iid"),
}
ID_AFFIX = re.compile(r"(?i:.*[\W_]id|id[\W_].*)|.*[a-z](ID|Id)")
SERIAL_NAME = re.compile(r"(id|no|nr|num|number|code|key|index)$|^(subj|patient|sample|particip)")
PERSON = re.compile(r"(subj|subject|patient|pat|pt|participant|sample|donor)(id|no|nr|num|number)?")
QUANTITY = re.compile(r"\W?[-+]?\d[\d.,'\s]*(%|\s\D{1,8})?\W?")
SHORTEST_COUNTER, SHORTEST_SERIAL = 5, 10  # in fewer rows, a predictor may look so by chance


def identifier_columns(table: Table) -> list[int]:
    """The columns that describe the rows, annotations included."""
    return [k for k in range(len(table.names)) if k in table.annotations or _is_identifier(table, k)]


def _is_identifier(table: Table, k: int) -> bool:
    name, cells = table.names[k], table.columns[k]
    if (k == 0 and not name) or word(name) in IDENTIFIER_WORDS or ID_AFFIX.fullmatch(name):
        return True
    if (k > 0 and word(name) not in COUNTER_WORDS) or len(set(cells)) < len(cells):
        return False
    if not table.is_numeric(k):
        return not all(map(QUANTITY.fullmatch, cells))
    if name in ("X", "...1"):  # R's names for row numbers that were read back in
        numbers = whole_numbers(cells)
        return bool(numbers) and numbers == sorted(numbers) and len(table.names) > 1
    return word(name) in COUNTER_WORDS and bool(whole_numbers(cells))


def why_doubtful(table: Table, k: int) -> str | None:
    """Why a column of numbers might name the rows, although its header does not say so."""
    numbers = whole_numbers(table.columns[k])
    distinct, name = len(set(numbers)), word(table.names[k])
    if distinct < SHORTEST_COUNTER:
        return None
    if distinct < len(numbers):
        return "seems to number the subjects" if PERSON.fullmatch(name) else None
    if numbers == list(range(numbers[0], numbers[0] + distinct)):
        return "rises by 1 in each row, like a row number"
    leads = not any(table.names[:k]) and (numbers == sorted(numbers) or not _mostly_counts(table))
    is_serial = leads or max(numbers) - min(numbers) == distinct - 1 or SERIAL_NAME.search(name)
    if is_serial and distinct >= SHORTEST_SERIAL:
        return "holds a different whole number in each row, like an identifier"
    return None


def _mostly_counts(table: Table) -> bool:
    return 2 * sum(bool(whole_numbers(column[:20])) for column in table.columns) > len(table.columns)


class Key:
    """A column that names the rows (`is_identifier`), or that could, since no value in it repeats."""

    def __init__(self, position: int, header: str, cells: Sequence[str], is_identifier: bool = True) -> None:
        self.position, self.header, self.is_identifier = position, word(header), is_identifier
        self.title = f"its column {header!r}" if header else "its row names"
        numbers = whole_numbers(cells)  # a spreadsheet saves 007 as 7
        self.labels = list(map(str, numbers)) if len(set(numbers)) == len(cells) else list(cells)
        self.names = Names(self.labels)
        # What R and pandas write for rows without names says nothing about which row is which.
        self.is_row_number = bool(numbers) and self.header in ROW_NUMBER_WORDS and counts_rows(cells)

    def order(self, wanted: Key) -> list[int]:
        """Its row for each row of `wanted`. Empty unless the two hold the same names, each once."""
        if not self.names.find(wanted.labels[0]) or self.names.count(wanted.labels) < len(self.labels):
            return []
        rows: dict[str | None, int] = {label: i for i, label in enumerate(self.labels)}
        return [rows[self.names.find(label)] for label in wanted.labels]


def keys_of(table: Table, without: Iterable[int] = ()) -> list[Key]:
    keys, identifiers = [], set(identifier_columns(table)).difference(table.annotations)
    for k in sorted(set(range(len(table.names))).difference(without)):
        cells = table.columns[k]
        could_name = (whole_numbers(cells) or not table.is_numeric(k)) and len(set(cells)) == len(cells)
        if k in identifiers or could_name:
            keys.append(Key(k, table.names[k] if table.has_header else "", cells, k in identifiers))
    return sorted(keys, key=lambda key: not key.is_identifier)


def match_rows(source: Source, own: list[Key], wanted: Sequence[Key]) -> tuple[Key, Key] | None:
    """The key of the data and the file's own key that pair the rows, or None if only their position does."""
    pairs = list(product(wanted, own))
    named = [(a, b) for a, b in pairs if not (a.is_row_number or b.is_row_number)]

    # By name. Two keys that both fit must agree, and so must two columns with the same header.
    if fitting := [(a, b) for a, b in named if b.order(a)]:
        if len({tuple(b.order(a)) for a, b in fitting}) > 1:
            titles = " and ".join(dict.fromkeys(b.title for _, b in fitting))
            raise source.error(f"{titles} pair its rows with the data's in different ways. Correct one.")
        return fitting[0]
    for a, b in named:
        if a.header and a.header == b.header and a.labels != b.labels:
            raise _mismatch(source, a, b)

    # By number. Where only one side numbers its rows in order, the other may have kept them through a sort.
    for a, b in pairs if not any(a.is_row_number and b.is_row_number for a, b in pairs) else ():
        if a.is_row_number and (b.is_identifier or b.position == 0) and b.order(a):
            return a, b
        if b.is_row_number and a.is_identifier and b.order(a) != sorted(b.order(a)):
            raise source.error(
                "its rows are numbered in order and those of the data are not, so they could be matched by "
                "number or by position. Remove its first column for position, or call it 'id' for number."
            )

    # By position, unless both sides have identifiers and these differ.
    named = [(a, b) for a, b in named if a.is_identifier and b.is_identifier]
    if named and not any(a.labels == b.labels for a, b in named):
        raise _mismatch(source, *named[0])
    return None


def _mismatch(source: Source, wanted: Key, own: Key) -> Exception:
    absent = [label for label in wanted.labels if not own.names.find(label)]
    fault = f"it lacks {listing(absent)}" if absent else "they repeat, and in another order"
    return source.error(f"the names in {own.title} must be those of the data; {fault}.")
