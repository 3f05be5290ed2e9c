"""`sglmg-cvx score`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from sglmg_cvx.cli.output import Result
from sglmg_cvx.datasets import read_reference_problems, reference_problems
from sglmg_cvx.errors import InputError
from sglmg_cvx.files.coefficients import read_answers
from sglmg_cvx.files.source import Source
from sglmg_cvx.reports import listing
from sglmg_cvx.testing import scorecard


def run(options: Namespace, notes: list[str]) -> Result:
    folder = Path(options.folder)
    files = answer_files(folder)
    export = options.problems or (folder if (folder / "index.json").exists() else None)
    cases = {
        case.name: case for case in (read_reference_problems(export) if export else reference_problems())
    }
    if strangers := [str(path) for name, path in files.items() if name not in cases]:
        raise InputError(
            f"{listing(strangers)} must be named after a problem. sglmg-cvx export --list has the names."
        )
    answers = {
        name: _answer(Source(path, options.encoding, notes=notes), cases[name])
        for name, path in files.items()
    }
    settings = {"tol": options.tol, "coef_tol": options.coef_tol, "same_support": options.same_support}
    card = scorecard(answers, list(cases.values()), quiet=True, **settings)
    table = card.table().reset_index()
    record = settings | {"passed": card.passed, "scores": table.to_dict("records")}
    text = f"{card}\n{'PASS' if card.passed else 'FAIL'}"
    return Result(text, record, {"scores": table.to_dict("list")}, passed=card.passed)


def answer_files(folder: Path) -> dict[str, Path]:
    """By the name of the problem: NAME.csv, or NAME/answer.csv."""
    files = {path.stem: path for path in sorted(folder.glob("*.csv")) if path.stem not in ("index", "scores")}
    for path in sorted(folder.glob("*/answer.csv")):
        if files.setdefault(path.parent.name, path) != path:
            raise InputError(f"{files[path.parent.name]} and {path} answer the same problem. Remove one.")
    if not files:
        raise InputError(
            f"{folder} must be a folder with NAME.csv or NAME/answer.csv for each problem answered."
        )
    return files


def _answer(source: Source, case: Any) -> Any:
    """A file that cannot be read fails its own problem, and the others are still judged."""
    try:
        found = read_answers(
            source, case.problem, [f"x{k + 1}" for k in range(len(case.problem.feature_names))]
        )
    except InputError as error:
        return error
    lams = case.lams if found.lams is None else found.lams
    if not len(found.values) == len(lams) == len(case.lams) or not np.allclose(lams, case.lams, 1e-6, 0):
        return source.error(f"needs one fit for each of the lambdas {listing(case.lams)}, in that order.")
    return found.keywords()
