"""What every estimator shares: input checks, labels, and predictions from a linear predictor.

A subclass writes `fit`, starting with `self._training_rows(...)`. It overrides `_eta` unless its model is
`intercept_ + X @ coef_`.
"""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from scipy.special import expit, log_expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from sglmg_cvx.errors import InputError
from sglmg_cvx.learn.inputs import (
    as_input_error,
    checked_offset,
    checked_weights,
    dense,
    require_columns,
    require_complete,
    require_same_order,
)
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.model.losses import family_from


class Model(BaseEstimator):
    coef_: np.ndarray
    intercept_: float

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _family(self) -> Any:
        raise NotImplementedError

    def _encode(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The response as the solver takes it."""
        raise NotImplementedError

    def _eta(self, X: np.ndarray) -> np.ndarray:
        return self.intercept_ + X @ self.coef_

    def _training_rows(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> Rows:
        # Should this fit fail, the last one's results must not pass for this one's.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._columns = columns = list(X.columns) if hasattr(X, "columns") else None
        require_same_order(X, y=y, sample_weight=sample_weight, offset=offset)
        require_complete(y)
        with as_input_error("X or y"):
            X, y = validate_data(self, dense(X), y, dtype=np.float64)
        weights = checked_weights(sample_weight, len(X))
        self._needs_offset = offset is not None
        return Rows(X, self._encode(y, weights), weights, checked_offset(offset, len(X)), columns)

    def _require_fitted(self) -> None:
        # Checking the input already sets attributes, and a fit may fail after that.
        if not hasattr(self, "intercept_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _linear_predictor(self, X: Any, offset: Any = None) -> np.ndarray:
        self._require_fitted()
        require_same_order(X, offset=offset)
        require_columns(X, getattr(self, "_columns", None))
        with as_input_error("X"):
            X = validate_data(self, dense(X), dtype=np.float64, reset=False)
        if offset is None and getattr(self, "_needs_offset", False):
            raise InputError(
                "offset is required, since the model was fitted with one; got None. "
                "Pass the new rows' offsets, or offset=0."
            )
        return self._eta(X) + checked_offset(offset, len(X))


class Regressor(RegressorMixin, Model):
    """Gaussian, unless the subclass has a `family` parameter."""

    def _family(self) -> Any:
        return family_from(getattr(self, "family", "gaussian"))

    def _encode(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        with as_input_error("y"):
            return np.asarray(y, dtype=np.float64)

    def linear_predictor(self, X: Any, offset: Any = None) -> np.ndarray:
        """eta, offset included."""
        return self._linear_predictor(X, offset)

    def predict(self, X: Any, offset: Any = None) -> np.ndarray:
        """The mean of y. It is NaN, with a warning, where eta lies outside the link's domain."""
        mean = self._family().mean(self._linear_predictor(X, offset))
        outside = np.flatnonzero(np.isnan(mean))
        if len(outside):
            warnings.warn(
                f"{len(outside)} of {len(mean)} rows (the first is row {outside[0]}) have a linear predictor "
                'outside the link\'s domain, so their mean is NaN. family="gamma-log" has no such limit.',
                RuntimeWarning,
                stacklevel=2,
            )
        return mean

    def score(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """R^2, as for every scikit-learn regressor; minus infinity if some row has no mean."""
        require_same_order(X, y=y, sample_weight=sample_weight)
        mean = self.predict(X, offset)
        return float(r2_score(y, mean, sample_weight=sample_weight)) if np.isfinite(mean).all() else -np.inf


class FamilyRegressor(Regressor):
    family: Any

    def _encode(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self._family().name == "binomial":
            twin = type(self).__name__.replace("Regressor", "Classifier")
            raise InputError(f"family must not be binomial in a regressor. Use {twin}.")
        return self._family().encode(super()._encode(y, weights))


class Classifier(ClassifierMixin, Model):
    """Any two labels. `classes_` is sorted, and eta is positive for `classes_[1]`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _encode(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        # Two distinct numbers are labels too, although scikit-learn calls 0.5 and 1.5 continuous.
        if y.dtype.kind != "f" or len(np.unique(y)) > 2:
            with as_input_error("y"):
                check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) > 2:
            raise InputError(
                f"Only binary classification is supported. y must have two labels; got {len(self.classes_)}, "
                f"starting with {self.classes_[:3].tolist()}. Merge labels or use OneVsRestClassifier."
            )
        if len(np.unique(codes[weights > 0])) < 2:
            raise InputError("y must have two labels among the rows of positive weight; got one class.")
        return codes.astype(np.float64)

    def decision_function(self, X: Any, offset: Any = None) -> np.ndarray:
        """eta, offset included."""
        return self._linear_predictor(X, offset)

    def predict(self, X: Any, offset: Any = None) -> np.ndarray:
        positive = self._linear_predictor(X, offset) > 0
        return self.classes_[positive.astype(int)]

    def score(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """The share of rows whose label is predicted."""
        require_same_order(X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X, offset)
        with as_input_error("y"):
            check_consistent_length(predicted, y, sample_weight)
            return float(np.average(predicted == column_or_1d(y), weights=sample_weight))


class LogisticClassifier(Classifier):
    def _family(self) -> Any:
        return family_from("binomial")

    def predict_proba(self, X: Any, offset: Any = None) -> np.ndarray:
        return expit(np.outer(self._linear_predictor(X, offset), [-1, 1]))

    def predict_log_proba(self, X: Any, offset: Any = None) -> np.ndarray:
        return log_expit(np.outer(self._linear_predictor(X, offset), [-1, 1]))
