"""The primal and the dual objective in mpmath, from their formulas. It shares no code with the package."""

from __future__ import annotations

from typing import Any

import numpy as np
from mpmath import fsum, mp, mpf, sqrt
from numpy import ndarray as Array
from scipy import sparse

import sglmg_cvx as sg
from validation.stress.losses import FORMULAS as FORMULAS
from validation.stress.losses import RowByRow, exact, exact_loss

DIGITS = 80


def product(matrix: Array, vector: Any) -> Array:
    """In integers, which is exact for the matrix and many times quicker than `mpmath.matrix`."""
    sizes = np.frexp(np.abs(matrix).max(axis=0, initial=0))[1]  # they move into the vector, which is rounded
    vector = [mp.ldexp(x, size) for x, size in zip(vector * matrix.any(axis=0), sizes.tolist(), strict=True)]
    fractions, exponents = np.frexp(matrix)
    exponents = np.where(matrix == 0, 0, exponents - sizes)
    lowest = int(exponents.min(initial=0))
    extra = 4 * DIGITS - max((mp.mag(x) for x in vector if x), default=0)
    integers = np.ldexp(fractions, 53).astype(np.int64).astype(object) << (exponents - lowest).astype(object)
    totals = integers @ np.array([int(mp.ldexp(x, extra)) for x in vector], dtype=object)
    return np.array([mp.ldexp(mpf(total), lowest - 53 - extra) for total in totals], dtype=object)


class Columns:
    """The design and the penalty, with one column for each coefficient and then one for each intercept."""

    def __init__(self, problem: sg.Problem, lam: float) -> None:
        X = problem.X.toarray() if sparse.issparse(problem.X) else problem.X
        X, (lower, upper) = X[problem.rows], problem.bounds
        self.count = count = problem.responses
        self.X = np.kron(np.column_stack([X, np.full(len(X), float(problem.intercept))]), np.eye(count))
        offset = problem.offset[problem.rows].reshape(len(X), -1)
        self.offset = np.broadcast_to(offset, (len(X), count)).ravel()

        def spread(values: Any, of_intercept: float) -> Array:
            return np.append(np.broadcast_to(values, X.shape[1]), of_intercept).repeat(count)

        self.ridge, self.l1 = (
            spread(problem.ridge, 0),
            spread(problem.l1_weights, 0) * (lam > 0),
        )
        self.lower, self.upper = spread(lower, -np.inf), spread(upper, np.inf)
        self.groups = [
            (np.asarray(group)[:, None] * count + np.arange(count)).ravel() for group in problem.groups
        ]
        self.weights = problem.group_weights.tolist()
        self.price = spread(
            np.where(problem.unpenalized, 0.0, np.inf), 0
        )  # the cheapest way to hold a column
        for group, d in zip(self.groups, self.weights, strict=True):
            self.price[group] = np.minimum(self.price[group], d if lam or d == np.inf else 0.0)
        self.costless = (self.price == 0) & (self.ridge == 0) & (self.l1 == 0)

    def stacked(self, intercept: Any, coef: Array) -> Array:
        return np.append(coef, np.broadcast_to(intercept, self.count))


