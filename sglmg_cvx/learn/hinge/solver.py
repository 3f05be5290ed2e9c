"""Propose a minimiser of the penalised hinge loss, and have it proved.

Row i pulls on the fit with `m_i` in [0, 1]: 0 beyond its margin, 1 short of it. With `g = X'(v s m)`, the
optimum has `sum(v s m) = 0` and Proposition 1's conditions on g. Clarabel solves the CVXPY model on a
working set of groups, and Newton then solves those conditions for the active groups and the rows on
the margin, which gives exact zeros.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import cvxpy as cp
import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from scipy.linalg import lapack, lstsq

from sglmg_cvx.errors import CertificationError, InputError
from sglmg_cvx.learn.certificates import BoundedFit
from sglmg_cvx.learn.clarabel import found_point
from sglmg_cvx.model.data import Data, Point
from sglmg_cvx.model.design import Dense
from sglmg_cvx.proof.certificate import DEFAULT_BITS
from sglmg_cvx.proof.hinge import Hinge, hinge_scale
from sglmg_cvx.solver.certify import certify
from sglmg_cvx.solver.conic.latent_parts import LatentParts
from sglmg_cvx.solver.dual_guess import with_room_for_rounding
from sglmg_cvx.solver.proving import certify_point

FIRST_WORKING_SET = 50
NEWTON_STEPS = 4
FULL_PRECISION = 1e-11
LARGE_SHIFT = 1e3  # a mean of this many spreads starts to cost digits
# Where Clarabel leaves it unclear whether a group is active, each of these rules gets a turn.
LENIENCIES = (1.0, 1e-3, 1e3, 1e6)
# The proof needs each pull strictly inside (0, 1). This distance costs about as much in the gap.
EDGE = 1e-14


@dataclass(frozen=True, eq=False)
class _Guess:
    """For centred columns. `t[j]` is `||W_j|| / (lam d_j)`, so that `W_j = t_j g[N_j]` at the optimum."""

    intercept: float
    coef: Array
    t: Array
    pulls: Array


def fit_hinge(data: Data, lam: float, tol: float) -> BoundedFit:
    """The best fit found. `data` has labels 0 and 1, and positive group weights; its family is ignored."""
    problem, fits = _HingeProblem(replace(data, loss=Hinge().bind(data.loss.y, data.loss.weights)), lam), []
    for solver in (found_point, _found_central_point):
        # 1. The CVXPY model's answer.
        guess = problem.from_working_sets(solver)
        # 2. Its zeros, by each rule in turn, and Newton on the rest.
        for leniency in LENIENCIES:
            rough = problem.without_slack_groups(guess, leniency)
            refined = problem.without_slack_groups(problem.refined(rough), leniency)
            fits.append(problem.proved(refined))
            if fits[-1].certificate.relative_gap <= min(tol, FULL_PRECISION):
                return fits[-1]
            fits.append(problem.proved(rough))
        # 3. The best point with the best witness.
        point = min(fits, key=lambda fit: fit.certificate.upper).point
        best = problem.bounded(point, max(fits, key=lambda fit: fit.certificate.lower).witness)
        if best.certificate.relative_gap <= tol:
            break
    return best


def _found_central_point(model: cp.Problem) -> bool:
    """Slower than Clarabel alone, but it keeps its digits where a group's columns differ greatly in size."""
    try:
        certify(model, FULL_PRECISION)
    except CertificationError as error:
        return bool(error.solution and np.isfinite(error.solution.gap))
    except InputError:  # too large
        return False
    return True


