"""The penalty that the options describe, and its lambdas."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import networkx as nx
import numpy as np

from sglmg_cvx.cli.options import refuse_unused
from sglmg_cvx.errors import InputError
from sglmg_cvx.files.graphs.graph import read_graph
from sglmg_cvx.files.groups import read_groups
from sglmg_cvx.files.numbers import is_number, to_number
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.data import read_vector, split_column
from sglmg_cvx.files.tables.row_names import Key
from sglmg_cvx.inputs.grouping import WEIGHT_EXPONENTS
from sglmg_cvx.reports import listing

GRAPH_PARAMS = ("method", "alpha", "criterion")


def read_penalty(options: Namespace, source: Source, columns: list[str]) -> dict[str, Any]:
    """Keywords that `Problem` and the estimators share."""
    graph, groups, weights = options.graph, None, options.group_weights or "paper"
    if graph != "estimate":
        refuse_unused(options, [f"graph_{name}" for name in GRAPH_PARAMS], "with --graph estimate")
    if graph in (None, "estimate"):
        refuse_unused(options, ["min_score"], "to a --graph file")
    else:
        graph = read_graph(source.sibling(graph), columns, options.min_score, options.first_index)
    if options.groups is not None:
        groups = read_groups(source.sibling(options.groups), columns, options.first_index)
    elif options.graph in (None, "estimate"):
        refuse_unused(options, ["first_index"], "to a --graph or --groups file")
    if weights.lower() not in (*WEIGHT_EXPONENTS, "calibrated"):
        rules = "paper, sqrt, unit, calibrated"
        weights = _from_file(weights, "--group-weights", rules, source, list(groups or columns))
    lower = per_column(options.lower, "--lower", source, columns, -np.inf)
    upper = per_column(options.upper, "--upper", source, columns, np.inf)
    return {
        "graph": graph,
        "groups": groups,
        "group_weights": weights,
        "l1_weights": per_column(options.l1_weights, "--l1-weights", source, columns),
        "bounds": (lower, upper),
    }


def graph_params(options: Namespace) -> dict[str, Any]:
    """The keywords of `estimate_graph`."""
    given = {name: getattr(options, f"graph_{name}") for name in GRAPH_PARAMS}
    return {name: value for name, value in given.items() if value is not None}


def by_position(penalty: dict[str, Any], columns: list[str]) -> dict[str, Any]:
    """The same penalty for a matrix that has no names."""
    position = {name: k for k, name in enumerate(columns)}
    graph, groups = penalty["graph"], penalty["groups"]
    if strangers := {x for nodes in [graph] if isinstance(graph, nx.Graph) for x in nodes} - set(position):
        raise InputError(
            f"a Matrix Market X has no names, so nodes must be positions; got {listing(sorted(strangers))}."
        )
    return penalty | {
        "graph": nx.relabel_nodes(graph, position) if isinstance(graph, nx.Graph) else graph,
        "groups": groups
        and {name: [position.get(x, x) for x in members] for name, members in groups.items()},
        "unpenalized": [position[name] for name in penalty["unpenalized"]],
    }


def per_column(
    text: str | None, option: str, source: Source, columns: list[str], default: float = 0.0
) -> Any:
    """One number, or a file with one for each column, in order or by name."""
    if text is None:
        return default
    value = to_number(text, ".") if is_number(text) else None
    return _from_file(text, option, "a number such as 0.5", source, columns) if value is None else value


def _from_file(where: str, option: str, others: str, source: Source, names: list[str]) -> np.ndarray:
    path, column = split_column(where)
    if not path:
        raise InputError(f"{option} must be {others} or a file; got {where!r}.")
    rows: dict[str, Any] = {"shape": (len(names),), "wanted": [Key(0, "name", names)]}
    return read_vector(source.sibling(path), option, column, **rows)[0].to_numpy()


def read_lams(texts: list[str], source: Source) -> np.ndarray:
    """Numbers, or one file of them."""
    path, column = split_column(texts[0])
    if len(texts) == 1 and path and not is_number(texts[0]):
        return read_vector(source.sibling(path), "--lam", column)[0].to_numpy()
    values = [to_number(text, ".") for text in texts]
    if not all(value is not None and 0 <= value < np.inf for value in values):
        raise InputError(f"--lam must be one file, or numbers from 0 up, such as 0.05; got {listing(texts)}.")
    return np.array(values)
