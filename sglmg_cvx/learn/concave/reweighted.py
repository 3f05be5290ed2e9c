"""Concave penalties by weighted lassos. Each lasso is proved; their limit is only a local solution."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter

from sglmg_cvx.errors import InputError, warn
from sglmg_cvx.inputs.arguments import fraction, number, whole_number
from sglmg_cvx.learn.certificates import doubled
from sglmg_cvx.learn.inputs import as_input_error
from sglmg_cvx.learn.regressor import Regressor
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.proof.certificate import Certificate
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.solver.solve import solve

# Reweighting has converged when no coefficient moves by more than this fraction of itself.
SETTLED = 1e-9
# Below this fraction, a second-order step comes between two reweightings.
SLOW = 1e-3


@dataclass(eq=False, repr=False, kw_only=True)
class _WeightedLassos(Regressor):
    init: Any = None
    tol: float = 1e-12

    def _lasso(self, rows: Rows, lam: float, weights: np.ndarray, start: Any = None) -> Solution:
        """Minimise `MSE + lam sum_j weights_j |beta_j|`. An infinite weight fixes its coefficient at 0."""
        problem = Problem(rows.X, rows.y, group_weights=weights, sample_weight=rows.weights)
        return solve(problem, lam / 2, tol=self.tol, method="newton", start=start)

    def _start(self, rows: Rows, lasso_lam: float) -> np.ndarray:
        """The coefficients that `init` stands for."""
        p, init = rows.X.shape[1], self.init
        if init is None:
            return self._lasso(rows, lasso_lam, np.ones(p)).coef
        if hasattr(init, "fit"):
            weighted = {"sample_weight": rows.weights} if np.any(rows.weights != 1) else {}
            if weighted and not has_fit_parameter(init, "sample_weight"):
                raise InputError(f"init must take sample_weight in fit, or be an array; got {init!r}.")
            init = getattr(clone(init).fit(rows.X, rows.y, **weighted), "coef_", None)
        with as_input_error("init"):
            coef = np.array(init, dtype=float)
        if coef.shape != (p,) or not np.isfinite(coef).all():
            raise InputError(
                f"init must be {p} finite coefficients, or an estimator with coef_; got {self.init!r}."
            )
        return coef


def _matching_lasso_lam(lam: float, gamma: float) -> float:
    """The theorem's `2 (2 lambda_n)^(2 - gamma)` at gamma = 1, for the `lambda_n` that gives lam at gamma."""
    return 2 * (lam / 2) ** (1 / (2 - gamma))


def _power_weights(coef: np.ndarray, gamma: float) -> np.ndarray:
    with np.errstate(divide="ignore", over="ignore"):
        return np.abs(coef) ** (gamma - 1)


@dataclass(eq=False, repr=False)
class AdaptiveLasso(_WeightedLassos):
    """The lasso with weights from a first fit, with a proof of optimality.

    It minimises `MSE + lam sum_j |beta_j| / |init_j|^(1 - gamma)`, for the weights as rounded to float64.

    Parameters
    ----------
    lam : float
    gamma : float
        From 0 to 1.
    init : array-like or estimator, optional
        Coefficients, or an estimator with `coef_`. By default, a lasso at `2 (lam / 2)^(1 / (2 - gamma))`.
    tol : float
        As in `solve`.

    Attributes
    ----------
    coef_, intercept_, init_coef_ : ndarray, float, ndarray
    objective_, certificate_ : float, Certificate

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 4))
    >>> y = 2 * X[:, 0] + rng.standard_normal(100)
    >>> np.flatnonzero(sg.AdaptiveLasso(lam=0.2).fit(X, y).coef_)
    array([0])
    """

    lam: float = 0.1
    gamma: float = 0.0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows = self._training_rows(X, y, sample_weight)
        lam, gamma = number(self.lam, "lam", positive=True), fraction(self.gamma, "gamma")
        self.init_coef_ = self._start(rows, _matching_lasso_lam(lam, gamma))
        solution = self._lasso(rows, lam, _power_weights(self.init_coef_, gamma))
        self.coef_, self.intercept_ = np.array(solution.coef), solution.intercept
        self.objective_, self.certificate_ = 2 * solution.objective, doubled(solution.certificate)
        return self


