"""Our side of the benchmark, timed in turn in this code and in a copy of an earlier release."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import sglmg_cvx as sg
from validation.benchmark import growth, single
from validation.benchmark.inputs import FAMILIES, arguments, seconds_of
from validation.benchmark.paths import PATHS, path_of

SLOWER = 1.1
_ROUNDS, _BUDGET = 5, 1.0


def _on(call: Callable[[dict[str, Any]], object], *example: Any) -> Callable[[], object]:
    return partial(call, arguments(*example))


def _audit(noise: float, *example: Any) -> Callable[[], object]:
    return single.audit_call(arguments(*example), noise, example[-1])


@cache
def _rows(seed: int) -> dict[str, Callable[[], Any]]:
    """For each row, what sets up its call."""
    rows = {f"path, {f}, {g}, {n} x {p}": partial(_on, path_of, g, n, p, f, seed) for f, g, (n, p) in PATHS}
    for f, (n, p) in product(FAMILIES, single.SHAPES):
        example = ("random", n, p, f, seed)
        rows[f"solve, {f}, {n} x {p}"] = partial(_on, single.solution_of, *example)
        for kind, noise in single.NOISE.items():
            rows[f"audit, {kind}, {f}, {n} x {p}"] = partial(_audit, noise, *example)
    return rows | {
        f"{name}, {size}": partial(growth.prepare, area, name, size) for area, name, size in growth.cells()
    }


_prepared: dict[str, Any] = {}


def _time(name: str, seed: int) -> float | None:
    """Runs in a worker. The first call of a row is not timed. None if this code has no such row."""
    if name not in _prepared:
        _prepared.clear()
        call = _prepared[name] = _rows(seed)[name]()
        if call is None:
            return None
        if (seconds := seconds_of(call)) > _BUDGET:
            return seconds
    return seconds_of(_prepared[name])


def _worker(folder: Path) -> ProcessPoolExecutor:
    start = f"""
import os, sys
sys.path.insert(0, {str(folder)!r})
import sglmg_cvx
assert os.path.samefile(os.path.dirname(sglmg_cvx.__path__[0]), sys.path[0]), "another copy was loaded first"
os.chdir(sys.path.pop(0))
"""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), exec, (start,))


def release_rows(folder: Path, seed: int) -> Iterator[dict[str, Any]]:
    """The least of a few times on each side. A row that looks slower gets as many rounds again."""
    with _worker(folder.resolve()) as released, _worker(Path(sg.__file__).parent.parent) as current:
        for name in _rows(seed):
            try:
                before = [released.submit(_time, name, seed).result()]
            except (AttributeError, TypeError, ValueError, AssertionError, SystemExit):
                if not name.endswith(growth.SIZES):  # only a growth row may need what the release lacks
                    raise
                continue
            if before[0] is None:
                continue
            now = [current.submit(_time, name, seed).result()]
            for extra in (1, 2):
                while (
                    len(now) < _ROUNDS * extra
                    and sum(before[1:]) + before[0] * (extra == 1) < _BUDGET * extra / 2
                ):
                    before.append(released.submit(_time, name, seed).result())
                    now.append(current.submit(_time, name, seed).result())
                if min(now) <= SLOWER * min(before):
                    break
            yield {"name": name, "released": min(before), "now": min(now)}
