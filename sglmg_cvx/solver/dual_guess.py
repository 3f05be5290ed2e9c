"""From a witness to all that the lower bound needs. None of it is trusted."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from flint import arb, ctx
from numpy import ndarray as Array
from scipy.sparse.linalg import LinearOperator, cg

from sglmg_cvx.model.arithmetic import Balls, rough
from sglmg_cvx.model.data import Data, Point
from sglmg_cvx.model.groups import group_lengths
from sglmg_cvx.model.losses.contract import Hessian, Loss
from sglmg_cvx.proof.balls.float_balls import FloatBalls, U
from sglmg_cvx.proof.balls.scalars import to_arb
from sglmg_cvx.proof.dual import DualGuess
from sglmg_cvx.proof.elimination import first_rows, spanning_columns
from sglmg_cvx.proof.orthogonal import Basis
from sglmg_cvx.solver.flat_basis import plainly_independent

_STEP_OVER_ROUNDING = 2.0**14  # tangents this far apart differ by much more than their rounding
_ROUNDINGS_OF_G = 8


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
    coef, ridges = np.array([point.coef for point in points]), penalty.ridge if ridges is None else ridges
    spanned, terms = penalty.flat_columns(lams[0]), None

    # 1. The dual variables of the column terms, and the columns on which the gradient must vanish.
    if penalty.has_kinks or ridges.any():
        r = loss.residual_of(witnesses if kind is FloatBalls else witness)
        g = data.design.transposed_times(loss.weighted(r)) / loss.total_weight(r)
        g = g if kind is FloatBalls else g.mid
        spanned = _stationary_columns(data, kind, lams[0], coef, g)
        terms = _column_terms(data, kind, lams, points, g, ridges)

    # 2. A basis of those columns, and a witness that is nearly orthogonal to it.
    columns = data.with_intercept(spanned)
    independent = np.ones(columns.shape[1], dtype=bool)
    if len(spanned) and not plainly_independent(columns, loss.invariant_parts):
        # The solver gives a dependent column an exact zero, so the others make a good basis.
        used = np.append(independent[: int(data.intercept)], (~(coef[:, spanned] == 0)).any(axis=0))
        independent = np.isin(np.arange(len(used)), spanning_columns(columns, used, loss.invariant_parts))
        columns = columns[:, independent]
    # A witness with more digits than a float's is feasible to nearly all of them.
    most_shrinking = min(arb(1), _rounding(kind) * arb(2) ** 150) if witnesses.dtype == object else 1.0
    if loss.has_conjugate:
        guessed = nearly_orthogonal(witness, columns, loss.weights, loss.room(rough(witness)))
    else:
        guessed = _tangent_points(loss, witness, columns, _sensitivity(data, lams, points), most_shrinking)
    return DualGuess(spanned, independent, *guessed, terms, most_shrinking)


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


def _sensitivity(data: Data, lams: Array, points: Sequence[Point]) -> Array:
    """How far a change of r, of root mean square 1, can move an active ||g[N_j]|| / (lam d_j)."""
    if not 0 < lams[0] < np.inf:
        return np.zeros(len(lams))
    penalty = data.penalty
    sizes = np.sqrt(penalty.groups.sums(data.design.squares(data.v) * ~penalty.unpenalized)) / penalty.weights
    return (
        np.array([sizes[x.groups].max(initial=0.0, where=penalty.weights[x.groups] > 0) for x in points])
        / lams
    )


def _tangent_points(
    loss: Loss, eta: Balls, columns: Array, sensitivity: Array, most_shrinking: float | arb
) -> tuple[Array, Array, Array]:
    """The whitening, the corners of a small simplex about each eta, and its size.

    Its edges are orthonormal under the Hessian, so that each changes the overlap with one column only.
    """
    (count, _), size, rounding = eta.shape, columns.shape[1], _rounding(type(eta))
    hessians = [loss.hessian(row) for row in rough(eta)]
    blurred = loss.residual(eta.widened(eta.magnitude() * rounding + rounding * rounding))
    blurred = blurred.widened(blurred * rounding)  # at a round eta, the residual may have come out exact

    # The proof's own shrinking of r costs a share of the whole loss, and this one a share of the penalty.
    if isinstance(blurred, FloatBalls):
        shares = (4 if size else 1.5) * np.sqrt(np.square(np.asarray(blurred.rad)) @ loss.v) * sensitivity
        moves = [
            _lowering(h, loss.v * r * s) if s > 1e-13 else 0 * r
            for h, r, s in zip(hessians, blurred.mid, shares, strict=True)
        ]
        eta = eta + np.array(moves)
    if size == 0:
        return np.zeros((count, 0, 0)), eta.mid[:, None, :], np.ones(count)
    centred = columns
    if (parts := loss.invariant_parts) is not None:
        centred = columns - columns[first_rows(parts)]
    whitening = np.array([_under_hessian(hessian, centred) for hessian in hessians]) / np.sqrt(
        loss.total_weight(0.0)
    )
    edges = whitening.mT @ centred.T

    # The simplex must hold the eta at which the overlap is zero, and dwarf the rounding of the residuals.
    if (spare := loss.level_tangent(eta)[0]) is not None:
        blurred = blurred.widened(spare * eta.of(most_shrinking))
    overlap = Basis(columns, loss.weights, whitening).overlap(blurred[:, None, :])[:, 0, :]
    reach = overlap.magnitude() * 8.0 + (overlap - overlap.mid).magnitude() * _STEP_OVER_ROUNDING
    step = (reach * (size + 1.0)).mid.max(axis=1)
    corners = np.concatenate([np.zeros_like(edges[:, :1]), edges], axis=1)
    corners -= corners.mean(axis=1, keepdims=True)
    return whitening, (eta[:, None, :] + eta.of(corners) * step[:, None, None]).mid, step


def _rounding(kind: type[Balls]) -> float | arb:
    return U if kind is FloatBalls else arb(2) ** -ctx.prec


def _lowering(hessian: Hessian, change: Array) -> Array:
    """About the move of eta that takes this much off v r."""
    shape, diagonal = (len(change),) * 2, hessian.diagonal
    product = LinearOperator(shape, lambda x: hessian.times(x[None])[0], dtype=float)
    return cg(
        product, change, rtol=1e-3, maxiter=20, M=LinearOperator(shape, lambda x: x / diagonal, dtype=float)
    )[0]


def _under_hessian(hessian: Hessian, columns: Array) -> Array:
    """T that makes the columns orthonormal under the Hessian: first under its diagonal, which is stable."""
    first = _whitening(np.sqrt(hessian.diagonal)[None, :, None] * columns)[0]
    try:
        second = np.linalg.inv(np.linalg.cholesky(hessian.gram((columns @ first).T))).T
    except np.linalg.LinAlgError:
        return first
    return first @ second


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
    # In a finite box, a tiny g costs little as it is. Removing it could push a residual out of its domain.
    widths = penalty.upper[columns] - penalty.lower[columns]
    boxed = np.abs(rough(g)) * widths < 1e-14 * loss.unit
    return columns[~(pressed | boxed).all(axis=0)]


def _column_terms(
    data: Data, kind: type[Balls], lams: Array, points: Sequence[Point], g: Array, ridges: Array
) -> Array:
    """The subgradient a of the column terms at the points. The norm must bear the rest of g."""
    penalty, coef = data.penalty, np.array([point.coef for point in points])
    borne = np.array([_borne_by_norm(data, lam, point) for lam, point in zip(lams, points, strict=True)])
    wanted, terms = kind(g - borne).mid, (kind(coef) * ridges).mid
    # Where the ridge term outweighs the norm, the rounding of the coefficient would swamp the norm's share.
    outweighs = np.abs(rough(terms)) > np.abs(rough(borne))
    if penalty.has_kinks:
        kink = (kind(np.where(lams < np.inf, lams, 0.0)[:, None]) * data.roles(lams[0]).l1_weights).mid
        low = np.where(coef == penalty.lower, -np.inf, np.where(coef > 0, kink, -kink))
        high = np.where(coef == penalty.upper, np.inf, np.where(coef < 0, -kink, kink))
        terms = kind(terms + np.minimum(np.maximum(kind(wanted - terms).mid, low), high)).mid
    return np.where(outweighs, wanted, terms)


def _borne_by_norm(data: Data, lam: float, point: Point) -> Array:
    """The norm's subgradient lam d_j W_jk / ||W_j|| on the active groups, and 0 elsewhere."""
    groups, parts = data.penalty.groups.take(point.groups), point.parts
    borne = np.zeros(len(point.coef), dtype=np.result_type(float, parts.dtype))
    if 0 < lam < np.inf and len(parts):
        if parts.dtype == object:
            lengths = np.add.reduceat(to_arb(parts) * to_arb(parts), groups.starts[:-1]) ** 0.5
        else:
            lengths = group_lengths(groups, parts)
        borne[groups.members] = parts * (data.penalty.weights[point.groups] / lengths)[groups.owners] * lam
    return borne


