"""Splitting rows into folds."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from sglmg_cvx.errors import InputError
from sglmg_cvx.learn.base import Model
from sglmg_cvx.learn.inputs import as_input_error
from sglmg_cvx.learn.rows import Rows

Split = tuple[np.ndarray, np.ndarray]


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
