"""A predictor graph from any file that holds one. Scores mean the same in every format."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import networkx as nx

from sglmg_cvx.files.graphs.edge_lists import read_edge_table
from sglmg_cvx.files.graphs.edges import STRING_SCORES, Edges
from sglmg_cvx.files.graphs.matrices import matrix_market_edges
from sglmg_cvx.files.graphs.networks import EDGE_WITH_ATTRIBUTES, PARSERS, read_network
from sglmg_cvx.files.names import Names
from sglmg_cvx.files.numbers import to_number
from sglmg_cvx.files.rows import HEAD_ROWS, STORED, read_rows
from sglmg_cvx.files.source import Source
from sglmg_cvx.reports import listing


def read_graph(
    source: Source,
    columns: list[str] | None = None,
    min_score: float | None = None,
    first_index: int | None = None,
) -> nx.Graph:
    """Every node of the file, spelled as in `columns`, and the edges that join two of the columns.

    An edge counts unless its score is zero or, in magnitude, below `min_score`.
    """
    source.require("a graph")
    names = Names(columns or [])
    nodes, pairs, has_edges = _strong_pairs(source, _edges(source, names, first_index), names, min_score)
    spelling = names.translate(source, nodes, first_index) if columns else {node: node for node in nodes}
    graph = nx.Graph()
    graph.add_nodes_from(spelling.values())
    graph.add_edges_from((spelling[a], spelling[b]) for a, b in sorted(pairs) if spelling[a] != spelling[b])
    if columns and has_edges and graph.subgraph(columns).number_of_edges() == 0:
        raise source.error(
            f"no edge joins two predictors. Its nodes are {listing(nodes, 3)}, and the predictors "
            f"{listing(columns, 3)}. Use the same names in both files."
        )
    return graph


def _edges(source: Source, names: Names, first_index: int | None) -> Edges:
    if source.suffix == ".sif":
        return Edges(_sif(source))
    if source.suffix == ".mtx":
        return matrix_market_edges(source, names)
    head = [] if source.suffix in (*STORED, *PARSERS) else islice(source.lines(), HEAD_ROWS)
    if source.suffix in PARSERS or any(map(EDGE_WITH_ATTRIBUTES.match, head)):
        return read_network(source, names, by_position=first_index is not None)
    return read_edge_table(source, names)


def _strong_pairs(
    source: Source, edges: Edges, names: Names, min_score: float | None
) -> tuple[list[str], set[tuple[str, str]], bool]:
    """The nodes, the edges that could join two predictors, and whether any edge at all is strong enough."""
    scale = 1000 if edges.score_word in STRING_SCORES else 1

    def on_one_scale(score: float) -> float:
        return score / scale if score > 1 else score

    @lru_cache(maxsize=10_000)
    def fate(score: Any) -> str:
        if isinstance(score, str):
            text, score = (
                score,
                to_number("" if score == "-" else score, source.decimal or ("," if "," in score else ".")),
            )
            if score is None:
                raise source.error(f"the score {text!r} is not a number.")
        if math.isnan(score):
            return "unscored" if min_score else "kept"
        return "kept" if score and on_one_scale(abs(score)) >= on_one_scale(min_score or 0) else "weak"

    # A whole proteome has millions of edges, so they are read as a stream.
    could_match: dict[str, bool] = {}
    pairs, counts = set(), dict.fromkeys(("kept", "weak", "unscored"), 0)
    for a, b, score in edges.rows:
        for node in (a, b):
            if node not in could_match:
                could_match[node] = not names.columns or bool(names.find(node)) or node.isdecimal()
        if a != b:
            counts[outcome := fate(score)] += 1
            if outcome == "kept" and could_match[a] and could_match[b]:
                pairs.add((a, b))

    if not could_match:
        raise source.error("holds no node.")
    if counts["unscored"] and not counts["kept"] + counts["weak"]:
        raise source.error("--min-score needs a score for each edge, called 'score' or 'weight'.")
    if min_score and counts["weak"] and not counts["kept"]:
        raise source.error(f"no edge has a score of at least {min_score:g}. Lower --min-score.")
    for outcome, score in (("weak", f"below {min_score:g}" if min_score else "0"), ("unscored", "missing")):
        if counts[outcome]:
            source.note(f"left out {counts[outcome]:,} entries whose score is {score}.")
    return list(could_match), pairs, counts["kept"] > 0


def _sif(source: Source) -> Iterator[tuple[str, str, str]]:
    """Each line holds a node alone, or a node, a kind of interaction and its partners."""
    # By the format's rule, one tab anywhere makes tabs the separator, so that names may hold spaces.
    has_tab = any("\t" in line.strip() for line in source.lines())
    for line, cells in read_rows(source, "\t" if has_tab else " ;,")[1]:
        node, *rest = (cell for cell in cells if cell)
        if len(rest) == 1 or not cells[0]:
            raise source.error(f"needs a node, an interaction and a partner; got {cells}.", line)
        yield from ((node, partner, "") for partner in rest[1:] or [node])