def with_room_for_rounding(data: Data, lam: float, point: Point, r: Array) -> Array:
    """A residual whose gradient on the active columns of large scale is a few roundings short of its limit.

    Otherwise the proof shrinks all of r for the sake of those roundings, which costs far more. With no
    such column, it is r itself.
    """
    loss, penalty, roles, coef = data.loss, data.penalty, data.roles(lam), point.coef
    noise = _ROUNDINGS_OF_G * U * np.sqrt(data.design.squares(loss.v) * (loss.v @ r**2))
    inside = (coef != 0) & (penalty.lower < coef) & (coef < penalty.upper)
    large = np.flatnonzero(inside & roles.penalized & (noise > 1e-14 * lam * roles.price))
    if not 0 < len(large) < len(r) / 2:
        return r
    columns = data.with_intercept(np.append(penalty.flat_columns(lam), large))
    g = ((loss.weighted(FloatBalls(r[None])) @ columns) / loss.total_weight(0.0)).mid[0]
    terms = penalty.ridge * coef + np.sign(coef) * (lam * roles.l1_weights - noise)
    wanted = np.append(np.zeros(len(g) - len(large)), (_borne_by_norm(data, lam, point) + terms)[large])
    reach = np.sqrt(np.maximum(loss.room(r), 0) / loss.v)
    system = columns.T * (loss.v * reach)
    sizes = np.linalg.norm(system, axis=1) + np.finfo(float).tiny
    return r + reach * np.linalg.lstsq(system / sizes[:, None], (wanted - g) / sizes)[0]
