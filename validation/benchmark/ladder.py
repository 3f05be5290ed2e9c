"""The loosest tolerance, in powers of ten, at which a peer's worst duality gap is at most 1e-9."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import sglmg_cvx as sg
from sglmg_cvx.model.data import Point
from sglmg_cvx.solver.proving import certify_points
from validation.peers.adapter import PeerFit

TARGET_GAP = 1e-9


@dataclass(frozen=True)
class Peer:
    fit: Callable[[sg.Problem, np.ndarray, float | None], PeerFit]
    first: int  # the search starts at a tolerance of 10^-first
    last: int
    decades_per_digit: float  # how far the tolerance must fall for one more digit of the gap


@dataclass(frozen=True)
class Run:
    tol: float | None
    seconds: float
    gap: float


def worst_gap(problem: sg.Problem, lams: np.ndarray, fit: PeerFit) -> float:
    """The usual duality gap, with each point's own residual as the dual witness."""
    groups, family, points, witnesses = problem.groups, problem.family, [], []
    for intercept, latent in zip(fit.intercepts, fit.latent, strict=True):
        coef = np.bincount(groups.members, latent, groups.n_columns)
        points.append(Point(intercept, coef, np.arange(len(groups)), latent))
        witnesses.append(family.interior(family.residual(intercept + problem.X @ coef, problem.y), problem.y))
    return max(proved.gap for proved in certify_points(problem.data, lams.tolist(), points, witnesses))


def run(peer: Peer, problem: sg.Problem, lams: np.ndarray, tol: float | None) -> Run:
    fit = peer.fit(problem, lams, tol)
    return Run(tol, fit.seconds, worst_gap(problem, lams, fit))


def loosest_run(peer: Peer, problem: sg.Problem, lams: np.ndarray, patience: float) -> Run:
    """Or a run that missed the gap, if it took longer than `patience` or had the tightest tolerance."""
    exponent, missed = peer.first, None
    while (found := run(peer, problem, lams, 10.0**-exponent)).gap > TARGET_GAP:
        if found.seconds > patience or exponent == peer.last:
            return found
        digits = math.log10(min(found.gap, 1.0) / TARGET_GAP)
        missed, exponent = exponent, min(exponent + max(1, int(digits * peer.decades_per_digit)), peer.last)
    while exponent - 1 != missed and exponent > 1:
        looser = run(peer, problem, lams, 10.0 ** (1 - exponent))
        if looser.gap > TARGET_GAP:
            break
        found, exponent = looser, exponent - 1
    return found
