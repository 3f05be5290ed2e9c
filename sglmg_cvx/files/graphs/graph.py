"""A predictor graph from any file that holds one. Scores mean the same in every format."""

from __future__ import annotations

import math
from collections import Counter
from functools import lru_cache
from itertools import chain
from typing import Any

import networkx as nx

from sglmg_cvx.files.graphs import edge_lists, matrices, networks
from sglmg_cvx.files.graphs.edge_lists import STRING_SCORES, Edges
from sglmg_cvx.files.names import Names
from sglmg_cvx.files.numbers import to_number
from sglmg_cvx.files.rows import below_title, read_matrix_market, read_rows
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.table import as_table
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
    nodes, pairs, has_edges = _strong_pairs(source, *_edges(source, names, first_index), names, min_score)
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


def _edges(source: Source, names: Names, first_index: int | None) -> tuple[Edges, str]:
    """The edges, and what their score is called."""
    if source.suffix == ".sif":
        return edge_lists.sif_edges(source), ""
    if source.suffix == ".mtx":
        return matrices.matrix_edges(source, read_matrix_market(source), names), ""
    if source.suffix in networks.PARSERS:
        return networks.network_edges(source, names, by_position=first_index is not None)
    separator, rows = read_rows(source)
    head, rest = below_title(source, rows, edge_lists.named_ends)
    if networks.ATTRIBUTES.search(" ".join(head[-1].cells)):
        return networks.network_edges(source, names, by_position=True)
    if not edge_lists.named_ends(head[0].cells) and matrices.could_be_matrix(head, len(names.columns)):
        return matrices.table_edges(as_table(source, separator, chain(head, rest)), names), ""
    return edge_lists.listed_edges(source, head, rest, names)


def _strong_pairs(
    source: Source, edges: Edges, score_word: str, names: Names, min_score: float | None
) -> tuple[list[str], set[tuple[str, str]], bool]:
    """The nodes, the edges that could join two predictors, and whether any edge at all is strong enough."""

    def on_one_scale(score: float) -> float:
        return score / 1000 if score > 1 and score_word in STRING_SCORES else score

    @lru_cache(maxsize=10_000)
    def fate(given: Any) -> str:
        text = "" if given == "-" else str(given)
        if (score := to_number(text, "," if "," in text and source.decimal != "." else ".")) is None:
            raise source.error(f"the score {text!r} is not a number.")
        if math.isnan(score):
            return "unscored" if min_score else "kept"
        return "kept" if score and on_one_scale(abs(score)) >= on_one_scale(min_score or 0) else "weak"

    # A whole proteome has millions of edges, so they are read as a stream.
    could_match: dict[str, bool] = {}
    pairs, counts = set(), Counter[str]()
    for a, b, score in edges:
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
