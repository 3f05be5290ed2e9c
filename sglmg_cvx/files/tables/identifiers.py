"""Which columns of a table name its rows."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sglmg_cvx.files.names import word
from sglmg_cvx.files.tables.table import IDENTIFIER_WORDS, Table

# These name the rows only if no two values are equal and none is a fraction; "case" can also be 0/1.
COUNTER_WORDS = {
    *("x", "x1", "1", "index", "idx", "row", "obs", "observation", "no", "nr", "number", "record", "name"),
    *("sample", "samples", "subject", "patient", "participant", "case", "barcode", "mrn", "eid", "iid"),
}
ID_AFFIX = re.compile(r"(?i:.*[\W_]id|id[\W_].*)|.*[a-z](ID|Id)")
SERIAL_NAME = re.compile(r"(id|no|nr|num|number|code|key|index)$|^(subj|patient|sample|particip)")
PERSON = re.compile(r"(subj|subject|patient|pat|pt|participant|sample|donor)(id|no|nr|num|number)?")
WHOLE = re.compile(r"\d{1,40}([.,]0)?")  # pandas writes 17.0 once a column has held a gap
SHORTEST_COUNTER, SHORTEST_SERIAL = 5, 10  # in fewer rows, a predictor may look so by chance
QUANTITY = re.compile(r"\W?[-+]?\d[\d.,'\s]*(%|\s\D{1,8})?\W?")


def identifier_columns(table: Table) -> list[int]:
    return [k for k in range(len(table.names)) if k not in table.annotations and _is_identifier(table, k)]


def _is_identifier(table: Table, k: int) -> bool:
    name, cells = table.names[k], table.columns[k]
    if (k == 0 and not name) or word(name) in IDENTIFIER_WORDS or ID_AFFIX.fullmatch(name):
        return True
    if (k > 0 and word(name) not in COUNTER_WORDS) or len(set(cells)) < len(cells):
        return False
    if not table.is_numeric(k):
        return not all(QUANTITY.fullmatch(cell) for cell in cells)
    numbers = whole_numbers(cells)
    if word(name) in ("x", "x1", "1"):
        # R's names for row names that were read back in, but common names of predictors too.
        rising = bool(numbers) and numbers == sorted(numbers)
        return k == 0 and name in ("X", "...1") and rising and len(table.names) > 1
    return word(name) in COUNTER_WORDS and bool(numbers)


def why_doubtful(table: Table, k: int) -> str | None:
    """Why a column of numbers might name the rows, although its header does not say so."""
    numbers, name = whole_numbers(table.columns[k]), word(table.names[k])
    distinct = len(set(numbers))
    if distinct < SHORTEST_COUNTER:
        return None
    if distinct < len(numbers):
        return "seems to number the subjects" if PERSON.fullmatch(name) else None
    if counts_rows(table.columns[k]):
        return "rises by 1 in each row, like a row number"
    if distinct < SHORTEST_SERIAL:
        return None
    # In a table of counts, the first column holds distinct whole numbers as the others do.
    leads = not any(table.names[:k]) and (numbers == sorted(numbers) or not _mostly_counts(table))
    if leads or max(numbers) - min(numbers) == distinct - 1 or SERIAL_NAME.search(name):
        return "holds a different whole number in each row, like an identifier"
    return None


def _mostly_counts(table: Table) -> bool:
    return 2 * sum(bool(whole_numbers(column[:20])) for column in table.columns) > len(table.columns)


def whole_numbers(cells: Sequence[str]) -> list[int]:
    """Empty unless every cell holds one."""
    if not all(map(WHOLE.fullmatch, cells)):
        return []
    return [int(cell if cell.isdecimal() else cell[:-2]) for cell in cells]


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether the cells are whole numbers that rise by one."""
    numbers = whole_numbers(cells)
    return bool(numbers) and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
