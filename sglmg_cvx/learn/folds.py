"""Cross-validation for any model: splitting, running the folds, and choosing among the candidates."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import is_classifier
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from sglmg_cvx.errors import CertificationError, InputError, NoMinimizerError
from sglmg_cvx.learn.base import Model
from sglmg_cvx.learn.inputs import as_input_error
from sglmg_cvx.learn.progress import with_progress
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.learn.scores import HeldOut, standard_error

T = TypeVar("T")
Split = tuple[np.ndarray, np.ndarray]
RULES = ("min", "1se")


class GridEndWarning(UserWarning):
    """The best candidate is the last one tried, so a longer grid might hold a better one."""


def make_splits(model: Model, cv: Any, rows: Rows, groups: Any = None) -> list[Split]:
    """`cv` is whatever scikit-learn takes.

    A number means unshuffled folds, stratified for a classifier, that keep each of the `groups` together.
    """
    with as_input_error("cv"):
        if groups is not None and (cv is None or isinstance(cv, Integral)):
            cv = (StratifiedGroupKFold if is_classifier(model) else GroupKFold)(5 if cv is None else cv)
        splitter = check_cv(cv, rows.y, classifier=is_classifier(model))
        splits = [_checked_split(rows, *split) for split in splitter.split(rows.X, rows.y, groups)]
    if not splits:
        raise InputError("cv must give at least one split; got none. A generator can be used only once.")
    return splits


def _checked_split(rows: Rows, *sides: Any) -> Split:
    try:
        training, held_out = (np.arange(len(rows.y))[side] for side in sides)
    except IndexError as error:
        raise InputError(f"cv must give positions among the {len(rows.y)} rows; {error}.") from None
    if len(shared := np.intersect1d(training, held_out)):
        raise InputError(f"cv must not train on the rows that it holds out; row {shared[0]} is both.")
    if not rows.weights[training].any():
        raise InputError("cv must leave a training row of positive weight in each split; one has none.")
    return training, held_out


def run_folds(
    fit_fold: Callable[[Rows, Rows], T],
    rows: Rows,
    splits: Sequence[Split],
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> list[T]:
    """`fit_fold(training rows, held-out rows)` for each split. A fold that fails stops the whole search."""
    jobs = (
        delayed(_run_fold)(fit_fold, rows, split, f"fold {k} of {len(splits)}")
        for k, split in enumerate(splits, start=1)
    )
    results = Parallel(n_jobs=n_jobs, return_as="generator")(jobs)
    return list(with_progress(results, "folds", len(splits), progress))


def _run_fold(fit_fold: Callable[[Rows, Rows], T], rows: Rows, split: Split, name: str) -> T:
    try:
        return fit_fold(rows.take(split[0]), rows.take(split[1]))
    except (CertificationError, NoMinimizerError, InputError) as error:
        error.args = (f"{name}: {error}",)
        raise


@dataclass(frozen=True)
class LossCurve:
    """Held-out losses, folds by candidates, with their weighted mean and its standard error.

    The error is over the folds or, for a single validation set, over its rows.
    """

    losses: np.ndarray
    mean: np.ndarray
    standard_error: np.ndarray

    @classmethod
    def from_folds(cls, folds: Sequence[HeldOut]) -> LossCurve:
        folds = [fold for fold in folds if fold.weight > 0]
        if not folds:
            raise InputError("cv must hold out some row of positive weight; it held out none.")
        losses = np.array([fold.losses for fold in folds])
        if np.isnan(losses).any():
            raise InputError(
                "scoring must be defined on every fold; it gave NaN, as AUC does on a fold with one class. "
                "Use larger folds or another score."
            )
        shares = np.array([fold.weight for fold in folds]) / sum(fold.weight for fold in folds)
        errors = folds[0].errors if len(folds) == 1 else standard_error(losses, shares)
        return cls(losses, shares @ losses, errors)

    def choose(self, rule: str = "min") -> int:
        """Candidates run from the most penalised to the least, and a tie goes to the earlier."""
        check_rule(rule)
        if not np.isfinite(self.mean).any():
            raise InputError(
                "every candidate predicts some held-out row outside the link's domain. "
                'Add larger penalties to the grid, or use family="gamma-log".'
            )
        best = int(np.argmin(self.mean))
        if rule == "min":
            return best
        if np.isnan(self.standard_error[best]):
            raise InputError(
                'rule="1se" needs a standard error, which one split with this score does not give. '
                'Use several folds, or scoring="deviance".'
            )
        return int(np.argmax(self.mean <= self.mean[best] + self.standard_error[best]))


def check_rule(rule: str) -> None:
    if rule not in RULES:
        raise InputError(f"rule must be one of {RULES}; got {rule!r}.")


def warn_grid_end(name: str, value: float, remedy: str) -> None:
    message = f"The held-out loss is lowest at the end of the grid, {name} = {value:.4g}. {remedy}"
    warnings.warn(message, GridEndWarning, stacklevel=3)
