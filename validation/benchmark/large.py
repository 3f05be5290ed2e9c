"""Tall, sparse and wide problems, each in a process of its own, so that its peak memory can be read."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

import sglmg_cvx as sg
from validation.benchmark.inputs import arguments, median_seconds
from validation.benchmark.isolated import in_own_process
from validation.benchmark.ladder import Peer, loosest_run, run

Row = dict[str, Any]


def _tall(seed: int) -> Callable[[], sg.Path]:
    given = arguments("banded", 100_000, 20, "binomial", seed)
    return lambda: sg.solve_path(sg.Problem(**given), n_lams=50, min_ratio=0.02)


def _sparse(
    n: int, p: int, density: float, relevant: int, grid: tuple[int, float], family: str, seed: int
) -> Callable[[], sg.Path]:
    """On a path graph. A binary response is the sign of the Gaussian one."""
    rng = np.random.default_rng(seed)
    count = round(n * p * density)
    X = sparse.csc_array(
        (rng.standard_normal(count), (rng.integers(n, size=count), rng.integers(p, size=count))), (n, p)
    )
    y = X[:, :relevant] @ rng.choice([-1.0, 1.0], relevant) + rng.standard_normal(n)
    return lambda: sg.solve_path(
        sg.Problem(X, y if family == "gaussian" else y > 0, nx.path_graph(p), family),
        n_lams=grid[0],
        min_ratio=grid[1],
    )


def _wide_data(seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((100, 20_000))
    return X, X[:, :10].sum(axis=1) + rng.standard_normal(100)


def _elastic_net(seed: int) -> Callable[[], object]:
    return partial(sg.GraphRegressor(alpha=1, l1_ratio=1e-3).fit, *_wide_data(seed))


def _expression(seed: int) -> np.ndarray:
    """71 x 4,088, like the riboflavin data: ten global factors, modules of about 20 genes, and noise."""
    rng = np.random.default_rng(seed)
    shared = rng.standard_normal((71, 10)) @ (rng.standard_normal((10, 4088)) / np.arange(1, 11)[:, None])
    return (
        shared
        + rng.standard_normal((71, 200))[:, rng.integers(200, size=4088)]
        + 0.7 * rng.standard_normal((71, 4088))
    )


CALLS: dict[str, Callable[[int], Callable[[], Any]]] = {
    "tall": _tall,
    "sparse": partial(_sparse, 20_000, 50_000, 0.0015, 200, (20, 0.27), "gaussian"),
    "sparse, many selected": partial(_sparse, 5_000, 10_000, 0.003, 200, (50, 0.078), "gaussian"),
    "sparse, logistic": partial(_sparse, 20_000, 50_000, 0.0015, 200, (20, 0.38), "binomial"),
    "elastic net": _elastic_net,
    "graph": lambda seed: partial(sg.estimate_graph, _expression(seed)),
}


def _yardstick(name: str, result: Any, adelie: Peer, seed: int, patience: float) -> Row:
    if name == "tall":
        return asdict(run(adelie, result[0].problem, result.lams, None))
    if name.startswith("sparse"):
        return asdict(loosest_run(adelie, result[0].problem, result.lams, patience))
    if name == "graph":
        return {"seconds": median_seconds(partial(np.corrcoef, _expression(seed), rowvar=False))}
    from sklearn.linear_model import ElasticNet

    peer = ElasticNet(alpha=1, l1_ratio=1e-3, tol=1e-10, max_iter=100_000)
    with warnings.catch_warnings(action="error"):  # it must converge
        return {"seconds": median_seconds(partial(peer.fit, *_wide_data(seed)))}


def _prepare(name: str, seed: int) -> Callable[[], Any]:
    return CALLS[name](seed)


def large_rows(adelie: Peer, seed: int, kept: list[Row]) -> Iterator[Row]:
    """With `kept`, the rows of an earlier run, adelie's runs on sparse data are taken from there."""
    earlier = {row["name"]: row for row in kept if row["name"].startswith("sparse")}
    for name in CALLS:
        seed = earlier[name]["seed"] if name in earlier else seed
        row: Row = {"name": name, "seed": seed}
        row["ours"] = in_own_process(partial(_prepare, name, seed), fresh=True)
        if name in earlier:
            yield earlier[name] | row
            continue
        result = _prepare(name, seed)()
        if isinstance(result, sg.Path):
            row["nonzero"] = int(np.count_nonzero(result[-1].coef))
        yield row | {"peer": _yardstick(name, result, adelie, seed, min(30, 15 * row["ours"]["seconds"]))}