class _HingeProblem:
    def __init__(self, data: Data, lam: float) -> None:
        self.data, self.lam, self.signs, self.groups = data, lam, 2 * data.loss.y - 1, data.penalty.groups
        self.centre = np.median(data.design.matrix, axis=0)  # one huge cell would drag a mean along
        self.X = data.design.matrix - self.centre
        self.centred = replace(data, design=Dense(self.X))
        self.spreads = np.sqrt(data.v @ self.X**2)
        self.limits, self.scale = lam * data.penalty.weights, hinge_scale(data)

    def from_working_sets(self, solver: Callable[[cp.Problem], bool]) -> _Guess:
        data, count = self.data, len(self.limits)
        pulls = self._balanced(np.ones(len(self.signs)))
        guess = _Guess(
            float(np.sign(data.v @ self.signs)), np.zeros(len(self.centre)), np.zeros(count), pulls
        )
        distinct = self.groups.representatives(data.penalty.weights) == np.arange(count)
        working = np.zeros(count, dtype=bool)
        while True:
            tightness = self._tightness(guess.pulls)
            violators = np.flatnonzero(distinct & ~working & (tightness > 1))
            if not violators.size:
                return guess
            worst = violators[np.argsort(-tightness[violators], kind="stable")]
            working[worst[: max(FIRST_WORKING_SET, working.sum())]] = True
            guess = self._conic(np.flatnonzero(working), solver) or guess

    def _gradient(self, pulls: Array) -> Array:
        return (self.data.v * self.signs * pulls) @ self.X

    def _tightness(self, pulls: Array) -> Array:
        return self.groups.norms(self._gradient(pulls)) / self.limits

    def _balanced(self, pulls: Array) -> Array:
        """Inside (0, 1), with the stronger class weakened until both pull equally."""
        labels, pulls = self.data.loss.y.astype(int), pulls.clip(EDGE * pulls.max(), 1 - EDGE)
        totals = np.bincount(labels, self.data.v * pulls)
        return pulls * (totals.min() / totals)[labels]

    def _conic(self, chosen: Array, solver: Callable[[cp.Problem], bool]) -> _Guess | None:
        data, groups = self.data, self.groups.take(chosen)
        columns = np.flatnonzero(groups.covered())
        X, n = self.X[:, columns], len(data.loss.y)
        # Clarabel sees columns of size one. Each group's length is in the unit of its narrowest column.
        spreads = np.where(self.spreads[columns] > 0, self.spreads[columns], self.spreads.max())
        local = groups.renumbered(columns)
        units = np.minimum.reduceat(spreads[local.members], groups.starts[:-1])
        W = LatentParts(local, self.limits[chosen] / units, units[local.owners] / spreads[local.members])
        places = (local.members, np.arange(len(local.members)))
        summing = sparse.csc_array((spreads[local.members] / units[local.owners], places))
        intercept, beta, shortfall = cp.Variable(), cp.Variable(len(columns)), cp.Variable(n, nonneg=True)
        margins = shortfall >= 1 - cp.multiply(self.signs, intercept + (X / spreads) @ beta)
        objective = cp.Minimize(n * (data.v @ shortfall + W.weighted_lengths()))
        if not solver(cp.Problem(objective, [margins, beta == summing @ W.entries])):
            return None
        coef, t = np.zeros(len(self.centre)), np.zeros(len(self.limits))
        coef[columns], t[chosen] = beta.value / spreads, W.lengths() / units / self.limits[chosen]
        return _Guess(float(intercept.value), coef, t, self._balanced(margins.dual_value / (n * data.v)))

    def without_slack_groups(self, guess: _Guess, leniency: float) -> _Guess:
        """Of a group's effect on eta and the slack in its condition, the smaller is taken to be zero."""
        groups = self.groups
        effect = guess.t * np.where(guess.t > 0, self.limits, 0.0) * groups.norms(self.spreads)
        active = effect > np.abs(1 - self._tightness(guess.pulls)) / leniency + 100 * EDGE
        return replace(guess, t=guess.t * active, coef=guess.coef * groups.covered(active))

    def refined(self, guess: _Guess) -> _Guess:
        """Newton in the intercept, the coefficients, t and the margin's pulls. Ties make it singular."""
        data, active = self.data, np.flatnonzero(guess.t)
        support = np.flatnonzero(self.groups.take(active).covered())
        E, X = self.groups.incidence[active][:, support].toarray(), self.X[:, support]
        intercept, coef, t = guess.intercept, guess.coef[support], guess.t[active]
        shortfall = 1 - self.signs * (intercept + X @ coef)
        on_margin = np.abs(shortfall) < np.minimum(guess.pulls / guess.pulls.max(), 1 - guess.pulls)
        pulls = np.where(on_margin, guess.pulls, np.where(shortfall > 0, 1 - EDGE, EDGE * guess.pulls.max()))
        force, edge = (data.v * self.signs)[on_margin], X[on_margin]
        k, a, m = len(support), len(active), len(edge)
        for _ in range(NEWTON_STEPS):
            g, z, g_slope = self._gradient(pulls)[support], t @ E, edge.T * force
            errors = np.concatenate(
                [
                    intercept + edge @ coef - self.signs[on_margin],
                    coef - z * g,
                    (E @ g**2 - self.limits[active] ** 2) / 2,
                    [data.v @ (self.signs * pulls)],
                ]
            )
            jacobian = np.block(
                [
                    [np.ones((m, 1)), edge, np.zeros((m, a + m))],
                    [np.zeros((k, 1)), np.eye(k), -(E * g).T, -z[:, None] * g_slope],
                    [np.zeros((a, 1 + k + a)), (E * g) @ g_slope],
                    [np.zeros((1, 1 + k + a)), force[None]],
                ]
            )
            step = np.split(_least_step(jacobian, errors), [1, 1 + k, 1 + k + a])
            intercept, coef, t = intercept - step[0][0], coef - step[1], t - step[2]
            pulls[on_margin] -= step[3]
        full_coef, full_t = np.zeros_like(guess.coef), np.zeros_like(guess.t)
        full_coef[support], full_t[active] = coef, np.abs(t)
        return _Guess(float(intercept), full_coef, full_t, self._balanced(pulls))

    def proved(self, guess: _Guess) -> BoundedFit:
        active = np.flatnonzero(guess.t)
        groups = self.groups.take(active)
        shares = guess.t[active][groups.owners] / groups.spread(guess.t[active])[groups.members]
        intercept, coef = _uncentred(guess.intercept, guess.coef, self.centre)
        point = Point(intercept, coef, active, shares * coef[groups.members])
        fits = [self.bounded(point, self.signs * guess.pulls)]
        # On a very wide column, g is mostly error. Aim it at the norm's subgradient, and then at zero.
        for aim in (point, Point(intercept, coef, active[:0], coef[:0])):
            if fits[-1].certificate.relative_gap > FULL_PRECISION:
                witness = with_room_for_rounding(self.centred, self.lam, aim, fits[0].witness)
                fits += [] if witness is fits[0].witness else [self.bounded(point, witness)]
        return max(fits, key=lambda fit: fit.certificate.lower)

    def bounded(self, point: Point, witness: Array) -> BoundedFit:
        """In float64 balls, the rounding of a column's mean would count against its spread and lam d_j."""
        far_from_zero = (np.abs(self.centre) > LARGE_SHIFT * self.spreads)[point.coef != 0].any()
        blurs_the_limits = (
            np.abs(self.centre).max() * np.finfo(float).eps > FULL_PRECISION * self.limits.min()
        )
        bits = DEFAULT_BITS if far_from_zero or blurs_the_limits else None
        return BoundedFit(
            point, witness, certify_point(self.data, self.lam, point, witness, self.scale, bits)
        )


