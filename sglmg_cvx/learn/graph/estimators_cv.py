"""scikit-learn estimators that choose alpha on held-out rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy import ndarray as Array
from sklearn.base import is_classifier

from sglmg_cvx.errors import InputError
from sglmg_cvx.learn.base import FamilyRegressor, LogisticClassifier
from sglmg_cvx.learn.folds import LossCurve, check_rule, make_splits, run_folds, warn_grid_end
from sglmg_cvx.learn.graph.base import GraphModel, Prepared
from sglmg_cvx.learn.graph.coefficient_path import CoefficientPath
from sglmg_cvx.learn.graph.grid import alpha_grid
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.learn.scores import ROW_LOSSES, HeldOut, check_scoring, held_out_losses


@dataclass(eq=False, repr=False, kw_only=True)
class TunedAlpha(GraphModel):
    alphas: Any = 50
    min_ratio: float | None = None
    cv: Any = 5
    scoring: Any = "deviance"
    rule: str = "min"
    refit: bool = True
    n_jobs: int | None = None
    progress: bool | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, groups: Any = None) -> Self:
        """Rows with the same label in `groups` stay in one fold. An uncertified fit is an error."""
        self._check_settings()
        check_rule(self.rule)
        check_scoring(self, self.scoring)
        rows = self._training_rows(X, y, sample_weight, offset)
        splits = make_splits(self, self.cv, rows, groups)
        if not self.refit and len(splits) != 1:
            raise InputError(f"refit=False needs cv to give one split, a validation set; got {len(splits)}.")
        prepared = self._prepare_path(rows if self.refit else rows.take(splits[0][0]))
        alphas = np.unique(alpha_grid(prepared.problem, self.alphas, self.min_ratio, self.l1_ratio))[::-1]
        path = self._path(prepared, alphas)
        gaps = _gaps(prepared, path)
        if self.refit:
            folds = run_folds(
                partial(self._worker()._fit_fold, alphas), rows, splits, self.n_jobs, self.progress
            )
            gaps += [gap for _, fold_gaps in folds for gap in fold_gaps]
        else:
            folds = [(self._held_out(path, rows.take(splits[0][1])), gaps)]
        curve = LossCurve.from_folds([held_out for held_out, _ in folds])
        chosen = curve.choose(self.rule)

        self._keep(prepared, path.solutions[chosen])
        self.alphas_, self.alpha_ = alphas, float(alphas[chosen])
        self.path_, self.intercept_path_, self.coef_path_ = path, path.intercepts, path.coefs
        self.cv_losses_, self.cv_mean_ = curve.losses, curve.mean
        self.cv_standard_error_ = curve.standard_error
        self.relative_gaps_ = np.array([fold_gaps[: len(alphas)] for _, fold_gaps in folds])
        self._all_gaps, self.n_certified_fits_, self.worst_relative_gap_ = gaps, len(gaps), max(gaps)
        self._note_grid_end(curve.choose("min"))
        return self

    def cv_table(self) -> pd.DataFrame:
        """One row per alpha: the held-out loss, the size of the model and the worst gap of any fit there."""
        self._require_fitted()
        table = self.path_.table().drop(columns="objective")
        table.insert(0, "loss", self.cv_mean_)
        table.insert(1, "standard_error", self.cv_standard_error_)
        table["relative_gap"] = np.maximum(table["relative_gap"], self.relative_gaps_.max(axis=0))
        return table.assign(chosen=self.alphas_ == self.alpha_)

    def _worker(self) -> Self:
        """What a fold needs: no earlier fit, and no splitter, which may be a generator."""
        model = self._unfitted(cv=None)
        if is_classifier(self):
            model.classes_ = self.classes_
        return model

    def _fit_fold(self, alphas: Array, training: Rows, held_out: Rows) -> tuple[HeldOut, list[float]]:
        prepared = self._prepare_path(training, named=False)
        path = self._path(prepared, alphas)
        return self._held_out(path, held_out), _gaps(prepared, path)

    def _held_out(self, path: CoefficientPath, rows: Rows) -> HeldOut:
        return held_out_losses(self, self.scoring, rows, path.intercepts[:, None] + path.coefs @ rows.X.T)

    def _note_grid_end(self, best: int) -> None:
        # Nothing lies beyond the null model, or beyond alpha = 0.
        starts_null = isinstance(self.alphas, Integral) or not len(self.path_.solutions[0].active_groups)
        top = best == 0 and (self.l1_ratio == 0 or not starts_null)
        bottom = best == len(self.alphas_) - 1 and self.alphas_[best] > 0
        self.at_grid_end_ = bool(len(self.alphas_) > 1 and (top or bottom))
        if self.at_grid_end_:
            remedy = "Lower min_ratio, or give smaller alphas." if bottom else "Give larger alphas."
            warn_grid_end("alpha", self.alphas_[best], remedy)

    def _notes(self) -> list[str]:
        chosen, folds = int(np.argmax(self.alphas_ == self.alpha_)), len(self.cv_losses_)
        rule = "the least" if self.rule == "min" else "within one standard error of the least"
        score = self.scoring if isinstance(self.scoring, str) else "score"
        score = score if self.scoring in ROW_LOSSES else f"negated {score}"
        notes = [
            f"Chose {self.alpha_:.6g}, value {chosen + 1} of {len(self.alphas_)}, on "
            f"{f'{folds} folds' if folds > 1 else 'a validation set'}: held-out {score} "
            f"{self.cv_mean_[chosen]:.4g} (standard error {self.cv_standard_error_[chosen]:.2g}), {rule}.",
            f"All {self.n_certified_fits_:,} fits of the search are certified; "
            f"the worst relative gap is {self.worst_relative_gap_:.2g}.",
        ]
        notes += ["The held-out loss is lowest at the end of the grid."] * self.at_grid_end_
        if chosen == 0 and not self.at_grid_end_ and not self.active_groups_ and self.l1_ratio > 0:
            notes.append("The choice is the top of the grid, the null model.")
        return super()._notes() + notes


def _gaps(prepared: Prepared, path: CoefficientPath) -> list[float]:
    return [*(solution.certificate.relative_gap for solution in path.solutions), *prepared.pilot_gaps]


@dataclass(eq=False, repr=False, kw_only=True)
class GraphRegressorCV(FamilyRegressor, TunedAlpha):
    """`GraphRegressor` with alpha chosen on held-out rows. Scaling, graph and pilot are fitted in each fold.

    Parameters
    ----------
    alphas : the values, or how many to try from the null model down to `min_ratio` of its alpha.
    min_ratio : by default 0.001 with more rows than columns, and otherwise 0.01.
    cv : a number of unshuffled folds, a scikit-learn splitter, or a list of (training, held-out) rows.
    scoring : "deviance", "squared_error", "absolute_error", "misclassification", or a scikit-learn scorer.
    rule : "min", or "1se" for the largest alpha within one standard error of the least loss.
    refit : False, with one split, keeps the fit to its training rows instead of fitting all rows.
    n_jobs, progress : joblib workers for the folds; a progress bar (by default, for long work on a terminal).

    Attributes
    ----------
    alpha_, alphas_, at_grid_end_ : the choice, the falling grid, and whether a longer grid might do better.
    cv_losses_, cv_mean_, cv_standard_error_ : held-out losses (folds by alphas), their mean and its error.
    relative_gaps_, n_certified_fits_, worst_relative_gap_ : the folds' gaps, and a tally over all fits.
    path_, coef_path_, intercept_path_ : the final fits along the grid, in the units of X.
    """

    family: Any = "gaussian"


class GraphClassifierCV(LogisticClassifier, TunedAlpha):
    """`GraphClassifier`, tuned as `GraphRegressorCV` is. A number of folds means stratified folds."""