class ExactProblem(Columns):
    """Use it inside `mp.workdps(DIGITS)`."""

    def __init__(self, problem: sg.Problem, lam: float) -> None:
        super().__init__(problem, lam)
        self.lam, self.loss = mpf(lam), exact_loss(problem)

    def eta(self, beta: Array) -> Array:
        used = np.flatnonzero(beta)
        return product(self.X[:, used], beta[used]) + self.offset

    def second_order_cost(self, eta: Array, move: Array) -> mpf:
        """About what the loss gains over its tangent when eta moves so, one way or the other."""
        change = self.loss.residual(eta - move) - self.loss.residual(eta + move)
        return abs(fsum(self.loss.v * change * move)) / 4

    def without_norm(self, beta: Array) -> mpf:
        """The loss and the column terms."""
        if (beta < self.lower).any() or (beta > self.upper).any():
            return mp.inf
        return self.loss.value(self.eta(beta)) + fsum(
            beta * beta * self.ridge / 2 + np.abs(beta) * self.l1 * self.lam
        )

    def primal(self, intercept: Any, coef: Array, latent: Array) -> mpf:
        """P, with the norm bounded by the rows of `latent`, and by single columns for what they leave."""
        beta, latent = exact(self.stacked(intercept, coef)), latent.reshape(len(self.groups), -1)
        value = self.without_norm(beta)
        for j in np.flatnonzero(latent.any(axis=1)):
            if not np.isin(np.flatnonzero(latent[j]), self.groups[j]).all():
                return mp.inf
            value += self.lam * self.weights[j] * sqrt(fsum(latent[j][latent[j] != 0], squared=True))
        for k in np.flatnonzero(self.price > 0):
            if left := beta[k] - fsum(latent[:, k][latent[:, k] != 0]):
                value += self.lam * self.price[k] * abs(left) if self.price[k] < np.inf else mp.inf
        return value

    def _residual(self, witness: Array) -> Array:
        return witness if self.loss.witness_is_residual else self.loss.residual(witness)

    def _newton_step(self, witness: Array, chosen: Array, wanted: Array) -> Array:
        """The witness, moved so that g = X'(v r) is nearly as wanted on the chosen columns."""
        columns = self.X[:, chosen := chosen & self.X.any(axis=0)]
        if columns.size == 0:
            return witness
        triangle = np.linalg.qr(self.loss.root(witness, columns), mode="r")
        sizes = np.linalg.norm(triangle, axis=0) + 1e-300
        inverse = np.linalg.pinv(triangle / sizes, rcond=1e-14) / sizes[:, None]
        overlap = product(columns.T, self.loss.v * self._residual(witness)) - wanted[chosen]
        move = product(columns, product(inverse, product(inverse.T, overlap)))
        if isinstance(self.loss, RowByRow) and self.loss.witness_is_residual:
            return witness - move * self.loss.curvature(witness)
        return witness + move

    def _along_part(self, latent: Array, k: int) -> mpf:
        j = np.abs(latent[:, k]).argmax()
        return self.lam * self.weights[j] * latent[j, k] / sqrt(fsum(latent[j], squared=True))

    def sharpened(self, witness: Array, beta: Array, latent: Array, margin: float) -> Array:
        """The witness, moved so that Proposition 1 holds more closely on the coefficients in use."""
        moving = (beta != self.lower) & (beta != self.upper) & ((beta != 0) | self.costless)
        wanted = beta * self.ridge + np.sign(beta) * self.l1 * self.lam
        for k in np.flatnonzero((beta != 0) & (self.price > 0)):
            wanted[k] += self._along_part(latent, k) * (1 - margin)
        return self._newton_step(witness, moving, wanted)

    def _norm_share(self, g: Array, beta: Array, latent: Array) -> Array:
        """u in g = u + a: what the column terms cannot take of g, which is left to the norm."""
        q, reach = g - beta * self.ridge, exact(self.l1) * self.lam
        above = np.where(self.upper > 0, np.maximum(q - reach, 0), 0)
        u = above + np.where(self.lower < 0, np.minimum(q + reach, 0), 0)
        # At a bound, or where the ridge term dwarfs the norm, the parts tell u better.
        by_parts = (beta == self.lower) | (beta == self.upper) | (np.abs(beta * self.ridge) > 100 * np.abs(u))
        for k in np.flatnonzero(by_parts & (beta != 0) & (self.price > 0)) if latent.size else ():
            along = self._along_part(latent, k)
            u[k] = along if self.ridge[k] else min(along, u[k], key=abs)
        return np.where(self.price > 0, u, mpf(0))

    def _column_conjugate(self, k: int, a: mpf) -> mpf:
        """The most that a b - h_k(b) can be."""
        excess, room = abs(a) - self.lam * self.l1[k], float(self.upper[k] if a > 0 else -self.lower[k])
        if excess <= 0:
            return mpf(0)
        b = min(excess / self.ridge[k], mpf(room)) if self.ridge[k] else mpf(room)
        return b * (excess - b * self.ridge[k] / 2) if b < mp.inf else mp.inf

    def _shrinking_factor(self, u: Array) -> mpf:
        lengths = (sqrt(fsum(u[group], squared=True)) for group in self.groups)
        pairs = zip(self.weights, lengths, strict=True)
        return min([mpf(1), *(self.lam * d / length for d, length in pairs if length and d < np.inf)])

    def tangent(self, witness: Array, beta: Array, latent: Array) -> tuple[mpf, Array]:
        """A lower bound on P where the flat coefficients are these, and a u with u'b <= lam ||b||."""
        # 1. A costless column counts as flat, unless the gradient presses it against a bound.
        flat = self.costless & (beta != self.lower) & (beta != self.upper)
        while True:
            moved = self._newton_step(witness, flat, 0 * beta)
            r = self._residual(moved)
            g = product(self.X.T, self.loss.v * r)
            released = self.costless & ~flat & (beta != np.where(g > 0, self.upper, self.lower))
            if not released.any():
                break
            flat |= released

        # 2. Shrink until the norm's constraints hold, and each column's conjugate is finite.
        #    A column with a sizeable ridge term can give up its share of u instead, which costs far less.
        u = self._norm_share(g, beta, latent)
        if self.ridge.any():
            u = np.where(np.abs(beta * self.ridge) > 1e-6 * np.abs(u), u * self._shrinking_factor(u), u)
        shrink = self._shrinking_factor(u)
        a, paying = g - u, np.flatnonzero(~flat & (self.price < np.inf))
        for k in paying:
            if self.l1[k] and self._column_conjugate(k, a[k] * (1 + 64 * mp.eps)) == mp.inf:
                shrink = min(shrink, self.lam * self.l1[k] / abs(a[k]) * (1 - 64 * mp.eps))

        value = self.loss.infimum(moved, r, shrink) - shrink * fsum(self.loss.v * r * self.offset)
        value -= shrink * fsum(g[flat] * beta[flat]) + fsum(
            self._column_conjugate(k, shrink * a[k]) for k in paying
        )
        return value, u * shrink


