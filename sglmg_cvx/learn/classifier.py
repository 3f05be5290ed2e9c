"""Predicting a label from one linear predictor, or from one for each class."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import choice
from sglmg_cvx.inputs.responses import family_from
from sglmg_cvx.inputs.rows import require_same_order
from sglmg_cvx.learn.base import Model
from sglmg_cvx.learn.inputs import as_input_error
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.reports import listing

FAMILIES = ("binomial", "probit", "multinomial")


def likeliest(eta: Array) -> Array:
    """The position of each row's class. A single eta is positive for the second class."""
    return (eta > 0).astype(int) if eta.ndim == 1 else eta.argmax(axis=1)


class Classifier(ClassifierMixin, Model):
    """Any labels. `classes_` is sorted, and `Rows.y` holds positions in it."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._takes_many
        return tags

    def _encode(self, y: Array, weights: Array) -> Array:
        # Two distinct numbers are labels too, although scikit-learn calls 0.5 and 1.5 continuous.
        if y.dtype.kind != "f" or len(np.unique(y)) > 2:
            with as_input_error("y"):
                check_classification_targets(y)
        # A row of weight zero counts as absent, and so does a label that only such rows have.
        self.classes_ = np.unique(y[weights > 0])
        if len(self.classes_) > 2 and not self._takes_many:
            raise InputError(
                f"Only binary classification is supported. y must have two labels; got {len(self.classes_)}, "
                f"starting with {self.classes_[:3].tolist()}. Merge labels or use OneVsRestClassifier."
            )
        if len(self.classes_) < 2:
            raise InputError("y must have two labels among the rows of positive weight; got one class.")
        return np.searchsorted(self.classes_, y) * (weights > 0).astype(np.float64)

    def _labels(self, rows: Rows) -> Array:
        return self.classes_[rows.y.astype(int)]

    def _balanced_in_folds(self, rows: Rows) -> Array:
        return rows.y

    def decision_function(self, X: Any, offset: Any = None) -> Array:
        """For two classes, a score that is positive for `classes_[1]`; otherwise, eta for each class."""
        eta = self._linear_predictor(X, offset)
        return eta[:, 1] - eta[:, 0] if eta.shape[1:] == (2,) else eta

    def predict(self, X: Any, offset: Any = None) -> Array:
        """The likeliest label of each row."""
        positions = likeliest(self._linear_predictor(X, offset))
        return self.classes_[positions]

    def score(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """The share of rows whose label is predicted."""
        require_same_order(X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X, offset)
        with as_input_error("y"):
            check_consistent_length(predicted, y, sample_weight)
            return float(np.average(predicted == column_or_1d(y), weights=sample_weight))


class ProbabilityClassifier(Classifier):
    """Logistic, unless the subclass has a `family` parameter. More than two classes make it multinomial."""

    def _family(self) -> Any:
        name = choice(str(getattr(self, "family", "binomial")).lower(), "family", FAMILIES)
        if len(self.classes_) > 2 and name == "probit":
            raise InputError(f'family="probit" needs two labels; got {len(self.classes_)}. Leave family out.')
        return family_from("multinomial" if len(self.classes_) > 2 else name)

    def _count_predictors(self, y: Array) -> int:
        return len(self.classes_) if self._family().takes_labels else 1

    def _response(self, rows: Rows) -> Array:
        if not self._family().takes_labels:
            return rows.y
        if len(absent := np.setdiff1d(np.arange(len(self.classes_)), rows.y[rows.weights > 0])):
            raise InputError(
                f"every class needs a training row; {listing(list(self.classes_[absent]))} has none. "
                "Use stratified folds, or merge rare classes."
            )
        return self._labels(rows)

    def _log_probabilities(self, eta: Array) -> Array:
        if eta.ndim == 2:
            return log_softmax(eta, axis=1)
        return -self._family().loss(eta[:, None], np.array([0.0, 1.0]))

    def _row_deviances(self, eta: Array, y: Array) -> Array:
        return -2 * self._log_probabilities(eta)[np.arange(len(y)), y.astype(int)]

    def predict_proba(self, X: Any, offset: Any = None) -> Array:
        """The probability of each of `classes_`, for each row."""
        return np.exp(self.predict_log_proba(X, offset))

    def predict_log_proba(self, X: Any, offset: Any = None) -> Array:
        """The logarithm of `predict_proba`, which keeps its digits where that is tiny."""
        return self._log_probabilities(self._linear_predictor(X, offset))
