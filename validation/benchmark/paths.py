"""Paths of 50 lambdas down to 0.02 lambda_max, against adelie and skglm on duplicated columns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from itertools import product
from typing import Any

import sglmg_cvx as sg
from validation.benchmark.inputs import FAMILIES, arguments, median_seconds
from validation.benchmark.ladder import Peer, loosest_run, run

Row = dict[str, Any]
OVERLAPPING, DISJOINT = ("banded", "random"), ("cliques", "no edges")
SHAPES = ((120, 100), (150, 400), (200, 1000), (800, 80), (2000, 100))
PATHS = [*product(FAMILIES, OVERLAPPING, SHAPES), *product(FAMILIES, DISJOINT, SHAPES[:1])]
COUPLED_PATHS = list(product(("multinomial", "cox"), OVERLAPPING, SHAPES[::2]))
_PLOTTED = {"adelie": range(4, 23, 3), "skglm": range(3, 10, 2)}


def path_of(given: dict[str, Any]) -> sg.Path:
    return sg.solve_path(sg.Problem(**given), n_lams=50, min_ratio=0.02)


def _ours(given: dict[str, Any]) -> tuple[sg.Path, Row]:
    path = path_of(given)
    return path, {
        "seconds": median_seconds(lambda: path_of(given)),
        "gap": max(x.certificate.gap for x in path),
    }


def path_rows(
    cases: list[Any], peers: dict[str, Peer], seed: int, patience: float, kept: list[Row]
) -> Iterator[Row]:
    """A peer is stopped after `patience` times our time, or once another peer has reached the gap.

    With `kept`, the rows of an earlier run, the peers' slow runs at tight tolerances are taken from there,
    and so is the seed.
    """
    for index, (family, graph, (n, p)) in enumerate(cases):
        seed = kept[index]["seed"] if kept else seed
        path, ours = _ours(arguments(graph, n, p, family, seed))
        problem, seconds = path[0].problem, patience * ours["seconds"]
        row = {"family": family, "graph": graph, "n": n, "p": p, "seed": seed, "ours": ours, "tight": {}}
        row["default"] = asdict(run(peers["adelie"], problem, path.lams, None))
        if kept and graph in OVERLAPPING:
            yield row | {"tight": kept[index]["tight"]}
            continue
        for name, peer in peers.items():
            tight = loosest_run(peer, problem, path.lams, seconds)
            row["tight"][name] = asdict(tight)
            seconds = min(seconds, tight.seconds)
        yield row


def accuracy_rows(peers: dict[str, Peer], seed: int) -> Iterator[Row]:
    """Several tolerances on one problem, for the plot."""
    path, ours = _ours(arguments("random", 120, 100, "binomial", seed))
    yield {"solver": "sglmg_cvx", **ours}
    for name, peer in peers.items():
        for exponent in _PLOTTED[name]:
            yield {"solver": name, **asdict(run(peer, path[0].problem, path.lams, 10.0**-exponent))}
