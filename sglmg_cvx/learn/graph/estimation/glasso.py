"""The graphical lasso on a correlation matrix S, with an unpenalised diagonal:

    minimise  tr(S Theta) - log det Theta + alpha sum_{i != j} |Theta_ij|.

It is solved in the dual, `maximise log det W` over `|W_ij - S_ij| <= alpha` and `W_ii = S_ii`, by spectral
projected gradient. Every iterate is positive definite, so a singular S (p > n) needs no special care.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sglmg_cvx.errors import InputError
from sglmg_cvx.solver.threads import quiet_and_serial

TOLERANCE = 1e-7
MAX_ITERATIONS = 20_000
SMALLEST_THREADED = 500


@dataclass(frozen=True)
class GlassoFit:
    """`violation` is the largest breach of the optimality conditions by `precision`, in float64."""

    alpha: float
    precision: np.ndarray
    covariance: np.ndarray
    log_det: float
    violation: float

    @property
    def n_edges(self) -> int:
        return int(np.count_nonzero(self.precision) - len(self.precision)) // 2

    def deviance(self, correlation: np.ndarray) -> float:
        """Minus twice the Gaussian log-likelihood per row, up to a constant."""
        return float(np.vdot(correlation, self.precision)) - self.log_det


def graphical_lasso(correlation: np.ndarray, alpha: float) -> GlassoFit:
    """Solve at `alpha > 0`."""
    return next(glasso_path(correlation, [alpha], TOLERANCE))


def glasso_path(correlation: np.ndarray, alphas: Iterable[float], tolerance: float) -> Iterator[GlassoFit]:
    """Solve at each of the falling `alphas`, starting from the fits before it."""
    last, reach, slope = np.eye(len(correlation)), largest_alpha(correlation), 0.0
    for alpha in map(float, alphas):
        guess = np.clip(last + slope * (alpha - reach), correlation - alpha, correlation + alpha)
        if not (np.any(slope) and np.isfinite(_factor(guess)[0])):
            # A convex combination of S and a positive definite matrix: feasible and positive definite.
            guess = correlation + (last - correlation) * (alpha / max(reach, alpha))
        fit = _solve(correlation, alpha, guess, tolerance)
        yield fit
        slope = (fit.covariance - last) / (alpha - reach) if alpha < reach else 0.0
        last, reach = fit.covariance, min(alpha, reach)


def _solve(correlation: np.ndarray, alpha: float, guess: np.ndarray, tolerance: float) -> GlassoFit:
    p = len(correlation)
    precision, covariance = np.eye(p), np.eye(p)
    log_det = violation = 0.0
    # The graph's components are those of |S| > alpha, so each is a problem of its own.
    _, labels = connected_components(csr_array(np.abs(correlation) > alpha), directed=False)
    for label in np.flatnonzero(np.bincount(labels) > 1):
        members = np.flatnonzero(labels == label)
        block = np.ix_(members, members)
        with quiet_and_serial() if len(members) < SMALLEST_THREADED else nullcontext():
            fit = _solve_component(correlation[block], alpha, guess[block], tolerance)
        precision[block], covariance[block] = fit.precision, fit.covariance
        log_det += fit.log_det
        violation = max(violation, fit.violation)
    return GlassoFit(alpha, precision, covariance, log_det, violation)


def largest_alpha(correlation: np.ndarray) -> float:
    """The smallest alpha that gives no edge."""
    return float(np.abs(correlation - np.eye(len(correlation))).max())


def _solve_component(S: np.ndarray, alpha: float, W: np.ndarray, tolerance: float) -> GlassoFit:
    slack = alpha * (1 - np.eye(len(S)))
    low, high = S - slack, S + slack
    W = np.clip(W, low, high)
    log_det, factor = _factor(W)
    recent = deque([log_det], maxlen=10)
    theta, step, check_below = _inverse(factor), 1.0, tolerance
    for iteration in range(MAX_ITERATIONS if np.isfinite(log_det) else 0):
        # The Hessian's diagonal is about theta_ii theta_jj.
        metric = np.outer(1 / theta.diagonal(), 1 / theta.diagonal())
        free_move = W + step * metric * theta
        target = np.minimum(np.maximum(free_move, low), high)
        move = target - W
        if np.abs(move).max() <= check_below * step:
            fit = _checked(S, alpha, np.where(target != free_move, theta, 0.0), W)
            if fit.violation <= tolerance:
                return fit
            check_below *= max(0.01, 0.5 * tolerance / fit.violation)
        # Rounding hides the last gains in log det; without the allowance the search would stall there.
        floor, slope = min(recent) - 1e-13 * len(S), 1e-4 * np.vdot(theta, move)
        log_det, factor = _factor(target)
        while not log_det >= floor + slope:
            move, slope = move / 2, slope / 2
            target = W + move
            log_det, factor = _factor(target)
        recent.append(log_det)
        new_theta = _inverse(factor)
        step = _spectral_step(move, theta - new_theta, metric, long=iteration % 2 == 0)
        W, theta = target, new_theta
    raise InputError(
        f"alpha={alpha:g} is too small for these data: the graphical lasso did not meet its optimality "
        f"conditions to {tolerance:g}. Use a larger alpha."
    )


def _spectral_step(move: np.ndarray, change: np.ndarray, metric: np.ndarray, long: bool) -> float:
    """The long or the short Barzilai-Borwein step, on the entries that moved."""
    curvature = np.vdot(move, change)
    if curvature <= 0:
        return 1.0
    if long:
        return float(np.vdot(move, move / metric) / curvature)
    return float(curvature / np.vdot(change * (move != 0), change * metric))


def _checked(S: np.ndarray, alpha: float, precision: np.ndarray, W: np.ndarray) -> GlassoFit:
    """Test the sparse precision matrix itself against the optimality conditions."""
    log_det, factor = _factor(precision)
    if not np.isfinite(log_det):
        return GlassoFit(alpha, precision, W, log_det, np.inf)
    excess, signs = _inverse(factor) - S, np.sign(precision)
    np.fill_diagonal(signs, 0.0)
    breach = np.where(precision != 0, np.abs(excess - alpha * signs), np.abs(excess) - alpha)
    return GlassoFit(alpha, precision, W, log_det, float(breach.max()))


def _factor(matrix: np.ndarray) -> tuple[float, np.ndarray]:
    """The log determinant (minus infinity unless positive definite) and the Cholesky factor."""
    factor, info = lapack.dpotrf(matrix.T, lower=True)
    return (2 * float(np.log(factor.diagonal()).sum()) if info == 0 else -np.inf), factor


def _inverse(factor: np.ndarray) -> np.ndarray:
    triangle, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    inverse = np.add(triangle, triangle.T, order="C")
    np.fill_diagonal(inverse, triangle.diagonal())
    return inverse
