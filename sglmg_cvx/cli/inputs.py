"""From options and files to the data and the model that `fit`, `path` and `audit` share."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx.cli.penalty import by_position, read_penalty
from sglmg_cvx.cli.response import Response, chosen_family, encoded, response_columns
from sglmg_cvx.files.numbers import is_number, to_number
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.data import DataFile
from sglmg_cvx.inputs.tables import require_complete
from sglmg_cvx.reports import listing

Variables = dict[str, list[pd.Series]]  # the columns of each keyword, which may still have gaps


@dataclass(frozen=True)
class Inputs:
    """`X` is a DataFrame or a sparse matrix. `per_row` and `penalty` hold keywords of `Problem`."""

    source: Source
    X: Any
    rows: list[Any]
    columns: list[str]
    response: Response
    per_row: dict[str, Any]
    family: Any
    penalty: dict[str, Any]


def load(options: Namespace, notes: list[str]) -> Inputs:
    # 1. Take each variable from the table or its own file; the columns that are left are the predictors.
    family = chosen_family(options)
    data = DataFile(data_source(options, notes), options.ignore, options.transpose)
    for column in options.keep:
        data.keep(column, "--keep")
    unpenalized = [data.keep(column, "--unpenalized") for column in options.unpenalized]
    responses, variables = response_columns(options, data, family), row_variables(options, data)
    X = data.predictors(options.categorical)

    # 2. Settle the missing values, and encode what remains.
    keep = complete_rows(options, notes, X, {"y": responses} | variables)
    response = encoded(options, [column[keep] for column in responses], family, notes)
    X, columns = X[keep], data.names if data.is_sparse else list(X.columns)
    if not data.is_sparse:
        X = X.reset_index(drop=True)
        for name in X.select_dtypes("category"):
            X[name] = X[name].cat.remove_unused_categories()
        for y in response.y.reshape(len(X), -1).T:
            data.refuse_copies(
                X, y, has_labels=bool(response.labels) or len(np.unique(y)) == 2 == len(responses)
            )

    # 3. The penalty, on these columns.
    penalty = read_penalty(options, data.table.source, columns) | {"unpenalized": unpenalized}
    penalty = by_position(penalty, columns) if data.is_sparse else penalty
    rows, per_row = data.row_names()[keep].tolist(), kept_rows(variables, keep)
    return Inputs(data.table.source, X, rows, columns, response, per_row, family, penalty)


def data_source(options: Namespace, notes: list[str]) -> Source:
    decimal = {"point": ".", "comma": ",", None: None}[options.decimal]
    return Source(Path(options.data), options.encoding, decimal, notes)


def row_variables(options: Namespace, data: DataFile) -> Variables:
    """The weights, offsets and strata. With several responses, the offset has a column for each."""
    variables = {}
    if options.weights is not None:
        variables["sample_weight"] = [data.variable(options.weights, "--weights")]
    if options.strata is not None:
        variables["strata"] = [data.variable(options.strata, "--strata", labels=True)]
    if options.offset is not None and is_number(options.offset) and options.offset not in data.table.names:
        variables["offset"] = [
            pd.Series(to_number(options.offset, "."), range(len(data.table)), name="offset")
        ]
    elif options.offset is not None:
        variables["offset"] = [data.variable(place, "--offset") for place in data.places(options.offset)]
    return variables


def kept_rows(variables: Variables, keep: np.ndarray) -> dict[str, np.ndarray]:
    arrays = {
        name: np.column_stack([x[keep].tolist() for x in columns]) for name, columns in variables.items()
    }
    return {name: values[:, 0] if values.shape[1] == 1 else values for name, values in arrays.items()}


def complete_rows(options: Namespace, notes: list[str], X: Any, variables: Variables) -> np.ndarray:
    """Which rows to use. Without --drop-missing, all the gaps are reported at once."""
    columns = [column for several in variables.values() for column in several]
    table = pd.concat(
        [*columns, X if isinstance(X, pd.DataFrame) else pd.DataFrame(index=range(X.shape[0]))], axis=1
    )
    missing = table.isna().to_numpy(bool)
    if dropped := int(missing.any(axis=1).sum()):
        share = f"{dropped:,} of {len(table):,} rows"
        if dropped == len(table):
            require_complete(
                {options.data: table}, remedy="No row is complete. Fill them in, or --ignore columns."
            )
        if not options.drop_missing:
            require_complete(
                {options.data: table}, remedy=f"Fill them in, or pass --drop-missing to leave out {share}."
            )
        notes.append(
            f"dropped {share}, which have missing values in {listing(table.columns[missing.any(axis=0)])}."
        )
    return ~missing.any(axis=1)
