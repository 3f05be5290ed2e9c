"""A predictor graph from any file that holds one."""

from __future__ import annotations

from collections.abc import Iterator
from xml.etree import ElementTree

import networkx as nx

from sglmg_cvx.files.edges import SCORE_WORDS, Edge, read_delimited
from sglmg_cvx.files.names import Names, word
from sglmg_cvx.files.numbers import to_number
from sglmg_cvx.files.records import read_records
from sglmg_cvx.files.source import Source
from sglmg_cvx.inputs.arguments import listing

NODE_LABELS = ("name", "sharedname", "label", "symbol")


def read_graph(
    source: Source,
    columns: list[str] | None = None,
    min_score: float | None = None,
    first_index: int | None = None,
) -> nx.Graph:
    """Every node of the file, spelled as in `columns`, and the edges that join two of the columns.

    An edge counts unless its score is zero or, in magnitude, below `min_score`.
    """
    if source.kind == ".gmt":
        raise source.error("holds groups, not a graph. Pass it as --groups.")
    names = Names(columns or [])
    readers = {".sif": _sif, ".graphml": _graphml, ".xml": _graphml}
    nodes: dict[str, None] = {}
    pairs, weak, has_edges = set(), 0, False
    for edge in readers.get(source.kind, read_delimited)(source, names):
        ends = edge[:2]
        nodes[edge.a] = nodes[edge.b] = None
        if edge.a == edge.b:
            continue
        if not _is_strong(source, edge, min_score):
            weak += 1
            continue
        has_edges = True
        # A whole proteome has millions of edges: keep only those that could matter.
        if not columns or all(names.find(end) or end.isdecimal() for end in ends):
            pairs.add(ends)
    if not nodes:
        raise source.error("holds no node.")
    if weak and min_score and not has_edges:
        raise source.error(f"no edge has a score of at least {min_score:g}. Lower --min-score.")
    if weak:
        source.note(f"left out {weak:,} entries whose score is {f'below {min_score:g}' if min_score else 0}.")
    spelling = names.translate(source, nodes, first_index) if columns else {node: node for node in nodes}
    graph = nx.Graph()
    graph.add_nodes_from(spelling.values())
    graph.add_edges_from((spelling[a], spelling[b]) for a, b in sorted(pairs) if spelling[a] != spelling[b])
    if columns and has_edges and graph.subgraph(columns).number_of_edges() == 0:
        raise source.error(
            f"no edge joins two predictors. Its nodes are {listing(list(nodes), 3)}, and the predictors "
            f"{listing(columns, 3)}. Use the same names in both files."
        )
    return graph


def _is_strong(source: Source, edge: Edge, min_score: float | None) -> bool:
    if min_score is None:
        return edge.score != 0
    if edge.score is None:
        raise source.error(f"--min-score needs a score for each edge, called {listing(SCORE_WORDS, 3)}.")
    score = abs(edge.score)
    if edge.per_mille:
        score = score / 1000 if score > 1 else score
        min_score = min_score / 1000 if min_score > 1 else min_score
    return score >= min_score and score != 0


def _sif(source: Source, names: Names) -> Iterator[Edge]:
    """Each line holds a node alone, or a node, a kind of interaction and its partners."""
    # By the format's rule, one tab anywhere makes tabs the separator, so that names may hold spaces.
    has_tab = any("\t" in line.strip() for line in source.lines())
    for line, cells in read_records(source, "\t" if has_tab else " ;,")[1]:
        node, *rest = (cell for cell in cells if cell)
        if len(rest) == 1 or not cells[0]:
            raise source.error(f"needs a node, an interaction and a partner; got {cells}.", line)
        yield from (Edge(node, partner) for partner in rest[1:] or [node])


def _graphml(source: Source, names: Names) -> Iterator[Edge]:
    """networkx's reader refuses Cytoscape's files for attributes that are of no use here."""
    try:
        root = ElementTree.fromstring("".join(source.lines()).lstrip())
    except ElementTree.ParseError as error:
        raise source.error(f"is not well-formed GraphML: {error}.") from None
    if root.find(".//{*}hyperedge") is not None:
        raise source.error("holds hyperedges. Write them as groups, and pass --groups.")
    keys = {key.get("id"): word(key.get("attr.name", "")) for key in root.iterfind(".//{*}key")}

    def attributes(element: ElementTree.Element) -> dict[str | None, str]:
        return {keys.get(item.get("key")): (item.text or "").strip() for item in element.iterfind("{*}data")}

    nodes = {node.get("id", "").strip(): attributes(node) for node in root.iterfind(".//{*}node")}
    # igraph and Cytoscape number their nodes and keep the names in an attribute.
    choices = {"id": {node: node for node in nodes}}
    choices |= {key: {node: data.get(key) or node for node, data in nodes.items()} for key in NODE_LABELS}
    chosen = max(choices, key=lambda key: sum(bool(names.find(name)) for name in choices[key].values()))
    if chosen != "id":
        source.note(f"nodes are named by their attribute {chosen!r}.")
    label = choices[chosen]
    yield from (Edge(name, name) for name in label.values())
    for edge in root.iterfind(".//{*}edge"):
        a, b = (edge.get(end, "").strip() for end in ("source", "target"))
        if a not in label or b not in label:
            raise source.error(f"the edge from {a!r} to {b!r} names a node that the file does not declare.")
        data = attributes(edge)
        score = next((to_number(data[name], ".") for name in SCORE_WORDS if data.get(name)), None)
        yield Edge(label[a], label[b], score)
