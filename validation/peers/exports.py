"""Audit paths that were saved from R with `write.csv(coef(fit))` and `write.csv(fit$lambda)`.

They are logistic fits on the 26-gene signature of Hess et al. (2006), J Clin Oncol 24:4236-4244, which the R
package simone publishes as data/cancer.rdata. The folder holds X.csv, y.csv, graph.csv, duplication.csv and,
for each fit, NAME_coef.csv and NAME_lambda.csv.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import sglmg_cvx as sg
from validation.peers.table import FINDINGS, findings

HEADER = ("fit", "audited with weights", *FINDINGS)
FITS = ("gglasso", "gglasso_tight", "grpreg", "grpreg_tight")


def rows(folder: Path) -> Iterator[list[str]]:
    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(folder / f"{name}.csv", index_col=0)

    for fit in FITS:
        lams, saved = read(f"{fit}_lambda")["x"], read(f"{fit}_coef").to_numpy().T
        for weights in ("sqrt", "paper"):
            problem = sg.Problem(read("X"), read("y"), read("graph"), "binomial", group_weights=weights)
            layout = np.column_stack([problem.groups.members, problem.groups.owners]) + 1
            if not np.array_equal(read("duplication"), layout):
                raise ValueError("duplication.csv is not the layout of problem (7) for graph.csv.")
            yield [
                fit,
                weights,
                *findings(sg.audit(problem, lams, intercept=saved[:, 0], latent=saved[:, 1:])),
            ]
