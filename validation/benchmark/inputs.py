"""What is timed, and the clock."""

from __future__ import annotations

import time
from collections.abc import Callable
from statistics import median
from typing import Any

from sglmg_cvx.datasets import paper_example

FAMILIES = ("binomial", "gaussian", "poisson")
_EXAMPLES = {"banded": 2, "random": 3, "cliques": 1, "no edges": 2}


def arguments(graph: str, n: int, p: int, family: str, seed: int) -> dict[str, Any]:
    """For `Problem`, from the paper's examples. The random graph has mean degree 5."""
    shape = {"mean_degree": 5, "graph_seed": seed} if graph == "random" else {}
    drawn = paper_example(_EXAMPLES[graph], n, p, family=family, seed=seed, **shape)
    return {
        "X": drawn.X,
        "y": drawn.y,
        "graph": None if graph == "no edges" else drawn.graph,
        "family": family,
    }


def median_seconds(call: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    """Of five calls, or of as many as start within two seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 2:
        start = clock()
        call()
        times.append(clock() - start)
    return median(times)
