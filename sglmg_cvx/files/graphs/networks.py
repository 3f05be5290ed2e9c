"""The formats made for graphs, parsed by networkx, and the attribute that names their nodes."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable
from typing import Any

import networkx as nx

from sglmg_cvx.files.graphs.edge_lists import SCORE_WORDS, Edges
from sglmg_cvx.files.names import Names, word
from sglmg_cvx.files.numbers import is_number
from sglmg_cvx.files.source import Source

NAME_ATTRIBUTES = ("name", "sharedname", "label", "displayname", "symbol", "gene")
ATTRIBUTES = re.compile(r"([\s,;|])\{('.*)?\}\s*$")  # what networkx.write_edgelist puts after two nodes


def _graphml(text: str) -> nx.Graph:
    # Cytoscape writes attributes that break their declared types. networkx skips the defaults "for all".
    text = re.sub(r"""attr\.type=["']\w*["']""", 'attr.type="string"', text)
    graph = nx.parse_graphml(text.replace('for="all"', 'for="edge"'), force_multigraph=True)
    if len(re.findall(r"<graph\s", text)) > 1 and len(re.findall(r"<edge\s", text)) > len(graph.edges):
        raise ValueError("it holds several or nested graphs. Save one flat graph")
    return graph


def _gml(text: str) -> nx.Graph:
    # networkx refuses an edge that comes twice, unless the file declares that it may.
    text = re.sub(r"\bmultigraph\s+\d", "", text)
    return nx.parse_gml(re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1), label=None)


def _gexf(text: str) -> nx.Graph:
    return nx.read_gexf(io.StringIO(text))


def _pajek(text: str) -> nx.Graph:
    if re.search(r"(?i)\*(arcs|edges)list|\*partition|\*vector", text):
        raise ValueError("only the sections *Vertices, *Edges, *Arcs and *Matrix are read")
    return nx.parse_pajek([line.strip() for line in text.splitlines() if line.strip() and line[0] != "%"])


def _cytoscape(text: str) -> nx.Graph:
    """`networkx.cytoscape_graph` needs fields that only networkx writes."""
    elements, graph = json.loads(text)["elements"], nx.MultiGraph()
    if isinstance(elements, dict):
        elements = [*elements["nodes"], *elements.get("edges", [])]
    for data in (element["data"] for element in elements):
        if "source" in data and "target" in data:
            graph.add_edges_from([(str(data["source"]), str(data["target"]), data)])
        else:
            graph.add_nodes_from([(str(data["id"]), data)])
    return graph


def _edge_list(text: str) -> nx.Graph:
    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text)  # NumPy's numbers are written as np.float64(0.8)
    lines = [line.strip() for line in text.splitlines() if line.strip() and line[0] != "#"]
    separator = next(match[1] for match in map(ATTRIBUTES.search, lines) if match)
    return nx.parse_edgelist(lines, None, None if separator == " " else separator, nx.MultiGraph)


PARSERS: dict[str, tuple[str, Callable[[str], nx.Graph]]] = {
    **dict.fromkeys((".graphml", ".xml"), ("GraphML", _graphml)),
    **dict.fromkeys((".net", ".paj"), ("Pajek", _pajek)),
    **dict.fromkeys((".cyjs", ".json"), ("Cytoscape JSON", _cytoscape)),
    ".gml": ("GML", _gml),
    ".gexf": ("GEXF", _gexf),
}


def network_edges(source: Source, names: Names, by_position: bool) -> tuple[Edges, str]:
    format_name, parse = PARSERS.get(source.suffix, ("a networkx edge list", _edge_list))
    with source.reading(format_name):
        graph = parse("".join(source.lines()).strip())

    def attributes(data: dict[str, Any], owner: str) -> dict[str, str]:
        given = [*graph.graph.get(f"{owner}_default", {}).items(), *data.items()]
        return {word(key): str(value).strip() for key, value in given if value not in ("", None)}

    nodes = {node: attributes(data, "node") for node, data in graph.nodes(data=True)}
    label = {node: str(node).strip() for node in nodes}
    if not by_position and (key := _naming_attribute(label, nodes, names)):
        source.note(f"nodes are named by their attribute {key!r}.")
        label = {node: data.get(key, f"node {node}") for node, data in nodes.items()}
    edges = [(label[a], label[b], attributes(data, "edge")) for a, b, data in graph.edges(data=True)]
    score_word = next((name for name in SCORE_WORDS if any(name in data for _, _, data in edges)), "")
    alone = [(name, name, "") for name in label.values()]
    return [*alone, *((a, b, data.get(score_word, "")) for a, b, data in edges)], score_word


def _naming_attribute(ids: dict[Any, str], nodes: dict[Any, dict[str, str]], names: Names) -> str | None:
    """The attribute that holds most predictors, or None for the ids. Many programs number their nodes."""
    keys = dict.fromkeys([*NAME_ATTRIBUTES, *(key for data in nodes.values() for key in data)])
    values = {key: [data[key] for data in nodes.values() if key in data] for key in keys if key != "id"}
    best = max(values, key=lambda key: names.count(values[key]))
    are_numbered = all(re.fullmatch(r"n?\d+", node) for node in ids.values())
    if names.count(values[best]) > max(names.count(ids.values()) - are_numbered, 0):
        return best
    if not are_numbered or names.count(ids.values()):
        return None
    distinct = [key for key, cells in values.items() if 2 * len(set(cells)) > len(nodes)]
    texts = (key for key in distinct if key in NAME_ATTRIBUTES or not any(map(is_number, values[key])))
    return next(texts, None)
