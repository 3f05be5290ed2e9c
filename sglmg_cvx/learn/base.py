"""What every estimator shares: input checks, labels, and predictions from a linear predictor.

A subclass writes `fit`, starting with `self._training_rows(...)`. It overrides `_eta` unless its model is
`intercept_ + X @ coef_`.
"""

from __future__ import annotations

import copy
from typing import Any, Self

import numpy as np
from scipy.special import expit, log_expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from sglmg_cvx.errors import InputError, warn
from sglmg_cvx.inputs.rows import check_rows, checked_offset, checked_weights, require_same_order
from sglmg_cvx.inputs.tables import column_labels
from sglmg_cvx.learn.inputs import as_input_error, numeric_table, require_columns
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.learn.saved import without_rows
from sglmg_cvx.model.losses import family_from
from sglmg_cvx.pickling import Stored

# Private attributes that a pickle holds under a public name.
_SAVED_AS = {"_columns": "columns", "_needs_offset": "needs_offset", "_metadata_request": "metadata_request"}


class Model(Stored, BaseEstimator):
    coef_: np.ndarray
    intercept_: float
    _columns: list[Any] | None = None
    _needs_offset = False
    _saves_data = False

    def with_data(self) -> Self:
        """A copy whose pickle keeps the training rows, which `solution_.verify()` needs.

        A pickle of the estimator itself holds no row of X or y, and no residual.

        Returns
        -------
        estimator

        Examples
        --------
        >>> import pickle
        >>> import sglmg_cvx as sg
        >>> model = sg.GraphRegressor().fit([[0], [1], [2]], [1, 3, 4])
        >>> pickle.loads(pickle.dumps(model.with_data())).solution_.problem.y
        array([1., 3., 4.])
        """
        twin = copy.copy(self)
        twin._saves_data = True
        return twin

    def _public_state(self) -> dict[str, Any]:
        state = {name: value for name, value in super()._public_state().items() if name not in _SAVED_AS}
        state |= {_SAVED_AS[name]: value for name, value in vars(self).items() if name in _SAVED_AS}
        return state if self._saves_data or not self.__sklearn_is_fitted__() else self._without_data(state)

    def _without_data(self, state: dict[str, Any]) -> dict[str, Any]:
        if "solution_" in state:
            (state["solution_"],) = without_rows([state["solution_"]])
        return state

    def _rebuild(self, state: dict[str, Any]) -> None:
        private = {public: name for name, public in _SAVED_AS.items()}
        super()._rebuild({private.get(name, name): value for name, value in state.items()})

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy in memory keeps everything."""
        twin = memo[id(self)] = copy.copy(self)
        twin.__dict__.update(copy.deepcopy(vars(self), memo))
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        # Checking the input already sets attributes, and a fit may fail after that.
        return "intercept_" in vars(self)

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

    def _unfitted(self, **changes: Any) -> Self:
        """The same settings, without the deep copy of the graph that `clone` makes."""
        return type(self)(**self.get_params(deep=False) | changes)

    def _training_rows(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> Rows:
        # Should this fit fail, the last one's results must not pass for this one's.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        check_rows(X, y=y, sample_weight=sample_weight, offset=offset)
        self._columns, self._needs_offset = column_labels(X), offset is not None
        with as_input_error("X or y"):
            X, y = validate_data(self, self._numeric(X, fitting=True), y, dtype=np.float64)
        weights = checked_weights(sample_weight, len(y))
        return Rows(X, self._encode(y, weights), weights, checked_offset(offset, len(y)), self._columns)

    def _numeric(self, X: Any, fitting: bool) -> Any:
        return numeric_table(X)

    def _new_rows(self, X: Any) -> Any:
        """X as a matrix, if it has the training columns."""
        self._require_fitted()
        require_columns(X, self._columns)
        with as_input_error("X"):
            return validate_data(self, self._numeric(X, fitting=False), dtype=np.float64, reset=False)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _linear_predictor(self, X: Any, offset: Any = None) -> np.ndarray:
        require_same_order(X, offset=offset)
        X = self._new_rows(X)
        if offset is None and self._needs_offset:
            raise InputError(
                "offset is required, since the model was fitted with one; got None. "
                "Pass the new rows' offsets, or offset=0. scikit-learn's scorers pass no offset on: in a "
                "search, use scoring=sglmg_cvx.OffsetScorer(name)."
            )
        return self._eta(X) + checked_offset(offset, X.shape[0])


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
            warn(
                RuntimeWarning(
                    f"{len(outside)} of {len(mean)} rows (the first is row {outside[0]}) have a linear "
                    'predictor outside the link\'s domain, so their mean is NaN. family="gamma-log" has no '
                    "such limit."
                )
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
