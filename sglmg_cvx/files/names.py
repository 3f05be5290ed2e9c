"""Matching the names in one file to the columns of another."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from sglmg_cvx.files.source import Source
from sglmg_cvx.reports import listing

PUNCTUATION = re.compile(r"[^\w.]")  # which R turns into points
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


def find_column(header: Sequence[str], words: Iterable[str]) -> int | None:
    """The position of the first of these `words` that the header has."""
    given = [word(cell) for cell in header]
    return next((given.index(wanted) for wanted in words if wanted in given), None)


def cleaned_text(text: str) -> str:
    """With one kind of space, and one code point for each accented letter."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _plain(name: str) -> str:
    """Without case, and without the apostrophe that marks text in a spreadsheet and in our own tables."""
    return unicodedata.normalize("NFKC", name.removeprefix("'")).casefold()


def _loose(name: str) -> str:
    """What is left of a name after a change of case and R's `make.names`."""
    return re.sub(r"^x(?=\d)|(?<=\d)\.0$", "", re.sub(r"[\W_]", ".", _plain(name)))


def _days(names: Iterable[str], patterns: Sequence[re.Pattern[str]]) -> dict[tuple[str, int], str]:
    """The names that fit a pattern, by their month and day."""
    found = ((pattern.fullmatch(_loose(name)), name) for name in names for pattern in patterns)
    return {(MONTHS.get(day["month"][:3], day["month"]), int(day["day"])): name for day, name in found if day}


class Names:
    """Finds a name as it is spelled or else, if only one column fits, regardless of case and punctuation."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = list(columns)
        self._found: dict[str, str | None] = {name: name for name in columns}

    @cached_property
    def _by_key(self) -> dict[str, str]:
        keys = [_loose(name) for name in self.columns]
        counts = Counter(keys)
        return {key: name for key, name in zip(keys, self.columns, strict=True) if counts[key] == 1}

    def find(self, name: str) -> str | None:
        if name not in self._found:
            column = self._by_key.get(_loose(name))
            # Punctuation may differ only if one side has lost its own: CD4+ is not CD4-.
            if column and _plain(name) != _plain(column) and all(map(PUNCTUATION.search, (name, column))):
                column = None
            self._found[name] = column
        return self._found[name]

    def count(self, names: Iterable[str]) -> int:
        """How many different columns these names stand for."""
        return len(set(map(self.find, names)) - {None})

    def translate(self, source: Source, names: Iterable[str], first_index: int | None) -> dict[str, str]:
        """Each name's column, or the name itself if it has none. Unmatched whole numbers are positions."""
        names = list(dict.fromkeys(names))
        numbers = [name for name in names if name.isdecimal()]
        are_most = len(numbers) >= max(len(names) - 2, len(names) / 2)
        if numbers and (first_index is not None or (are_most and not any(map(self._is_name, numbers)))):
            return {name: name for name in names} | self._by_position(source, numbers, first_index)
        self._refuse_dates(source, names)
        # A file that has both HLA-A and HLA.A means two things by them, and so does one with CD4+ and CD4-.
        spellings = Counter(column for column, _ in {(self.find(name), _plain(name)) for name in names})
        found = {name: self.find(name) or name for name in names}
        found |= {a: a for a, b in found.items() if spellings[b] > 1 and _plain(a) != _plain(b)}
        if respelled := [name for name, column in found.items() if name != column]:
            source.note(f"matched regardless of case and punctuation: {listing(respelled)}.")
        return found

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
        low, high, p = min(map(int, numbers)), max(map(int, numbers)), len(self.columns)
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
