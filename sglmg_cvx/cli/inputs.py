"""From options and files to the data and the model that `fit`, `path` and `audit` share."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx.errors import InputError
from sglmg_cvx.files.data import DataFile, read_vector, split_column
from sglmg_cvx.files.graphs import read_graph
from sglmg_cvx.files.groups import read_groups
from sglmg_cvx.files.matching import Key
from sglmg_cvx.files.numbers import is_number, to_number
from sglmg_cvx.files.source import Source
from sglmg_cvx.inputs.grouping import WEIGHT_EXPONENTS
from sglmg_cvx.inputs.tables import require_complete
from sglmg_cvx.model.losses import Family, family_from, named_families
from sglmg_cvx.model.losses.weibull import Weibull
from sglmg_cvx.reports import listing

GRAPH_PARAMS = ("method", "alpha", "criterion")


@dataclass(frozen=True)
class Inputs:
    """A binomial `y` is 0/1, for `labels[0]` and `labels[1]`. `penalty` holds keywords of `Problem`."""

    source: Source
    X: pd.DataFrame
    y: np.ndarray
    labels: list[str] | None
    per_row: dict[str, Any]
    family: Family
    penalty: dict[str, Any]
    graph_params: dict[str, Any]


def refuse_unused(options: Namespace, names: Sequence[str], needed: str) -> None:
    for name in names:
        if getattr(options, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} applies only {needed}.")


def data_source(options: Namespace, notes: list[str]) -> Source:
    decimal = {"point": ".", "comma": ",", None: None}[options.decimal]
    return Source(Path(options.data), options.encoding, decimal, notes)


def complete_rows(
    options: Namespace, notes: list[str], X: pd.DataFrame, others: Iterable[pd.Series]
) -> np.ndarray:
    """Which rows to use. Without --drop-missing, all the gaps are reported at once."""
    table = pd.concat([*others, X], axis=1)
    complete = ~table.isna().to_numpy(bool).any(axis=1)
    if dropped := len(complete) - int(complete.sum()):
        share = f"{dropped:,} of {len(complete):,} rows"
        if not options.drop_missing or not complete.any():
            drop = f"pass --drop-missing to leave out {share}" if complete.any() else "leave out such columns"
            require_complete({options.data: table}, remedy=f"Fill them in, or {drop}.")
        notes.append(
            f"dropped {share}, which have missing values in {listing(table.columns[table.isna().any()])}."
        )
    return complete


def load(options: Namespace, notes: list[str]) -> Inputs:
    family, source = _family(options), data_source(options, notes)
    data = DataFile(source, options.ignore, options.transpose)
    for column in options.keep:
        data.keep(column, "--keep")
    unpenalized = [data.keep(column, "--unpenalized") for column in options.unpenalized]
    response = data.variable(options.response, "--response", labels=family.name == "binomial")
    given = {"sample_weight": ("--weights", options.weights), "offset": ("--offset", options.offset)}
    variables = {
        key: data.variable(where, option) for key, (option, where) in given.items() if where is not None
    }
    X = data.predictors(options.categorical)

    keep = complete_rows(options, notes, X, [response, *variables.values()])
    X, y, labels = X[keep].reset_index(drop=True), np.array(response[keep].tolist()), None
    for name in X.select_dtypes("category"):
        X[name] = X[name].cat.remove_unused_categories()
    per_row = {keyword: values[keep].to_numpy() for keyword, values in variables.items()}
    if family.name == "binomial":
        y, labels = _zero_one(y, options.positive, notes)
    else:
        refuse_unused(options, ["positive"], "with --family binomial")
        if options.family is None and len(np.unique(y)) == 2:
            notes.append("the response has two values; for logistic regression, pass --family binomial.")
    data.refuse_copies(X, y, labels is not None)
    penalty = _penalty(options, source, list(X.columns)) | {"unpenalized": unpenalized}
    graph_params = {name: getattr(options, f"graph_{name}") for name in GRAPH_PARAMS}
    graph_params = {name: value for name, value in graph_params.items() if value is not None}
    return Inputs(source, X, y, labels, per_row, family, penalty, graph_params)


def read_lams(texts: list[str], source: Source) -> np.ndarray:
    """Numbers, or one file of them."""
    path, column = split_column(texts[0])
    if len(texts) == 1 and path and not is_number(texts[0]):
        return read_vector(source.sibling(path), "--lam", column)[0].to_numpy()
    values = [to_number(text, ".") for text in texts]
    if not all(value is not None and 0 <= value < np.inf for value in values):
        raise InputError(f"--lam must be one file, or numbers from 0 up, such as 0.05; got {listing(texts)}.")
    return np.array(values)


def _family(options: Namespace) -> Family:
    if options.family == "weibull":
        if options.shape is None:
            raise InputError("--family weibull needs --shape, the known shape.")
        return Weibull(options.shape)
    refuse_unused(options, ["shape"], "with --family weibull")
    if options.family not in (None, *named_families()):
        choices = ", ".join(sorted([*named_families(), "weibull"]))
        raise InputError(f"--family must be one of {choices}; got {options.family!r}.")
    return family_from(options.family or "gaussian")


def _zero_one(y: np.ndarray, positive: str | None, notes: list[str]) -> tuple[np.ndarray, list[str]]:
    is_text = y.dtype.kind == "U"
    values = sorted(set(y.tolist()), key=str.casefold if is_text else None)
    labels = [value if is_text else f"{value:.15g}" for value in values]
    if len(values) != 2:
        raise InputError(f"--response must have two values for the binomial family; got {listing(labels)}.")
    if positive is not None:
        wanted = positive.casefold() if is_text else to_number(positive, ".")
        matches = [(value.casefold() if is_text else value) == wanted for value in values]
        if not any(matches):
            raise InputError(f"--positive must be {labels[0]!r} or {labels[1]!r}; got {positive!r}.")
        if matches[0]:
            values, labels = values[::-1], labels[::-1]
    elif values not in ([0, 1], [-1, 1]):
        notes.append(f"{labels[1]!r} counts as 1 and {labels[0]!r} as 0. --positive chooses.")
    return (y == values[1]).astype(float), labels


def _penalty(options: Namespace, source: Source, columns: list[str]) -> dict[str, Any]:
    graph, groups, weights = options.graph, None, options.group_weights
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
        path, column = split_column(weights)
        if not path:
            raise InputError(
                f"--group-weights must be paper, sqrt, unit, calibrated or a file; got {weights!r}."
            )
        names = list(groups or columns)
        rows: dict[str, Any] = {"shape": (len(names),), "wanted": [Key(0, "group", names)]}
        weights = read_vector(source.sibling(path), "--group-weights", column, **rows)[0].to_numpy()
    return {"graph": graph, "groups": groups, "group_weights": weights}
