"""Edges from a table: which columns are the ends, and whether the first line is a header."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sglmg_cvx.files.graphs.edges import SCORE_WORDS, STRING_SCORES, Edges
from sglmg_cvx.files.graphs.matrices import is_matrix, table_edges
from sglmg_cvx.files.names import Names, word
from sglmg_cvx.files.numbers import MISSING, is_number
from sglmg_cvx.files.rows import NUMBERED_NAME, Row, find_header, read_rows
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.table import as_table

# Headers of the two ends, the likeliest first.
END_WORDS = (
    *(("source", "target"), ("from", "to"), ("fromnode", "tonode"), ("row", "col")),
    *((f"{stem}a", f"{stem}b") for stem in ("preferredname", "officialsymbolinteractor")),
    *((f"{stem}a", f"{stem}b") for stem in ("entrezgeneinteractor", "systematicnameinteractor")),
    *(
        (stem + a, stem + b)
        for stem in ("node", "protein", "gene", "var", "vertex", "feature", "interactor")
        for a, b in ("12", "ab")
    ),
    ("fromaltname", "toaltname"),
)
HEADER_WORDS = (
    "from to source target src dst start end node vertex gene protein symbol name id regulator bait"
)
HEADER_LIKE = re.compile(f"({HEADER_WORDS.replace(' ', '|')})+[12ab]?")


def read_edge_table(source: Source, names: Names) -> Edges:
    separator, rows = read_rows(source)
    words, head, rows = find_header(source, rows, _named_ends)
    if words:
        _require_header(source, words, head)
        # BioGRID and WGCNA name each end in several ways.
        ends = max(_named_ends(words), key=lambda ends: _likeness(names, head, ends))
        score_word = next((name for name in SCORE_WORDS if name in words), "")
        listed = _listed(source, rows, *ends, words.index(score_word) if score_word else None)
        return Edges(listed, STRING_SCORES[0] if "preferrednamea" in words else score_word)
    if is_matrix(head, len(names.columns)):
        return table_edges(as_table(source, separator, rows), names)

    first = 0 if head[0].cells[0] else 1  # an empty first header cell stands above R's row names
    _require_plain_list(source, head, first, names)
    score = first + 2 if len(head[-1].cells) == first + 3 and is_number(head[-1].cells[-1]) else None
    has_header = bool(first) or _starts_with_header(head, names)
    if has_header:
        _require_header(source, [word(text) for text in next(rows).cells], head[1:])
    start = head[0].line + has_header
    source.note(f"columns {first + 1} and {first + 2} are read as the ends of edges, from line {start} on.")
    return Edges(_listed(source, rows, first, first + 1, score))


def _named_ends(words: list[str]) -> list[tuple[int, int]]:
    # Nodes may be called gene1 and gene2 too: a header of ends has no gene3, and no number.
    if any(map(str.isdecimal, words)):
        return []
    pairs = [(a, b) for a, b in END_WORDS if a in words and b in words]
    return [
        (words.index(a), words.index(b)) for a, b in pairs if {f"{b[:-1]}3", f"{b[:-1]}c"}.isdisjoint(words)
    ]


def _likeness(names: Names, head: list[Row], ends: tuple[int, int]) -> tuple[int, bool]:
    """How many predictors two columns hold and, failing any, whether both or neither are gene numbers."""
    cells = [row.cells[k] for row in head for k in ends if k < len(row.cells)]
    return names.count(cells), any(map(str.isdecimal, cells)) == any(map(str.isdecimal, names.columns[-1:]))


def _starts_with_header(head: list[Row], names: Names) -> bool:
    top, below = head[0].cells, [row.cells for row in head[1:]]
    if top[:2] == ["V1", "V2"] or not below:
        return bool(below)
    # A word above a column of numbers.
    for cell, *column in zip(top, *below, strict=False):
        if cell.lower() not in (*MISSING, "-") and not is_number(cell) and all(map(is_number, column)):
            return True
    # Two names that are no predictors and never come again, unless they look like the other nodes.
    nodes = {cell for cells in below for cell in cells[:2]}
    if any(cell in nodes or names.find(cell) or is_number(cell) for cell in top[:2]):
        return False
    if all(map(str.isupper, top[:2])):  # SRC and ID1 are genes
        return False
    is_wordy = all(map(str.isalpha, map(word, top[:2]))) and not any(map(str.isalpha, map(word, nodes)))
    return is_wordy or any(HEADER_LIKE.fullmatch(word(cell)) for cell in top[:2])


def _require_header(source: Source, words: list[str], below: list[Row]) -> None:
    """Above nodes such as gene3, the line gene1,gene2 could be the first edge, unless that comes again."""
    if len(words) == 2 and (numbered := NUMBERED_NAME.fullmatch(words[0])):
        rows = [{word(text) for text in row.cells} for row in below]
        if set(words) not in rows and any(re.fullmatch(rf"{numbered[1]}\d+", x) for row in rows for x in row):
            raise source.error(
                f"its first line ({', '.join(words)}) could be a header or an edge. "
                "Start the file with the header 'source,target', in its place or above it."
            )


def _require_plain_list(source: Source, head: list[Row], first: int, names: Names) -> None:
    """Without a header to say so, two columns are ends only if the file cannot be anything else."""
    pairs = [row.cells[first : first + 2] for row in head[1:] if len(row.cells) >= first + 2]
    numbered = [all(map(is_number, column)) for column in zip(*pairs, strict=True)]
    named_matrix = len(head) > 2 and [row.cells[0] for row in head[1:4]] == head[0].cells[1:4]
    unlike = any(numbered) and (head[-1].filled > first + 3 or not all(numbered))
    if named_matrix or (unlike and head[-1].filled > 2):
        raise source.error(
            "is neither an adjacency matrix (row names, then a number in every cell) nor a plain edge list. "
            "Remove the other columns, or head the ends of the edges 'source' and 'target'."
        )
    for line, cells in head:
        if more := [text for text in cells[first + 2 :] if not is_number(text) and names.find(text)]:
            raise source.error(
                f"has the predictor {more[0]!r} beyond its first two columns. Write one edge a line, head "
                "the ends 'source' and 'target', or name the file .sif if that is its format.",
                line,
            )


def _listed(
    source: Source, rows: Iterator[Row], a: int, b: int, score: int | None
) -> Iterator[tuple[str, str, str]]:
    for line, cells in rows:
        for k in (a, b):
            if k >= len(cells) or not cells[k]:
                raise source.error(f"needs a value in column {k + 1}; got {cells[:5]}.", line)
        yield cells[a], cells[b], "" if score is None or score >= len(cells) else cells[score]
