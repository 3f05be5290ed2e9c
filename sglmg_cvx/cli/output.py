"""What a command gives back, and how it is stored: JSON, CSV tables and figures."""

from __future__ import annotations

import csv
import io
import os
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from sglmg_cvx.errors import InputError
from sglmg_cvx.files.stored.results import as_json, write_whole

TABLES = ("coefficients", "active_groups", "selected", "cv", "comparison", "out_of_fold", "path", "audit")
# These commands name their object after their one table, so that it never replaces a saved model.
OWN_NAMES = {"predict": "predictions", "score": "scores"}
FIGURE_KINDS = (".png", ".pdf", ".svg")
OTHER_KINDS = (".txt", ".tsv", ".xlsx", ".xls", ".gz", ".rds", *FIGURE_KINDS)  # not meant as folders
FILE_OPTIONS = (
    *("model", "data", "response", "weights", "offset", "strata", "graph", "groups", "group_weights"),
    *("l1_weights", "lower", "upper", "ridge", "coef", "lam"),
)

Table = dict[str, Any]  # columns by name
Drawing = Callable[[Any, Any], Any]  # takes the plot module, and Axes or None; gives the Axes


@dataclass(frozen=True)
class Result:
    """The first of `tables` is the main one. `panels` names the `figures` that --plot sets side by side."""

    text: str
    record: dict[str, Any]
    tables: dict[str, Table] = field(default_factory=dict)
    figures: dict[str, Drawing] = field(default_factory=dict)
    panels: Sequence[str] = ()
    passed: bool = True


def check_targets(options: Namespace) -> None:
    """Refuse before the work what could not be written after it, or would replace an input."""
    targets = _out_files(options)
    if options.figures and len(targets) < 2:
        raise InputError("--figures needs --out FOLDER, where it draws them.")
    if options.plot is not None:
        if Path(options.plot).suffix.lower() not in FIGURE_KINDS:
            raise InputError(f"--plot must end in {', '.join(FIGURE_KINDS)}; got {options.plot!r}.")
        targets.append(Path(options.plot))
    if options.plot or options.figures:
        try:
            import_module("sglmg_cvx.plot")
        except ImportError as error:
            raise InputError(str(error)) from None
    inputs = _input_files(options)
    for target in targets:
        if os.path.isdir(target):
            raise InputError(f"{target} cannot be written: it is a folder.")
        if os.path.exists(target) and any(target.samefile(path) for path in inputs):
            raise InputError(f"{target} is an input of this command, and is not replaced. Write elsewhere.")
        if not os.path.isdir(above := next(path for path in target.parents if os.path.exists(path))):
            raise InputError(f"{target} cannot be written: {above} is a file, not a folder.")


def _input_files(options: Namespace) -> list[Any]:
    given = [getattr(options, name, "") for name in FILE_OPTIONS]
    texts = [text for value in given for text in np.atleast_1d(value) if isinstance(text, str)]
    paths: list[Any] = [path for text in texts for path in (text, text.rpartition(":")[0])]
    # A folder stands for the files in it.
    for folder in filter(None, (getattr(options, name, None) for name in ("model", "data"))):
        paths += [Path(folder, name) for name in ("result.json", "problem.json")]
    if options.command == "score":
        paths += import_module("sglmg_cvx.cli.score").answer_files(Path(options.folder)).values()
    return [path for path in paths if os.path.exists(path)]


def _out_files(options: Namespace) -> list[Path]:
    if options.out is None:
        return []
    out = Path(options.out)
    if not options.out or (out.suffix.lower() in OTHER_KINDS and not os.path.isdir(out)):
        raise InputError(f"--out must be a folder, or a file ending in .json or .csv; got {options.out!r}.")
    if out.suffix.lower() in (".json", ".csv"):
        return [out]
    if name := OWN_NAMES.get(options.command):
        return [out / f"{name}.json", out / f"{name}.csv"]
    return [out / "result.json", *(out / f"{name}.csv" for name in TABLES)]


def save(result: Result, options: Namespace, notes: list[str]) -> None:
    files: dict[Path, bytes] = {}
    targets = _out_files(options)
    for target in targets:
        name = target.stem if len(targets) > 1 else next(iter(result.tables))
        if target.suffix.lower() == ".json":
            files[target] = f"{as_json(options.command, result.record, notes)}\n".encode()
        elif name in result.tables:
            files[target] = as_csv(result.tables[name]).encode()
        elif os.path.exists(target):
            notes.append(f"{target} is not from this command, and was left as it was.")
    if options.plot is not None:
        panels = [result.figures[name] for name in result.panels]
        files[Path(options.plot)] = _image(panels, Path(options.plot).suffix.lower()[1:])
    for name, drawing in result.figures.items() if options.figures else ():
        files[Path(options.out, f"{name}.{options.figures}")] = _image([drawing], options.figures)
    write_whole(files)


def as_csv(table: Table) -> str:
    text = io.StringIO()
    rows = zip(*(np.asarray(column, dtype=object).tolist() for column in table.values()), strict=True)
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in (list(table), *rows))
    return text.getvalue()


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; the apostrophe keeps it text."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def coefficient_columns(record: dict[str, Any], fits: dict[str, dict[str, Any]]) -> Table:
    """As R's `coef()` lays it out, which is what `audit` reads: the intercept first, and a column per fit.

    Several responses or classes come one after the other.
    """
    names = ["(Intercept)", *record["features"]]
    columns = {header: np.concatenate([[fit["intercept"]], fit["coef"]]).T for header, fit in fits.items()}
    if next(iter(columns.values())).ndim == 1:
        return {"name": names, **columns}
    responses = record["responses"] or record["labels"]
    labels = {"name": names * len(responses), "response": np.repeat(responses, len(names))}
    return labels | {header: values.ravel() for header, values in columns.items()}


def _image(panels: list[Drawing], kind: str) -> bytes:
    """One figure alone chooses its own size."""
    import matplotlib

    matplotlib.use("agg")  # a file needs no window
    from matplotlib import pyplot

    plot, count, image = import_module("sglmg_cvx.plot"), len(panels), io.BytesIO()
    axes = (
        pyplot.subplots(1, count, figsize=(7.5 * count, 5.5), layout="constrained")[1]
        if count > 1
        else [None]
    )
    figure = [draw(plot, ax) for draw, ax in zip(panels, axes, strict=True)][-1].figure
    figure.savefig(image, format=kind, dpi=150)
    pyplot.close(figure)
    return image.getvalue()
