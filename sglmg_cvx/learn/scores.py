"""How good a linear predictor is on held-out rows. Lower is always better."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from sglmg_cvx.errors import InputError, warn
from sglmg_cvx.learn.base import Model
from sglmg_cvx.learn.loss_curve import HeldOut, standard_error
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.pickling import Stored

ROW_LOSSES = ("deviance", "squared_error", "absolute_error", "misclassification")


def check_scoring(model: Model, scoring: Any, rows: Rows) -> None:
    if scoring == "misclassification" and not is_classifier(model):
        raise InputError('scoring="misclassification" needs a classifier; use "deviance".')
    if scoring in ROW_LOSSES:
        return
    scorer = _scorer(scoring, f"one of {ROW_LOSSES}, or ")
    if rows.is_weighted and not _takes_weights(scorer):
        warn(UserWarning("scoring takes no sample_weight, so the rows within a held-out fold count equally."))


def _scorer(scoring: Any, others: str = "") -> Any:
    try:
        return scoring if callable(scoring) else get_scorer(str(scoring))
    except ValueError:
        raise InputError(
            f"scoring must be {others}a scikit-learn scorer or its name; got {scoring!r}."
        ) from None


def _takes_weights(scorer: Any) -> bool:
    parameters = inspect.signature(getattr(scorer, "_score_func", scorer)).parameters.values()
    return any(one.name == "sample_weight" or one.kind is one.VAR_KEYWORD for one in parameters)


def held_out_losses(model: Model, scoring: Any, rows: Rows, etas: Array) -> HeldOut:
    """Score each of `etas` (candidates by held-out rows, without the offset).

    `scoring` is one of ROW_LOSSES, or a scikit-learn scorer or its name, whose sign is reversed. A candidate
    that predicts outside the link's domain has an infinite loss.
    """
    counted = rows.weights > 0
    rows, etas = rows.take(counted), (etas + rows.offset)[:, counted]
    losses, errors = np.zeros(len(etas)), np.full(len(etas), np.nan)
    shares = rows.weights / rows.weights.sum()
    for k, eta in enumerate(etas if counted.any() else ()):
        if scoring not in ROW_LOSSES:
            losses[k] = _reversed_score(model, _scorer(scoring), rows, eta)
            continue
        by_row = _row_losses(model, scoring, rows.y, eta)
        losses[k] = shares @ by_row if np.isfinite(by_row).all() else np.inf
        errors[k] = standard_error(by_row, shares) if np.isfinite(losses[k]) else np.nan
    return HeldOut(losses, errors, float(rows.weights.sum()), int(counted.sum()))


def _row_losses(model: Model, name: str, y: Array, eta: Array) -> Array:
    if name == "misclassification":
        return ((eta > 0) != (y > 0)).astype(float)
    if name == "deviance":
        return model._family().deviance(eta, y)
    distance = np.abs(y - model._family().mean(eta))
    return distance**2 if name == "squared_error" else distance


def _reversed_score(model: Model, scorer: Any, rows: Rows, eta: Array) -> float:
    if not np.isfinite(model._family().mean(eta)).all():
        return np.inf
    y = model.classes_[rows.y.astype(int)] if is_classifier(model) else rows.y
    try:
        return -_score_of(eta, model, scorer, y, rows.weights if rows.is_weighted else None)
    except (ValueError, AttributeError, TypeError) as error:
        raise InputError(f"scoring must suit this model and response; {scorer!r} failed: {error}") from error


def _score_of(eta: Array, model: Model, scorer: Any, y: Any, weights: Any) -> float:
    """A scorer wants an estimator and an X: it gets a model whose linear predictor is X itself.

    That model has no `coef_`, so that a scorer which reads one fails instead of judging the wrong thing.
    """
    stand_in: Any = model._unfitted()
    stand_in._linear_predictor = lambda X, offset=None: X.reshape(len(X), *eta.shape[1:])
    stand_in.intercept_ = 0.0
    if is_classifier(model):
        stand_in.classes_ = model.classes_
    weighted = {"sample_weight": weights} if weights is not None and _takes_weights(scorer) else {}
    return float(scorer(stand_in, eta.reshape(len(eta), -1), y, **weighted))


@dataclass(frozen=True)
class OffsetScorer(Stored):
    """A scikit-learn scorer for a model with an offset.

    scikit-learn's own scorers call `predict(X)`, and so cannot pass an offset on. With metadata routing
    switched on, this one asks for `offset` and predicts with it.

    Parameters
    ----------
    scoring : str or callable
        A scikit-learn scorer, or its name.
    weighted : bool
        Whether to ask for `sample_weight` too.

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> X, y, offset = np.eye(3), np.array([1.0, 2.0, 3.0]), np.array([0.0, 1.0, 2.0])
    >>> model = sg.GraphRegressor().fit(X, y, offset=offset)
    >>> round(sg.OffsetScorer("r2")(model, X, y, offset=offset), 6)
    1.0
    """

    scoring: Any
    weighted: bool = True

    def __call__(self, model: Any, X: Any, y: Any, offset: Any = None, sample_weight: Any = None) -> float:
        if isinstance(model, Pipeline):
            model, X = model[-1], model[:-1].transform(X) if len(model) > 1 else X
        return _score_of(model._linear_predictor(X, offset), model, _scorer(self.scoring), y, sample_weight)

    def get_metadata_routing(self) -> Any:
        """What scikit-learn should send to this scorer."""
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="offset", alias=True)
        request.score.add_request(param="sample_weight", alias=self.weighted)
        return request
