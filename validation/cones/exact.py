"""Models whose optimum is known in fractions or in mpmath. Each takes X, y and a generator."""

from __future__ import annotations

from fractions import Fraction
from itertools import combinations

import cvxpy as cp
import mpmath as mp
import numpy as np


def _matrix(values):
    return mp.matrix(np.asarray(values).tolist())


def quantile_line(X, y, rng):
    """A linear program. Some optimal line goes through two of the points."""
    rows, level = rng.choice(len(y), 12, replace=False), int(rng.integers(1, 8)) / 8
    x, y, line = X[rows, 0], y[rows], cp.Variable(2)
    r = y - line[0] - x * line[1]
    points, tau = [(Fraction(a), Fraction(b)) for a, b in zip(x, y, strict=True)], Fraction(level)
    slopes = {(b - d) / (a - c) for (a, b), (c, d) in combinations(points, 2) if a != c} | {Fraction(0)}
    residuals = ([b - d - slope * (a - c) for a, b in points] for slope in slopes for c, d in points)
    optimum = min(sum(max(tau * e, (tau - 1) * e) for e in row) for row in residuals)
    objective = level * cp.sum(r) + cp.sum(cp.neg(r))
    return cp.Problem(cp.Minimize(objective)), mp.mpf(optimum.numerator) / optimum.denominator


def isotonic(X, y, rng):
    """Pool adjacent violators."""
    y, pools = y[np.argsort(X[:, 0], kind="stable")][:80], []
    for value in y:
        pools.append([mp.mpf(value)])
        while len(pools) > 1 and mp.fsum(pools[-2]) * len(pools[-1]) > mp.fsum(pools[-1]) * len(pools[-2]):
            pools[-2:] = [pools[-2] + pools[-1]]
    optimum = mp.fsum((value - mp.fsum(pool) / len(pool)) ** 2 for pool in pools for value in pool)
    fit = cp.Variable(len(y))
    return cp.Problem(cp.Minimize(cp.sum_squares(y - fit)), [cp.diff(fit) >= 0]), optimum


def zero_sum_ridge(X, y, rng):
    """Lagrange's equations."""
    X, y, ridge = X[:60, :8], y[:60], float(10 ** rng.uniform(-3, 2))
    p, A, b = X.shape[1], _matrix(X), _matrix(y)
    inverse = (A.T * A + ridge * mp.eye(p)) ** -1
    free, ones = inverse * (A.T * b), inverse * mp.ones(p, 1)
    best = free - ones * (mp.fsum(free) / mp.fsum(ones))
    beta = cp.Variable(p)
    objective = cp.sum_squares(y - X @ beta) + ridge * cp.sum_squares(beta)
    return cp.Problem(cp.Minimize(objective), [cp.sum(beta) == 0]), mp.norm(
        b - A * best
    ) ** 2 + ridge * mp.norm(best) ** 2


def gibbs(X, y, rng):
    """The log-sum-exp as the largest entropy plus a linear reward."""
    reward, shares = X[:50, 0] / (np.abs(X[:50, 0]).max() or 1) * 5, cp.Variable(len(y[:50]))
    problem = cp.Problem(cp.Maximize(reward @ shares + cp.sum(cp.entr(shares))), [cp.sum(shares) == 1])
    return problem, mp.log(mp.fsum(map(mp.exp, reward)))


def hoelder(X, y, rng):
    """The dual of a p-norm, in power cones."""
    p, direction = float(rng.uniform(1.2, 5)), cp.Variable(len(y[:30]))
    problem = cp.Problem(cp.Maximize(y[:30] @ direction), [cp.pnorm(direction, p, approx=False) <= 1])
    q = mp.mpf(p) / (p - 1)
    return problem, mp.fsum(abs(mp.mpf(value)) ** q for value in y[:30]) ** (1 / q)


MODELS = (quantile_line, isotonic, zero_sum_ridge, gibbs, hoelder)
