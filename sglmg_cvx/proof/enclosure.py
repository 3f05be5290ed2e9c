"""From a tiny duality gap to balls that hold every optimum. docs/enclosures.md has the argument.

A star marks a quantity at an optimum. The point, the multipliers and the witness are untrusted, and a
step that cannot be decided leaves a ball that is not finite.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.model.data import Data
from sglmg_cvx.model.elementary import sqrt
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.scalars import midpoints, to_arb
from sglmg_cvx.proof.bounds import Evaluator, Point, evaluating
from sglmg_cvx.proof.elimination import outside_every_dependence, spanning_columns
from sglmg_cvx.proof.linear_system import rounded_outward, solution_bounds


@dataclass(frozen=True, eq=False)
class OptimalSet:
    """What holds at every optimum. If `coef` and `intercept` are all finite, there is only one."""

    objective: arb
    eta: Array
    intercept: arb
    coef: Array  # exactly zero where that is proved
    zero_groups: Array  # a mask: W_j = 0
    nonzero_groups: Array  # a mask: W_j != 0, counting the parts of identical groups as the first one's


def enclose_optima(data: Data, lam: float, point: Point, t: Array, witness: Array, bits: int) -> OptimalSet:
    """`t` guesses ||W_j|| / (lam d_j) for every group. The point must be made of exact numbers."""
    roles, lams = data.roles(lam), np.array([lam])
    with evaluating(data, bits) as evaluator:
        # 1. Weak duality bounds the objective. If the bounds are finite, an optimum exists.
        lower, upper = evaluator.lower(lams, [point], witness[None])[0], evaluator.upper(lams, [point])[0]
        gap = (upper - lower).abs_upper()
        gap = arb(2) ** (-4 * bits) if gap.is_zero() else gap
        guess = to_arb(np.append(point.coef, point.intercept))  # the intercept rides along as a last column

        # 2. The gap bounds each row's Bregman divergence, and each ridge_k (beta_k - beta*_k)^2 / 2.
        eta, r = _bracket_rows(evaluator, _eta(evaluator, guess), gap)
        ridged = np.flatnonzero(data.ridge > 0)
        beta = guess.copy()
        beta[ridged] += sqrt(2 * gap / to_arb(data.ridge[ridged])) * arb(0, 1)

        # 3. A group with ||g*[N_j]|| < lam d_j is zero, and so is a column that is only in such groups.
        g = (evaluator.weighted(ArbBalls(r[None])) @ ArbBalls(data.X)).to_arb()[0] / evaluator.total_weight
        g[ridged] -= beta[ridged] * data.ridge[ridged]
        first = roles.groups.representatives(roles.weights)
        slack = _is_slack(g, roles.groups, first, to_arb(roles.weights) * arb(lam))
        kept = np.flatnonzero(~slack & (first == np.arange(len(first))))
        groups, t = roles.groups.take(kept), to_arb(t[roles.ids[kept]])
        # A penalised column that the intercept can stand in for is zero too: moving it there costs less.
        idle = (data.X[0] * data.intercept == data.X).all(axis=0)
        held = groups.covered() & ~idle
        beta[:-1][~(roles.free | held)] = arb(0)

        # 4. What is left of beta* solves a linear system whose right side is eta*.
        flat = np.append(roles.free & (data.ridge == 0), data.intercept)
        tied = held & (data.ridge == 0)
        z = ArbBalls(t[None]).sums(groups.incidence.T.tocsr()).to_arb()[0]
        found = _solve(evaluator, eta, beta, flat, groups.keeping(tied), g, z)
        if found is None and tied.any():
            flat[:-1] |= tied
            found = _solve(evaluator, eta, beta, flat, groups.take(kept[:0]), g, z)
        beta = np.where(flat, to_arb(np.nan), beta) if found is None else found
        if all(value.is_finite() for value in beta):  # this also serves rows where the loss is nearly flat
            pairs = zip(eta, _eta(evaluator, beta), strict=True)
            eta = np.array([a if a.is_finite() and a.rad() < b.rad() else b for a, b in pairs], dtype=object)

        # 5. The multipliers solve E't* = beta* / g*, and a group with t*_j > 0 is nonzero.
        zero_groups = (data.group_weights > 0) & ((lam > 0) | np.isinf(data.group_weights))
        zero_groups[roles.ids[~slack]] = False
        nonzero_groups = np.zeros(len(data.groups), dtype=bool)
        nonzero_groups[roles.ids[kept]] = _is_active(groups.keeping(held), t, beta[:-1] / g - z)
        return OptimalSet(lower.union(upper), eta, beta[-1], beta[:-1], zero_groups, nonzero_groups)


def _eta(evaluator: Evaluator, beta: Array) -> Array:
    columns = np.flatnonzero([not value.is_zero() for value in beta[:-1]])
    return evaluator.eta(beta[-1:], beta[None, columns], columns).to_arb()[0]


def _bracket_rows(evaluator: Evaluator, eta: Array, gap: arb) -> tuple[Array, Array]:
    """Balls that hold eta* and r*, from the point's eta.

    If loss'' <= L wherever the residual is within delta of r, then an r* that is further away has a Bregman
    divergence of at least delta^2 / (2 L). The gap allows only gap / v_i.
    """
    family, y, w = evaluator.data.family, evaluator.y, evaluator.data.sample_weight
    allowance = to_arb(np.ones(len(y)) if w is None else w) ** -1 * (2 * gap * evaluator.total_weight)
    r = family.residual(eta, y)
    rough = ArbBalls(to_arb(family.curvature(r, y)) * allowance).magnitude().to_arb()
    delta = midpoints(2 * (sqrt(rough) + allowance))
    reach = delta * arb(0, 1)
    curvature = to_arb(family.curvature(r + reach, y))
    proved = (delta * delta > curvature * allowance) & np.array([x.is_finite() for x in curvature * delta])
    reach = np.where(proved, reach, to_arb(np.nan))
    return eta + reach / curvature, r + reach


def _is_slack(g: Array, groups: Groups, first: Array, bounds: Array) -> Array:
    """Where ||g[N_j]|| < bounds[j] is proved. Identical groups share one sum."""
    distinct, place = np.unique(first, return_inverse=True)
    squares = ArbBalls((g * g)[None]).sums(groups.take(distinct).incidence).to_arb()[0, place]
    return (squares < bounds * bounds) & np.array([x.is_finite() for x in squares], dtype=bool)


def _solve(
    evaluator: Evaluator, eta: Array, beta: Array, loose: Array, groups: Groups, g: Array, z: Array
) -> Array | None:
    """beta*: unknown on the `loose` columns, g* E't* on those of `groups`, and in `beta` elsewhere.

    With B a basis of the groups' indicator vectors, E't* = z + B c for some c. The corrections solve
    [X_loose, X diag(g*) B] (beta*_loose - beta_loose, c) = eta* - eta(beta).
    """
    X, loose, tied = evaluator.data.X, np.flatnonzero(loose), np.flatnonzero(groups.covered())
    beta = beta.copy()
    beta[tied] = g[tied] * z[tied]
    columns = np.where(loose < X.shape[1], X.take(loose, axis=1, mode="clip"), 1.0)
    indicators = groups.incidence[:, tied].toarray().T
    pivots, basis = spanning_columns(columns), indicators[:, spanning_columns(indicators)]
    alone = outside_every_dependence(columns)[pivots]
    pushed = (FloatBalls(X[:, tied]) * rounded_outward(g[tied])) @ FloatBalls(basis)
    exact = columns[:, pivots]
    matrix = FloatBalls(np.hstack([exact, pushed.mid]), np.hstack([exact * 0.0, np.asarray(pushed.rad)]))
    corrections = solution_bounds(matrix, eta - _eta(evaluator, beta))
    if corrections is None:
        return None
    c = ArbBalls(corrections[None, len(pivots) :])
    beta[tied] += g[tied] * c.sums(Groups.from_pairs(*basis.nonzero(), *basis.shape).incidence).to_arb()[0]
    # A loose column is determined only if it takes part in no dependence.
    shifts = to_arb(np.full(len(loose), np.nan))
    shifts[pivots[alone]] = corrections[: len(pivots)][alone]
    beta[loose] += shifts
    return beta


def _is_active(groups: Groups, t: Array, mismatch: Array) -> Array:
    """Where t*_j > 0 is proved, given E'(t* - t) = mismatch on the columns where that is finite."""
    rows = np.flatnonzero(groups.covered() & np.array([value.is_finite() for value in mismatch]))
    indicators = groups.incidence[:, rows].toarray().T
    pivots, active = spanning_columns(indicators), np.zeros(len(groups), dtype=bool)
    corrections = solution_bounds(FloatBalls(indicators[:, pivots]), mismatch[rows])
    if corrections is not None:
        active[pivots] = outside_every_dependence(indicators)[pivots] & (t[pivots] + corrections > 0)
    return active
