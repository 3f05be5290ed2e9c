"""One repetition: draw an example, tune the additive model, and count what it selects."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

import sglmg_cvx as sg
from sglmg_cvx.datasets import additive_example

REPETITIONS = 100
SEED = 2008
GRID: dict[str, Any] = {"l1s": 30, "l1_min_ratio": 0.02, "l2s": [1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8]}
EXAMPLES = ("1", "2", "3", "3-high-frequency", "4")
# The slides' table states neither t nor l3, so each is also changed in turn. Examples 1 and 2 have no t.
VARIANTS = (
    *({"example": name, "t": 1, "l3": 0} for name in EXAMPLES),
    *({"example": name, "t": 0, "l3": 0} for name in EXAMPLES[2:]),
    *({"example": name, "t": 1, "l3": "l2"} for name in EXAMPLES),
)


def tasks(repetitions: int, examples: tuple[str, ...] = EXAMPLES) -> list[dict[str, Any]]:
    chosen = [variant for variant in VARIANTS if variant["example"] in examples]
    return [{**variant, "repetition": k} for variant in chosen for k in range(repetitions)]


def tuned_fit(example: str, t: float, l3: float | str, repetition: int) -> tuple[Any, Any]:
    """The training draw, and its fit at the grid point that best predicts a second draw of the same size."""
    rng = np.random.default_rng([SEED, EXAMPLES.index(example), repetition])
    training, validation = (additive_example(example, t=t, random_state=rng) for _ in range(2))
    split = np.split(np.arange(2 * len(training.y)), 2)
    model = sg.SparseAdditiveRegressorCV(**GRID, l3=l3, cv=[split], refit=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sg.GridEndWarning)  # the table counts these
        model.fit(np.vstack([training.X, validation.X]), np.append(training.y, validation.y))
    return training, model


def run(**task: Any) -> dict[str, Any]:
    training, model = tuned_fit(**task)
    true = np.isin(model.active_features_, training.active_features)
    return {
        "TP": int(true.sum()),
        "FP": int((~true).sum()),
        "at_grid_end": int(model.at_grid_end_),
        "fits": model.n_certified_fits_,
        "gap": model.worst_relative_gap_,
    }
