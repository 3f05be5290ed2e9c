"""From a tiny duality gap to balls that hold every optimum. docs/enclosures.md has the argument.

A star marks a quantity at an optimum, and r is the residual. The guess is untrusted, and a step that cannot
be decided leaves a ball that is not finite.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from flint import arb, ctx
from numpy import ndarray as Array

from sglmg_cvx.model.data import Data, Point
from sglmg_cvx.model.elementary import maximum, minimum, sqrt
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.scalars import to_arb
from sglmg_cvx.proof.certificate import require_ordered
from sglmg_cvx.proof.dual import DualGuess, lower_bound
from sglmg_cvx.proof.elimination import outside_every_dependence, pivots, spanning_columns
from sglmg_cvx.proof.linear_system import finite, in_float_balls, solution_bounds
from sglmg_cvx.proof.optimal_fit import OptimalFit
from sglmg_cvx.proof.primal import upper_bound


@dataclass(frozen=True, eq=False)
class Guess:
    """What the solver proposes, in exact numbers."""

    point: Point
    dual: DualGuess
    t: Array  # ||W_j|| / (lam d_j) for every group
    curvature: Array  # the diagonal of the loss's Hessian, in floats


@dataclass(frozen=True, eq=False)
class OptimalSet:
    """What holds at every optimum. If `coef` and `intercept` are all finite, there is only one.

    If the loss ignores a constant across the responses, each flat column's coefficients add up to 0.
    """

    objective: arb
    eta: Array
    intercept: arb
    coef: Array  # exactly zero, or exactly at a bound, where that is proved
    zero_groups: Array  # a mask: W_j = 0
    nonzero_groups: Array  # a mask: W_j != 0, counting the parts of identical groups as the first one's


def enclose_optima(data: Data, lam: float, guess: Guess) -> OptimalSet:
    """It works at the current precision."""
    penalty, roles, lams = data.penalty, data.roles(lam), np.array([lam])
    point = _penalised_parts(data, lam, guess.point)

    # 1. Weak duality bounds the objective. If the bounds are finite, an optimum exists.
    (lower,) = lower_bound(data, ArbBalls, lams, guess.dual)
    (upper,) = upper_bound(data, ArbBalls, lams, [point])
    require_ordered(lower, upper)
    gap = (upper - lower).abs_upper() + arb(2) ** (-4 * ctx.prec)

    # 2. The gap bounds the loss's Bregman divergence, and each ridge_k (beta_k - beta*_k)^2 / 2.
    beta = to_arb(np.append(point.coef, point.intercept))  # the intercept rides along as a last column
    fit = OptimalFit(data.loss, _eta(data, beta), gap, guess.curvature)
    ridged = np.flatnonzero(penalty.ridge > 0)
    beta[ridged] += sqrt(2 * gap / to_arb(penalty.ridge[ridged])) * arb(0, 1)
    g = data.design.transposed_times(fit.weighted(fit.residual)).to_arb()[0]
    g[ridged] -= beta[ridged] * penalty.ridge[ridged]

    # 3. The norm bears u* of g*, and a group with ||u*[N_j]|| < lam d_j is zero.
    u = _norm_share(data, lam, point, g, gap)
    first = roles.groups.representatives(roles.weights)
    slack = _is_slack(u, roles.groups, first, to_arb(roles.weights) * arb(lam))
    kept = np.flatnonzero(~slack & (first == np.arange(len(first))))
    groups, t = roles.groups.take(kept), to_arb(guess.t[roles.ids[kept]])

    # 4. A column is zero outside the kept groups, and the rest of g* may press it to zero or to a bound.
    known = np.where(roles.free | groups.covered(), _pressed(data, lam, g - u), 0.0)
    known[_idle(data, lam, np.flatnonzero(np.isnan(known) & finite(g) & ~(g > 0) & ~(g < 0)))] = 0.0
    beta[:-1] = np.where(np.isnan(known), beta[:-1], to_arb(known))

    # 5. What is left of beta* solves a linear system whose right side is eta*.
    unknown = np.isnan(known) & (penalty.ridge == 0)
    loose, tied = np.append(unknown & roles.free, data.intercept), unknown & roles.penalized
    shiftable = _shiftable(data, lam)
    loose[shiftable[:, 0]] = False  # every optimum can be shifted to agree with the point there
    z = ArbBalls(t[None]).sums(groups.incidence.T.tocsr()).to_arb()[0]
    found = _solve(data, fit, beta, loose, groups.keeping(tied), u, z)
    if found is None and tied.any():
        loose[:-1] |= tied
        found = _solve(data, fit, beta, loose, groups.take(kept[:0]), u, z)
    beta = np.where(loose, to_arb(np.nan), beta) if found is None else found
    beta[shiftable] -= beta[shiftable].sum(axis=1, keepdims=True) / shiftable.shape[1]
    eta = fit.eta
    if finite(beta).all():  # this also serves coupled rows, and rows where the loss is nearly straight
        pairs = zip(eta, _eta(data, beta), strict=True)
        eta = np.array([a if a.is_finite() and a.rad() < b.rad() else b for a, b in pairs], dtype=object)

    # 6. The multipliers solve E't* = beta* / u*, and a group with t*_j > 0 is nonzero.
    zero_groups = (penalty.weights > 0) & ((lam > 0) | np.isinf(penalty.weights))
    zero_groups[roles.ids[~slack]] = False
    nonzero_groups = np.zeros(len(penalty.groups), dtype=bool)
    nonzero_groups[roles.ids[kept]] = _is_active(groups, t, beta[:-1] / u - z)
    return OptimalSet(lower.union(upper), eta, beta[-1], beta[:-1], zero_groups, nonzero_groups)


def _penalised_parts(data: Data, lam: float, point: Point) -> Point:
    """The point with only the parts that the upper bound pays for."""
    groups, roles = data.penalty.groups.take(point.groups), data.roles(lam)
    paid = roles.penalized[groups.members] & np.isin(point.groups, roles.ids)[groups.owners]
    return replace(point, parts=np.where(paid, to_arb(point.parts), arb(0)))


def _eta(data: Data, beta: Array) -> Array:
    columns = np.flatnonzero([not value.is_zero() for value in beta[:-1]])
    return data.eta(0.0, ArbBalls(beta[None, columns]), columns).to_arb()[0] + beta[-1]


def _norm_share(data: Data, lam: float, point: Point, g: Array, gap: arb) -> Array:
    """u* for the split g* = u* + a* that leaves the least to the norm."""
    penalty, roles = data.penalty, data.roles(lam)
    if not penalty.has_kinks:
        return np.where(roles.penalized, g, arb(0))

    # 1. The l1 term takes up to lam c_k, a bound at zero takes all the rest, and another bound may take some.
    kink, u = to_arb(roles.l1_weights) * arb(lam), to_arb(np.zeros(len(g)))
    for excess, bound in ((maximum(g - kink, 0.0), penalty.upper), (minimum(g + kink, 0.0), penalty.lower)):
        u += excess * np.where(np.isinf(bound), arb(1), np.where(bound == 0, arb(0), arb(0.5, 0.5)))

    # 2. The gap bounds lam d_j ||W_j|| - u*'W_j for the point's parts, so u* is nearly parallel to each.
    groups = penalty.groups.take(point.groups)
    squares = ArbBalls((point.parts**2)[None]).range_sums(groups.starts[:-1], groups.starts[1:])
    ratios = to_arb(penalty.weights[point.groups]) * arb(lam) / sqrt(squares.to_arb()[0])
    along = point.parts * ratios[groups.owners] + sqrt(2 * gap * ratios)[groups.owners] * arb(0, 1)
    for k, ball in zip(groups.members, along, strict=True):
        if ball.is_finite() and ball.rad() < u[k].rad():
            u[k] = ball
    return np.where(roles.penalized, u, arb(0))


def _is_slack(u: Array, groups: Groups, first: Array, bounds: Array) -> Array:
    """Where ||u[N_j]|| < bounds[j] is proved. Identical groups share one sum."""
    distinct, place = np.unique(first, return_inverse=True)
    squares = ArbBalls((u * u)[None]).sums(groups.take(distinct).incidence).to_arb()[0, place]
    return (squares < bounds * bounds) & finite(squares)


def _pressed(data: Data, lam: float, a: Array) -> Array:
    """beta*_k, where only 0 or a bound has a subgradient of the l1 term and the bounds in a; else NaN."""
    penalty = data.penalty
    if not penalty.has_kinks:
        return np.full(len(a), np.nan)
    kink, decided = to_arb(data.roles(lam).l1_weights) * arb(lam), finite(a)
    at_zero = ((penalty.upper == 0) | (a < kink)) & ((penalty.lower == 0) | (a > -kink))
    cases = [decided & (a > kink), decided & (a < -kink), decided & at_zero]
    return np.select(cases, [penalty.upper, penalty.lower, 0.0], np.nan)


def _idle(data: Data, lam: float, candidates: Array) -> Array:
    """Those that cost something, and that the flat columns can stand in for at no cost. They are zero."""
    candidates = np.setdiff1d(candidates, data.penalty.costless_columns(lam))
    if len(candidates) == 0:
        return candidates
    flat, parts = data.design.columns(data.penalty.flat_columns(lam)), data.constant_parts
    flat = flat[:, spanning_columns(flat, None, parts)]
    ranks = [
        len(pivots(np.column_stack([flat, column]), parts).columns)
        for column in data.design.columns(candidates).T
    ]
    return candidates[np.equal(ranks, flat.shape[1])]


def _shiftable(data: Data, lam: float) -> Array:
    """For each flat column of X, a row of its K columns, if shifting them together changes nothing."""
    count = data.loss.responses
    flat = data.penalty.flat_columns(lam)
    return (flat if count > 1 and data.loss.invariant_parts is not None else flat[:0]).reshape(-1, count)


def _solve(
    data: Data, fit: OptimalFit, beta: Array, loose: Array, groups: Groups, u: Array, z: Array
) -> Array | None:
    """beta*: unknown on the `loose` columns, u* E't* on those of `groups`, and in `beta` elsewhere.

    With B a basis of the groups' indicator vectors, E't* = z + B c for some c. The corrections solve
    [X_loose, X diag(u*) B] (beta*_loose - beta_loose, c) = eta* - eta(beta), up to what the loss ignores.
    """
    parts, tied = data.loss.invariant_parts, np.flatnonzero(groups.covered())
    beta = beta.copy()
    beta[tied] = u[tied] * z[tied]
    columns = np.hstack(
        [data.design.columns(np.flatnonzero(loose[:-1])), np.ones((len(fit.eta), int(loose[-1])))]
    )
    independent = spanning_columns(columns, None, parts)
    indicators = groups.incidence[:, tied].toarray().T
    basis = indicators[:, spanning_columns(indicators)]
    exact = fit.without_constants(columns[:, independent])
    pushed = (fit.without_constants(data.design.columns(tied)) * in_float_balls(u[tied])) @ basis
    radii = [np.asarray(side.rad) for side in (exact, pushed)]
    matrix = FloatBalls(np.hstack([exact.mid, pushed.mid]), np.hstack(radii))
    corrections = fit.solve(matrix, _eta(data, beta))
    if corrections is None:
        return None
    c = ArbBalls(corrections[None, len(independent) :])
    beta[tied] += u[tied] * c.sums(Groups.from_pairs(*basis.nonzero(), *basis.shape).incidence).to_arb()[0]
    # A loose column is determined only if it takes part in no dependence.
    shifts = to_arb(np.full(columns.shape[1], np.nan))
    shifts[independent] = corrections[: len(independent)]
    beta[loose] += np.where(outside_every_dependence(columns, parts), shifts, to_arb(np.nan))
    return beta


def _is_active(groups: Groups, t: Array, mismatch: Array) -> Array:
    """Where t*_j > 0 is proved, given E'(t* - t) = mismatch on the columns where that is finite."""
    rows = np.flatnonzero(groups.covered() & finite(mismatch))
    indicators = groups.incidence[:, rows].toarray().T
    independent, active = spanning_columns(indicators), np.zeros(len(groups), dtype=bool)
    corrections = solution_bounds(FloatBalls(indicators[:, independent]), mismatch[rows])
    if corrections is not None:
        active[independent] = t[independent] + corrections > 0
    return active & outside_every_dependence(indicators)
