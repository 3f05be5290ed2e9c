"""Long tables that pair two names in each row: the ends of an edge, or a group and a member."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from sglmg_cvx.files.names import word
from sglmg_cvx.files.records import LINES_SAMPLED, Record, note_skipped, skip_title
from sglmg_cvx.files.source import Source

NUMBERED_NAME = re.compile(r"([a-z]+)\d+")
FindColumns = Callable[[list[str]], tuple[int, int] | None]


def find_header(
    source: Source, records: Iterator[Record], find_columns: FindColumns
) -> tuple[list[str], list[Record], Iterator[Record]]:
    """The words of a header that `find_columns` knows (or none), the first rows below it, and all of them."""
    head = list(islice(records, LINES_SAMPLED))
    for k, record in enumerate(head):
        if find_columns(words := [word(cell) for cell in record.cells]):
            note_skipped(source, head[:k])
            head = head[k + 1 :]
            if head and all(row.filled == len(row.cells) == len(words) + 1 for row in head):
                # R's write.table gives the row names no header cell.
                words.insert(0, "")
            return words, head, chain(head, records)
        # Below an edge such as gene3,gene4, the line gene1,gene2 is an edge too.
        if sum(map(bool, map(NUMBERED_NAME.fullmatch, words))) > 1 and not record.cells[0].startswith("#"):
            break
    records = skip_title(source, chain(head, records))
    head = list(islice(records, LINES_SAMPLED))
    return [], head, chain(head, records)


def cell(source: Source, record: Record, k: int) -> str:
    if k >= len(record.cells) or record.cells[k] in ("", "NA"):
        raise source.error(f"needs a value in column {k + 1}; got {record.cells[:5]}.", record.line)
    return record.cells[k]
