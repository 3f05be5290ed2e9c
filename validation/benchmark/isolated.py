"""CPU time and peak memory of a call, in a process of its own."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from validation.benchmark.inputs import median_seconds

Prepare = Callable[[], Callable[[], object] | None]  # does the set-up, and returns the call


def _measure(prepare: Prepare) -> dict[str, float]:
    import resource

    call = prepare()
    if call is None:
        return {}
    seconds = median_seconds(call, 0.3)
    # ru_maxrss would include the peak of the process that started this one.
    own = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return {
        "seconds": seconds,
        "megabytes": max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1024,
    }


def in_own_process(prepare: Prepare, fresh: bool = False) -> dict[str, Any]:
    """Linux only. Unless `fresh`, the process starts with the heavy libraries loaded."""
    context = multiprocessing.get_context("spawn" if fresh else "forkserver")
    multiprocessing.set_forkserver_preload(
        [
            "cvxpy",
            "sklearn.model_selection",
            "pandas",
            "matplotlib.figure",
            "sglmg_cvx.cli.main",
            "sglmg_cvx.learn.graph.estimators_cv",
            "sglmg_cvx.solver.solve",
        ]
    )
    with ProcessPoolExecutor(1, mp_context=context) as pool:
        return pool.submit(_measure, prepare).result()