def _uncentred(intercept: float, coef: Array, centre: Array) -> tuple[float, Array]:
    """The intercept and the coefficients for the columns as given.

    That intercept can be so large that its rounding moves the rows off the margin. The last digits of one
    coefficient are then chosen so that the exact intercept is nearly a float.
    """
    used = np.flatnonzero(coef)
    if not np.isfinite(centre @ coef + intercept):
        return 0.0, np.zeros_like(coef)
    exact = Fraction(intercept) - sum(Fraction(centre[k]) * Fraction(coef[k]) for k in used)
    if abs(exact) > LARGE_SHIFT:
        coef, k, spacing = coef.copy(), np.argmax(np.abs(centre * coef)), np.spacing(abs(float(exact)))
        changes = np.arange(4096) * np.spacing(coef[k])
        misses = (float(exact - Fraction(float(exact))) - centre[k] * changes) / spacing
        changed = coef[k] + changes[np.argmin(np.abs(misses - np.rint(misses)))]
        exact -= Fraction(centre[k]) * (Fraction(changed) - Fraction(coef[k]))
        coef[k] = changed
    return float(exact), coef


def _least_step(jacobian: Array, errors: Array) -> Array:
    """The shortest solution, once rows and columns have been brought to one size."""
    rows, columns = np.ones(len(errors)), np.ones(len(errors))
    for _ in range(6):
        sizes = np.abs(jacobian) / rows[:, None] / columns
        rows, columns = (
            old * np.sqrt(np.where(largest > 0, largest, 1.0))
            for old, largest in [(rows, sizes.max(axis=1)), (columns, sizes.max(axis=0))]
        )
    scaled = np.nan_to_num(jacobian / rows[:, None] / columns)
    factors, pivots, singular = lapack.dgetrf(scaled)
    if not singular and lapack.dgecon(factors, np.abs(scaled).sum(axis=0).max())[0] > 1e-11:
        return lapack.dgetrs(factors, pivots, errors / rows)[0] / columns
    return lstsq(scaled, errors / rows, cond=1e-12, lapack_driver="gelsy", check_finite=False)[0] / columns
