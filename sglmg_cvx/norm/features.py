"""The columns of a norm, which has no X to take them from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from numbers import Integral
from operator import length_hint
from typing import Any

from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import MOST_COLUMNS
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.inputs.memberships import implied_columns
from sglmg_cvx.inputs.tables import column_labels
from sglmg_cvx.model.groups import Groups


def given_features(features: Any) -> Names:
    if isinstance(features, Integral) and 0 < int(features) <= MOST_COLUMNS:
        return tuple(range(int(features)))
    names = tuple(features) if isinstance(features, Iterable) and not isinstance(features, str) else ()
    if not 0 < len(names) == len(set(map(str, names))):
        raise InputError(
            f"features must be a number from 1 to {MOST_COLUMNS:,}, or distinct names; "
            f"got {str(features)[:60]}."
        )
    return names


def _in_fixed_order(group: Any) -> Any:
    """The order of a set of strings changes from one run of Python to the next."""
    return sorted(group, key=str) if isinstance(group, Set) else group


def implied_features(graph: Any, groups: Any) -> Names:
    """The columns that a graph or groups mention. `make_grouping` reports malformed ones afterwards."""
    if graph is None and groups is None:
        raise InputError("Give a graph or groups. For the graph with no edge, pass features=p.")
    if isinstance(groups, Groups):
        return tuple(range(groups.n_columns))
    if columns := column_labels(graph) or implied_columns(groups):
        return given_features(columns)
    if graph is not None and not hasattr(graph, "adjacency"):
        return given_features(graph.shape[0] if sparse.issparse(graph) else length_hint(graph) or 1)
    lists = [graph] if groups is None else groups.values() if isinstance(groups, Mapping) else groups
    try:
        names = tuple(dict.fromkeys(name for group in lists for name in _in_fixed_order(group)))
    except TypeError:
        return (0,)
    if names and all(isinstance(name, Integral) for name in names):
        # Groups hold positions, and may skip some; a graph's nodes are its columns, whatever their numbers.
        return given_features(sorted(map(int, names)) if groups is None else max(names) + 1)
    return given_features(names)
