"""What is timed, and the clock."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np

from sglmg_cvx.datasets import paper_example
from validation.peers.cases import classes, survival_times

FAMILIES = ("binomial", "gaussian", "poisson")
_EXAMPLES = {"banded": 2, "random": 3, "cliques": 1, "no edges": 2}


def arguments(graph: str, n: int, p: int, family: str, seed: int) -> dict[str, Any]:
    """For `Problem`, from the paper's examples. The random graph has mean degree 5."""
    shape = {"mean_degree": 5, "graph_seed": seed} if graph == "random" else {}
    drawn = paper_example(
        _EXAMPLES[graph], n, p, family=family if family in FAMILIES else "gaussian", seed=seed, **shape
    )
    y, eta, rng = drawn.y, drawn.X @ drawn.coef, np.random.default_rng([seed, 1])
    if family == "multinomial":
        y = classes(np.column_stack([eta, drawn.X @ np.roll(drawn.coef, 10), 0 * eta]), rng)
    elif family == "cox":
        y = survival_times(eta, rng, decimals=2)
    return {"X": drawn.X, "y": y, "graph": None if graph == "no edges" else drawn.graph, "family": family}


def cpu_seconds() -> float:
    """Of this process, and of the children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def seconds_of(call: Callable[[], object]) -> float:
    start = cpu_seconds()
    call()
    return cpu_seconds() - start


def median_seconds(call: Callable[[], object], budget: float = 1.0) -> float:
    """Of five calls, or of as many as start within the budget."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < budget:
        times.append(seconds_of(call))
    return median(times)
