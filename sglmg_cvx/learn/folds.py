"""Splitting rows into folds."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from sglmg_cvx.errors import InputError
from sglmg_cvx.learn.base import Model
from sglmg_cvx.learn.inputs import as_input_error
from sglmg_cvx.learn.rows import Rows

Split = tuple[np.ndarray, np.ndarray]


def make_splits(model: Model, cv: Any, rows: Rows, groups: Any = None) -> list[Split]:
    """`cv` is whatever scikit-learn takes.

    A number means unshuffled folds that keep each of the `groups` together, and share out classes or events.
    """
    labels = model._balanced_in_folds(rows)
    with as_input_error("cv"):
        if groups is not None and (cv is None or isinstance(cv, Integral)):
            cv = (GroupKFold if labels is None else StratifiedGroupKFold)(5 if cv is None else cv)
        y = rows.y if labels is None else labels
        splitter = check_cv(cv, y, classifier=labels is not None)
        splits = [_checked_split(rows, *split) for split in splitter.split(rows.X, y, groups)]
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
