"""How good a linear predictor is on held-out rows. Lower is always better."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer

from sglmg_cvx.errors import InputError
from sglmg_cvx.learn.base import Classifier, LogisticClassifier, Model, Regressor
from sglmg_cvx.learn.rows import Rows

ROW_LOSSES = ("deviance", "squared_error", "absolute_error", "misclassification")


@dataclass(frozen=True)
class HeldOut:
    """One fold's loss for each candidate, its standard error over the rows (or NaN), and its weight."""

    losses: np.ndarray
    errors: np.ndarray
    weight: float


def check_scoring(model: Model, scoring: Any) -> None:
    if scoring == "misclassification" and not is_classifier(model):
        raise InputError('scoring="misclassification" needs a classifier; use "deviance".')
    if scoring in ROW_LOSSES or callable(scoring):
        return
    try:
        get_scorer(str(scoring))
    except ValueError:
        raise InputError(
            f"scoring must be one of {ROW_LOSSES}, or a scikit-learn scorer or its name; got {scoring!r}."
        ) from None


def held_out_losses(model: Model, scoring: Any, rows: Rows, etas: np.ndarray) -> HeldOut:
    """Score each row of `etas` (candidates by held-out rows, without the offset).

    `scoring` is one of ROW_LOSSES, or a scikit-learn scorer or its name, whose sign is reversed. A candidate
    that predicts outside the link's domain has an infinite loss.
    """
    counted = rows.weights > 0
    rows, etas = rows.take(counted), (etas + rows.offset)[:, counted]
    losses, errors = np.zeros(len(etas)), np.full(len(etas), np.nan)
    shares = rows.weights / rows.weights.sum()
    for k, eta in enumerate(etas if counted.any() else ()):
        if scoring not in ROW_LOSSES:
            losses[k] = _reversed_score(model, get_scorer(scoring), rows, eta)
            continue
        by_row = _row_losses(model, scoring, rows.y, eta)
        losses[k] = shares @ by_row if np.isfinite(by_row).all() else np.inf
        errors[k] = standard_error(by_row, shares) if np.isfinite(losses[k]) else np.nan
    return HeldOut(losses, errors, float(rows.weights.sum()))


def standard_error(values: np.ndarray, shares: np.ndarray) -> Any:
    """Of the weighted mean along the first axis; NaN for a single value."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.sqrt(shares @ (values - shares @ values) ** 2 / (len(values) - 1))


def _row_losses(model: Model, name: str, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
    if name == "misclassification":
        return ((eta > 0) != (y > 0)).astype(float)
    if name == "deviance":
        return model._family().deviance(eta, y)
    distance = np.abs(y - model._family().mean(eta))
    return distance**2 if name == "squared_error" else distance


def _reversed_score(model: Model, scorer: Any, rows: Rows, eta: np.ndarray) -> float:
    """A scorer wants an estimator and an X: it gets the model `eta = x`, which carries the offset too."""
    stand_in: Any
    if isinstance(model, Classifier):
        stand_in = LogisticClassifier() if isinstance(model, LogisticClassifier) else Classifier()
        stand_in.classes_, y = model.classes_, model.classes_[rows.y.astype(int)]
    else:
        stand_in, y = Regressor(), rows.y
        stand_in.family = model._family()
        if not np.isfinite(stand_in.family.mean(eta)).all():
            return np.inf
    # It has no coef_, so that a scorer which reads one fails instead of judging the wrong model.
    stand_in._eta, stand_in.intercept_ = np.ravel, 0.0
    weighted = {"sample_weight": rows.weights} if np.ptp(rows.weights) > 0 else {}
    try:
        return -float(scorer(stand_in, eta[:, None], y, **weighted))
    except (ValueError, AttributeError, TypeError) as error:
        raise InputError(f"scoring must suit this model and response; {scorer!r} failed: {error}") from error
