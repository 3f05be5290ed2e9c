"""One default `solve` at 0.1 lambda_max against the hand-written model, and `audit` against `solve_path`."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import sglmg_cvx as sg
from validation.benchmark.inputs import FAMILIES, arguments, median_seconds
from validation.benchmark.isolated import in_own_process
from validation.handwritten import handwritten_fit

SHAPES = ((120, 100), (2000, 100), (200, 1000))
NOISE = {"right": 0.0, "wrong": 1e-2}


def solution_of(given: dict[str, Any]) -> sg.Solution:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*were left out")
        problem = sg.Problem(**given)
    return sg.solve(problem, 0.1 * problem.lambda_max)


def _row(name: str, given: dict[str, Any], theirs: float | None = None) -> dict[str, Any]:
    solution = solution_of(given)
    ours = median_seconds(partial(solution_of, given))
    theirs = theirs or median_seconds(partial(handwritten_fit, solution.problem, solution.lam))
    return {"name": name, "family": given["family"], "ours": ours, "handwritten": theirs}


def single_rows(seed: int) -> Iterator[dict[str, Any]]:
    for family, (n, p) in product(FAMILIES, SHAPES):
        yield _row(f"{n} x {p}", arguments("random", n, p, family, seed))


def _real_arguments(name: str, data: Path, seed: int) -> dict[str, Any]:
    from validation.stress.real import (
        grouped_arguments,
        network_arguments,
    )  # an earlier release cannot load it

    if name == "p53_pathways":
        return grouped_arguments(data / name, "mutation") | {"family": "binomial"}
    return network_arguments(data / name, seed) | {"family": "binomial"}


def _real_call(name: str, data: Path, seed: int) -> Any:
    return partial(solution_of, _real_arguments(name, data, seed))


def real_rows(data: Path, seed: int, kept: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """With `kept`, the rows of an earlier run, the seed and the hand-written times are taken from there."""
    for index, name in enumerate(("p53_pathways", "jacob2009_network")):
        seed, theirs = (kept[index]["seed"], kept[index]["handwritten"]) if kept else (seed, None)
        megabytes = in_own_process(partial(_real_call, name, data, seed), fresh=True)["megabytes"]
        yield _row(name, _real_arguments(name, data, seed), theirs) | {"seed": seed, "megabytes": megabytes}


def _long_path(given: dict[str, Any]) -> sg.Path:
    return sg.solve_path(sg.Problem(**given), n_lams=100, min_ratio=0.02)


def audit_call(given: dict[str, Any], noise: float, seed: int) -> Callable[[], str]:
    path = _long_path(given)
    coefs = path.coefs * np.random.default_rng(seed).normal(1, noise, path.coefs.shape)
    return lambda: str(sg.audit(sg.Problem(**given), path.lams, coefs, path.intercepts))


def audit_rows(seed: int) -> Iterator[dict[str, Any]]:
    """A right path, and one with noise on its coefficients, which the audit must also try to diagnose."""
    for family, (n, p) in product(FAMILIES, SHAPES):
        given = arguments("random", n, p, family, seed)
        row = {
            "name": f"{n} x {p}",
            "family": family,
            "solve_path": median_seconds(partial(_long_path, given)),
        }
        yield row | {kind: median_seconds(audit_call(given, noise, seed)) for kind, noise in NOISE.items()}
