"""Which columns of a table name its rows."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sglmg_cvx.cli.read.names import word
from sglmg_cvx.cli.read.table import IDENTIFIER_WORDS, Table

# These name the rows only if no two values are equal and none is a fraction; "case" can also be 0/1.
COUNTER_WORDS = {
    *("x", "x1", "1", "index", "idx", "row", "obs", "observation", "no", "nr", "number", "record", "name"),
    *("sample", "samples", "subject", "patient", "participant", "case", "barcode", "mrn", "eid", "iid"),
}
ID_AFFIX = re.compile(r"(?i:.*[\W_]id|id[\W_].*)|.*[a-z](ID|Id)")
SERIAL_NAME = re.compile(r"(id|no|nr|num|number|code|key|index)$|^(subj|patient|sample|particip)")
SHORTEST_COUNTER, SHORTEST_SERIAL = 5, 10  # in fewer rows, a predictor may look so by chance
QUANTITY = re.compile(r"\W?[-+]?\d[\d.,'\s]*(%|\s\D{1,8})?\W?")


def identifier_columns(table: Table) -> list[int]:
    return [k for k in range(len(table.names)) if _is_identifier(table, k)]


def _is_identifier(table: Table, k: int) -> bool:
    name, cells = table.names[k], table.columns[k]
    if (k == 0 and not name) or word(name) in IDENTIFIER_WORDS or ID_AFFIX.fullmatch(name):
        return True
    if (k > 0 and word(name) not in COUNTER_WORDS) or len(set(cells)) < len(cells):
        return False
    if not table.is_numeric(k):
        return not all(QUANTITY.fullmatch(cell) for cell in cells)
    if word(name) in ("x", "x1", "1"):
        # R's names for row names that were read back in, but common names of predictors too.
        rising = all(cell.isdecimal() for cell in cells) and list(cells) == sorted(cells, key=int)
        return k == 0 and name in ("X", "...1") and rising and len(table.names) > 1
    return word(name) in COUNTER_WORDS and all(cell.isdecimal() for cell in cells)


def why_doubtful(table: Table, k: int) -> str | None:
    """Why a column of numbers might name the rows, although its header does not say so."""
    cells = table.columns[k]
    if len(cells) < SHORTEST_COUNTER or not all(map(str.isdecimal, cells)) or len(set(cells)) < len(cells):
        return None
    if counts_rows(cells):
        return "rises by 1 in each row, like a row number"
    if len(cells) < SHORTEST_SERIAL:
        return None
    rising = tuple(sorted(cells, key=int))
    first_and_sorted = k == 0 and rising == tuple(cells)
    if first_and_sorted or counts_rows(rising) or SERIAL_NAME.search(word(table.names[k])):
        return "holds a different whole number in each row, like an identifier"
    return None


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether the cells are whole numbers that rise by one."""
    return all(cell.isdecimal() and int(cell) == int(cells[0]) + i for i, cell in enumerate(cells))
