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
from scipy import sparse

from sglmg_cvx.datasets.reference.suite import SUITE_VERSION, ReferenceProblem, as_references
from sglmg_cvx.errors import InputError
from sglmg_cvx.solver.enclose import enclose
from sglmg_cvx.solver.precise.decimals import UNDECIDED
from sglmg_cvx.solver.proved_digits import Enclosure, status
from sglmg_cvx.solver.solve import solve_path

FORMAT, FORMAT_VERSION = "sglmg-cvx reference problems", 2
_VERSIONS = {"format_version": FORMAT_VERSION, "suite_version": SUITE_VERSION}
_HEADER = {"format": FORMAT} | _VERSIONS
_SUMMARY = ("name", "level", "family", "shape", "n", "p", "lam", "fit_intercept", "features")
_PROVED = ("digits", "unique", "objective", "intercept")
_ADDED_IN_2 = ("form", "parameter", "responses")


def export_reference_problems(
    folder: str | os.PathLike[str], problems: Any = None, *, digits: int = 30, overwrite: bool = False
) -> Path:
    """Write index.json, index.csv and a subfolder for each problem, with its proved optimum.

    Parameters
    ----------
    folder : str or path
        It must be new or empty, unless `overwrite` is set.
    problems : optional
        Reference problems or their names; by default, all.
    digits : int
        How many digits of each optimum to prove.
    overwrite : bool
        Whether files of the same names may be replaced.

    Returns
    -------
    pathlib.Path
        The folder.

    Examples
    --------
    >>> from sglmg_cvx.datasets import export_reference_problems
    >>> folder = export_reference_problems("suite", "gaussian-tie", digits=5)
    >>> (folder / "gaussian-tie" / "optimum.csv").read_text().split()[:2]
    ['feature,coef,status', 'x1,1.00000,nonzero']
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
    rows = [
        {key: (x["optimum"] if key in _PROVED else x)[key] for key in (*_SUMMARY, *_PROVED, *_ADDED_IN_2)}
        for x in records
    ]
    _write_json(folder / "index.json", _HEADER | {"problems": rows})
    flat = [{key: _one_cell(value) for key, value in (row | _VERSIONS).items()} for row in rows]
    _write_csv(folder / "index.csv", list(flat[0]), (row.values() for row in flat))
    return folder


def column_labels(count: int) -> list[str]:
    return [f"x{k + 1}" for k in range(count)]


def group_labels(count: int) -> list[str]:
    return [f"g{j + 1}" for j in range(count)]


def _one_cell(value: Any) -> Any:
    return " ".join(filter(None, value)) if isinstance(value, list | tuple) else value


def _or_null(values: Array) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _record(reference: ReferenceProblem, digits: int) -> dict[str, Any]:
    problem, family = reference.problem, reference.problem.family
    if not family.is_ours():
        raise InputError(f"problems must have built-in families, which a file can name; got {family}.")
    optima = [_optimum(enclose(solution, digits)) for solution in solve_path(problem, reference.lams)]
    (n, p), (lower, upper) = problem.X.shape, problem.bounds
    return _HEADER | {
        "name": reference.name,
        "level": reference.level,
        "description": reference.description,
        "form": reference.form,
        "features": reference.features,
        "family": family.name,
        "shape": getattr(family, "shape", None),
        "parameter": next(iter(vars(family).values()), None),
        "n": n,
        "p": p,
        "responses": problem.data.loss.responses,
        "lam": float(reference.lam),
        "lams": list(map(float, reference.lams)),
        "fit_intercept": problem.intercept,
        "X": (problem.X.toarray() if sparse.issparse(problem.X) else problem.X).tolist(),
        "y": problem.y.tolist(),
        "sample_weight": (np.ones(n) if problem.sample_weight is None else problem.sample_weight).tolist(),
        "offset": problem.offset.tolist(),
        "strata": None if problem.strata is None else problem.strata.tolist(),
        "index_base": 0,
        "groups": [group.tolist() for group in problem.groups],
        "group_weights": _or_null(problem.group_weights),
        "unpenalized": problem.unpenalized.tolist(),
        "ridge": problem.ridge.tolist(),
        "l1_weights": problem.l1_weights.tolist(),
        "lower": _or_null(lower),
        "upper": _or_null(upper),
        "optimum": optima[-1],
        "earlier_optima": optima[:-1],
    }


def _optimum(box: Enclosure) -> dict[str, Any]:
    def proved(texts: Any) -> Any:
        if isinstance(texts, str):
            return None if texts == UNDECIDED else texts
        return [proved(text) for text in texts]

    return {
        "digits": box.digits,
        "unique": box.unique,
        "objective": box.objective,
        "intercept": proved(box.intercept),
        "coef": proved(box.coef),
        "eta": proved(box.eta),
        "coef_status": status(box.zero, box.nonzero),
        "group_status": status(box.zero_groups, box.nonzero_groups),
    }


def _write_problem(folder: Path, record: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _write_json(folder / "problem.json", record)
    best, columns, groups = record["optimum"], column_labels(record["p"]), group_labels(len(record["groups"]))
    pairs = [(name, columns[k]) for name, group in zip(groups, record["groups"], strict=True) for k in group]
    _write_csv(folder / "X.csv", columns, record["X"])
    _write_csv(folder / "groups.csv", ["group", "feature"], pairs)
    _write_coefficients(folder / "coefficients.csv", record, columns)

    def infinite(key: str, text: str) -> list[Any]:
        return [text if value is None else value for value in record[key]]

    y, strata = {"y": record["y"]}, {"stratum": record["strata"]} if record["strata"] else {}
    if record["family"] == "cox":
        times = ("start", "stop") if len(record["y"][0]) == 3 else ("time",)
        y = dict(zip((*times, "event"), np.transpose(record["y"]).tolist(), strict=True))
    tables = {
        "y": y,
        "rows": {"sample_weight": record["sample_weight"], "offset": record["offset"], "eta": best["eta"]}
        | strata,
        "columns": {"feature": columns, "unpenalized": record["unpenalized"], "ridge": record["ridge"]}
        | {
            "l1_weight": record["l1_weights"],
            "lower": infinite("lower", "-Inf"),
            "upper": infinite("upper", "Inf"),
        },
        "group_weights": {
            "group": groups,
            "weight": infinite("group_weights", "Inf"),
            "status": best["group_status"],
        },
        "optimum": {"feature": columns, "coef": best["coef"], "status": best["coef_status"]},
        "lams": {"lam": record["lams"]},
    }
    for name, table in tables.items():
        wide = dict(pair for heading, values in table.items() for pair in _by_response(heading, values))
        _write_csv(folder / f"{name}.csv", list(wide), zip(*wide.values(), strict=True))


def _by_response(heading: str, values: list[Any]) -> list[tuple[str, Any]]:
    """With K responses, a column becomes K numbered ones."""
    if not isinstance(values[0], list | tuple):
        return [(heading, values)]
    return [(f"{heading}{k + 1}", column) for k, column in enumerate(zip(*values, strict=True))]


def _write_coefficients(path: Path, record: dict[str, Any], columns: list[str]) -> None:
    """Every optimum, intercepts included, in the long form that an answer may take too."""
    several, rows = record["responses"] > 1, []
    for lam, best in zip(record["lams"], [*record["earlier_optima"], record["optimum"]], strict=True):
        for name, values in zip(["(Intercept)", *columns], [best["intercept"], *best["coef"]], strict=True):
            if several:
                rows += [[name, k + 1, lam, value] for k, value in enumerate(values)]
            else:
                rows.append([name, lam, values])
    _write_csv(path, ["feature", *["response"] * several, "lam", "coef"], rows)


def _write_json(path: Path, record: dict[str, Any]) -> None:
    lines = (f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in record.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows([int(cell) if isinstance(cell, bool) else cell for cell in row] for row in rows)
