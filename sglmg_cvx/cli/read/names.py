"""Matching the names in one file to the columns of another."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from sglmg_cvx.cli.read.source import Source, some


def word(header: str) -> str:
    """A header cell without case and punctuation: "#Node 1" is "node1"."""
    return re.sub(r"[\W_]", "", header.casefold())


def _loose(name: str) -> str:
    """What is left of a name after a change of case and R's `make.names`."""
    name = name.removeprefix("'")  # a spreadsheet's mark for text, which our own tables use too
    name = re.sub(r"[\W_]", ".", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"^x(?=\d)|(?<=\d)\.0$", "", name)


class Names:
    """Finds a name as it is spelled or else, if only one column fits, regardless of case and punctuation."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = list(columns)
        keys = [_loose(name) for name in columns]
        counts = Counter(keys)
        self._by_key = {key: name for key, name in zip(keys, columns, strict=True) if counts[key] == 1}
        self._found: dict[str, str | None] = {name: name for name in columns}

    def find(self, name: str) -> str | None:
        if name not in self._found:
            self._found[name] = self._by_key.get(_loose(name))
        return self._found[name]

    def translate(self, source: Source, names: Iterable[str], first_index: int | None) -> dict[str, str]:
        """Each name's column, or the name itself if it has none. Unmatched whole numbers are positions."""
        names = list(dict.fromkeys(names))
        numbers = [name for name in names if name.isdecimal()]
        unmatched = not any(name in self.columns or self.find(name) in numbers for name in numbers[:1000])
        if first_index is not None or (unmatched and len(numbers) >= max(len(names) - 2, len(names) / 2)):
            return {name: name for name in names} | self._by_position(source, numbers, first_index)
        if respelled := [name for name in names if self.find(name) not in (name, None)]:
            source.note(f"matched regardless of case and punctuation: {some(respelled)}.")
        return {name: self.find(name) or name for name in names}

    def _by_position(self, source: Source, numbers: list[str], first: int | None) -> dict[str, str]:
        positions, p = [int(number) for number in numbers], len(self.columns)
        if not positions:
            return {}
        low, high = min(positions), max(positions)
        if first is None and low > 0 and high < p:
            raise source.error(
                "its numbers are not column names, and as positions they could count from 0 or from 1. "
                "Pass --first-index 0 or --first-index 1."
            )
        first = min(low, 1) if first is None else first
        if low < first or high >= first + p:
            raise source.error(
                f"its numbers ({low} to {high}) are neither names of predictors ({some(self.columns, 3)}) "
                f"nor their positions ({first} to {first + p - 1})."
            )
        source.note(f"numbers are read as positions among the predictors, counted from {first}.")
        return {number: self.columns[int(number) - first] for number in numbers}
