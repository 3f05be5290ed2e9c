"""How often each feature is selected when the rows are resampled, as in the slides' motif study."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing, check_consistent_length, check_random_state, resample
from sklearn.utils.validation import has_fit_parameter

from sglmg_cvx.errors import CertificationError, InputError, NoMinimizerError
from sglmg_cvx.inputs.arguments import whole_number
from sglmg_cvx.learn.inputs import as_input_error, checked_offset, checked_weights
from sglmg_cvx.learn.progress import with_progress


@dataclass(frozen=True, eq=False, repr=False)
class SelectionFrequencies:
    selected: np.ndarray
    """Resamples by features: whether that fit used that feature."""
    names: tuple[str, ...]

    @property
    def frequencies(self) -> np.ndarray:
        return self.selected.mean(axis=0)

    @property
    def ranking(self) -> np.ndarray:
        """Feature positions, from the most often selected to the least."""
        return np.argsort(-self.frequencies, kind="stable")

    def __repr__(self) -> str:
        leaders, frequencies = self.ranking[:10], self.frequencies
        lines = [f"  {frequencies[j]:4.0%}  {self.names[j]}" for j in leaders]
        title = (
            f"Selection in {len(self.selected)} resamples, top {len(leaders)} of {len(self.names)} features"
        )
        return "\n".join([title, *lines])


def selection_frequencies(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    n_resamples: int = 100,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> SelectionFrequencies:
    """Refit `estimator`, which has `active_features_` or `coef_`, on bootstrap samples of the rows.

    A row drawn k times enters once with k times its weight, so a tuned estimator never finds the same row
    on both sides of a fold. A classifier's rows are drawn within each class.
    """
    n_resamples = whole_number(n_resamples, "n_resamples", least=1)
    for needed in ["sample_weight"] + ["offset"] * (offset is not None):
        if not hasattr(estimator, "fit") or not has_fit_parameter(estimator, needed):
            raise InputError(f"estimator must take {needed} in its fit method; received {estimator!r}.")
    with as_input_error("X or y"):
        check_consistent_length(X, y)
    y = np.asarray(y)
    weights = checked_weights(sample_weight, len(y))
    offsets = None if offset is None else checked_offset(offset, len(y))
    with as_input_error("random_state"):
        rng = check_random_state(random_state)
    strata = y if is_classifier(estimator) else None
    draws = [resample(np.arange(len(y)), stratify=strata, random_state=rng) for _ in range(n_resamples)]
    fits = Parallel(n_jobs=n_jobs, return_as="generator")(
        delayed(_selected)(estimator, X, y, weights, offsets, draw, k) for k, draw in enumerate(draws, 1)
    )
    selected = np.array(list(with_progress(fits, "resamples", n_resamples, progress)))
    names = getattr(X, "columns", [f"x{j}" for j in range(selected.shape[1])])
    return SelectionFrequencies(selected, tuple(map(str, names)))


def _selected(
    estimator: Any, X: Any, y: np.ndarray, weights: np.ndarray, offsets: Any, draw: np.ndarray, number: int
) -> np.ndarray:
    rows, counts = np.unique(draw, return_counts=True)
    extra = {} if offsets is None else {"offset": offsets[rows]}
    model = clone(estimator)
    try:
        model.fit(_safe_indexing(X, rows), y[rows], sample_weight=counts * weights[rows], **extra)
    except (CertificationError, NoMinimizerError, InputError) as error:
        error.args = (f"resample {number}: {error}",)
        raise
    if hasattr(model, "active_features_"):
        return np.isin(np.arange(model.n_features_in_), model.active_features_)
    if not hasattr(model, "coef_"):
        raise InputError(
            f"estimator must have active_features_ or coef_ once fitted; received {estimator!r}."
        )
    return np.count_nonzero(np.atleast_2d(model.coef_), axis=0) > 0
