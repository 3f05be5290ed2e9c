"""Run the repetitions of a study through joblib, with a progress bar, and resume after an interruption."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
from threadpoolctl import threadpool_limits
from tqdm import tqdm

FORMAT = 1


@dataclass(frozen=True)
class Repetitions:
    """One result per task, in the order of the tasks.

    The times cover every task, also those of earlier, interrupted runs. `resumed` counts those.
    """

    results: list[Any]
    cpu_seconds: float
    wall_seconds: float
    resumed: int


def run_repetitions(
    function: Callable[..., Any],
    tasks: Sequence[dict[str, Any]],
    folder: Path | None,
    *,
    settings: Any = None,
    jobs: int = 1,
    label: str = "repetitions",
) -> Repetitions:
    """Return `function(**task)` for each task, on the active joblib backend.

    Tasks, results and `settings` are plain JSON values. A function that takes its seed from its task gives
    the same numbers for any number of workers, since each call runs on one BLAS thread.

    Each result is saved in `folder` as it arrives (nothing is saved with None), and is used again while the
    task and `settings` stay the same. So put in `settings` whatever else the results depend on.
    """
    names = [joblib.hash(json.dumps([FORMAT, settings, task], sort_keys=True)) for task in tasks]
    records = {}
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        saved = (folder / f"{name}.json" for name in names)
        records = {file.stem: json.loads(file.read_text()) for file in saved if file.exists()}
    resumed = len(records)

    missing = {name: task for name, task in zip(names, tasks, strict=True) if name not in records}
    last_arrival = time.perf_counter()
    arrivals = joblib.Parallel(n_jobs=jobs, return_as="generator_unordered", batch_size=1)(
        joblib.delayed(_timed)(function, name, task) for name, task in missing.items()
    )
    for name, record in tqdm(arrivals, desc=label, initial=resumed, total=len(set(names)), smoothing=0):
        # Each task is charged the wait since the one before, so the charges add up across interruptions.
        now = time.perf_counter()
        record["wall_seconds"], last_arrival = now - last_arrival, now
        text = json.dumps(record)
        records[name] = json.loads(text)  # a fresh result has the same types as a resumed one
        if folder is not None:
            partial = folder / f"{name}.partial"
            partial.write_text(text)
            partial.replace(folder / f"{name}.json")

    return Repetitions(
        results=[records[name]["result"] for name in names],
        cpu_seconds=sum(record["cpu_seconds"] for record in records.values()),
        wall_seconds=sum(record["wall_seconds"] for record in records.values()),
        resumed=resumed,
    )


def _timed(function: Callable[..., Any], name: str, task: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    start = time.process_time()
    # Dask would otherwise spread a task's own joblib loops over the cluster.
    with threadpool_limits(1), joblib.parallel_config(backend="sequential"):
        result = function(**task)
    return name, {
        "format": FORMAT,
        "task": task,
        "result": result,
        "cpu_seconds": time.process_time() - start,
    }