def contradiction(solution: sg.Solution) -> str | None:
    """What is wrong with the certificate, if mpmath finds anything."""
    proved, latent = solution.certificate, solution.latent.toarray()
    with mp.workdps(DIGITS):
        problem = ExactProblem(solution.problem, solution.lam)
        beta = exact(problem.stacked(solution.intercept, solution.coef))
        primal = problem.primal(solution.intercept, solution.coef, latent)
        witness, allowed = exact(solution.witness), proved.gap + 1e-12 * proved.scale
        dual, _ = problem.tangent(witness, beta, latent)
        for margin in (0.0, 1e-9):  # falling short of the norm's constraints costs little at a small lam
            if not primal - dual <= allowed:
                dual, _ = problem.tangent(problem.sharpened(witness, beta, latent, margin), beta, latent)
        if not primal - dual <= allowed:  # a step can leave the domain, and a column in a box needs none
            problem.costless &= np.isinf(problem.upper - problem.lower)
            dual, _ = problem.tangent(witness, beta, latent)
        rounding = mpf(10) ** (20 - DIGITS) * (abs(primal) + proved.scale)
        if not proved.lower - rounding <= primal <= proved.upper + rounding:
            return f"the objective {mp.nstr(primal, 20)} is outside [{proved.lower!r}, {proved.upper!r}]"
        # The proof moves the witness a little, so the two gaps agree only to the tolerance.
        if not primal - dual <= allowed:
            return f"the witness leaves a relative gap of {mp.nstr((primal - dual) / proved.scale, 3)}"
        if not proved.gap <= mpf(proved.relative_gap) * proved.scale:
            return "the relative gap is below gap / scale"
    return None
