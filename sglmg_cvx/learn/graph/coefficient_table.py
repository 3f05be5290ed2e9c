"""The nonzero coefficients as a paper reports them."""

from __future__ import annotations

import numpy as np
import pandas as pd

from sglmg_cvx.learn.categories import Levels
from sglmg_cvx.learn.graph.summary import Summary


def coefficient_table(summary: Summary, levels: Levels, references: dict) -> pd.DataFrame:
    problem, coefs = summary.solution.problem, summary.coefficients.drop(columns="groups")
    table, log_ratios, ratio = coefs.copy(), coefs, problem.family.ratio
    if problem.classes is not None:  # the odds of each class against the first
        log_ratios, ratio = coefs.iloc[:, 1:].sub(coefs.iloc[:, 0], axis=0), "odds_ratio"
    if ratio:
        first = {
            f"{name}={level}": f"{name}={references[name]}"
            for name, known in levels.items()
            for level in known
        }
        against = [first.get(name) for name in coefs.index]
        with np.errstate(over="ignore"):
            ratios = np.exp(log_ratios - log_ratios.reindex(against, fill_value=0.0).to_numpy())
        for heading in ratios:
            table[heading.replace("coef", ratio, 1)] = ratios[heading]
        if levels:
            table["against"] = [name or "" for name in against]
    table["penalized"] = ~problem.unpenalized
    table["groups"] = ["; ".join(map(str, names)) for names in summary.coefficients["groups"]]
    return table.iloc[summary.ranking]