@dataclass(eq=False, repr=False)
class _Reweighting(_WeightedLassos):
    """Replace the penalty by its tangent at the current point, which lies above it, solve, and repeat."""

    lam: float
    _: KW_ONLY
    max_iter: int = 500

    def _first_lam(self, lam: float) -> float:
        raise NotImplementedError

    def _penalty(self, coef: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _slopes(self, coef: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _second_derivatives(self, coef: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _objective(self, rows: Rows, lam: float, coef: np.ndarray) -> float:
        errors = rows.y - rows.X @ coef
        errors -= np.average(errors, weights=rows.weights)
        return float(np.average(errors**2, weights=rows.weights) + lam * self._penalty(coef).sum())

    def _second_order_step(self, rows: Rows, lam: float, coef: np.ndarray) -> np.ndarray | None:
        """A lower point with the same signs, or None.

        It is Newton's where the objective curves upward, since reweighting alone converges slowly.
        Elsewhere it leaves a saddle, such as an even split between two equal columns.
        """
        support = np.flatnonzero(coef)
        if not support.size:
            return None
        # The unknowns are the relative changes of the nonzero coefficients.
        kept, shares = coef[support], rows.weights / rows.weights.sum()
        terms = rows.X[:, support] * kept
        terms -= shares @ terms
        errors = rows.y - shares @ rows.y - terms.sum(axis=1)
        gradient = lam * self._slopes(kept) * np.abs(kept) - 2 * (shares * errors) @ terms
        hessian = 2 * (shares * terms.T) @ terms + lam * np.diag(self._second_derivatives(kept) * kept**2)
        bends, axes = np.linalg.eigh(hessian)
        flat = 1e-12 * np.abs(bends).max()
        if bends[0] < -flat:
            change = np.copysign(0.5, -gradient @ axes[:, 0]) * axes[:, 0]
        else:
            change = -axes[:, bends > flat] @ (gradient @ axes[:, bends > flat] / bends[bends > flat])
        ceiling = self._objective(rows, lam, coef) * (1 - 1e-15)
        for halvings in range(20):
            trial = np.array(coef)
            trial[support] *= 1 + change / 2**halvings / max(1.0, 2 * np.abs(change).max())
            if self._objective(rows, lam, trial) < ceiling:
                return trial
        return None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows = self._training_rows(X, y, sample_weight)
        lam = number(self.lam, "lam", positive=True)
        max_iter, first_lam = whole_number(self.max_iter, "max_iter", least=1), self._first_lam(lam)
        coef = self.init_coef_ = self._start(rows, first_lam)
        certificates: list[Certificate] = []
        objectives, settled, step = [], False, None
        while not settled and len(certificates) < max_iter:
            # 1. Solve the lasso whose weights are the penalty's slopes at the current point.
            step = self._lasso(rows, lam, self._slopes(coef), step)
            objectives.append(self._objective(rows, lam, step.coef))
            certificates.append(doubled(step.certificate))
            # 2. Once that hardly moves, take a second-order step. It has converged if neither step moves.
            settled, slow = (np.allclose(step.coef, coef, rtol=share, atol=0) for share in (SETTLED, SLOW))
            lower = self._second_order_step(rows, lam, step.coef) if slow else None
            coef = step.coef if lower is None else lower
            settled = settled and np.allclose(coef, step.coef, rtol=SLOW, atol=0)
        assert step is not None
        self.coef_, self.intercept_ = np.array(step.coef), step.intercept
        self.step_objectives_, self.step_certificates_ = np.array(objectives), certificates
        self.local_objective_, self.n_iter_, self.converged_ = float(objectives[-1]), len(objectives), settled
        if not settled:
            message = f"The coefficients still moved after max_iter={max_iter} reweightings. Raise max_iter."
            warn(ConvergenceWarning(message))
        return self


@dataclass(eq=False, repr=False)
class LGammaRegressor(_Reweighting):
    """A local solution of `MSE + lam sum_j |beta_j|^gamma`, by iterated reweighting.

    A coefficient that reaches zero stays there, so another start may lead to a lower objective.

    Parameters
    ----------
    lam : float
    gamma : float
        Above 0, and at most 1.
    init, tol
        As in `AdaptiveLasso`.
    max_iter : int
        The most reweightings.

    Attributes
    ----------
    coef_, intercept_, init_coef_ : ndarray, float, ndarray
    local_objective_, step_objectives_ : float, ndarray
        The objective at the end, and after each reweighting.
    step_certificates_ : list of Certificate
        They prove each weighted lasso, and nothing about the global minimum.
    n_iter_, converged_ : int, bool

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 4))
    >>> y = 2 * X[:, 0] + rng.standard_normal(100)
    >>> np.flatnonzero(sg.LGammaRegressor(lam=0.3).fit(X, y).coef_)
    array([0])
    """

    lam: float = 0.1
    gamma: float = 0.5

    def _first_lam(self, lam: float) -> float:
        if fraction(self.gamma, "gamma") == 0:
            raise InputError("gamma must be above 0; got 0. BestSubsetRegressor solves that case exactly.")
        return _matching_lasso_lam(lam, self.gamma)

    def _penalty(self, coef: np.ndarray) -> np.ndarray:
        return np.abs(coef) ** self.gamma

    def _slopes(self, coef: np.ndarray) -> np.ndarray:
        return self.gamma * _power_weights(coef, self.gamma)

    def _second_derivatives(self, coef: np.ndarray) -> np.ndarray:
        return (self.gamma - 1) * self._slopes(coef) / np.abs(coef)


@dataclass(eq=False, repr=False)
class LogPenaltyRegressor(_Reweighting):
    """A local solution of `MSE + lam sum_j log(1 + |beta_j| / scale)`, with the results of `LGammaRegressor`.

    Here a coefficient that reaches zero can return.

    Parameters
    ----------
    lam : float
    scale : float
        The slides' `lambda_n`.
    init : array-like or estimator, optional
        By default the lasso at `lam / scale`, which is the penalty's tangent at zero.
    tol, max_iter
        As in `LGammaRegressor`.

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 4))
    >>> y = 2 * X[:, 0] + rng.standard_normal(100)
    >>> np.flatnonzero(sg.LogPenaltyRegressor(lam=0.1).fit(X, y).coef_)
    array([0])
    """

    lam: float = 0.01
    scale: float = 0.1

    def _first_lam(self, lam: float) -> float:
        return lam / number(self.scale, "scale", positive=True)

    def _penalty(self, coef: np.ndarray) -> np.ndarray:
        return np.log1p(np.abs(coef) / self.scale)

    def _slopes(self, coef: np.ndarray) -> np.ndarray:
        return 1 / (self.scale + np.abs(coef))

    def _second_derivatives(self, coef: np.ndarray) -> np.ndarray:
        return -(self._slopes(coef) ** 2)
