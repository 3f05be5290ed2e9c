"""From a witness to all that the lower bound needs. None of it is trusted."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from flint import arb, ctx
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Balls, rough
from sglmg_cvx.model.data import Data, Point
from sglmg_cvx.model.groups import group_lengths
from sglmg_cvx.model.losses.contract import Loss
from sglmg_cvx.proof.balls.float_balls import FloatBalls, U
from sglmg_cvx.proof.dual import DualGuess
from sglmg_cvx.proof.elimination import first_rows, spanning_columns
from sglmg_cvx.proof.orthogonal import Basis

_STEP_OVER_ROUNDING = 2.0**14  # tangents this far apart differ by much more than their rounding


def guess_dual(
    data: Data,
    kind: type[Balls],
    lams: Array,
    points: Sequence[Point],
    witnesses: Array,
    ridges: Array | None = None,
) -> DualGuess:
    """For lams of one regime. With bounds on columns that cost nothing, it must be for one lam."""
    loss, penalty, witness = data.loss, data.penalty, kind(witnesses)
    coef, g = np.array([point.coef for point in points]), None
    if penalty.has_kinks:
        r = loss.residual_of(witness)
        g = (data.design.transposed_times(loss.weighted(r)) / loss.total_weight(r)).mid

    spanned = (
        penalty.flat_columns(lams[0]) if g is None else _stationary_columns(data, kind, lams[0], coef, g)
    )
    columns = data.with_intercept(spanned)
    independent = np.ones(columns.shape[1], dtype=bool)
    if len(spanned):  # the solver gives a dependent column an exact zero, so the others make a good basis
        used = np.append(independent[: int(data.intercept)], (~(coef[:, spanned] == 0)).any(axis=0))
        independent = np.isin(np.arange(len(used)), spanning_columns(columns, used, loss.invariant_parts))
        columns = columns[:, independent]
    if loss.has_conjugate:
        guessed = nearly_orthogonal(witness, columns, loss.weights, loss.room(rough(witness)))
    else:
        guessed = _tangent_points(loss, witness, columns)

    terms = None
    if penalty.ridge.any() or g is not None:
        terms = (kind(coef) * (penalty.ridge if ridges is None else ridges)).mid
    if g is not None:
        terms = kind(terms + _at_kinks(data, kind, lams, points, g - terms)).mid
    return DualGuess(spanned, independent, *guessed, terms)


def _whitening(scaled: Array) -> Array:
    """For each matrix, T such that its columns times T are about orthonormal."""
    count, n, size = scaled.shape
    if size == 1:
        return 1 / np.sqrt(scaled.mT @ scaled) if 1e-150 < np.abs(scaled).max() < 1e150 else _by_qr(scaled)
    return _by_qr(scaled) if 0 < size <= n else np.zeros((count, size, size))


def _by_qr(scaled: Array) -> Array:
    triangles = np.linalg.qr(scaled, mode="r")
    usable = np.isfinite(triangles).all(axis=(1, 2)) & np.diagonal(triangles, axis1=1, axis2=2).all(axis=1)
    return np.linalg.inv(np.where(usable.reshape(-1, 1, 1), triangles, np.eye(scaled.shape[2])))


def nearly_orthogonal(
    r: Balls, columns: Array, weights: Array | None, room: Array
) -> tuple[Array, Array, Array]:
    """The whitening, the residuals less their overlap with the columns, and the directions that moved them.

    An entry moves in proportion to its room, which keeps it inside the conjugate's domain.
    """
    room = np.maximum(room, 0) / np.max(room, axis=1, keepdims=True)
    whitening = _whitening(np.sqrt(room if weights is None else room * weights)[:, :, None] * columns)
    directions = (whitening.mT @ columns.T) * room[:, None, :]
    if columns.size == 0:
        return whitening, r.mid, directions
    overlap = Basis(columns, weights, whitening).overlap(r[:, None, :]).mid
    step = overlap @ directions if isinstance(r, FloatBalls) else (r.of(overlap) @ directions).mid
    return whitening, r.of(r.mid - step[:, 0, :]).mid, directions


def _tangent_points(loss: Loss, eta: Balls, columns: Array) -> tuple[Array, Array, Array]:
    """The whitening, the corners of a small simplex about each eta, and its size.

    Its edges are orthonormal under the Hessian, so that each changes the overlap with one column only.
    """
    (count, _), size = eta.shape, columns.shape[1]
    if size == 0:
        return np.zeros((count, 0, 0)), eta.mid[:, None, :], np.ones(count)
    centred = columns
    if (parts := loss.invariant_parts) is not None:
        centred = columns - columns[first_rows(parts)]
    whitening = np.array([_under_hessian(loss, row, centred) for row in rough(eta)])
    edges = whitening.mT @ centred.T

    # The simplex must hold the eta at which the overlap is zero, and dwarf the rounding of the residuals.
    rounding = _rounding(type(eta))
    blurred = loss.residual(eta.widened(eta.magnitude() * rounding + rounding * rounding))
    overlap = Basis(columns, loss.weights, whitening).overlap(blurred[:, None, :])[:, 0, :]
    reach = overlap.magnitude() * 8.0 + (overlap - overlap.mid).magnitude() * _STEP_OVER_ROUNDING
    step = (reach * (size + 1.0)).mid.max(axis=1)
    corners = np.concatenate([np.zeros_like(edges[:, :1]), edges], axis=1)
    corners -= corners.mean(axis=1, keepdims=True)
    return whitening, (eta[:, None, :] + eta.of(corners) * step[:, None, None]).mid, step


def _rounding(kind: type[Balls]) -> float | arb:
    return U if kind is FloatBalls else arb(2) ** -ctx.prec


def _under_hessian(loss: Loss, eta: Array, columns: Array) -> Array:
    """T that makes the columns orthonormal under the Hessian: first under its diagonal, which is stable."""
    hessian = loss.hessian(eta)
    first = _whitening(np.sqrt(hessian.diagonal)[None, :, None] * columns)[0]
    try:
        second = np.linalg.inv(np.linalg.cholesky(hessian.gram((columns @ first).T))).T
    except np.linalg.LinAlgError:
        return first
    return first @ second / np.sqrt(loss.total_weight(0.0))


def _stationary_columns(data: Data, kind: type[Balls], lam: float, coef: Array, g: Array) -> Array:
    """The columns that cost nothing, but for those that the gradient presses against a bound."""
    loss, penalty = data.loss, data.penalty
    columns = penalty.costless_columns(lam)
    if not penalty.bounded[columns].any():
        return columns
    typical = np.sqrt(
        np.nan_to_num(loss.v @ loss.residual(loss.start) ** 2) * data.design.squares(loss.v)[columns]
    )
    noise = typical * (64 * U if kind is FloatBalls else 2.0 ** -min(ctx.prec // 3, 1000))
    coef, g = coef[:, columns], g[:, columns]
    pressed = ((coef == penalty.upper[columns]) & (g > noise)) | (
        (coef == penalty.lower[columns]) & (g < -noise)
    )
    return columns[~pressed.all(axis=0)]


def _at_kinks(data: Data, kind: type[Balls], lams: Array, points: Sequence[Point], g: Array) -> Array:
    """The subgradient of the l1 term and the bounds that leaves the least of g for the norm to bear."""
    penalty, roles = data.penalty, data.roles(lams[0])
    coef = np.array([point.coef for point in points])
    kink = (kind(np.where(lams < np.inf, lams, 0.0)[:, None]) * roles.l1_weights).mid
    at_lower, at_upper = coef == penalty.lower, coef == penalty.upper
    low = np.where(at_lower, -np.inf, np.where(coef > 0, kink, -kink))
    high = np.where(at_upper, np.inf, np.where(coef < 0, -kink, kink))

    # At a bound other than zero, the norm still bears lam d_j W_jk / ||W_j||.
    borne = np.zeros(coef.shape, dtype=np.result_type(g, *{point.parts.dtype for point in points}))
    for i in np.flatnonzero(((at_lower | at_upper) & ~(coef == 0) & roles.penalized).any(axis=1)).tolist():
        groups, parts = penalty.groups.take(points[i].groups), points[i].parts
        if parts.dtype == object:
            lengths = np.add.reduceat(parts * parts, groups.starts[:-1]) ** 0.5
        else:
            lengths = group_lengths(groups, parts)
        borne[i, groups.members] = (
            parts * (penalty.weights[points[i].groups] / lengths)[groups.owners] * lams[i]
        )
    return np.minimum(np.maximum(kind(g - borne).mid, low), high)
