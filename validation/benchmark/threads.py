"""Small problems with BLAS left at its default number of threads, against one thread."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from typing import Any

from threadpoolctl import threadpool_limits

import sglmg_cvx as sg
from validation.benchmark.inputs import arguments, median_seconds


def thread_rows(seed: int) -> Iterator[dict[str, Any]]:
    given = arguments("random", 120, 100, "binomial", seed)
    X, y, graph = given["X"], given["y"], given["graph"]
    solution = sg.solve(sg.Problem(**given), 0.02)
    calls = {
        "solve": lambda: sg.solve(sg.Problem(**given), 0.02),
        "solve_path": lambda: sg.solve_path(sg.Problem(**given)),
        "enclose": lambda: sg.enclose(solution),
        "audit": lambda: sg.audit(solution.problem, 0.02, solution.coef, solution.intercept),
        "estimate_graph": lambda: sg.estimate_graph(X),
        "GraphClassifierCV": lambda: sg.GraphClassifierCV(graph=graph).fit(X, y),
    }
    for name, call in calls.items():
        row = {"name": name}
        for key, count in (("one", 1), ("default", os.cpu_count())):
            with threadpool_limits(count):
                call()
                row[key] = median_seconds(call, time.perf_counter)
        yield row
