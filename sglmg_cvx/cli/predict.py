"""`sglmg-cvx predict`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import pandas as pd

from sglmg_cvx.cli.inputs import complete_rows, data_source
from sglmg_cvx.cli.output import Result, as_csv
from sglmg_cvx.errors import InputError
from sglmg_cvx.files.data import DataFile
from sglmg_cvx.files.numbers import is_number
from sglmg_cvx.files.saved_model import load_model
from sglmg_cvx.files.table import as_frame


def run(options: Namespace, notes: list[str]) -> Result:
    model = load_model(options.model, options.lam)
    data = DataFile(data_source(options, notes), transpose=options.transpose)
    table, position = data.table, {name: k for k, name in enumerate(data.table.names)}
    used = {column: position[name] for column, name in model.match(position).items()}
    X = as_frame(
        {
            name: table.texts(k) if name in model.levels else table.numbers(k, finite=False)
            for name, k in used.items()
        },
        len(table),
    )

    per_row: dict[str, Any] = {}
    if options.offset is None and model.has_offset:
        raise InputError("--offset is required, since the model was fitted with one. Give its values, or 0.")
    if options.offset is not None and is_number(options.offset) and options.offset not in position:
        per_row["offset"] = pd.Series(float(options.offset), X.index)
    elif options.offset is not None:
        per_row["offset"] = data.variable(options.offset, "--offset")
    keep = complete_rows(options, notes, X, per_row.values())
    predicted = model.predict(X[keep], **{name: values[keep] for name, values in per_row.items()})

    # Rows go by the file's identifiers or else by their number, from 1.
    identifiers = [k for k in data.identifiers if k not in (*used.values(), *table.annotations)]
    names = {table.names[k] or "row": pd.Series(table.columns[k]) for k in identifiers}
    rows = pd.DataFrame(names or {"row": X.index + 1})[keep]
    record = {
        "family": str(model.family),
        "labels": model.labels,
        "lam": model.lam,
        "columns": model.columns,
        "rows": rows.iloc[:, 0].tolist(),
        "predictions": predicted["prediction"].to_numpy(),
        "linear_predictor": predicted["linear_predictor"].to_numpy(),
        "predicted_labels": predicted["label"].tolist() if model.labels else None,
    }
    columns = rows.to_dict("list") | predicted.to_dict("list")
    return Result(as_csv(columns).removesuffix("\n"), record, {"predictions": columns})
