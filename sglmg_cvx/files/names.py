"""Matching the names in one file to the columns of another."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from sglmg_cvx.files.source import Source
from sglmg_cvx.inputs.arguments import listing

# Genes such as MARCH1 and SEPT2, and what a spreadsheet makes of them; both as `_loose` leaves them.
MONTHS = {"feb": "02", "mar": "03", "apr": "04", "sep": "09", "oct": "10", "nov": "11", "dec": "12"}
GENE_LIKE_DATE = re.compile(r"(?P<month>feb|marc|march|marchf|apr|sep|sept|septin|oct|nov|dec)(?P<day>\d\d?)")
DATES = (
    re.compile(r"(?P<day>\d\d?)\.+(?P<month>[a-z]{3})(\.\d+)?"),
    re.compile(r"(?P<month>[a-z]{3})\.(?P<day>\d\d)"),
    re.compile(r"\d{4}\.(?P<month>\d\d)\.(?P<day>\d\d)[.0]*"),
)


def word(header: str) -> str:
    """A header cell without case and punctuation: "#Node 1" is "node1"."""
    return re.sub(r"[\W_]", "", header.casefold())


def _loose(name: str) -> str:
    """What is left of a name after a change of case and R's `make.names`."""
    name = name.removeprefix("'")  # a spreadsheet's mark for text, which our own tables use too
    name = re.sub(r"[\W_]", ".", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"^x(?=\d)|(?<=\d)\.0$", "", name)


def _days(names: Iterable[str], patterns: Sequence[re.Pattern[str]]) -> dict[tuple[str, int], str]:
    """The names that fit a pattern, by their month and day."""
    found = ((pattern.fullmatch(_loose(name)), name) for name in names for pattern in patterns)
    return {(MONTHS.get(day["month"][:3], day["month"]), int(day["day"])): name for day, name in found if day}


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
        unmatched = not any(map(self._is_name, numbers))
        if first_index is not None or (unmatched and len(numbers) >= max(len(names) - 2, len(names) / 2)):
            return {name: name for name in names} | self._by_position(source, numbers, first_index)
        self._refuse_dates(source, names)
        if respelled := [name for name in names if self.find(name) not in (name, None)]:
            source.note(f"matched regardless of case and punctuation: {listing(respelled)}.")
        return {name: self.find(name) or name for name in names}

    def _is_name(self, number: str) -> bool:
        """R writes the gene 7157 as X7157, but X3 may just as well be any third or fourth column."""
        column = self.find(number)
        return column is not None and (column[0] not in "xX" or int(number) > len(self.columns))

    def _refuse_dates(self, source: Source, names: list[str]) -> None:
        """The gene would lose its edges and groups, and 1-Mar can stand for two genes."""
        strangers = [name for name in names if not self.find(name)]
        unnamed = set(self.columns).difference(map(self.find, names))
        for damaged, intact in ((strangers, unnamed), (unnamed, strangers)):
            dates = _days(damaged, DATES)
            for day, gene in _days(intact if dates else (), [GENE_LIKE_DATE]).items():
                if day in dates:
                    raise source.error(
                        f"{dates[day]!r} in {'this file' if damaged is strangers else 'the data'} looks like "
                        f"the gene {gene!r}, turned into a date by a spreadsheet. Restore its name."
                    )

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
                f"its numbers ({low} to {high}) are neither names of predictors ({listing(self.columns, 3)}) "
                f"nor their positions ({first} to {first + p - 1})."
            )
        source.note(f"numbers are read as positions among the predictors, counted from {first}.")
        return {number: self.columns[int(number) - first] for number in numbers}
