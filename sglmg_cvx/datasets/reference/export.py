"""Reference problems and their optima, as JSON and CSV. docs/reference-problems.md has the format."""

from __future__ import annotations

import csv
import json
import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.datasets.reference.recipes import SUITE_VERSION
from sglmg_cvx.datasets.reference.suite import ReferenceProblem, as_references
from sglmg_cvx.errors import InputError
from sglmg_cvx.solver.enclose import enclose
from sglmg_cvx.solver.precise.decimals import UNDECIDED
from sglmg_cvx.solver.proved_digits import status
from sglmg_cvx.solver.solve import solve

FORMAT_VERSION = 1
_HEADER = {
    "format": "sglmg-cvx reference problems",
    "format_version": FORMAT_VERSION,
    "suite_version": SUITE_VERSION,
}
_SUMMARY = ("name", "level", "family", "shape", "n", "p", "lam", "fit_intercept", "features")
_PROVED = ("digits", "unique", "objective", "intercept")


def export_reference_problems(
    folder: str | os.PathLike[str], problems: Any = None, *, digits: int = 30, overwrite: bool = False
) -> Path:
    """Write index.json, index.csv and a subfolder for each problem. Returns the folder.

    `problems` are reference problems or their names; by default, all. The folder must be new or empty,
    unless `overwrite` allows files of the same names to be replaced.
    """
    folder, references = Path(folder).expanduser(), as_references(problems)
    if folder.is_file() or (not overwrite and folder.exists() and any(folder.iterdir())):
        raise InputError(
            f"folder must be a new or empty folder; {str(folder)!r} is not. Name another"
            + ("." if folder.is_file() else ", or set overwrite to replace an earlier export.")
        )
    seen = set()
    for name in (reference.name for reference in references):
        if not re.fullmatch(r"\w[\w-]*", name) or name.lower() in seen:
            raise InputError(f"problems must have distinct names of letters, digits, - and _; got {name!r}.")
        seen.add(name.lower())
    records = [_record(reference, digits) for reference in references]
    for record in records:
        _write_problem(folder / record["name"], record)
    rows = [{key: x[key] for key in _SUMMARY} | {key: x["optimum"][key] for key in _PROVED} for x in records]
    _write_json(folder / "index.json", _HEADER | {"problems": rows})
    versions = {"format_version": FORMAT_VERSION, "suite_version": SUITE_VERSION}
    flat = [row | {"features": " ".join(row["features"])} | versions for row in rows]
    _write_csv(folder / "index.csv", list(flat[0]), (row.values() for row in flat))
    return folder


def _proved(text: str) -> str | None:
    return None if text == UNDECIDED else text


def _record(reference: ReferenceProblem, digits: int) -> dict[str, Any]:
    problem = reference.problem
    (n, p), box = problem.X.shape, enclose(solve(problem, reference.lam, method="newton"), digits)
    weights: Array = np.ones(n) if problem.sample_weight is None else problem.sample_weight
    return _HEADER | {
        "name": reference.name,
        "level": reference.level,
        "description": reference.description,
        "features": reference.features,
        "family": problem.family.name,
        "shape": getattr(problem.family, "shape", None),
        "n": n,
        "p": p,
        "lam": float(reference.lam),
        "fit_intercept": problem.intercept,
        "X": problem.X.tolist(),
        "y": problem.y.tolist(),
        "sample_weight": weights.tolist(),
        "offset": problem.offset.tolist(),
        "index_base": 0,
        "groups": [group.tolist() for group in problem.groups],
        "group_weights": [d if d < math.inf else None for d in problem.group_weights.tolist()],
        "unpenalized": problem.unpenalized.tolist(),
        "ridge": problem.ridge.tolist(),
        "optimum": {
            "digits": box.digits,
            "unique": box.unique,
            "objective": box.objective,
            "intercept": _proved(box.intercept),
            "coef": list(map(_proved, box.coef)),
            "eta": list(map(_proved, box.eta)),
            "coef_status": status(box.zero, box.nonzero),
            "group_status": status(box.zero_groups, box.nonzero_groups),
        },
    }


def _write_problem(folder: Path, record: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _write_json(folder / "problem.json", record)
    best, columns = record["optimum"], [f"x{k + 1}" for k in range(record["p"])]
    groups = [f"g{j + 1}" for j in range(len(record["groups"]))]
    pairs = [(name, columns[k]) for name, group in zip(groups, record["groups"], strict=True) for k in group]
    _write_csv(folder / "X.csv", columns, record["X"])
    _write_csv(folder / "groups.csv", ["group", "feature"], pairs)
    weights = ["Inf" if d is None else d for d in record["group_weights"]]
    tables = {
        "y": {"y": record["y"]},
        "rows": {"sample_weight": record["sample_weight"], "offset": record["offset"], "eta": best["eta"]},
        "columns": {"feature": columns, "unpenalized": record["unpenalized"], "ridge": record["ridge"]},
        "group_weights": {"group": groups, "weight": weights, "status": best["group_status"]},
        "optimum": {"feature": columns, "coef": best["coef"], "status": best["coef_status"]},
    }
    for name, table in tables.items():
        _write_csv(folder / f"{name}.csv", list(table), zip(*table.values(), strict=True))


def _write_json(path: Path, record: dict[str, Any]) -> None:
    lines = (f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in record.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows([int(cell) if isinstance(cell, bool) else cell for cell in row] for row in rows)
