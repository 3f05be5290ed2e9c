"""How good a linear predictor is on held-out rows. Lower is always better."""

from __future__ import annotations

import inspect
from collections.abc import Callable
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
from sglmg_cvx.learn.classifier import Classifier, likeliest
from sglmg_cvx.learn.concordance import concordance
from sglmg_cvx.learn.loss_curve import HeldOut, standard_error
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.learn.survival import Survival
from sglmg_cvx.pickling import Stored

ROW_LOSSES = ("deviance", "squared_error", "absolute_error", "misclassification")
SURVIVAL_SCORES = ("deviance", "concordance")


def loss_name(scoring: Any) -> str:
    """What a held-out loss is, for a report."""
    if scoring in ROW_LOSSES:
        return scoring.replace("_", " ")
    return f"negated {scoring if isinstance(scoring, str) else 'score'}"


def check_scoring(model: Model, scoring: Any, rows: Rows) -> None:
    own = SURVIVAL_SCORES if isinstance(model, Survival) else ROW_LOSSES[: 4 if is_classifier(model) else 3]
    if scoring in own:
        return
    scorer = _scorer(scoring, f"one of {own} for this model, or ")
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


def held_out_losses(
    model: Model, scoring: Any, training: Rows, held_out: Rows, predictors: Callable[[Any], Array]
) -> HeldOut:
    """Score some candidates. `predictors(X)` gives the linear predictors of each, without the offset.

    `scoring` is one of our names, or a scikit-learn scorer or its name. A score's sign is reversed. A
    candidate that predicts outside the link's domain has an infinite loss.
    """
    rows = held_out.counted
    etas, weight = predictors(rows.X) + rows.offset, float(rows.weights.sum())
    losses, errors = np.zeros(len(etas)), np.full(len(etas), np.nan)
    if not weight:
        return HeldOut(losses, errors, weight, 0)
    if isinstance(model, Survival) and scoring == "deviance":
        # A fold's own risk sets would be too small. Its loss is what its rows add to the training rows'
        # deviance (Verweij and van Houwelingen).
        after, before = (
            model._total_deviance(part, predictors(part.X) + part.offset)
            for part in (training.counted.followed_by(rows), training.counted)
        )
        losses = (after - before) / weight
    elif scoring in ROW_LOSSES:
        by_row = np.column_stack([_row_losses(model, scoring, rows.y, eta) for eta in etas])
        finite, shares = np.isfinite(by_row).all(axis=0), rows.weights / weight
        losses = np.where(finite, shares @ by_row, np.inf)
        errors[finite] = standard_error(by_row[:, finite], shares)
    else:
        losses = np.array([_reversed_score(model, scoring, rows, eta) for eta in etas])
    return HeldOut(losses, errors, weight, len(rows.y))


def training_deviance(model: Model, rows: Rows, etas: Array) -> Array:
    """For each of some fits to these rows, up to a common factor. `etas` lack the offset."""
    etas, rows = (etas + rows.offset)[:, rows.weights > 0], rows.counted
    if isinstance(model, Survival):
        return model._total_deviance(rows, etas)
    return np.array([rows.weights @ _row_losses(model, "deviance", rows.y, eta) for eta in etas])


def _row_losses(model: Model, name: str, y: Array, eta: Array) -> Array:
    """Summed over a row's responses or classes."""
    if name == "misclassification":
        return (likeliest(eta) != y).astype(float)
    if name == "deviance":
        losses = model._row_deviances(eta, y)
    else:
        observed = y if y.shape == eta.shape else y[:, None] == np.arange(eta.shape[1])
        losses = np.abs(observed - model._expected(eta)) ** (2 if name == "squared_error" else 1)
    return losses.reshape(len(y), -1).sum(axis=1)


def _reversed_score(model: Model, scoring: Any, rows: Rows, eta: Array) -> float:
    if scoring == "concordance":
        return -concordance(rows.y, eta, rows.weights, rows.strata)
    if not np.isfinite(model._expected(eta)).all():
        return np.inf
    scorer, y = _scorer(scoring), model._labels(rows) if isinstance(model, Classifier) else rows.y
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
        A scikit-learn scorer, or its name. It also gets `sample_weight`, if it takes that.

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

    def __call__(self, model: Any, X: Any, y: Any, offset: Any = None, sample_weight: Any = None) -> float:
        if isinstance(model, Pipeline):
            model, X = model[-1], model[:-1].transform(X) if len(model) > 1 else X
        return _score_of(model._linear_predictor(X, offset), model, _scorer(self.scoring), y, sample_weight)

    def get_metadata_routing(self) -> Any:
        """What scikit-learn should send to this scorer."""
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="offset", alias=True)
        request.score.add_request(param="sample_weight", alias=True)
        return request
