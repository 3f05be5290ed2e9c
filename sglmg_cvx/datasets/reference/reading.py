"""Reading an export back, in any format version."""

from __future__ import annotations

import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from sglmg_cvx.datasets.reference.export import FORMAT, FORMAT_VERSION, column_labels, group_labels
from sglmg_cvx.datasets.reference.recipe import family_named
from sglmg_cvx.datasets.reference.suite import ReferenceProblem
from sglmg_cvx.errors import InputError
from sglmg_cvx.solver.problem import Problem


def read_reference_problems(path: str | os.PathLike[str]) -> tuple[ReferenceProblem, ...]:
    """The problems that `export_reference_problems` wrote, with the columns named x1 to xp.

    Parameters
    ----------
    path : str or path
        The export's folder, one problem's folder, or its problem.json.

    Returns
    -------
    tuple of ReferenceProblem
        In the order of the index.

    Examples
    --------
    >>> from sglmg_cvx.datasets import export_reference_problems, read_reference_problems
    >>> read_reference_problems(export_reference_problems("suite", "gaussian-lasso"))
    (gaussian-lasso (easy, 40 x 12): No edge: the lasso.,)
    """
    path = Path(path).expanduser()
    if path.is_dir():
        path /= "problem.json" if (path / "problem.json").exists() else "index.json"
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != FORMAT or record["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} is in format {record['format_version']} of {record['format']!r}, and this release "
                f"reads up to format {FORMAT_VERSION} of {FORMAT!r}. Upgrade sglmg_cvx."
            )
        if "problems" not in record:
            return (_problem(record),)
        files = [path.parent / Path(row["name"]).name / "problem.json" for row in record["problems"]]
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"path must be an export of reference problems, or one problem of it; reading {path} gave "
            f"{type(error).__name__}: {error}. Write one with export_reference_problems."
        ) from error
    return tuple(case for file in files for case in read_reference_problems(file))


def _or_infinite(values: list[float | None], sign: int = 1) -> list[float]:
    return [sign * math.inf if value is None else value for value in values]


def _problem(record: dict[str, Any]) -> ReferenceProblem:
    import pandas as pd

    columns, unbounded = column_labels(record["p"]), [None] * record["p"]
    groups = [[columns[k] for k in group] for group in record["groups"]]
    weights = np.array(record["sample_weight"])
    problem = Problem(
        pd.DataFrame(np.array(record["X"]), columns=columns),
        record["y"],
        family=family_named(record["family"], record.get("parameter", record["shape"])),
        groups=dict(zip(group_labels(len(groups)), groups, strict=True)),
        group_weights=_or_infinite(record["group_weights"]),
        sample_weight=None if (weights == 1).all() else weights,
        offset=record["offset"],
        intercept=record["fit_intercept"],
        unpenalized=np.array(record["unpenalized"]),
        ridge=record["ridge"],
        l1_weights=record.get("l1_weights", 0.0),
        bounds=(
            _or_infinite(record.get("lower", unbounded), -1),
            _or_infinite(record.get("upper", unbounded)),
        ),
        strata=record.get("strata"),
    )
    labels, earlier = (record["level"], record["description"]), tuple(record.get("lams", ())[:-1])
    return ReferenceProblem(record["name"], problem, record["lam"], *labels, earlier)
