"""Choosing alpha on held-out rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy import ndarray as Array

from sglmg_cvx.errors import each_warning_once
from sglmg_cvx.learn.graph.base import GraphModel
from sglmg_cvx.learn.graph.coefficient_path import CoefficientPath
from sglmg_cvx.learn.graph.grid import alpha_grid, share_for_small_columns
from sglmg_cvx.learn.graph.settings import Learned
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.learn.saved import without_rows
from sglmg_cvx.learn.scores import held_out_losses, loss_name, training_deviance
from sglmg_cvx.learn.tuning import FoldScores, GridScores, Tuned, warn_grid_end
from sglmg_cvx.solver.solution import Path

# A fit that leaves this share of the best fit's training deviance, and yet predicts worse, has fitted noise.
OVERFITTED = 0.1


@dataclass(eq=False, repr=False, kw_only=True)
class TunedAlpha(GraphModel, Tuned):
    alphas: Any = 50
    min_ratio: float | None = None

    @each_warning_once()
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        offset: Any = None,
        groups: Any = None,
        strata: Any = None,
    ) -> Self:
        """Score every alpha on every fold, and keep the final fit at the chosen one.

        Parameters
        ----------
        X, y, sample_weight, offset, strata
            As in `GraphRegressor.fit`.
        groups : array-like, optional
            A label for each row. Rows with the same label stay in one fold.

        Returns
        -------
        self
        """
        rows = self._training_rows(X, y, sample_weight, offset, strata)
        splits = self._splits(rows, groups)
        training = rows if self.refit else rows.take(splits[0][0])
        prepared = self._prepare_path(training)
        alphas = np.unique(alpha_grid(prepared.problem, self.alphas, self.min_ratio, self.l1_ratio))[::-1]
        paths: list[CoefficientPath] = []  # the final fits, for each block of the grid

        def score(grid: Array, learned: list[Any]) -> list[FoldScores]:
            path = self._path(prepared, grid)
            if self.refit:
                folds = self._score_folds(rows, splits, grid, learned)
            else:
                folds = [self._score_path(path, training, rows.take(splits[0][1]), prepared.learned)]
            paths.append(path)
            return folds

        def misses_small_columns(scores: GridScores) -> bool:
            if scores.grid[-1] <= alphas[-1] * share_for_small_columns(prepared.problem, self.l1_ratio):
                return False
            etas = CoefficientPath.joined(paths).linear_predictors(training.X, [*scores.choice(), -1])
            at_best, at_end = training_deviance(self, training, etas)
            return bool(at_end > OVERFITTED * at_best)

        scores = GridScores(alphas, score(alphas, [None] * len(splits)))
        if isinstance(self.alphas, Integral) and self.min_ratio is None:
            scores = self._lengthened(scores, score, misses_small_columns)

        path, (chosen,) = CoefficientPath.joined(paths), scores.choice(self.rule)
        self._keep(training, prepared, path.solutions[chosen])
        self.alphas_, self.alpha_ = path.alphas, float(path.alphas[chosen])
        self.path_, self.intercept_path_, self.coef_path_ = path, path.intercepts, path.coefs
        other_gaps = [gap for fold in scores.folds for gap in fold.learned.pilot_gaps]
        other_gaps += [*path.relative_gaps, *prepared.learned.pilot_gaps] if self.refit else []
        self._keep_scores(scores, other_gaps)
        self._all_gaps = [*self.relative_gaps_.ravel(), *other_gaps]
        self._note_grid_end(scores)
        return self

    def cv_table(self) -> pd.DataFrame:
        """The search, for each alpha.

        Returns
        -------
        pandas.DataFrame
            The held-out loss, the size of the model, the worst gap of any fit, and whether it was chosen.
        """
        self._require_fitted()
        table = self.path_.table().drop(columns="objective")
        table.insert(0, "loss", self.cv_mean_)
        table.insert(1, "standard_error", self.cv_standard_error_)
        table["relative_gap"] = np.maximum(table["relative_gap"], self.relative_gaps_.max(axis=0))
        return table.assign(chosen=self.alphas_ == self.alpha_)

    def _without_data(self, state: dict[str, Any]) -> dict[str, Any]:
        solutions = Path(tuple(without_rows(list(self.path_.solutions))))
        return super()._without_data(state | {"path_": replace(self.path_, solutions=solutions)})

    def _score_fold(self, grid: Array, training: Rows, held_out: Rows, learned: Learned | None) -> FoldScores:
        prepared = self._prepare_path(training, learned)
        return self._score_path(self._path(prepared, grid), training, held_out, prepared.learned)

    def _score_path(
        self, path: CoefficientPath, training: Rows, held_out: Rows, learned: Learned
    ) -> FoldScores:
        losses = held_out_losses(self, self.scoring, training, held_out, path.linear_predictors)
        return FoldScores(losses, path.relative_gaps, learned)

    def _note_grid_end(self, scores: GridScores) -> None:
        # Nothing lies beyond the null model.
        (best,) = scores.choice()
        starts_null = isinstance(self.alphas, Integral) or not len(self.path_.solutions[0].active_groups)
        at_top = best == 0 and len(self.alphas_) > 1 and (self.l1_ratio == 0 or not starts_null)
        self.at_grid_end_ = bool(at_top or scores.best_is_last)
        if self.at_grid_end_:
            remedy = "Give larger alphas." if at_top else "Lower min_ratio, or give smaller alphas."
            warn_grid_end("alpha", self.alphas_[best], remedy)

    def _notes(self) -> list[str]:
        chosen, folds = int(np.argmax(self.alphas_ == self.alpha_)), len(self.relative_gaps_)
        rule = "the least" if self.rule == "min" else "within one standard error of the least"
        score = loss_name(self.scoring)
        notes = [
            f"Chose lambda = {self.alpha_:.6g}, value {chosen + 1} of {len(self.alphas_)}, on "
            f"{f'{folds} folds' if folds > 1 else 'a validation set'}: held-out {score} "
            f"{self.cv_mean_[chosen]:.4g} (standard error {self.cv_standard_error_[chosen]:.2g}), {rule}.",
            f"All {self.n_certified_fits_:,} fits of the search are certified; "
            f"the worst relative gap is {self.worst_relative_gap_:.2g}.",
        ]
        notes += ["The held-out loss is lowest at the end of the grid."] * self.at_grid_end_
        if infinite := np.count_nonzero(np.isinf(self.cv_mean_)):
            notes.append(f"At {infinite} of the {len(self.alphas_)} values the held-out loss is infinite.")
            if getattr(self._family(), "needs_negative_eta", False):
                notes.append(
                    'Rows leave the link\'s domain there. The log link, "gamma-log", has no such limit.'
                )
        if chosen == 0 and not self.at_grid_end_ and not self.active_groups_ and self.l1_ratio > 0:
            notes.append("The choice is the top of the grid, the null model.")
        return super()._notes() + notes
