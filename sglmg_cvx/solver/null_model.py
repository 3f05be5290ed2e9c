"""The null model: the fit on the intercept, the unpenalised columns and the groups of weight zero."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.balls.scalars import float_above, float_below
from sglmg_cvx.proof.bounds import evaluating
from sglmg_cvx.solver.existence import empty_domain_error, negative_eta
from sglmg_cvx.solver.newton.continuation import Fit, Tracker
from sglmg_cvx.solver.newton.coordinates import Coordinates, Iterate
from sglmg_cvx.solver.proposal import Proposal, propose, propose_precisely

_EXACT_FIT = 1e-28
_ROUND_UP = 1 + 2.0**-44


@dataclass(frozen=True, eq=False)
class NullModel:
    """If the family's domain holds no null model, `lambda_max` is infinite and `coef` is merely feasible."""

    intercept: float
    coef: Array
    deviance: float  # about the loss less the saturated loss; it sizes Newton's errors
    lambda_max: float
    fit: Fit | None
    scale: float  # the unit of relative gaps


def _deviance(data: Data, eta: Array) -> float:
    return max(data.v @ data.family.deviance(eta, data.y) / 2, 1e-30 * data.family.unit(data.statistic))


def _first_guess(coordinates: Coordinates) -> Array:
    """The best of a few ways to make eta about constant. Its deviance may be infinite."""
    data, flat = coordinates.data, coordinates.columns[: coordinates.n_flat]
    level = np.nan_to_num(data.family.link(data.v @ data.statistic), posinf=0.0, neginf=0.0)
    targets = [level - data.offset]
    if data.offset.any() or not data.intercept:
        targets += [np.full(len(data.y), level - data.offset.max()), np.zeros(len(data.y))]
    guesses = [flat @ (data.v * target) for target in targets]
    beta = np.zeros(len(coordinates.columns))
    beta[: coordinates.n_flat] = min(guesses, key=lambda guess: _deviance(data, guess @ flat + data.offset))
    return beta


def fit_null(coordinates: Coordinates, explain: Callable[[Proposal], Exception]) -> NullModel:
    """`explain` gives the error to raise if no minimiser is proved to exist."""
    data = coordinates.data
    start = Iterate(_first_guess(coordinates), np.zeros(len(coordinates.weights)))
    if data.family.needs_negative_eta and not (start.beta @ coordinates.columns + data.offset < 0).all():
        coef = negative_eta(data, np.flatnonzero(data.roles(1).free))
        if coef is None:
            return _without_null_model(data)
        start = coordinates.iterate_at(1.0, 0.0, coef, np.zeros(len(data.groups)))

    deviance = _deviance(data, start.beta @ coordinates.columns + data.offset)
    for _ in range(3):  # a poor first guess overstates the deviance, and so understates the error
        fit = Tracker(coordinates, start, deviance).fit(math.inf)
        start, before = fit.iterate, deviance
        deviance = _deviance(data, start.beta @ coordinates.columns + data.offset)
        if not deviance < 1e-2 * before:
            break
    proposal = propose(coordinates, fit)
    scale = _scale(data, proposal)
    if scale is None:
        error = explain(proposal)
        proposal = propose_precisely(coordinates, math.inf, fit, deviance)
        scale = _scale(data, proposal)
        if scale is None:
            raise error
    point = proposal.point
    return NullModel(point.intercept, point.coef, deviance, _lambda_max(coordinates, proposal), fit, scale)


def _scale(data: Data, null: Proposal) -> float | None:
    """A lower bound on the null model's objective less the saturated loss; None if undecided.

    If the null model fits y to rounding, that is about zero, and the family's unit stands in.
    """
    with evaluating(data, null.bits) as evaluator:
        lams, saturated = np.array([math.inf]), evaluator.saturated()
        least = float_below(evaluator.lower(lams, [null.point], null.witness[None])[0] - saturated)
        most = float_above(evaluator.upper(lams, [null.point])[0] - saturated)
    unit = data.family.unit(data.statistic)
    negligible = min(_EXACT_FIT * (unit + _size_of_terms(data, null)), 1e-12 * unit)
    if least > negligible:
        return least if least >= 0.999 * most or (null.bits and most < math.inf) else None
    return unit if least > -math.inf and most <= negligible * (1e3 if null.bits else 1) else None


def _size_of_terms(data: Data, null: Proposal) -> float:
    """The squared size of the terms of eta, in the units of the loss. Their rounding limits the fit."""
    used = np.flatnonzero(null.point.coef)
    terms = abs(null.point.intercept) + np.abs(data.X[:, used]) @ np.abs(null.point.coef[used])
    curvature = data.family.curvature(null.witness.astype(float), data.statistic)
    return (data.v * curvature) @ (terms + np.abs(data.offset)) ** 2


def _lambda_max(coordinates: Coordinates, null: Proposal) -> float:
    data = coordinates.data
    constant = data.intercept and np.ptp(data.y) == 0 and np.ptp(data.offset) == 0
    if constant or coordinates.n_flat == len(data.y):
        return 0.0
    g = coordinates.columns @ (data.v * null.witness.astype(float))
    return float((coordinates.groups.norms(g) / coordinates.weights).max(initial=0.0) * _ROUND_UP)


def _without_null_model(data: Data) -> NullModel:
    coef = negative_eta(data, np.flatnonzero(~data.roles(1).fixed))
    if coef is None:
        raise empty_domain_error(data)
    unit = data.family.unit(data.statistic)
    return NullModel(0.0, coef, unit, math.inf, None, unit)
