"""`sglmg-cvx predict`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from sglmg_cvx.cli.inputs import complete_rows, data_source, kept_rows, row_variables
from sglmg_cvx.cli.output import Result, as_csv
from sglmg_cvx.errors import InputError
from sglmg_cvx.files.stored.saved_model import SavedModel, load_model
from sglmg_cvx.files.tables.data import DataFile
from sglmg_cvx.files.tables.table import as_frame


def run(options: Namespace, notes: list[str]) -> Result:
    model = load_model(options.model, options.lam)
    if options.offset is None and model.has_offset:
        raise InputError("--offset is required, since the model was fitted with one. Give its values, or 0.")
    data = DataFile(data_source(options, notes), transpose=options.transpose)
    X, variables = _needed_columns(model, data), row_variables(options, data)
    keep = complete_rows(options, notes, X, variables)
    predicted = model.predict(X[keep], **kept_rows(variables, keep), times=options.times)

    def field(name: str) -> Any:
        """One value a row, or one for each class, response or time."""
        several = predicted.filter(regex=f"^{name}:")
        return (
            predicted[name].to_numpy() if name in predicted else several.to_numpy() if several.size else None
        )

    rows = data.row_names()[keep]
    record = {
        "family": str(model.family),
        "labels": model.labels,
        "responses": model.responses,
        "lam": model.lam,
        "columns": model.columns,
        "rows": rows.to_numpy(),
        "predictions": field("prediction"),
        "linear_predictor": field("linear_predictor"),
        "predicted_labels": field("label"),
        "times": options.times,
        "survival": field("survival"),
    }
    columns = {rows.name: rows.tolist()} | predicted.to_dict("list")
    return Result(as_csv(columns).removesuffix("\n"), record, {"predictions": columns})


def _needed_columns(model: SavedModel, data: DataFile) -> Any:
    """The other columns may hold anything."""
    if data.is_sparse:
        return data.predictors()
    table, columns = data.table, dict[str, Any]()
    position = {name: k for k, name in enumerate(table.names)}
    for column, name in model.match(position).items():
        k = position[name]
        data.identifiers = [other for other in data.identifiers if other != k]
        columns[column] = table.texts(k) if column in model.levels else table.numbers(k)
    return as_frame(columns, len(table))
