"""Running the same job on many folds or resamples, through joblib."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed

from sglmg_cvx.errors import CertificationError, InputError, NoMinimizerError, held_warnings, warn
from sglmg_cvx.solver.progress import with_progress

T = TypeVar("T")


def run_each(
    job: Callable[..., T], tasks: Sequence[tuple], noun: str, n_jobs: int | None, progress: bool | None
) -> list[T]:
    """`job(*task)` for each task. A refusal names the task and stops the rest; a warning comes once."""
    calls = (
        delayed(_run_one)(job, task, f"{noun} {k} of {len(tasks)}") for k, task in enumerate(tasks, start=1)
    )
    pending = Parallel(n_jobs=n_jobs, return_as="generator")(calls)
    results, warned = zip(*with_progress(pending, f"{noun}s", len(tasks), progress), strict=True)
    for kind, count in Counter(kind for held in warned for kind in held).items():
        first = next(held[kind] for held in warned if kind in held)
        warn(type(first)(f"{first} This arose in {count} of {len(tasks)} {noun}s."))
    return list(results)


def _run_one(job: Callable[..., Any], task: tuple, name: str) -> tuple[Any, dict[str, Warning]]:
    try:
        with held_warnings() as held:
            return job(*task), held
    except (CertificationError, NoMinimizerError, InputError) as error:
        error.args = (f"{name}: {error}",)
        raise
