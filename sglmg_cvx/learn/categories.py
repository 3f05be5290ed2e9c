"""Categorical columns: which they are, their dummies, and the groups that keep those together."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import check_size, design_matrix
from sglmg_cvx.inputs.columns import Names, column_mask, column_names
from sglmg_cvx.inputs.grouping import make_grouping
from sglmg_cvx.inputs.tables import column_labels, require_complete
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.reports import listing

Levels = Mapping[Hashable, tuple]
NUMBER_LIKE = r"\s*[-+$€£]?\s*\d[\d.,' ]*\s*%?\s*"
MANY_LEVELS = 20


def doubt_about(text: pd.Series) -> str | None:
    """Why this column of text should not be taken for a category, or None."""
    n, distinct = len(text), text.drop_duplicates()
    is_number = pd.to_numeric(distinct, errors="coerce").notna()
    if is_number.any():
        return f"it mixes numbers with the text {listing(distinct[~is_number].tolist(), 3)}"
    if distinct.astype(str).str.fullmatch(NUMBER_LIKE).mean() > 0.5:
        return f"it seems to hold numbers written as {listing(distinct.tolist(), 3)}"
    spellings = distinct.astype(str).str.strip().str.rstrip(". ").str.casefold()
    if (spellings == "").any():
        return "it has blank cells, which may be missing values"
    if (alike := spellings.duplicated(keep=False)).any():
        return f"{listing(distinct[alike].tolist(), 4)} differ only in case, spaces or a final period"
    if len(distinct) > max(2, min(n / 2, max(MANY_LEVELS, n / 5))):
        return f"with {len(distinct):,} different values in {n:,} rows, it looks like an identifier"
    return None


def find_levels(X: Any) -> dict[Hashable, tuple]:
    """The levels of each categorical column: those declared by its dtype, or its sorted distinct text."""
    X, names, levels = _as_frame(X), column_names(X) or (), {}
    kinds = X.dtypes if isinstance(X, pd.DataFrame) else []
    for k in [k for k, kind in enumerate(kinds) if kind.kind in "OU"]:
        name, values = names[k], X.iloc[:, k]
        if isinstance(values.dtype, pd.CategoricalDtype):
            levels[name] = tuple(values.cat.categories.tolist())
        elif _is_text(values):
            if doubt := doubt_about(values):
                raise InputError(
                    f"X must hold numbers or categories; column {name!r} is neither, since {doubt}. Correct "
                    'or drop the column. If it is a category, declare it with .astype("category").'
                )
            levels[name] = tuple(sorted(set(values), key=str))
    return levels


def _is_text(values: pd.Series) -> bool:
    """Numbers that are merely stored as text or objects are numbers."""
    words = values[pd.to_numeric(values, errors="coerce").isna()]
    return any(isinstance(word, str) for word in words)


def _as_frame(X: Any) -> Any:
    """A polars or pyarrow table as a pandas one."""
    labels = column_labels(X)
    if labels is None or isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame({label: np.asarray(X[label]) for label in column_names(X) or ()})


def with_declared_levels(X: Any) -> Any:
    """X, with each categorical column in a dtype that any subset of its rows keeps."""
    levels = find_levels(X)
    return _as_frame(X).astype({name: pd.CategoricalDtype(x) for name, x in levels.items()}) if levels else X


def with_codes(X: Any, levels: Levels) -> Any:
    """X, with the number of each row's level in place of the level."""
    if not levels:
        return X
    if column_labels(X) is None:
        raise InputError(
            f"X must be a DataFrame, since {listing(list(levels))} are categories; got an array."
        )
    X = _as_frame(X).copy(deep=False)
    require_complete({"X": X}, remedy="Fill them in, or drop those rows.")
    for name in [name for name in levels if name in X.columns]:
        codes = pd.Index(levels[name], dtype=object).get_indexer(X[name].astype(object))
        if (codes < 0).any():
            raise InputError(
                f"column {name!r} of X must hold the levels of the fit, {listing(levels[name])}; got "
                f"{listing(X[name][codes < 0].unique().tolist())}. If such rows are expected, declare every "
                'level before fitting and splitting, with .astype("category").'
            )
        X[name] = codes
    return X


def with_dummies(X: pd.DataFrame, levels: Levels) -> pd.DataFrame:
    """X, with a 0/1 column named "column=level" for every level, in place of each categorical column."""
    dummies = Dummies.of(tuple(X.columns), levels)
    return pd.DataFrame(dummies.expand(design_matrix(with_codes(X, levels))), X.index, list(dummies.names))


@dataclass(frozen=True, eq=False)
class Dummies:
    """How a table's `columns` become coefficients. The other fields have an entry for each coefficient."""

    columns: Names
    names: Names
    sources: Array  # the position of its column
    codes: Array  # the number of its level, or -1 for a numeric column

    @classmethod
    def of(cls, columns: Names, levels: Levels) -> Dummies:
        """Every level gets a dummy, so that the penalty favours no order of the levels."""
        entries: list[tuple[Hashable, int, int]] = []
        for k, column in enumerate(columns):
            dummies = [(f"{column}={level}", k, code) for code, level in enumerate(levels.get(column, ()))]
            entries += dummies if dummies else [(column, k, -1)]
        names, sources, codes = zip(*entries, strict=True)
        return cls(columns, names, np.array(sources), np.array(codes))

    def references(self, X: Array) -> Array:
        """For each categorical column, the first of its dummies that is not all zero in the expanded X."""
        occurring = np.flatnonzero((self.codes >= 0) & X.any(axis=0))
        return occurring[np.unique(self.sources[occurring], return_index=True)[1]]

    def expand(self, coded: Array) -> Array:
        """From the matrix of `with_codes`."""
        check_size((len(coded), len(self.names)))
        X, is_dummy = coded[:, self.sources], self.codes >= 0
        X[:, is_dummy] = X[:, is_dummy] == self.codes[is_dummy]
        return X

    def contracted(self, graph: nx.Graph) -> nx.Graph:
        """A graph on the coefficients as one on the columns: a category has the edges of its dummies."""
        graph = nx.relabel_nodes(
            graph, {x: self.columns[k] for x, k in zip(self.names, self.sources, strict=True)}
        )
        graph.remove_edges_from(list(nx.selfloop_edges(graph)))
        return graph

    def penalty(self, graph: Any, groups: Any, group_weights: Any, unpenalized: Any) -> dict[str, Any]:
        """These arguments, which name the table's columns, as `Problem` takes them for the coefficients.

        A group that holds a categorical column holds all its dummies, and each counts towards its size.
        """
        p, is_rule = len(self.columns), group_weights is None or isinstance(group_weights, str)
        grouping = make_grouping(graph, groups, "unit" if is_rule else group_weights, p, self.columns)
        owners, members = grouping.groups.incidence[:, self.sources].nonzero()
        expanded = Groups.from_pairs(owners, members, len(grouping.groups), len(self.names))
        return {
            "groups": replace(grouping, groups=expanded, from_graph=False),
            "group_weights": group_weights if is_rule else grouping.weights,
            "unpenalized": column_mask(unpenalized, self.columns, p, "unpenalized")[self.sources],
        }
