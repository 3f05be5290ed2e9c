"""The nonzero coefficients as a paper reports them."""

from __future__ import annotations

import numpy as np
import pandas as pd

from sglmg_cvx.learn.categories import Levels
from sglmg_cvx.learn.graph.summary import Summary

RATIOS = {"binomial": "odds_ratio", "poisson": "rate_ratio", "gamma-log": "mean_ratio"}


def coefficient_table(summary: Summary, levels: Levels) -> pd.DataFrame:
    problem, coef = summary.solution.problem, summary.coefficients["coef"]
    table = coef.to_frame()
    if ratio := RATIOS.get(problem.family.name):
        first = {f"{name}={level}": f"{name}={known[0]}" for name, known in levels.items() for level in known}
        against = [first.get(name, "") for name in coef.index]
        with np.errstate(over="ignore"):
            table[ratio] = np.exp(coef - coef.reindex(against, fill_value=0.0).to_numpy())
        table = table.assign(against=against) if levels else table
    table["penalized"] = ~problem.unpenalized
    table["groups"] = ["; ".join(map(str, names)) for names in summary.coefficients["groups"]]
    return table.iloc[summary.ranking]
