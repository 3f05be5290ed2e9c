"""How often each feature and group is selected when the rows are resampled, as in the slides' motif study."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray as Array
from sklearn.base import is_classifier
from sklearn.utils import check_random_state, resample

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import whole_number
from sglmg_cvx.inputs.tables import column_labels
from sglmg_cvx.learn.inputs import as_input_error
from sglmg_cvx.learn.parallel import run_each
from sglmg_cvx.learn.refitting import UserRows
from sglmg_cvx.reports import TableReport

MOST_LINES = 10


@dataclass(frozen=True, eq=False, repr=False)
class SelectionFrequencies(TableReport):
    """How often each feature and each group was selected.

    `table()` has the `frequency` of each feature and `group_table()` that of each group, highest first.

    Attributes
    ----------
    selected : ndarray
        Resamples by features: whether that fit used that feature.
    names : tuple of str
    groups_selected : ndarray or None
        Resamples by groups: whether that group was active. None unless the estimator has a graph or groups.
    group_names : tuple of str
    """

    selected: Array
    names: tuple[str, ...]
    groups_selected: Array | None = None
    group_names: tuple[str, ...] = ()

    @property
    def frequencies(self) -> Array:
        """For each feature, the share of the fits that used it."""
        return self.selected.mean(axis=0)

    @property
    def ranking(self) -> Array:
        """Feature positions, from the most often selected to the least."""
        return np.argsort(-self.frequencies, kind="stable")

    @property
    def group_frequencies(self) -> Array:
        """For each group, the share of the fits in which it was active."""
        return np.zeros(0) if self.groups_selected is None else self.groups_selected.mean(axis=0)

    @property
    def group_ranking(self) -> Array:
        """Group positions, from the most often active to the least."""
        return np.argsort(-self.group_frequencies, kind="stable")

    def group_table(self) -> pd.DataFrame:
        """The `frequency` of each group, highest first."""
        index = pd.Index([self.group_names[j] for j in self.group_ranking], name="group")
        return pd.DataFrame({"frequency": self.group_frequencies[self.group_ranking]}, index)

    def _index(self) -> tuple[str, list[str]]:
        return "column", [self.names[k] for k in self.ranking]

    def _columns(self) -> dict[str, Array]:
        return {"frequency": self.frequencies[self.ranking]}

    def _lines(self) -> Iterator[str]:
        yield f"Selection in {len(self.selected)} resamples, {_top(len(self.names))} features"
        yield from _leaders(self.table())
        if self.group_names:
            yield f"Active groups, {_top(len(self.group_names))}"
            yield from _leaders(self.group_table())


def _top(count: int) -> str:
    return f"top {min(count, MOST_LINES)} of {count:,}"


def _leaders(table: pd.DataFrame) -> list[str]:
    return [f"{share:4.0%}  {name}" for name, share in table["frequency"].iloc[:MOST_LINES].items()]


def selection_frequencies(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    n_resamples: int = 100,
    sample_weight: Any = None,
    offset: Any = None,
    strata: Any = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> SelectionFrequencies:
    """Refit an estimator on bootstrap samples of the rows, and count what it selects.

    A row drawn k times enters once with k times its weight, so a tuned estimator never finds the same row
    on both sides of a fold. A classifier's rows are drawn within each class.

    Parameters
    ----------
    estimator : estimator
        Its `fit` takes `sample_weight`, and it then has `active_features_` or `coef_`.
    X, y, sample_weight, offset, strata
        As in its `fit`.
    n_resamples : int
    random_state : int, optional
    n_jobs : int, optional
        The number of joblib workers.
    progress : bool, optional
        Whether to show a progress bar; by default, for long work on a terminal.

    Returns
    -------
    SelectionFrequencies

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> X = np.random.default_rng(0).standard_normal((50, 4))
    >>> model = sg.GraphRegressor(groups={"first": [0, 1], "second": [2, 3]}, alpha=0.3)
    >>> sg.selection_frequencies(model, X, X[:, 0], n_resamples=5, random_state=0).group_frequencies
    array([1., 0.])
    """
    n_resamples = whole_number(n_resamples, "n_resamples", least=1)
    rows = UserRows.checked(X, y, sample_weight=sample_weight, offset=offset, strata=strata)
    rows.require_accepted(estimator, "sample_weight")
    with as_input_error("random_state"):
        rng = check_random_state(random_state)
    classes = np.asarray(y) if is_classifier(estimator) else None
    draws = [resample(np.arange(len(rows)), stratify=classes, random_state=rng) for _ in range(n_resamples)]
    fits = run_each(_selection, [(estimator, rows, draw) for draw in draws], "resample", n_jobs, progress)
    first = fits[0]
    active = np.array([fit.active for fit in fits]) if first.group_names else None
    return SelectionFrequencies(np.array([fit.used for fit in fits]), first.names, active, first.group_names)


@dataclass(frozen=True)
class _Selection:
    used: Array
    names: tuple[str, ...]
    active: Array | None = None
    group_names: tuple[str, ...] = ()


def _selection(estimator: Any, rows: UserRows, draw: Array) -> _Selection:
    model = rows.take(*np.unique(draw, return_counts=True)).fit(estimator)
    if hasattr(model, "active_features_"):
        used = np.isin(np.arange(model.n_features_in_), model.active_features_)
    elif hasattr(model, "coef_"):
        used = np.count_nonzero(np.atleast_2d(model.coef_), axis=0) > 0
    else:
        raise InputError(f"estimator must have active_features_ or coef_ once fitted; got {estimator!r}.")
    labels = column_labels(rows.X)
    names = getattr(model, "coef_names_", labels) if labels else [f"x{k}" for k in range(len(used))]
    names = tuple(map(str, names))
    if not getattr(model, "has_structure", False):
        return _Selection(used, names)
    # Of identical groups one stands for all in a fit, and here each is credited.
    problem = model.solution_.problem
    active = np.isin(problem.groups.representatives(problem.group_weights), model.solution_.active_groups)
    return _Selection(used, names, active, tuple(map(str, problem.group_names)))
