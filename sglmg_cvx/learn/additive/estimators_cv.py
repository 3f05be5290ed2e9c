"""Sparse additive models with l1 and l2 chosen on held-out rows."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np

from sglmg_cvx.errors import each_warning_once
from sglmg_cvx.learn.additive.diagonal_basis import SplineDesign
from sglmg_cvx.learn.additive.estimators import SparseAdditiveModel
from sglmg_cvx.learn.classifier import ProbabilityClassifier
from sglmg_cvx.learn.regressor import Regressor
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.learn.scores import held_out_losses
from sglmg_cvx.learn.tuning import FoldScores, GridScores, Tuned, given_grid, grid_extent, warn_grid_end
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solve import lambda_grid, solve_path

L2_DECADES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8)


@dataclass(eq=False, repr=False)
class _TunedFit(SparseAdditiveModel, Tuned):
    l1s: Any = 30
    l2s: Any = L2_DECADES
    l3: float | str = 0.0
    _: KW_ONLY
    l1_min_ratio: float | None = None
    n_knots: int | None = None
    tol: float = 1e-12

    @each_warning_once()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, groups: Any = None) -> Self:
        """Search the grid, and fit at the best point. Rows with one label in `groups` stay in one fold."""
        rows = self._training_rows(X, y, sample_weight, offset)
        l2s, splits = _descending("l2s", self.l2s), self._splits(rows, groups)
        design = self._design(rows if self.refit else rows.take(splits[0][0]))
        l1s = np.column_stack([self._l1_grid(design.problem(l2, 0.0)) for l2 in l2s])

        def score(grid: np.ndarray, learned: list[Any]) -> list[FoldScores]:
            if self.refit:
                return self._score_folds(rows, splits, grid, learned)
            return [self._score_design(grid, design, rows.take(splits[0][1]))]

        scores = GridScores(l1s, score(l1s, [None] * len(splits)))
        if isinstance(self.l1s, Integral) and self.l1_min_ratio is None:
            scores = self._lengthened(scores, score)
        chosen = scores.choice(self.rule)
        l1, l2 = float(scores.grid[chosen]), float(l2s[chosen[1]])
        self._fit_at(design, l1, l2, "newton")
        self._keep_scores(scores, [self.certificate_.relative_gap])
        self.l1_, self.l2_, self.l1s_, self.l2s_ = l1, l2, scores.grid, l2s
        self.at_grid_end_ = scores.best_is_last
        if self.at_grid_end_:
            warn_grid_end(
                "l1", scores.grid[scores.choice()], "Lower l1_min_ratio, or add smaller values to l1s."
            )
        return self

    def _design(self, rows: Rows) -> SplineDesign:
        return SplineDesign(rows, self._family(), self.n_knots)

    def _l1_grid(self, problem: Problem) -> np.ndarray:
        if not isinstance(self.l1s, Integral):
            return _descending("l1s", self.l1s)
        count, ratio = grid_extent(problem, self.l1s, self.l1_min_ratio, ("l1s", "l1_min_ratio"))
        # Where the null model is already exact, any positive l1 gives it.
        return 2 * lambda_grid(problem, count, ratio) if problem.lambda_max else np.geomspace(1, ratio, count)

    def _score_fold(self, grid: np.ndarray, training: Rows, held_out: Rows, learned: None) -> FoldScores:
        return self._score_design(grid, self._design(training), held_out)

    def _score_design(self, grid: np.ndarray, design: SplineDesign, held_out: Rows) -> FoldScores:
        """`grid` has a column of l1 values for each l2."""
        coefs = np.empty((*grid.shape, design.values.shape[1]))
        intercepts, gaps = np.empty(grid.shape), np.empty(grid.shape)
        for k, l2 in enumerate(_descending("l2s", self.l2s)):
            path = solve_path(design.problem(l2, self._l3(l2)), grid[:, k] / 2, tol=self.tol)
            intercepts[:, k], coefs[:, k] = path.intercepts, design.shrinkage(l2) * path.coefs
            gaps[:, k] = [solution.certificate.relative_gap for solution in path]

        def etas(X: np.ndarray) -> np.ndarray:
            return np.concatenate(intercepts[..., None] + coefs @ design.basis(X).T)

        return FoldScores(held_out_losses(self, self.scoring, design.rows, held_out, etas), gaps)


def _descending(name: str, values: Any) -> np.ndarray:
    return np.unique(given_grid([values] if np.isscalar(values) else values, name))[::-1]


@dataclass(eq=False, repr=False, kw_only=True)
class SparseAdditiveRegressorCV(Regressor, _TunedFit):
    """`SparseAdditiveRegressor` with l1 and l2 chosen on held-out rows. Each fold places its own knots.

    Parameters
    ----------
    l1s : int or array-like
        The values, or how many from the least l1 that selects nothing down to `l1_min_ratio` of it.
    l2s : array-like
    l1_min_ratio : float, optional
        By default 0.001 with more rows than basis functions, and otherwise 0.01; the grid then goes on until
        the least loss lies inside it.
    cv, scoring, rule, refit, n_jobs, progress
        As in `GraphRegressorCV`.

    Attributes
    ----------
    l1_, l2_ : float
        The choice.
    l2s_, l1s_ : ndarray
        The falling values of l2, and a column of falling values of l1 for each.
    cv_mean_, cv_standard_error_ : ndarray
        The held-out loss, in the shape of `l1s_`.
    cv_losses_, relative_gaps_ : ndarray
        One such table for each fold.
    n_certified_fits_, worst_relative_gap_ : int, float
        Over all the fits of the search.
    at_grid_end_ : bool
        Whether a smaller l1 might do better.

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(-1, 1, (100, 3))
    >>> y = 3 * X[:, 1] ** 2 + rng.standard_normal(100) / 4
    >>> model = sg.SparseAdditiveRegressorCV(l1s=8, l2s=[1e-3, 1e-5], cv=3).fit(X, y)
    >>> print(model.component_norms_.argmax())
    1
    """

    family: Any = "gaussian"


class SparseAdditiveClassifierCV(ProbabilityClassifier, _TunedFit):
    """`SparseAdditiveRegressorCV` for two classes, with stratified folds.

    Parameters
    ----------
    scoring : str or scorer
        Also "misclassification".

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(-1, 1, (100, 3))
    >>> y = 3 * X[:, 1] ** 2 + rng.standard_normal(100) / 4
    >>> model = sg.SparseAdditiveClassifierCV(l1s=8, l2s=[1e-3], cv=3).fit(X, y > 1)
    >>> model.score(X, y > 1) > 0.85
    True
    """
