"""What a command gives back, and how it is stored: JSON, CSV tables and a figure."""

from __future__ import annotations

import csv
import io
import os
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from sglmg_cvx.errors import InputError
from sglmg_cvx.files.results import as_json, write_whole

TABLES = ("coefficients", "active_groups", "selected", "cv", "path", "audit", "predictions")
FIGURE_KINDS = (".png", ".pdf", ".svg")
OTHER_KINDS = (".txt", ".tsv", ".xlsx", ".xls", ".gz", ".rds", *FIGURE_KINDS)  # not meant as folders
FILE_OPTIONS = (
    "model",
    "data",
    "response",
    "weights",
    "offset",
    "graph",
    "groups",
    "group_weights",
    "coef",
    "lam",
)

Table = dict[str, Any]  # columns by name


@dataclass(frozen=True)
class Result:
    """The first of `tables` is the main one. Each of `panels` draws on the Axes that it is given."""

    text: str
    record: dict[str, Any]
    tables: dict[str, Table] = field(default_factory=dict)
    panels: list[Callable[[Any, Any], Any]] = field(default_factory=list)  # of the plot module and Axes
    passed: bool = True


def check_targets(options: Namespace) -> None:
    """Refuse before the work what could not be written after it, or would replace an input."""
    targets = [] if options.out is None else _out_files(options.out)
    if options.plot is not None:
        if Path(options.plot).suffix.lower() not in FIGURE_KINDS:
            raise InputError(f"--plot must end in {', '.join(FIGURE_KINDS)}; got {options.plot!r}.")
        try:
            import_module("sglmg_cvx.plot")
        except ImportError as error:
            raise InputError(f"--plot: {error}") from None
        targets.append(Path(options.plot))
    given = [getattr(options, name, "") for name in FILE_OPTIONS]
    texts = [text for value in given for text in np.atleast_1d(value) if isinstance(text, str)]
    inputs = [path for text in texts for path in (text, text.rpartition(":")[0]) if os.path.exists(path)]
    inputs += [path for text in texts if os.path.exists(path := os.path.join(text, "result.json"))]
    for target in targets:
        if os.path.isdir(target):
            raise InputError(f"{target} cannot be written: it is a folder.")
        if os.path.exists(target) and any(target.samefile(path) for path in inputs):
            raise InputError(f"{target} is an input of this command, and is not replaced. Write elsewhere.")
        if not os.path.isdir(above := next(path for path in target.parents if os.path.exists(path))):
            raise InputError(f"{target} cannot be written: {above} is a file, not a folder.")


def _out_files(text: str) -> list[Path]:
    out = Path(text)
    if not text or (out.suffix.lower() in OTHER_KINDS and not os.path.isdir(out)):
        raise InputError(f"--out must be a folder, or a file ending in .json or .csv; got {text!r}.")
    if out.suffix.lower() in (".json", ".csv"):
        return [out]
    return [out / "result.json", *(out / f"{name}.csv" for name in TABLES)]


def save(result: Result, options: Namespace, notes: list[str]) -> None:
    files: dict[Path, bytes] = {}
    if options.out is not None:
        targets = _out_files(options.out)
        for target in targets:
            name = target.stem if len(targets) > 1 else next(iter(result.tables))
            if target.suffix.lower() == ".json":
                files[target] = f"{as_json(options.command, result.record, notes)}\n".encode()
            elif name in result.tables:
                files[target] = as_csv(result.tables[name]).encode()
            elif os.path.exists(target):
                notes.append(f"{target} is not from this command, and was left as it was.")
    if options.plot is not None:
        files[Path(options.plot)] = _figure(result, Path(options.plot).suffix.lower()[1:])
    write_whole(files)


def as_csv(table: Table) -> str:
    text = io.StringIO()
    rows = zip(*(np.asarray(column, dtype=object).tolist() for column in table.values()), strict=True)
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in (list(table), *rows))
    return text.getvalue()


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; the apostrophe keeps it text."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def coefficient_columns(features: list[str], headers: list[str], intercepts: Any, coefs: Any) -> Table:
    """As R's `coef()` lays it out, which is what `audit` reads: the intercept first, a column per fit."""
    columns = np.column_stack([intercepts, coefs])
    return {"name": ["(Intercept)", *features], **dict(zip(headers, columns, strict=True))}


def _figure(result: Result, kind: str) -> bytes:
    from matplotlib.figure import Figure

    plot, count = import_module("sglmg_cvx.plot"), len(result.panels)
    figure, image = Figure(figsize=(7.5 * count, 5.5), layout="constrained"), io.BytesIO()
    for draw, ax in zip(result.panels, figure.subplots(1, count, squeeze=False)[0], strict=True):
        draw(plot, ax)
    figure.savefig(image, format=kind, dpi=150)
    return image.getvalue()
