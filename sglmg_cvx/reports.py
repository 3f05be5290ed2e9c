"""How results print: a title, with indented lines below it. Some also give a table."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sglmg_cvx.pickling import Stored

if TYPE_CHECKING:
    import pandas as pd


class Report(Stored):
    """A result. A subclass writes `_lines`; a dataclass also needs `repr=False`."""

    def _lines(self) -> Iterable[str]:
        """The title, and then the details, without their indent."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n  ".join(self._lines())


class TableReport(Report):
    """A result with a row for each of several things. A subclass also writes `_columns`."""

    def _columns(self) -> Mapping[str, Any]:
        """The values under each heading."""
        raise NotImplementedError

    def _index(self) -> tuple[str | None, Iterable[Hashable]] | None:
        """What the rows are and their labels, or None to number them."""
        return None

    def table(self) -> pd.DataFrame:
        """The result in full.

        Returns
        -------
        pandas.DataFrame
            The class's description says what the rows and columns are.
        """
        import pandas as pd

        if (index := self._index()) is None:
            return pd.DataFrame(self._columns())
        name, labels = index
        return pd.DataFrame(self._columns(), pd.Index(list(labels), name=name, tupleize_cols=False))


def listing(items: Sequence[Any], most: int = 6) -> str:
    """The first few items, for a report or a message."""
    shown = ", ".join(repr(item.item() if isinstance(item, np.generic) else item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def aligned(rows: Iterable[Sequence[Any]], sides: str = "<") -> list[str]:
    """Rows of cells as lines, each column as wide as its widest cell.

    `sides` has "<" or ">" for each column, and its last character serves for all the rest.
    """
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [
        f"{side}{width}" for side, width in zip(sides.ljust(len(widths), sides[-1]), widths, strict=False)
    ]
    return ["  ".join(map(format, row, formats)).rstrip() for row in cells]
