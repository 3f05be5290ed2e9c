"""Paths of 50 lambdas down to 0.02 lambda_max, against adelie and skglm on duplicated columns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from itertools import product
from typing import Any

import sglmg_cvx as sg
from validation.benchmark.inputs import FAMILIES, arguments, median_seconds
from validation.benchmark.ladder import TARGET_GAP, Peer, loosest_run, run

SHAPES = ((120, 100), (150, 400), (200, 1000), (800, 80), (2000, 100))
_PATIENCE = 60  # a peer that is still short of the gap after this many times our time is not run further
_PLOTTED = {"adelie": range(4, 27, 2), "skglm": range(3, 13)}


def _ours(given: dict[str, Any]) -> tuple[sg.Path, dict[str, float]]:
    def solve() -> sg.Path:
        return sg.solve_path(sg.Problem(**given), n_lams=50, min_ratio=0.02)

    path = solve()
    return path, {"seconds": median_seconds(solve), "gap": max(x.certificate.gap for x in path)}


def path_rows(peers: dict[str, Peer], seed: int) -> Iterator[dict[str, Any]]:
    overlapping = product(FAMILIES, ("banded", "random"), SHAPES)
    for family, graph, (n, p) in [*overlapping, *product(FAMILIES, ("cliques", "no edges"), SHAPES[:1])]:
        path, ours = _ours(arguments(graph, n, p, family, seed))
        row: dict[str, Any] = {"family": family, "graph": graph, "n": n, "p": p, "ours": ours, "peers": {}}
        patience = _PATIENCE * ours["seconds"]
        for name, peer in peers.items():
            tight = loosest_run(peer, path[0].problem, path.lams, patience)
            default = run(peer, path[0].problem, path.lams, None)
            row["peers"][name] = {"tight": asdict(tight), "default": asdict(default)}
            if tight.gap <= TARGET_GAP:
                patience = min(patience, tight.seconds)
        yield row


def accuracy_rows(peers: dict[str, Peer], seed: int) -> Iterator[dict[str, Any]]:
    """Every tolerance on one problem, for the plot."""
    path, ours = _ours(arguments("random", 120, 100, "binomial", seed))
    yield {"solver": "sglmg_cvx", **ours}
    for name, peer in peers.items():
        for exponent in _PLOTTED[name]:
            yield {"solver": name, **asdict(run(peer, path[0].problem, path.lams, 10.0**-exponent))}
