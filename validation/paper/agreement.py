"""How near our means are to the printed ones. This is reported, and nothing is tuned to it."""

from __future__ import annotations

import numpy as np
import pandas as pd

from validation.paper.claims import STANDARD_ERRORS
from validation.paper.protocol import METHODS, UNIT
from validation.paper.tables import TABLES, by_repetition, markdown, printed_cells

_ROUNDING = 0.0005  # the paper prints three decimals


def differences(runs: pd.DataFrame) -> pd.DataFrame:
    """One row per printed cell and method of ours: our mean less the printed one, and its standard error."""
    values, rows = by_repetition(runs), []
    for (table, printed_method), texts in printed_cells().iterrows():
        for cell, text in zip(TABLES[table][1], texts, strict=True):
            for method in (printed_method, printed_method + UNIT):
                if text and method in METHODS:
                    mean, error = map(float, text.rstrip(")").split(" ("))
                    ours = values[(*cell, method)]
                    rows.append(
                        [table, method, cell.measure, ours.mean() - mean, np.hypot(ours.sem(), error)]
                    )
    cells = pd.DataFrame(rows, columns=["table", "method", "measure", "difference", "error"])
    return cells.assign(agrees=cells["difference"].abs() <= STANDARD_ERRORS * cells["error"] + _ROUNDING)


def agreement_table(cells: pd.DataFrame) -> str:
    kinds = {"l2": ["l2"], "PE": ["PE"], "FPR": ["FPR"], "FNR": ["FNR"], "NMR, ZMR": ["NMR", "ZMR"]}
    rows = []
    for method in METHODS:
        own = cells[cells["method"] == method]
        gaps = [own["difference"][own["measure"].isin(measures)] for measures in kinds.values()]
        means = [f"{gap.mean():+.3f}" for gap in gaps]
        rows.append([method, f"{own['agrees'].sum()} of {len(own)}", *means])
    return markdown(["method", "cells that agree", *kinds], rows)
