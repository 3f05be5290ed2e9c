"""From a predictor graph, or groups as users give them, to `Groups` and their weights."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import choice, floats, vector
from sglmg_cvx.inputs.columns import Names, in_order, locate
from sglmg_cvx.inputs.memberships import members_by_group
from sglmg_cvx.inputs.tables import column_labels, row_labels
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.model.records import read_only

MOST_LATENT_VARIABLES = 25_000_000
WEIGHT_EXPONENTS = {"paper": math.log(2) / (2 * math.log(3)), "sqrt": 0.5, "unit": 0.0}


@dataclass(frozen=True, eq=False)
class Grouping:
    groups: Groups
    weights: Array
    labels: Names  # one per group: its name, or the column that it belongs to
    left_out: Names  # names in the graph or the groups that are not columns
    from_graph: bool  # group j is then the neighbourhood of column j


def make_grouping(
    graph: Any,
    groups: Any,
    weights: Any,
    p: int,
    names: Names | None = None,
    *,
    X: Any = None,
    sample_weight: Array | None = None,
    intercept: bool = True,
) -> Grouping:
    """The groups over p columns with these names, or over bare positions if `names` is None.

    `groups` may be a ready `Grouping`, whose weights are replaced. The keywords serve calibrated weights.
    """
    if graph is not None and groups is not None:
        raise InputError("Give graph or groups, not both.")
    columns: Names = tuple(range(p)) if names is None else names
    from_graph = groups.from_graph if isinstance(groups, Grouping) else groups is None
    if isinstance(groups, Grouping):
        found, labels, left_out, given = groups.groups, groups.labels, groups.left_out, len(groups.groups)
    elif groups is None:
        found, left_out = _neighbourhoods(graph, p, names)
        labels, given = columns, p
    else:
        found, labels, left_out = _listed_groups(groups, p, names)
        given = len(found)
        alone = np.flatnonzero(~found.covered())
        starts = np.append(found.starts, found.starts[-1] + 1 + np.arange(len(alone)))
        found = Groups(np.append(found.members, alone), starts, p)
        labels += tuple(f"column {k}" if columns[k] == k else columns[k] for k in alone.tolist())
    if weights is None or isinstance(weights, str):
        d = _weights_by_rule(weights, found, X, sample_weight, intercept)
    else:
        by_position = from_graph and names is None and not isinstance(weights, Mapping)
        d = _given_weights(weights if by_position else _by_label(weights, labels, given), found, given)
    return Grouping(found, read_only(d), labels, left_out, from_graph)


def _by_label(weights: Any, labels: Names, given: int) -> Any:
    covers_all = hasattr(weights, "keys") and set(map(str, labels)) <= set(map(str, weights.keys()))
    return in_order(weights, labels if covers_all else labels[:given], "group_weights")


def _weights_by_rule(
    rule: str | None, groups: Groups, X: Any, sample_weight: Array | None, intercept: bool
) -> Array:
    rule = choice(
        "paper" if rule is None else rule.lower(), "group_weights", [*WEIGHT_EXPONENTS, "calibrated"]
    )
    if rule in WEIGHT_EXPONENTS:
        return np.maximum(groups.sizes, 1) ** WEIGHT_EXPONENTS[rule]
    if X is None:
        raise InputError(
            'group_weights="calibrated" needs X. Build a Problem with it; GraphNorm.of(problem) is its norm.'
        )
    from sglmg_cvx.inputs.calibration import calibrated_weights  # it loads scipy.special

    return calibrated_weights(groups, X, sample_weight, intercept)


def _given_weights(weights: Any, groups: Groups, given: int) -> Array:
    values = vector(weights, "group_weights", None, "group", nonnegative=True, allow_infinity=True)
    if len(values) not in (given, len(groups)):
        raise InputError(f"group_weights must have one value per group ({given}); got {len(values)}.")
    return np.append(values, np.ones(len(groups) - len(values)))


def _check_size(count: int, argument: str) -> None:
    if count > MOST_LATENT_VARIABLES:
        raise InputError(
            f"{argument} is too large: it gives {count:,} latent variables, and the size limit is "
            f"{MOST_LATENT_VARIABLES:,}. Use a sparser graph, or pass each clique once in groups."
        )


def _absent(labels: list[Hashable], found: Array) -> Names:
    return tuple(labels[i] for i in np.flatnonzero(found < 0))


def _neighbourhoods(graph: Any, p: int, names: Names | None) -> tuple[Groups, Names]:
    left_out: Names = ()
    heads = tails = np.zeros(0, dtype=np.intp)
    if graph is not None:
        is_networkx = hasattr(graph, "adjacency")
        nodes, heads, tails = _networkx_edges(graph) if is_networkx else _matrix_edges(graph, p, names)
        if nodes is not None:
            found = locate(nodes, names, p, "graph")
            left_out = _absent(nodes, found)
            kept = (found[heads] >= 0) & (found[tails] >= 0)
            heads, tails = found[heads[kept]], found[tails[kept]]
    own = np.arange(p)
    owners, members = np.concatenate([heads, tails, own]), np.concatenate([tails, heads, own])
    return Groups.from_pairs(owners, members, p, p), left_out


def _networkx_edges(graph: Any) -> tuple[list[Hashable], Array, Array]:
    adjacent = dict(graph.adjacency())
    degrees = np.array([len(neighbours) for neighbours in adjacent.values()], dtype=np.intp)
    _check_size(int(degrees.sum()), "graph")
    index = {node: i for i, node in enumerate(adjacent)}
    tails = np.fromiter(map(index.__getitem__, chain.from_iterable(adjacent.values())), dtype=np.intp)
    return list(adjacent), np.arange(len(adjacent)).repeat(degrees), tails


def _matrix_edges(matrix: Any, p: int, names: Names | None) -> tuple[list[Hashable] | None, Array, Array]:
    if isinstance(matrix, str | Mapping) and not sparse.issparse(matrix):  # a dok matrix is a dict
        raise InputError(
            "graph must be a networkx graph, an adjacency or precision matrix, or None; "
            f"got a {type(matrix).__name__}. Pass lists of columns as groups=."
        )
    nodes, headings, index = None, column_labels(matrix), row_labels(matrix)
    if headings is not None:
        row_of = {str(label): i for i, label in enumerate(matrix.index if hasattr(matrix, "iloc") else ())}
        if set(row_of) == set(map(str, headings)):
            matrix = matrix.iloc[[row_of[str(label)] for label in headings]]
        elif index is not None:
            raise InputError("graph as a DataFrame must have the same names on its rows and its columns.")
        if names is not None and headings != list(range(p)):
            nodes = headings
    if not hasattr(matrix, "shape"):
        matrix = floats(matrix, "graph")
    side = p if nodes is None else len(nodes)
    if matrix.shape != (side, side):
        raise InputError(
            f"graph as a matrix must have shape ({side}, {side}), one row and column per predictor; got "
            f"{matrix.shape}. For a list of edges, pass networkx.Graph(edges)."
        )
    _check_size(matrix.nnz if sparse.issparse(matrix) else int(np.count_nonzero(matrix)), "graph")
    if sparse.issparse(matrix):
        floats(matrix.tocoo().data, "graph", "stored entry")
    heads, tails = (matrix if sparse.issparse(matrix) else floats(matrix, "graph")).nonzero()
    return nodes, heads, tails


def _listed_groups(groups: Any, p: int, names: Names | None) -> tuple[Groups, Names, Names]:
    if isinstance(groups, Groups) and groups.n_columns == p:
        return groups, tuple(range(len(groups))), ()
    by_label = members_by_group(groups, tuple(range(p)) if names is None else names)
    lists = list(by_label.values())
    sizes = np.array([len(group) for group in lists], dtype=np.intp)
    _check_size(int(sizes.sum()), "groups")
    labels = list(chain.from_iterable(lists))
    found = locate(labels, names, p, "groups")
    owners = np.arange(len(lists)).repeat(sizes)
    result = Groups.from_pairs(owners[found >= 0], found[found >= 0], len(lists), p)
    return result, tuple(by_label), tuple(dict.fromkeys(_absent(labels, found)))
