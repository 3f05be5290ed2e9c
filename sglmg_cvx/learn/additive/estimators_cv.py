"""Sparse additive models with l1 and l2 chosen on held-out rows."""

from __future__ import annotations

from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import fraction, vector, whole_number
from sglmg_cvx.learn.additive.diagonal_basis import SplineDesign
from sglmg_cvx.learn.additive.estimators import SparseAdditiveModel
from sglmg_cvx.learn.base import FamilyRegressor, LogisticClassifier
from sglmg_cvx.learn.folds import LossCurve, check_rule, make_splits, run_folds, warn_grid_end
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.learn.scores import HeldOut, check_scoring, held_out_losses
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solve import MOST_LAMS, lambda_grid, solve_path

L2_DECADES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8)


@dataclass(eq=False, repr=False)
class _TunedFit(SparseAdditiveModel):
    l1s: Any = 30
    l2s: Any = L2_DECADES
    l3: float | str = 0.0
    _: KW_ONLY
    l1_min_ratio: float | None = None
    n_knots: int | None = None
    cv: Any = 5
    scoring: Any = "deviance"
    rule: str = "min"
    refit: bool = True
    tol: float = 1e-12
    n_jobs: int | None = None
    progress: bool | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, groups: Any = None) -> Self:
        """`groups` labels the rows for a splitter such as GroupKFold."""
        check_scoring(self, self.scoring)
        check_rule(self.rule)
        l2s = _descending("l2s", self.l2s)
        rows = self._training_rows(X, y, sample_weight, offset)
        splits = make_splits(self, self.cv, rows, groups)
        if len(splits) > 1 and not self.refit:
            raise InputError(f"refit=False needs a cv with one split; received {len(splits)} splits.")

        if len(splits) == 1:
            design = self._design(rows.take(splits[0][0]))
            folds = [self._search(design, rows.take(splits[0][1]), l2s)]
            l1s = folds[0][2]
            design = self._design(rows) if self.refit else design
        else:
            design = self._design(rows)
            l1s = np.column_stack([self._l1_grid(design.problem(l2, 0.0)) for l2 in l2s])
            worker = copy(self)
            worker.cv = None  # a generator cannot be sent to another process
            search = partial(worker._search_fold, l2s=l2s, l1s=l1s)
            folds = run_folds(search, rows, splits, self.n_jobs, self.progress)

        curve = LossCurve.from_folds([fold[0] for fold in folds])
        step, smoothing = np.unravel_index(curve.choose(self.rule), l1s.shape)
        l1, l2 = float(l1s[step, smoothing]), float(l2s[smoothing])
        self._fit_at(design, l1, l2, "newton")
        self.l1_, self.l2_, self.l1s_, self.l2s_ = l1, l2, l1s, l2s
        self.cv_losses_ = curve.losses.reshape(-1, *l1s.shape)
        self.cv_mean_ = curve.mean.reshape(l1s.shape)
        self.cv_standard_error_ = curve.standard_error.reshape(l1s.shape)
        self.relative_gaps_ = np.array([fold[1] for fold in folds])
        self.n_certified_fits_ = self.relative_gaps_.size + 1
        self.worst_relative_gap_ = max(float(self.relative_gaps_.max()), self.certificate_.relative_gap)
        step, smoothing = np.unravel_index(curve.choose("min"), l1s.shape)
        self.at_grid_end_ = bool(0 < step == len(l1s) - 1 and l1s[step, smoothing] > 0)
        if self.at_grid_end_:
            warn_grid_end("l1", l1s[step, smoothing], "Lower l1_min_ratio, or add smaller values to l1s.")
        return self

    def _design(self, rows: Rows) -> SplineDesign:
        return SplineDesign(rows, self._family(), self.n_knots)

    def _l1_grid(self, problem: Problem) -> np.ndarray:
        if not isinstance(self.l1s, Integral):
            return _descending("l1s", self.l1s)
        n, columns = problem.data.X.shape
        ratio = (1e-2 if columns >= n else 1e-3) if self.l1_min_ratio is None else self.l1_min_ratio
        ratio = fraction(ratio, "l1_min_ratio", positive=True)
        count = whole_number(self.l1s, "l1s", least=1, most=MOST_LAMS)
        # Where the null model is already exact, any positive l1 gives it.
        return 2 * lambda_grid(problem, count, ratio) if problem.lambda_max else np.geomspace(1, ratio, count)

    def _search_fold(self, training: Rows, held_out: Rows, l2s: np.ndarray, l1s: np.ndarray) -> Any:
        return self._search(self._design(training), held_out, l2s, l1s)

    def _search(
        self, design: SplineDesign, held_out: Rows, l2s: np.ndarray, l1s: np.ndarray | None = None
    ) -> tuple[HeldOut, np.ndarray, np.ndarray]:
        """The held-out losses, the proved gaps and the l1 values, all in the order (l1, l2)."""
        values = design.basis(held_out.X)
        etas, gaps, grids = [], [], []
        for k, l2 in enumerate(l2s):
            problem = design.problem(l2, self._l3(l2))
            grids.append(self._l1_grid(problem) if l1s is None else l1s[:, k])
            path = solve_path(problem, grids[-1] / 2, tol=self.tol)
            coefs = design.shrinkage(l2) * path.coefs
            etas.append(coefs @ values.T + path.intercepts[:, None])
            gaps.append([solution.certificate.relative_gap for solution in path])
        losses = held_out_losses(self, self.scoring, held_out, np.concatenate(np.stack(etas, axis=1)))
        return losses, np.transpose(gaps), np.transpose(grids)


def _descending(name: str, values: Any) -> np.ndarray:
    checked = vector([values] if np.isscalar(values) else values, name, None, "entry", nonnegative=True)
    if not len(checked):
        raise InputError(f"{name} must hold at least one value; received none.")
    return np.unique(checked)[::-1]


@dataclass(eq=False, repr=False, kw_only=True)
class SparseAdditiveRegressorCV(FamilyRegressor, _TunedFit):
    """`SparseAdditiveRegressor` with l1 and l2 chosen by cross-validation. Every fit of the grid is proved.

    `l1s` is a list, or a count of log-spaced values from the least l1 that selects nothing down to
    `l1_min_ratio` times that (by default 0.01, or 0.001 with more rows than basis functions). Each fold
    places its own knots. With a single split, `refit=False` keeps the fit on its training rows.

    Also fitted: `l1_`, `l2_`, `l2s_`, and `l1s_`, `cv_mean_` and `cv_standard_error_` (l1 by l2, both
    descending); `cv_losses_` and `relative_gaps_` (fold by l1 by l2); `n_certified_fits_`,
    `worst_relative_gap_`; `at_grid_end_`, true if the least l1 did best.
    """

    family: Any = "gaussian"


class SparseAdditiveClassifierCV(LogisticClassifier, _TunedFit):
    """`SparseAdditiveRegressorCV` for two classes, with stratified folds."""
