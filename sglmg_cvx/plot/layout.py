"""Where to draw the nodes of a graph: each component on its own, about one unit between nodes."""

from __future__ import annotations

import math

import networkx as nx
import numpy as np
from numpy import ndarray as Array
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist

_LONGEST_ROW = 8  # a longer chain is folded
_MOST_FOR_DISTANCES = 250  # Kamada and Kawai's layout reads best, but needs all pairwise distances
_MOST_SPREAD = 1000
_GAP, _ASPECT = 1.1, 1.4


def arrange(graph: nx.Graph) -> dict[int, Array]:
    """The components in rows, the largest first. The same graph always gives the same picture."""
    rank = {node: i for i, node in enumerate(graph)}
    components = sorted(nx.connected_components(graph), key=len, reverse=True)
    pieces = [_component(graph, sorted(nodes, key=rank.__getitem__)) for nodes in components]
    boxes = [points.max(axis=0) + _GAP for _, points in pieces]
    width = math.sqrt(_ASPECT * sum(box.prod() for box in boxes))
    width = max([width, *(box[0] for box in boxes)]) if len(graph) > _LONGEST_ROW else math.inf
    positions: dict[int, Array] = {}
    left = top = height = 0.0
    for (nodes, points), box in zip(pieces, boxes, strict=True):
        if left > 0 and left + box[0] > width + _GAP:
            left, top, height = 0.0, top + height, 0.0
        positions |= dict(zip(nodes, (points + np.array([left, top])) * [1, -1], strict=True))
        left, height = left + box[0], max(height, box[1])
    return positions


def _component(graph: nx.Graph, nodes: list) -> tuple[list, Array]:
    degrees = [graph.degree[node] for node in nodes]
    if max(degrees) <= 2 and min(degrees) < 2:
        chain = list(nx.dfs_preorder_nodes(graph, nodes[int(np.argmin(degrees))]))
        per_row = max(_LONGEST_ROW, math.ceil(math.sqrt(_ASPECT * len(chain))))
        row, place = np.divmod(np.arange(len(chain)), per_row)
        return chain, np.column_stack([np.where(row % 2, per_row - 1 - place, place), row]).astype(float)
    piece = nx.empty_graph(nodes)
    piece.add_edges_from(graph.edges(nodes))
    if len(nodes) <= _MOST_FOR_DISTANCES:
        found = nx.kamada_kawai_layout(piece)
    else:
        found = nx.spring_layout(piece, seed=0, iterations=30)
    points = np.array([found[node] for node in nodes])
    points -= points.min(axis=0)
    points *= (1.3 * math.sqrt(len(nodes)) - 1) / points.max()
    return nodes, _spread(points) if len(nodes) <= _MOST_SPREAD and pdist(points).min() < 0.6 else points


def _spread(points: Array) -> Array:
    """Move crowded nodes to the nearest seeds of a sunflower, which are evenly spaced and form no rows."""
    rank = np.arange(len(points))
    spiral = 0.6 * np.sqrt(rank + 0.5) * np.exp(1j * rank * math.pi * (3 - math.sqrt(5)))
    seeds = np.column_stack([spiral.real * _ASPECT, spiral.imag])
    seeds = seeds[linear_sum_assignment((points - points.mean(axis=0)) @ seeds.T, maximize=True)[1]]
    return seeds - seeds.min(axis=0)
