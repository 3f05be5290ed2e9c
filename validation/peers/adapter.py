"""What the adapters share.

Each is `fit(problem, lams, tol, patience)`. A `tol` of None keeps the peer's defaults. A peer that can be
interrupted stops after the first lam that ends beyond `patience` CPU seconds.
"""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx import Problem

_MISSING_PACKAGE = 3  # the exit status by which a script says so


class NotInstalledError(RuntimeError):
    """The peer, or the program that runs it, was not found."""


@dataclass(frozen=True, eq=False)
class PeerFit:
    """One row per lam, and with K responses a last axis of K. The rows of a path cut short are NaN."""

    latent: Array  # in the layout of `problem.groups.members`
    intercepts: Array
    seconds: float  # the solver's own CPU time, without start-up, compilation or building the design
    version: str

    @classmethod
    def of(cls, rows: Array, n_lams: int, seconds: float, version: str) -> PeerFit:
        """From the lams that were finished, each as its intercept followed by its latent coefficients."""
        fits = np.full((n_lams, *rows.shape[1:]), np.nan)
        fits[: len(rows)] = rows
        return cls(fits[:, 1:], fits[:, 0], seconds, version)

    def coefs(self, problem: Problem) -> Array:
        """The copies of each column, added up."""
        coefs = np.zeros((len(self.latent), problem.groups.n_columns, *self.latent.shape[2:]))
        np.add.at(coefs, (slice(None), problem.groups.members), self.latent)
        return coefs


def duplicated_design(problem: Problem) -> Any:
    """The design of (7), stored by column."""
    if problem.unpenalized.any():
        raise ValueError("The adapters penalise every column.")
    X = problem.X[:, problem.groups.members]
    return sparse.csc_array(X) if sparse.issparse(X) else np.asfortranarray(X)


def response(problem: Problem) -> Array:
    """A copy of y. Classes become one column of 0 and 1 each."""
    if problem.classes is not None:
        return np.equal.outer(problem.y, problem.classes).astype(float)
    return np.array(problem.y)


def keywords(problem: Problem) -> dict[str, Array]:
    """Those keywords of the problem that are not at their defaults, on the duplicated columns."""
    lower, upper = problem.bounds
    per_column = {"ridge": (problem.ridge, 0), "l1_weights": (problem.l1_weights, 0)}
    per_column |= {"lower": (lower, -np.inf), "upper": (upper, np.inf)}
    found = {
        name: values[problem.groups.members]
        for name, (values, default) in per_column.items()
        if np.any(values != default)
    }
    per_row = {"sample_weight": problem.sample_weight, "strata": problem.strata}
    per_row["offset"] = problem.offset if problem.offset.any() else None
    return found | {name: values for name, values in per_row.items() if values is not None}


def fit_in_subprocess(
    program: str, script: str, problem: Problem, lams: Array, tol: float | None, **settings: Any
) -> PeerFit:
    """Run a script of scripts/ on a folder of raw float64 files, with matrices stored by column.

    The file `settings` has a line "name: value" for the family, its parameters, `tol` and the keywords here.
    """
    if shutil.which(program) is None:
        raise NotInstalledError(f"{program} was not found")
    X, y, family = duplicated_design(problem), response(problem), problem.family
    arrays = {"X_data": X.data, "X_rows": X.indices, "X_starts": X.indptr} if sparse.issparse(X) else {"X": X}
    arrays |= {"y": y, "lams": lams, "sizes": problem.groups.sizes, "weights": problem.group_weights}
    settings |= {"family": family.name, "n": len(y), **vars(family)} | ({} if tol is None else {"tol": tol})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for key, values in (arrays | keywords(problem)).items():
            np.asarray(values, dtype=float).ravel(order="F").tofile(folder / key)
        (folder / "settings").write_text("".join(f"{key}: {value}\n" for key, value in settings.items()))
        command = [program, str(Path(__file__).parent / "scripts" / script), name]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode == _MISSING_PACKAGE:
            raise NotInstalledError(f"the package is not installed for {program}")
        if run.returncode:
            raise RuntimeError(f"{script} failed: {run.stderr[-500:]}")
        version, seconds = (folder / "run").read_text().split()
        responses = () if family.name == "cox" else y.shape[1:]
        rows = np.fromfile(folder / "fits").reshape(-1, 1 + X.shape[1], *responses)
    return PeerFit.of(rows, len(lams), float(seconds), version)
