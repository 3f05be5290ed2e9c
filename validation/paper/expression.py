"""The breast cancer data: a folder with the expression table X and the labels y."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

import sglmg_cvx as sg
from validation.paper import protocol

ALL_PROBES = 22_283
SOURCE = "Hess et al. (2006), published as MDA133 at https://bioinformatics.mdanderson.org/pubdata.html"
_SUFFIXES = (".csv", ".tsv", ".txt")


def read_expression(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """One row per subject, in the order of y. The published table, with a row per probe, is read too."""
    table, labels = (sg.read_table(_find(folder, stem)) for stem in ("X", "y"))
    if labels.shape[1] != 1 or not labels.isin([0, 1]).all(axis=None):
        raise sg.InputError(
            f"y in {folder} must have one column of labels: 1 for pCR, 0 for residual disease."
        )
    X, y = _numbers(_by_subject(table, labels)), labels.to_numpy(dtype=float)[:, 0]
    least = {1: protocol.TEST_PCR + protocol.FOLDS, 0: protocol.TEST_RD + protocol.FOLDS}
    for label, count in least.items():
        if (y == label).sum() < count:
            raise sg.InputError(f"y must label at least {count} subjects {label}; got {(y == label).sum()}.")
    if X.shape[1] < protocol.SCREENED_GENES:
        raise sg.InputError(f"X must have at least {protocol.SCREENED_GENES} probes; got {X.shape[1]}.")
    return X, y


def _numbers(table: pd.DataFrame) -> np.ndarray:
    cells = table.to_numpy()
    X = pd.to_numeric(cells.ravel(), errors="coerce").astype(float).reshape(cells.shape)
    for row, column in np.argwhere(~np.isfinite(X))[:1]:
        raise sg.InputError(
            f"X must hold finite numbers; subject {table.index[row]}, probe {table.columns[column]} is "
            f"{cells[row, column]}. Fill it in, or remove the probe."
        )
    return X


def _find(folder: Path, stem: str) -> Path:
    names = {f"{stem.lower()}{suffix}{packed}" for suffix in _SUFFIXES for packed in ("", ".gz")}
    found = sorted(file for file in folder.glob("*") if file.name.lower() in names)
    if len(found) != 1:
        raise sg.InputError(
            f"--data must be a folder with one file {stem}.csv (or .tsv, .txt, or any of them gzipped); "
            f"{folder} has {len(found)}. The data are those of {SOURCE}."
        )
    return found[0]


def _by_subject(table: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Match by name where both files name the subjects, and otherwise by position."""
    named = [not isinstance(frame.index, pd.RangeIndex) for frame in (table, labels)]
    if len(table) == len(labels) and not all(named):
        return table
    subjects = labels.index.astype(str)
    for candidate in (table, table.T) if named[1] else ():
        names = candidate.index.astype(str)
        if names.is_unique and sorted(names) == sorted(subjects):
            return candidate.set_axis(names).loc[subjects]
    strangers = subjects.difference(table.index.astype(str)).difference(table.columns.astype(str))
    absent = f", and does not name {', '.join(strangers[:3])}" if named[1] and len(strangers) else ""
    raise sg.InputError(
        f"X must have one row for each of the {len(labels)} subjects of y, or one column named after each; "
        f"it has {len(table)} rows and {table.shape[1]} columns{absent}."
    )
