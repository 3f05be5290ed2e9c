"""The loosest tolerance, in powers of ten, at which a peer's worst duality gap is at most 1e-9."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

import sglmg_cvx as sg
from validation.peers.adapter import PeerFit

TARGET_GAP = 1e-9


@dataclass(frozen=True)
class Peer:
    fit: Callable[[sg.Problem, np.ndarray, float | None, float], PeerFit]
    first: int  # the search starts at a tolerance of 10^-first
    last: int
    decades_per_digit: float  # how far the tolerance must fall for one more digit of the gap


@dataclass(frozen=True)
class Run:
    tol: float | None
    seconds: float
    gap: float  # the worst of the lams that were finished
    finished: bool


def worst_gap(problem: sg.Problem, lams: np.ndarray, fit: PeerFit) -> float:
    """The usual duality gap, with each point's own residual as the dual witness."""
    # Imported here, since the comparison with a release loads this module beside code that lacks them.
    from sglmg_cvx.model.data import Point
    from sglmg_cvx.solver.proving import certify_points

    data, every, points, witnesses = problem.data, np.arange(len(problem.groups)), [], []
    for intercept, coef, latent in zip(fit.intercepts, fit.coefs(problem), fit.latent, strict=True):
        intercept, coef = problem.flattened(intercept, coef)
        points.append(Point(intercept, coef, every, latent.ravel()))
        witnesses.append(data.loss.witness(data.eta(intercept, coef)))
    return max(proved.gap for proved in certify_points(problem.data, lams.tolist(), points, witnesses))


def run(
    peer: Peer, problem: sg.Problem, lams: np.ndarray, tol: float | None, patience: float = math.inf
) -> Run:
    fit = peer.fit(problem, lams, tol, patience)
    done = np.count_nonzero(np.isfinite(fit.intercepts).reshape(len(lams), -1).all(axis=1))
    answered = replace(fit, latent=fit.latent[:done], intercepts=fit.intercepts[:done])
    return Run(tol, fit.seconds, worst_gap(problem, lams[:done], answered), bool(done == len(lams)))


def loosest_run(peer: Peer, problem: sg.Problem, lams: np.ndarray, patience: float) -> Run:
    """Or a run that has not reached the gap, whose time is then a lower bound on that of the loosest.

    Such a run either missed the gap, or was stopped at a tolerance one decade from a miss.
    """
    # Tighten the tolerance until no finished lam misses the gap.
    exponent, missed = peer.first, None
    while (found := run(peer, problem, lams, 10.0**-exponent, patience)).gap > TARGET_GAP:
        if found.seconds > patience or exponent == peer.last:
            return found
        digits = math.log10(min(found.gap, 1.0) / TARGET_GAP)
        missed, exponent = exponent, min(exponent + max(1, int(digits * peer.decades_per_digit)), peer.last)
    # Loosen it again while that still holds.
    while exponent - 1 != missed and exponent > 1:
        looser = run(peer, problem, lams, 10.0 ** (1 - exponent), patience)
        if looser.gap > TARGET_GAP:
            break
        found, exponent = looser, exponent - 1
    return found
