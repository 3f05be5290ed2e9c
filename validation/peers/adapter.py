"""What the adapters share. Each is `fit(problem, lams, tol)`; a `tol` of None keeps the defaults."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx import Problem


class NotInstalledError(RuntimeError):
    """The peer, or the program that runs it, was not found."""


@dataclass(frozen=True, eq=False)
class PeerFit:
    """One row per lam. The rows of a path that the peer cut short are NaN."""

    latent: Array  # in the layout of `problem.groups.members`
    intercepts: Array
    seconds: float  # the solver's own CPU time, without start-up, compilation or building the design
    version: str


def duplicated_design(problem: Problem) -> Array:
    """The design of (7), for a problem that every adapter can state."""
    extras = problem.offset.any() or problem.ridge.any() or problem.unpenalized.any()
    if extras or problem.sample_weight is not None or not problem.intercept:
        raise ValueError("The adapters need an intercept, and no weights, offset, ridge or free columns.")
    return np.asfortranarray(problem.X[:, problem.groups.members])


_MISSING_PACKAGE = 3  # the exit status by which a script says so


def fit_in_subprocess(
    program: str, script: str, problem: Problem, lams: Array, tol: float | None, *arguments: str
) -> PeerFit:
    """Run a script of scripts/ on a folder of raw float64 files, with matrices stored by column."""
    if shutil.which(program) is None:
        raise NotInstalledError(f"{program} was not found")
    inputs = {"X": duplicated_design(problem), "y": problem.y, "lams": lams}
    inputs |= {"sizes": problem.groups.sizes, "weights": problem.group_weights}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for key, values in inputs.items():
            np.asarray(values, dtype=float).ravel(order="F").tofile(folder / key)
        command = [program, str(Path(__file__).parent / "scripts" / script), name, str(problem.family)]
        command += ["default" if tol is None else repr(float(tol)), *arguments]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode == _MISSING_PACKAGE:
            raise NotInstalledError(f"the package is not installed for {program}")
        if run.returncode:
            raise RuntimeError(f"{script} failed: {run.stderr[-500:]}")
        version, seconds = (folder / "run").read_text().split()
        rows = np.fromfile(folder / "fits").reshape(-1, 1 + len(problem.groups.members))
    fits = np.full((len(lams), rows.shape[1]), np.nan)
    fits[: len(rows)] = rows
    return PeerFit(fits[:, 1:], fits[:, 0], float(seconds), version)
