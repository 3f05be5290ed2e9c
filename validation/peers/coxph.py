"""Unpenalised Cox fits against R's `survival::coxph`, on the Veterans' Administration lung cancer trial.

The data are those of Kalbfleisch and Prentice (1980), as the R package grpreg publishes them in Lung.RData.
The folder holds X.csv, with 14 columns, and y.csv, with time and status.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import sglmg_cvx as sg
from validation.peers.adapter import fit_in_subprocess

HEADER = ("ties", "with", "largest difference in a coefficient", "audit of coxph's fit")
CELL_TYPES = ["squamous", "small", "adeno", "large"]


def rows(folder: Path, program: str) -> Iterator[list[str]]:
    X, y, rng = pd.read_csv(folder / "X.csv"), pd.read_csv(folder / "y.csv"), np.random.default_rng(0)
    plain = {"X": X.drop(columns=CELL_TYPES[-1]), "y": y}  # all four dummies add up to a constant
    late = np.column_stack([np.floor(y["time"] * rng.uniform(0, 0.5, len(y))), y])
    variants = {
        "nothing else": {},
        "cell types as strata": {
            "X": X.drop(columns=CELL_TYPES),
            "strata": X[CELL_TYPES].to_numpy().argmax(axis=1),
        },
        "made-up start times": {"y": late},
        "made-up weights and offsets": {
            "sample_weight": rng.uniform(0.5, 3, len(y)),
            "offset": rng.normal(0, 0.3, len(y)),
        },
    }
    for ties, (name, changes) in product(("efron", "breslow"), variants.items()):
        problem = sg.Problem(**plain | changes, family=sg.Cox(ties))
        theirs = fit_in_subprocess(program, "run_coxph.R", problem, np.zeros(1), 1e-14).latent[0]
        difference = np.abs(sg.solve(problem, 0).coef - theirs).max()
        yield [ties, name, f"{difference:.0e}", sg.audit(problem, 0, theirs, tol=1e-12).verdict]
