"""The null model: the fit on the intercept, the unpenalised columns and the groups of weight zero."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.data import Data, Point
from sglmg_cvx.proof.balls.scalars import float_above, float_below
from sglmg_cvx.proof.certificate import arithmetic
from sglmg_cvx.proof.primal import upper_bound
from sglmg_cvx.solver import settings
from sglmg_cvx.solver.existence import empty_domain_error, negative_eta
from sglmg_cvx.solver.newton.continuation import Continuation, Fit
from sglmg_cvx.solver.newton.coordinates import Coordinates, Iterate
from sglmg_cvx.solver.proposal import Proposal, propose, propose_precisely
from sglmg_cvx.solver.proving import lower_from


@dataclass(frozen=True, eq=False)
class NullModel:
    """If the family's domain holds no null model, `lambda_max` is infinite and `coef` is merely feasible."""

    intercept: float
    coef: Array
    deviance: float  # about the loss less the saturated loss; it sizes Newton's errors
    lambda_max: float
    fit: Fit | None
    scale: float  # the unit of relative gaps


def fit_null(coordinates: Coordinates, explain: Callable[[Proposal], Exception]) -> NullModel:
    """`explain` gives the error to raise if no minimiser is proved to exist."""
    data = coordinates.data
    if not data.loss.unit > settings.SMALLEST_LOSS_UNIT:
        raise InputError("y varies too little: the squares of its differences underflow float64. Rescale y.")

    # 1. Find a start inside the domain.
    start = Iterate(_first_guess(coordinates), np.zeros(len(coordinates.weights)))
    if data.loss.needs_negative_eta and not (start.beta @ coordinates.columns + data.offset < 0).all():
        coef = negative_eta(data, np.flatnonzero(data.roles(math.inf).free))
        if coef is None:
            return _without_null_model(data)
        start = coordinates.iterate_at(1.0, 0.0, coef, np.zeros(len(data.penalty.groups)))

    # 2. Fit it, prove that it exists, and measure it.
    fit = Continuation(coordinates, start).fit(math.inf)
    proposal = propose(coordinates, fit)
    scale = _scale(data, proposal)
    if scale is None:
        error = explain(proposal)
        proposal = propose_precisely(coordinates, math.inf, fit)
        scale = _scale(data, proposal)
        if scale is None:
            raise error
    point, deviance = proposal.point, Continuation(coordinates, fit.iterate).newton.scale
    fits_exactly = (
        scale == data.loss.unit and data.loss.deviance(data.eta(point.intercept, point.coef)) < 1e-12 * scale
    )
    lambda_max = 0.0 if fits_exactly else _lambda_max(coordinates, proposal)  # it would be mere rounding
    return NullModel(point.intercept, point.coef, deviance, lambda_max, fit, scale)


def _first_guess(coordinates: Coordinates) -> Array:
    """The best of a few ways to make eta about constant. Its deviance may be infinite."""
    data, basis = coordinates.data, coordinates.basis
    targets = [data.loss.start - data.offset]
    if data.offset.any() or not data.intercept:
        targets += [data.loss.start - data.offset.max(), np.zeros(len(data.offset))]
    guesses = [basis @ (data.v * target) for target in targets]
    best = min(guesses, key=lambda guess: data.loss.deviance(guess @ basis + data.offset))
    return np.concatenate([best, np.zeros(len(coordinates.rest))])


def _without_null_model(data: Data) -> NullModel:
    coef = negative_eta(data, np.flatnonzero(~data.roles(1).fixed))
    if coef is None:
        raise empty_domain_error(data)
    return NullModel(0.0, coef, data.loss.unit, math.inf, None, data.loss.unit)


def _scale(data: Data, null: Proposal) -> float | None:
    """A lower bound on the null model's objective less the saturated loss; None if undecided.

    If the null model fits y to rounding, that is about zero, and the loss's unit stands in. In float64, the
    answer must be plain from both bounds. With more bits, the witness has more digits than the point.
    """
    with arithmetic(null.bits) as kind:
        lams, saturated = np.array([math.inf]), data.loss.infimum(kind(0.0)).to_arb()[()]
        least = float_below(lower_from(data, kind, lams, [null.point], null.witness[None])[0] - saturated)
        most = float_above(upper_bound(data, kind, lams, [null.point])[0] - saturated)
    unit = data.loss.unit
    negligible = 1e-12 * unit
    if least <= negligible:
        negligible = min(negligible, settings.EXACT_FIT * (unit + _size_of_terms(data, null.point)))
    if least > negligible:
        return least if least >= 0.999 * most or (null.bits and most < math.inf) else None
    return unit if least > -math.inf and most <= negligible * (1e3 if null.bits else 1) else None


def _size_of_terms(data: Data, point: Point) -> float:
    """The squared size of the terms of eta, in the units of the loss. Their rounding limits the fit."""
    used = np.flatnonzero(point.coef)
    terms = abs(point.intercept) + abs(data.design.take(used).matrix) @ np.abs(point.coef[used])
    return (
        data.loss.hessian(data.eta(point.intercept, point.coef)).diagonal @ (terms + np.abs(data.offset)) ** 2
    )


def _lambda_max(coordinates: Coordinates, null: Proposal) -> float:
    data, groups, weights = coordinates.data, coordinates.groups, coordinates.weights
    constant = data.intercept and np.ptp(data.loss.y) == 0 and np.ptp(data.offset) == 0
    if constant or coordinates.n_flat == len(data.offset):
        return 0.0
    r = data.loss.residual_of(null.witness.astype(float))
    g = coordinates.columns @ (data.v * r)
    sizes = np.abs(g[coordinates.n_flat :])
    # A column that the flat ones span is exactly zero if it is stored. If not, its gradient is rounding.
    noise = 0.0
    if not isinstance(coordinates.columns, np.ndarray):
        noise = np.sqrt(data.design.squares(data.v)[coordinates.rest]) * np.sqrt(data.v @ r**2)
    if (sizes <= settings.ROUNDING * noise).all():
        return 0.0
    unit = sizes.max()  # so that no square underflows
    g, largest = g / unit, 0.0
    if coordinates.terms is None:
        largest = (groups.norms(g) / weights).max(initial=0.0)
    else:
        l1_weights, lower, upper = coordinates.terms
        g = np.abs(g) * np.where(g > 0, upper > 0, lower < 0)

        # A free column with an l1 term enters by itself.
        alone = np.flatnonzero(l1_weights[: coordinates.n_free])
        largest = (g[alone] / l1_weights[alone]).max(initial=0.0)

        # A group enters at the root of ||(|g| - lam c)_+|| - lam d. That is convex and falling in lam, so
        # Newton's steps rise to the last root and never pass it.
        for _ in range(settings.MOST_STEPS):
            left = np.maximum(g - largest * l1_weights, 0.0)
            norms = groups.norms(left)
            slopes = weights + groups.sums(left * l1_weights) / np.where(norms > 0, norms, 1.0)
            step = ((norms - largest * weights) / slopes).max(initial=0.0)
            if not step > settings.ROUNDING * largest:
                break
            largest += step
    return float(largest * unit * (1 + settings.LAMBDA_MAX_MARGIN))
