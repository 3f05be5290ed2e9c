"""Cells as numbers, with a decimal point or a decimal comma."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

MISSING = {"", "na", "n/a", "nan", "null", "none", "#n/a", ".", "?"}
LOGICAL = {"true": 1.0, "false": 0.0}
NUMBER = re.compile(r"[-+\u2212]?((\d+[.,]?\d*|[.,]\d+)(e[-+\u2212]?\d+)?|inf(inity)?)", re.IGNORECASE)
WHOLE = re.compile(r"\d{1,40}([.,]0)?")  # pandas writes 17.0 once a column has held a gap


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None or cell.lower() in LOGICAL


def to_number(cell: str, mark: str) -> float | None:
    """NaN for a missing value, and None for text."""
    if NUMBER.fullmatch(cell) and ("." if mark == "," else ",") not in cell:
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    return float("nan") if cell.lower() in MISSING else LOGICAL.get(cell.lower())


def to_numbers(cells: Sequence[str], mark: str) -> Sequence[float | None]:
    """A column of ordinary numbers needs no look at each cell."""
    if re.fullmatch(f"[-+0-9eE{mark}]*", "".join(cells)):
        with suppress(ValueError):
            return list(map(float, cells if mark == "." else (cell.replace(",", ".") for cell in cells)))
    return [to_number(cell, mark) for cell in cells]


def whole_numbers(cells: Sequence[str]) -> list[int]:
    """Empty unless every cell holds one."""
    if not all(map(WHOLE.fullmatch, cells)):
        return []
    return [int(cell if cell.isdecimal() else cell[:-2]) for cell in cells]


def counts_rows(cells: Sequence[str]) -> bool:
    """What R and pandas write for want of names: 0, 1, ... or 1, 2, ... or V1, V2, ..."""
    numbers = whole_numbers([cell.removeprefix("V") for cell in cells])
    return bool(numbers) and numbers in (list(range(len(cells))), list(range(1, len(cells) + 1)))
