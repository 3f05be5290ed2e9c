"""Run each peer on simulated paths, at its default and at a tight tolerance, and audit what it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import sglmg_cvx as sg
from validation.peers import external, in_process
from validation.peers.adapter import NotInstalledError, PeerFit
from validation.peers.cases import simulated
from validation.peers.table import FINDINGS, findings

HEADER = ("peer", "problem", "optimal by default", "tolerance", *FINDINGS)
BOTH = ("gaussian", "binomial")
THREE = (*BOTH, "poisson")
SEVERAL = ("multinomial", "three responses")
COX = ("cox", "cox, breslow", "cox, strata, start times", "cox, weights, offset")
ROW_BY_ROW = ("poisson, weights, offset", "proportions", "probit")


class Peer(NamedTuple):
    fit: Callable[..., PeerFit]
    cases: tuple[str, ...]
    tight: float
    has_groups: bool = True


PEERS = {
    "glmnet": Peer(
        partial(external.fit_in_r, "glmnet"),
        (
            *THREE,
            *ROW_BY_ROW,
            "gamma-log",
            "tweedie",
            "negative binomial",
            *SEVERAL,
            *COX,
            "nonnegative",
            "box",
        ),
        1e-16,
        has_groups=False,
    ),
    "adelie": Peer(external.fit_adelie, (*THREE, *ROW_BY_ROW, *SEVERAL, *COX, "nonnegative", "box"), 1e-20),
    "skglm": Peer(in_process.fit_skglm, (*THREE, "nonnegative", "sparse group lasso"), 1e-12),
    "skglm-lasso": Peer(
        in_process.fit_skglm_lasso,
        ("huber", "gamma-log", "three responses", *COX[:2]),
        1e-12,
        has_groups=False,
    ),
    "celer": Peer(in_process.fit_celer, ("gaussian",), 1e-12),
    "scikit-learn": Peer(in_process.fit_scikit_learn, BOTH, 1e-12, has_groups=False),
    "liblinear": Peer(in_process.fit_liblinear, ("binomial",), 1e-8, has_groups=False),
    "statsmodels": Peer(in_process.fit_statsmodels, THREE, 1e-12, has_groups=False),
    "statsmodels-slsqp": Peer(
        partial(in_process.fit_statsmodels, method="l1_slsqp"), THREE, 1e-14, has_groups=False
    ),
    "gglasso": Peer(partial(external.fit_in_r, "gglasso"), BOTH, 1e-16),
    "grpreg": Peer(partial(external.fit_in_r, "grpreg"), BOTH, 1e-10),
}


def audited(problem: sg.Problem, lams: object, fit: PeerFit) -> sg.PathAudit:
    return sg.audit(problem, lams, fit.coefs(problem), fit.intercepts)


def rows(name: str, program: str | None, n_lams: int) -> Iterator[list[str]]:
    peer = PEERS[name]
    fit = partial(peer.fit, program=program) if program else peer.fit
    for case in peer.cases:
        problem = simulated(case, peer.has_groups)
        lams = sg.lambda_grid(problem, n_lams, 0.05)
        try:
            default, tight = fit(problem, lams, None), fit(problem, lams, peer.tight)
        except NotInstalledError as error:
            yield [name, f"not run: {error}"]
            return
        by_default = findings(audited(problem, lams, default))[0]
        found = findings(audited(problem, lams, tight))
        yield [f"{name} {tight.version}", case, by_default, f"{peer.tight:g}", *found]
