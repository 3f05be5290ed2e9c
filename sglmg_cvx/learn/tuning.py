"""The search that every tuned estimator shares: score a grid on each fold, lengthen it if needed, choose."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy import ndarray as Array
from sklearn.base import is_classifier

from sglmg_cvx.errors import CertificationError, InputError, warn
from sglmg_cvx.inputs.arguments import choice, flag, fraction, vector, whole_number
from sglmg_cvx.learn.base import Model
from sglmg_cvx.learn.folds import Split, make_splits
from sglmg_cvx.learn.loss_curve import HeldOut, LossCurve
from sglmg_cvx.learn.parallel import run_each
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.learn.saved import refuse_unsaved
from sglmg_cvx.learn.scores import check_scoring
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solve import MOST_LAMS

RULES = ("min", "1se")
LEVEL_LOSS = 1e-4  # a loss that falls by less than this share of itself over a block has levelled off
DEEPEST = 1e-12  # as a share of the first penalty
SEPARATED = 1e-3  # a classifier's held-out loss, as a share of the null model's


class GridEndWarning(UserWarning):
    """The best candidate is the last one tried, so a longer grid might hold a better one."""


@dataclass(frozen=True)
class FoldScores:
    """What one fold found. `gaps` has the grid's shape; `learned` is handed back when the grid grows."""

    held_out: HeldOut
    gaps: Array
    learned: Any = None

    def followed_by(self, more: FoldScores) -> FoldScores:
        gaps = np.concatenate([self.gaps, more.gaps])
        return FoldScores(self.held_out.followed_by(more.held_out), gaps, self.learned)


@dataclass(frozen=True)
class GridScores:
    """The penalty falls along the grid's first axis. A second axis is for a second parameter."""

    grid: Array
    folds: list[FoldScores]
    levelled_off: bool = False

    @property
    def curve(self) -> LossCurve:
        return LossCurve.from_folds([fold.held_out for fold in self.folds])

    def choice(self, rule: str = "min") -> tuple[Any, ...]:
        return np.unravel_index(self.curve.choose(rule), self.grid.shape)

    @property
    def best_is_last(self) -> bool:
        """Nothing lies beyond a penalty of 0."""
        best = self.choice()
        return bool(0 < best[0] == len(self.grid) - 1 and self.grid[best] > 0 and not self.levelled_off)


Scorer = Callable[[Array, list[Any]], list[FoldScores]]  # from a grid and what each fold has learned


@dataclass(eq=False, repr=False, kw_only=True)
class Tuned(Model):
    """A subclass writes `_score_fold`, and a `fit` that calls the other methods."""

    cv: Any = 5
    scoring: Any = "deviance"
    rule: str = "min"
    refit: bool = True
    n_jobs: int | None = None
    progress: bool | None = None

    _losses_are_residuals = False

    def _without_data(self, state: dict[str, Any]) -> dict[str, Any]:
        if self._losses_are_residuals:
            state.pop("cv_losses_", None)
        return super()._without_data(state)

    def __getattr__(self, name: str) -> Any:
        if name == "cv_losses_" and "cv_mean_" in vars(self):
            refuse_unsaved("cv_losses_ of folds with one row")
        return super().__getattribute__(name)

    def _score_fold(self, grid: Array, training: Rows, held_out: Rows, learned: Any) -> FoldScores:
        raise NotImplementedError

    def _splits(self, rows: Rows, groups: Any) -> list[Split]:
        """Also checks the settings of the search."""
        check_scoring(self, self.scoring, rows)
        choice(self.rule, "rule", RULES)
        flag(self.refit, "refit")
        splits = make_splits(self, self.cv, rows, groups)
        if not self.refit and len(splits) != 1:
            raise InputError(f"refit=False needs cv to give one split, a validation set; got {len(splits)}.")
        return splits

    def _score_folds(self, rows: Rows, splits: list[Split], grid: Array, learned: list) -> list[FoldScores]:
        tasks = [(grid, rows, split, known) for split, known in zip(splits, learned, strict=True)]
        return run_each(self._worker()._score_split, tasks, "fold", self.n_jobs, self.progress)

    def _lengthened(
        self, scores: GridScores, score: Scorer, unreached: Callable[[GridScores], bool] = lambda _: False
    ) -> GridScores:
        """Continue a geometric grid, half its length at a time, until the least loss lies inside it.

        `unreached` may ask for more although it does.
        """
        block = scores.grid[1 : 1 + len(scores.grid) // 2] / scores.grid[0]
        while len(block):
            # 1. Decide whether to go on. On separated classes or noiseless data, the loss falls for ever.
            grid, losses = scores.grid, scores.curve.mean
            separated = is_classifier(self) and abs(losses.min()) < SEPARATED * abs(losses[0])
            still_falling = scores.best_is_last and np.all(grid[-1] > DEEPEST * grid[0])
            if separated or not (still_falling or unreached(scores)):
                break

            # 2. Score the next block. A missed tolerance in fits that nobody asked for only ends the grid.
            try:
                more = score(grid[-1] * block, [fold.learned for fold in scores.folds])
            except CertificationError as error:
                if error.solution is None:
                    raise
                break

            # 3. Join it on, and see whether it brought anything.
            folds = [fold.followed_by(extra) for fold, extra in zip(scores.folds, more, strict=True)]
            scores = GridScores(np.concatenate([grid, grid[-1] * block]), folds)
            gain = losses.min() - scores.curve.mean.min()
            scores = replace(scores, levelled_off=bool(gain < LEVEL_LOSS * abs(losses.min())))
        return scores

    def _worker(self) -> Self:
        """What a fold needs: no earlier fit, and no splitter, which may be a generator."""
        model = self._unfitted(cv=None)
        if is_classifier(self):
            model.classes_ = self.classes_
        return model

    def _score_split(self, grid: Array, rows: Rows, split: Split, learned: Any) -> FoldScores:
        return self._score_fold(grid, rows.take(split[0]), rows.take(split[1]), learned)

    def _keep_scores(self, scores: GridScores, other_gaps: list[float]) -> None:
        curve, shape = scores.curve, scores.grid.shape
        self.cv_losses_ = curve.losses.reshape(-1, *shape)
        self.cv_mean_ = curve.mean.reshape(shape)
        self.cv_standard_error_ = curve.standard_error.reshape(shape)
        self.relative_gaps_ = np.array([fold.gaps for fold in scores.folds])
        gaps = np.append(self.relative_gaps_, other_gaps)
        self.n_certified_fits_, self.worst_relative_gap_ = len(gaps), float(gaps.max())
        # The loss of a single row is its residual.
        self._losses_are_residuals = any(fold.held_out.n_rows == 1 for fold in scores.folds)


def given_grid(values: Any, name: str) -> Array:
    grid = vector(values, name, None, "entry", nonnegative=True)
    if not len(grid):
        raise InputError(f"{name} must hold at least one value; got none.")
    return grid


def grid_extent(problem: Problem, count: Any, ratio: Any, names: tuple[str, str]) -> tuple[int, float]:
    """The checked length of a grid, and its end as a share of its start. `names` are those of the two."""
    count = whole_number(count, names[0], least=1, most=MOST_LAMS)
    if ratio is None:
        return count, 0.001 if len(problem.rows) > problem.X.shape[1] else 0.01
    return count, fraction(ratio, names[1], positive=True)


def warn_grid_end(name: str, value: float, remedy: str) -> None:
    message = f"The held-out loss is lowest at the end of the grid, {name} = {value:.4g}. {remedy}"
    warn(GridEndWarning(message))
