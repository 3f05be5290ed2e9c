"""The primal and the dual objective in mpmath, from their formulas. It shares no code with the package."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from mpmath import exp, fsum, log, mp, mpf, sqrt

import sglmg_cvx as sg

DIGITS = 80
Formula = Callable[[mpf, mpf], mpf]


def _xlogx(x: mpf) -> mpf:
    return x * log(x) if x > 0 else mpf(0) if x == 0 else mp.inf


# loss(eta, y), and the infimum over eta of loss + r eta.
_CANONICAL_GAMMA = (
    lambda eta, y: -log(-eta) - y * eta if eta < 0 else mp.inf,
    lambda r, y: 1 + log(y - r) if r < y else -mp.inf,
)
FORMULAS: dict[str, tuple[Formula, Formula]] = {
    "gaussian": (lambda eta, y: (y - eta) ** 2 / 2, lambda r, y: r * y - r * r / 2),
    "binomial": (lambda eta, y: log(1 + exp(eta)) - y * eta, lambda r, y: -_xlogx(y - r) - _xlogx(1 - y + r)),
    "poisson": (lambda eta, y: exp(eta) - y * eta, lambda r, y: y - r - _xlogx(y - r)),
    "gamma-log": (lambda eta, y: y * exp(-eta) + eta, lambda r, y: (1 + r) * (1 + log(y)) - _xlogx(1 + r)),
    "gamma": _CANONICAL_GAMMA,
    "exponential": _CANONICAL_GAMMA,
    "weibull": _CANONICAL_GAMMA,
}


def _exact(value: Any) -> mpf:
    numerator, denominator = value.as_integer_ratio()
    return mpf(numerator) / denominator


def _product(matrix: np.ndarray, vector: list[mpf]) -> list[mpf]:
    """In integers, which is exact for the matrix and many times quicker than `mpmath.matrix`."""
    shift = 53 - int(np.frexp(matrix)[1].min(initial=0))
    extra = 4 * DIGITS - max((mp.mag(x) for x in vector if x), default=0)
    integers = np.frompyfunc(int, 1, 1)(np.ldexp(matrix, shift))
    totals = integers @ np.array([int(mp.ldexp(x, extra)) for x in vector], dtype=object)
    return [mp.ldexp(mpf(total), -shift - extra) for total in totals]


class ExactProblem:
    """Use it inside `mp.workdps(DIGITS)`."""

    def __init__(self, problem: sg.Problem, lam: float) -> None:
        w = np.ones(len(problem.y)) if problem.sample_weight is None else problem.sample_weight
        total, power = fsum(w), getattr(problem.family, "shape", 1)
        self.problem, self.lam, self.X, self.offset = (
            problem,
            mpf(lam),
            problem.X[w > 0],
            problem.offset[w > 0],
        )
        self.v, self.y = [mpf(x) / total for x in w[w > 0]], [mpf(x) ** power for x in problem.y[w > 0]]
        self.loss, self.infimum = FORMULAS[problem.family.name]
        self.price = np.where(problem.unpenalized, 0.0, np.inf)  # the cheapest way to hold each column
        for group, d in zip(problem.groups, problem.group_weights, strict=True):
            self.price[group] = np.minimum(self.price[group], d if lam or d == np.inf else 0.0)

    def primal(self, intercept: float, coef: np.ndarray, latent: np.ndarray) -> mpf:
        """P, with the norm bounded by the rows of `latent`, and by single columns for what they leave."""
        beta, used = [mpf(b) for b in coef], np.flatnonzero(coef)
        eta = _product(self.X[:, used], [beta[k] for k in used])
        rows = zip(self.v, eta, self.offset, self.y, strict=True)
        value = fsum(v * self.loss(e + intercept + o, y) for v, e, o, y in rows)
        value += fsum(r * b * b for r, b in zip(self.problem.ridge.tolist(), beta, strict=True)) / 2
        for j in np.flatnonzero(latent.any(axis=1)):
            if not np.isin(np.flatnonzero(latent[j]), self.problem.groups[j]).all():
                return mp.inf
            length = sqrt(fsum(latent[j][latent[j] != 0], squared=True))
            value += self.lam * self.problem.group_weights[j] * length
        for k in np.flatnonzero(self.price > 0):
            if left := beta[k] - fsum(latent[:, k][latent[:, k] != 0]):
                value += self.lam * self.price[k] * abs(left) if self.price[k] < np.inf else mp.inf
        return value

    def _nearly_orthogonal(self, r: list[mpf], flat: np.ndarray) -> list[mpf]:
        """Take out the rounding error's share of the unpenalised columns, staying inside the domain."""
        columns = np.column_stack([np.full(len(r), float(self.problem.intercept)), self.X[:, flat]])
        overlap = _product(columns.T, [v * x for v, x in zip(self.v, r, strict=True)])
        room = np.array([min(abs(x), abs(y - x), abs(1 + x)) for x, y in zip(r, self.y, strict=True)], float)
        system = columns.T * np.array(self.v, dtype=float) * room
        sizes = np.linalg.norm(system, axis=1) + 1e-300
        moves = room * np.linalg.lstsq(system / sizes[:, None], np.array(overlap, dtype=float) / sizes)[0]
        return [x - move for x, move in zip(r, moves.tolist(), strict=True)]

    def dual(self, witness: np.ndarray, intercept: float, coef: np.ndarray) -> mpf:
        """A lower bound on P among the points that share these unpenalised coefficients."""
        ridge, beta, free = self.problem.ridge.tolist(), [mpf(b) for b in coef], self.price == 0
        flat = np.flatnonzero(free & (self.problem.ridge == 0))
        r = self._nearly_orthogonal([_exact(x) for x in witness], flat)
        weighted = [v * x for v, x in zip(self.v, r, strict=True)]
        g = _product(self.X.T, weighted)
        held = intercept * fsum(weighted) + fsum(g[k] * beta[k] for k in flat)
        a = [g[k] if free[k] else ridge[k] * beta[k] for k in range(len(g))]
        shrink = mpf(1)
        for group, d in zip(self.problem.groups, self.problem.group_weights.tolist(), strict=True):
            if length := sqrt(fsum((g[k] - a[k] for k in group), squared=True)):
                shrink = min(shrink, self.lam * d / length) if d < np.inf else shrink
        rows = zip(self.v, r, self.y, self.offset.tolist(), strict=True)
        value = fsum(v * (self.infimum(shrink * x, y) - shrink * x * o) for v, x, y, o in rows)
        return (
            value
            - shrink * held
            - fsum((shrink * x) ** 2 / (2 * c) for x, c in zip(a, ridge, strict=True) if c)
        )


def contradiction(solution: sg.Solution) -> str | None:
    """What is wrong with the certificate, if mpmath finds anything."""
    proved = solution.certificate
    with mp.workdps(DIGITS):
        exact = ExactProblem(solution.problem, solution.lam)
        primal = exact.primal(solution.intercept, solution.coef, solution.latent.toarray())
        dual = exact.dual(solution.witness, solution.intercept, solution.coef)
        rounding = mpf(10) ** (20 - DIGITS) * (abs(primal) + proved.scale)
        if not proved.lower - rounding <= primal <= proved.upper + rounding:
            return f"the objective {mp.nstr(primal, 20)} is outside [{proved.lower!r}, {proved.upper!r}]"
        # The proof moves the witness a little, so the two gaps agree only to the tolerance.
        if not primal - dual <= proved.gap + 1e-12 * proved.scale:
            return f"the witness leaves a relative gap of {mp.nstr((primal - dual) / proved.scale, 3)}"
        if not proved.gap <= mpf(proved.relative_gap) * proved.scale:
            return "the relative gap is below gap / scale"
    return None
