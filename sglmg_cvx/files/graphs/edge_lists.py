"""Edges from a list: which columns are the ends, and whether the first line is a header."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from sglmg_cvx.files.names import Names, find_column, word
from sglmg_cvx.files.numbers import MISSING, is_number
from sglmg_cvx.files.rows import Row, read_rows
from sglmg_cvx.files.source import Source

# Two ends and a score, which is "" if there is none. A node alone is joined to itself.
Edges = Iterable[tuple[str, str, Any]]

STRING_SCORES = ("combinedscore", "stringdbscore")  # which run to 1 or to 1,000
SCORE_WORDS = (*STRING_SCORES, "score", "weight", "value", "freq", "correlation", "partialcorrelation")
STEMS = ("node", "protein", "gene", "var", "vertex", "feature", "interactor")
BIOGRID_STEMS = ("officialsymbolinteractor", "entrezgeneinteractor", "systematicnameinteractor")
# Headers of the two ends, the likeliest first.
END_WORDS = (
    *(("source", "target"), ("from", "to"), ("fromnode", "tonode"), ("row", "col")),
    *((f"{stem}a", f"{stem}b") for stem in ("preferredname", *BIOGRID_STEMS, *STEMS)),
    *((f"{stem}1", f"{stem}2") for stem in STEMS),
    ("fromaltname", "toaltname"),
)
HEADER_LIKE = re.compile("(from|to|source|target|src|dst|start|end|node|gene|protein|symbol|name|id)+[12ab]?")


def named_ends(header: list[str]) -> list[tuple[int, int]]:
    """Each pair of columns that is called as the ends of an edge are."""
    if any(map(is_number, header)):
        return []
    words = [word(cell) for cell in header]
    pairs = [(a, b) for a, b in END_WORDS if a in words and b in words]
    # With a gene3 beside gene1 and gene2, it heads a matrix.
    return [
        (words.index(a), words.index(b)) for a, b in pairs if not {f"{b[:-1]}3", f"{b[:-1]}c"} & set(words)
    ]


def _likeness(names: Names, head: list[Row], ends: tuple[int, int]) -> tuple[int, bool]:
    """How many predictors two columns hold and, failing any, whether both or neither are gene numbers."""
    cells = [row.cells[k] for row in head[1:] for k in ends if k < len(row.cells)]
    return names.count(cells), any(map(str.isdecimal, cells)) == any(map(str.isdecimal, names.columns[-1:]))


def listed_edges(source: Source, head: list[Row], rest: Iterator[Row], names: Names) -> tuple[Edges, str]:
    """The edges, and what their score is called."""
    top, score_word = head[0].cells, ""
    if candidates := named_ends(top):
        # BioGRID and WGCNA name each end in several ways.
        ends = max(candidates, key=lambda ends: _likeness(names, head, ends))
        score, has_header = find_column(top, SCORE_WORDS), True
        if score is not None:
            score_word = STRING_SCORES[0] if "preferredName_A" in top else word(top[score])
    else:
        first = 0 if top[0] else 1  # an empty first header cell stands above R's row names
        ends, has_header = (first, first + 1), bool(first) or _starts_with_header(head, names)
        score = first + 2 if len(head[-1].cells) == first + 3 and is_number(head[-1].cells[-1]) else None
        for line, cells in head:
            if more := [text for text in cells[first + 2 :] if not is_number(text) and names.find(text)]:
                remedy = "Write one edge a line, head the ends 'source' and 'target', or name the file .sif."
                raise source.error(
                    f"has the predictor {more[0]!r} beyond its first two columns. {remedy}", line
                )
        source.note(
            f"columns {first + 1} and {first + 2} are the ends, from line {head[has_header].line} on."
        )
    if has_header:
        _refuse_doubtful_header(source, head)
    return _edges(source, chain(head[has_header:], rest), *ends, score), score_word


def _starts_with_header(head: list[Row], names: Names) -> bool:
    top, below = head[0].cells, [row.cells for row in head[1:]]
    if top[:2] == ["V1", "V2"] or not below:
        return bool(below)
    # A word above a column of numbers.
    for cell, *column in zip(top, *below, strict=False):
        if cell.lower() not in (*MISSING, "-") and not is_number(cell) and all(map(is_number, column)):
            return True
    # Two names that are no predictors and never come again, unless they look like genes, as SRC and ID1 do.
    ends, nodes = top[:2], {cell for cells in below for cell in cells[:2]}
    if any(x in nodes or names.find(x) or is_number(x) for x in ends) or all(map(str.isupper, ends)):
        return False
    is_wordy = all(word(x).isalpha() for x in ends) and not any(word(x).isalpha() for x in nodes)
    return is_wordy or any(HEADER_LIKE.fullmatch(word(x)) for x in ends)


def _refuse_doubtful_header(source: Source, head: list[Row]) -> None:
    """Above nodes such as gene3, the line gene1,gene2 could be the first edge, unless that comes again."""
    top, *below = ([word(cell) for cell in row.cells] for row in head)
    if len(top) == 2 and top[0].endswith("1") and set(top) not in map(set, below):
        alike = re.compile(rf"{top[0][:-1]}\d+")
        if any(map(alike.fullmatch, chain(*below))):
            raise source.error(
                f"its first line ({', '.join(top)}) could be a header or an edge. "
                "Start the file with the header 'source,target', in its place or above it."
            )


def _edges(source: Source, rows: Iterable[Row], a: int, b: int, score: int | None) -> Edges:
    for line, cells in rows:
        for k in (a, b):
            if k >= len(cells) or not cells[k]:
                raise source.error(f"needs a value in column {k + 1}; got {cells[:5]}.", line)
        yield cells[a], cells[b], "" if score is None or score >= len(cells) else cells[score]


def sif_edges(source: Source) -> Edges:
    """Each line holds a node alone, or a node, a kind of interaction and its partners."""
    # By the format's rule, one tab anywhere makes tabs the separator, so that names may hold spaces.
    has_tab = any("\t" in line.strip() for line in source.lines())
    for line, cells in read_rows(source, "\t" if has_tab else " ;,")[1]:
        node, *rest = (cell for cell in cells if cell)
        if len(rest) == 1 or not cells[0]:
            raise source.error(f"needs a node, an interaction and a partner; got {cells}.", line)
        yield from ((node, partner, "") for partner in rest[1:] or [node])
