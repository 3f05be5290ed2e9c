"""Which group enters first when y is pure noise, under each rule for the weights."""

from __future__ import annotations

import numpy as np

import sglmg_cvx as sg
from validation.markdown import markdown

RULES = ("unit", "paper", "sqrt", "calibrated")
ROWS, RUNS = 100, 10_000
SIZES = np.geomspace(5, 300, 100).round().astype(int)


def first_entries(correlation: float, rng: np.random.Generator) -> list[list[str]]:
    """100 disjoint groups, whose columns have this correlation within a group."""
    shared = rng.standard_normal((ROWS, len(SIZES))).repeat(SIZES, axis=1)
    X = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.standard_normal(shared.shape)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    labels, noise = np.arange(len(SIZES)).repeat(SIZES), rng.standard_normal((RUNS, ROWS))
    # The first group to enter is the one with the largest ||X_j' y|| / d_j.
    lengths = np.column_stack([np.linalg.norm(noise @ X[:, labels == j], axis=1) for j in range(len(SIZES))])
    rows = []
    for rule in RULES:
        weights = sg.Problem(X, noise[0], groups=labels, group_weights=rule).group_weights
        first = (lengths / weights).argmax(axis=1)
        rows.append([f"{np.mean(first < 10):.0%} / {np.mean(first >= 90):.0%}"])
    return rows


def table() -> str:
    correlations, rng = (0.0, 0.1, 0.3), np.random.default_rng(0)
    cells = np.hstack([first_entries(correlation, rng) for correlation in correlations])
    header = ["rule", *(f"correlation {correlation:g}" for correlation in correlations)]
    return markdown(header, ([f'`"{rule}"`', *row] for rule, row in zip(RULES, cells, strict=True)))


if __name__ == "__main__":
    print(table())
