"""The real data sets of a data folder, one subfolder each, as CSV with a header and no index column.

| folder | published in |
|---|---|
| auto_claims | `auto`, R package HDtweedie (Yip and Yau 2005) |
| bardet, colon | R package gglasso (Scheetz et al. 2006; Alon et al. 1999) |
| birthwt, lung_veteran | `Birthwt` and `Lung`, R package grpreg |
| docvisits | R package mpath (Heritier et al. 2009) |
| hess26, hess1400, r_exports | Hess et al. (2006); `cancer` in the R package simone |
| p53_pathways | `pathway.dat`, R package grpregOverlap (Subramanian et al. 2005) |
| jacob2009_network | Jacob, Obozinski and Vert (2009); it has no X, so we simulate one |
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import expit

import sglmg_cvx as sg
from validation.stress.problems import Case

_RATIOS = (1, 0.999, 0.5, 0.1, 1e-2, 1e-3, 1e-4, 1e-5, 0)
# folder, response column (None for the last), family, suffix of the file names
_GROUPED = (
    ("auto_claims", None, "poisson", ""),
    ("auto_claims", None, "gamma", "_positive"),
    ("auto_claims", None, "gamma-log", "_positive"),
    ("bardet", None, "gaussian", ""),
    ("birthwt", "bwt", "gaussian", ""),
    ("birthwt", "low", "binomial", ""),
    ("colon", None, "binomial", ""),
    ("lung_veteran", "time", "exponential", ""),
    ("lung_veteran", "time", sg.Weibull(0.85), ""),
    ("p53_pathways", "mutation", "binomial", ""),
)


def _table(folder: Path, stem: str) -> pd.DataFrame:
    return pd.read_csv(next(folder.glob(f"{stem}.csv*")))


def grouped_arguments(folder: Path, response: str | None, suffix: str = "") -> dict[str, Any]:
    y, groups = _table(folder, f"y{suffix}"), _table(folder, "groups")
    members = groups.groupby("group", sort=False)["feature"].agg(list).to_dict()
    return {"X": _table(folder, f"X{suffix}"), "y": y[response or y.columns[-1]], "groups": members}


def network_arguments(folder: Path, seed: int = 0, n: int = 295) -> dict[str, Any]:
    """Independent columns, and a response that depends on five neighbourhoods of the network."""
    rng, nodes = np.random.default_rng(seed), _table(folder, "nodes").iloc[:, -1]
    graph = nx.Graph(_table(folder, "edges").iloc[:, :2].to_numpy().tolist())
    X = pd.DataFrame(rng.standard_normal((n, len(nodes))), columns=nodes.tolist())
    centres = rng.choice([node for node, degree in graph.degree if 3 <= degree <= 10], 5, replace=False)
    eta = 0.5 * X[list({k for centre in centres.tolist() for k in (centre, *graph[centre])})].sum(axis=1)
    return {"X": X, "y": rng.random(n) < expit(eta.to_numpy()), "graph": graph}


def real_arguments(data: Path) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    for name, response, family, suffix in _GROUPED:
        yield name, family, grouped_arguments(data / name, response, suffix)
    visits = _table(data / "docvisits", "data")
    yield "docvisits", "poisson", {"X": visits.drop(columns="visits"), "y": visits["visits"]}
    for name in ("hess26", "hess1400"):
        X = _table(data / name, "X")
        graph = X.corr().abs() > (0.5 if name == "hess26" else 0.7)
        yield name, "binomial", {"X": X, "y": _table(data / name, "y")["pCR"], "graph": graph}
    X, y, graph = (pd.read_csv(data / "r_exports" / f"{x}.csv", index_col=0) for x in ("X", "y", "graph"))
    yield "r_exports", "binomial", {"X": X, "y": y.to_numpy(), "graph": graph.to_numpy()}
    yield "jacob2009_network", "binomial", network_arguments(data / "jacob2009_network")


def _with_other_losses(data: Path) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    times, visits = _table(data / "lung_veteran", "y"), _table(data / "docvisits", "data")
    lung, counts = grouped_arguments(data / "lung_veteran", "time"), visits.pop("visits")
    yield "lung_veteran", "cox", lung | {"y": times}
    yield "lung_veteran", sg.Cox("breslow"), lung | {"y": times, "l1_weights": 0.5}
    yield "auto_claims", sg.Tweedie(1.5), grouped_arguments(data / "auto_claims", None)
    yield "docvisits", sg.NegativeBinomial(0.5), {"X": visits, "y": counts}
    yield "docvisits", "multinomial", {"X": visits, "y": counts.clip(upper=2)}
    yield "bardet", sg.Huber(0.05), grouped_arguments(data / "bardet", None)
    yield "birthwt", "probit", grouped_arguments(data / "birthwt", "low") | {"bounds": (0, np.inf)}
    yield "p53_pathways", "binomial", grouped_arguments(data / "p53_pathways", "mutation") | {"l1_weights": 1}


def real_cases(data: Path) -> Iterator[Case]:
    for name, family, arguments in chain(real_arguments(data), _with_other_losses(data)):
        for ratio in _RATIOS:
            yield Case(f"{name}, {family}, {ratio:g} lambda_max", arguments | {"family": family}, ratio)
