"""Run each peer on a simulated path, at its default and at a tight tolerance, and audit what it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import networkx as nx
import numpy as np

import sglmg_cvx as sg
from validation.peers import external, in_process
from validation.peers.adapter import NotInstalledError, PeerFit
from validation.peers.table import FINDINGS, findings

HEADER = ("peer", "family", "tolerance", *FINDINGS)
BOTH = ("gaussian", "binomial")


class Peer(NamedTuple):
    fit: Callable[..., PeerFit]
    families: tuple[str, ...]
    tight: float
    has_groups: bool = True


PEERS = {
    "skglm": Peer(in_process.fit_skglm, BOTH, 1e-12),
    "celer": Peer(in_process.fit_celer, ("gaussian",), 1e-12),
    "adelie": Peer(external.fit_adelie, (*BOTH, "poisson"), 1e-20),
    "scikit-learn": Peer(in_process.fit_scikit_learn, BOTH, 1e-12, has_groups=False),
    "liblinear": Peer(in_process.fit_liblinear, ("binomial",), 1e-8, has_groups=False),
    "statsmodels": Peer(in_process.fit_statsmodels, (*BOTH, "poisson"), 1e-12, has_groups=False),
    "gglasso": Peer(external.fit_gglasso, BOTH, 1e-16),
    "grpreg": Peer(external.fit_grpreg, BOTH, 1e-10),
}


def simulated(family: str, has_groups: bool, n: int = 100, p: int = 30) -> sg.Problem:
    """Autocorrelated columns, of which the first five matter, on a random graph or on none."""
    rng = np.random.default_rng(0)
    X = rng.multivariate_normal(
        np.zeros(p), 0.5 ** np.abs(np.subtract.outer(range(p), range(p))), n, method="cholesky"
    )
    eta = 0.5 + X[:, :5] @ [0.6, -0.6, 0.5, 0.3, -0.3]
    y = {"gaussian": rng.normal(eta), "binomial": rng.logistic(eta) > 0, "poisson": rng.poisson(np.exp(eta))}
    return sg.Problem(
        X, y[family], nx.gnm_random_graph(p, 3 * p // 2, seed=0) if has_groups else None, family
    )


def rows(name: str, program: str | None, n_lams: int) -> Iterator[list[str]]:
    peer = PEERS[name]
    for family in peer.families:
        problem = simulated(family, peer.has_groups)
        lams = sg.lambda_grid(problem, n_lams, 0.05)
        for tol in (None, peer.tight):
            try:
                fit = peer.fit(problem, lams, tol, *[program] * bool(program))
            except NotInstalledError as error:
                yield [name, "", "", f"not run: {error}"]
                return
            report = sg.audit(problem, lams, intercept=fit.intercepts, latent=fit.latent)
            yield [
                f"{name} {fit.version}",
                family,
                "default" if tol is None else f"{tol:g}",
                *findings(report),
            ]
