"""Cells as numbers, with a decimal point or a decimal comma."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from sglmg_cvx.files.source import Source

MISSING = {"", "na", "n/a", "nan", "null", "none", "#n/a", ".", "?"}
MISSING_TEXT = MISSING - {"none"}  # which can be a label
LOGICAL = {"true": 1.0, "false": 0.0}
NUMBER = re.compile(r"[-+\u2212]?((\d+[.,]?\d*|[.,]\d+)(e[-+\u2212]?\d+)?|inf(inity)?)", re.IGNORECASE)
PLAIN = {mark: re.compile(f"[-+0-9eE{mark}]*") for mark in ".,"}
GROUPED = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None or cell.lower() in LOGICAL


def decimal_mark(source: Source, separator: str, cells: Iterable[str]) -> str:
    """The mark of the first number that can be read in one way only: 1,234 and 1.234 cannot."""
    if source.decimal:
        return source.decimal
    doubtful = None
    for cell in cells:
        if ("," in cell or "." in cell) and NUMBER.fullmatch(cell):
            mark = "," if "," in cell else "."
            if not GROUPED.fullmatch(cell) or (mark == "." and separator != ";"):
                return mark
            doubtful = doubtful or cell
    if doubtful:
        raise source.error(
            f"{doubtful!r} could hold a decimal mark or a thousands separator. "
            "Pass --decimal point or --decimal comma, and save numbers without thousands separators."
        )
    return "."


def plain_numbers(cells: Sequence[str], mark: str) -> list[float] | None:
    """The quick way through a column with nothing but ordinary numbers in it."""
    if not PLAIN[mark].fullmatch("".join(cells)):
        return None
    try:
        return list(map(float, cells if mark == "." else (cell.replace(",", ".") for cell in cells)))
    except ValueError:
        return None


def to_number(cell: str, mark: str) -> float | None:
    """NaN for a missing value, and None for text."""
    if cell.isdecimal():
        return float(cell)
    if NUMBER.fullmatch(cell):
        other_mark = "." if mark == "," else ","
        return None if other_mark in cell else float(cell.replace(",", ".").replace("\u2212", "-"))
    return float("nan") if cell.lower() in MISSING else LOGICAL.get(cell.lower())
