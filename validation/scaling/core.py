"""`Problem`, `solve` and `solve_path`. Usual: logistic, 200 x 100, a random graph of mean degree 5."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

import sglmg_cvx as sg
from sglmg_cvx.datasets import paper_example

SIZES = {
    "usual": (200, 100, 5),
    "10x n": (2000, 100, 5),
    "10x p": (200, 1000, 5),
    "10x group": (200, 100, 59),
}


def _solve(*arguments: Any, **options: Any) -> sg.Solution:
    problem = sg.Problem(*arguments, "binomial")
    return sg.solve(problem, 0.1 * problem.lambda_max, **options)


def _path(*arguments: Any) -> sg.Path:
    return sg.solve_path(sg.Problem(*arguments, "binomial"))


def _on_example(call: Callable[..., object], size: str) -> Callable[[], object]:
    n, p, degree = SIZES[size]
    example = paper_example(3, n, p, mean_degree=degree, seed=5)
    return partial(call, example.X, example.y, example.graph)


def _on_hub(call: Callable[..., object], size: str) -> Callable[[], object] | None:
    if size not in ("usual", "10x group"):
        return None
    rng, degree = np.random.default_rng(5), 150 if size == "usual" else 1500
    graph, X = nx.gnm_random_graph(2000, 4000, 5), rng.standard_normal((200, 2000))
    graph.add_edges_from((0, k) for k in range(1, degree + 1))
    return partial(call, X, X[:, :degree].sum(axis=1) > 0, graph)


def _on_tall(call: Callable[..., object], size: str) -> Callable[[], object] | None:
    if size not in ("usual", "10x n"):
        return None
    example = paper_example(2, 10_000 if size == "usual" else 100_000, 20, seed=5)
    return partial(call, example.X, example.y, example.graph)


def _import(size: str) -> Callable[[], object] | None:
    return (
        partial(subprocess.check_call, [sys.executable, "-c", "import sglmg_cvx"])
        if size == "usual"
        else None
    )


CASES: dict[str, Callable[[str], Callable[[], object] | None]] = {
    "python -c 'import sglmg_cvx'": _import,
    "solve": partial(_on_example, _solve),
    "solve, literal": partial(_on_example, partial(_solve, method="literal")),
    "solve_path": partial(_on_example, _path),
    "solve, 200 x 2000 with a hub of 150": partial(_on_hub, _solve),
    "solve_path, the same hub": partial(_on_hub, _path),
    "solve, 10,000 x 20": partial(_on_tall, _solve),
    "solve_path, 10,000 x 20": partial(_on_tall, _path),
}
