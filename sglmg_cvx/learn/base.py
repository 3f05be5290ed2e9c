"""What every estimator shares: input checks, the linear predictor, and what its pickle holds.

A subclass writes `fit`, starting with `self._training_rows(...)`. `Regressor`, `Classifier` and `Survival`
say what y is.
"""

from __future__ import annotations

import copy
from typing import Any, ClassVar, Self

import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags
from sklearn.utils.validation import validate_data

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.responses import Responses, checked_responses
from sglmg_cvx.inputs.rows import check_rows, checked_weights, require_same_order
from sglmg_cvx.inputs.tables import column_labels
from sglmg_cvx.learn.inputs import as_input_error, numeric_table, require_columns
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.learn.saved import without_rows
from sglmg_cvx.pickling import Stored

# Private attributes that a pickle holds under a public name.
_SAVED_AS = {"_columns": "columns", "_needs_offset": "needs_offset", "_metadata_request": "metadata_request"}


class Model(Stored, BaseEstimator):
    coef_: Array
    intercept_: Any
    _takes_many: ClassVar[bool] = False  # several responses, or more than two classes
    _keeps_sparse: ClassVar[bool] = False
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

    def _plain_response(self, y: Any) -> Any:
        """y in a form that scikit-learn can check."""
        return y

    def _encode(self, y: Array, weights: Array) -> Array:
        """The checked y as `Rows` holds it."""
        raise NotImplementedError

    def _response(self, rows: Rows) -> Array:
        """y as `Problem` takes it."""
        return rows.y

    def _count_predictors(self, y: Array) -> int:
        """How many linear predictors each row has."""
        return 1

    def _balanced_in_folds(self, rows: Rows) -> Array | None:
        """Labels that the default folds should share out evenly."""
        return None

    def _eta(self, X: Any) -> Array:
        return self.intercept_ + X @ self.coef_.T

    def _expected(self, eta: Array) -> Array:
        return self._family().mean(eta)

    def _row_deviances(self, eta: Array, y: Array) -> Array:
        return self._family().deviance(eta, y)

    def _unfitted(self, **changes: Any) -> Self:
        """The same settings, without the deep copy of the graph that `clone` makes."""
        return type(self)(**self.get_params(deep=False) | changes)

    def _training_rows(
        self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, strata: Any = None
    ) -> Rows:
        # Should this fit fail, the last one's results must not pass for this one's.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        check_rows(X, y=y, sample_weight=sample_weight, offset=offset, strata=strata)
        self._columns, self._needs_offset = column_labels(X), offset is not None
        X, y = self._numeric(X, fitting=True), self._plain_response(y)
        several = get_tags(self).target_tags.multi_output
        with as_input_error("X or y"):
            X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, multi_output=several)
        weights = checked_weights(sample_weight, X.shape[0])
        y = self._encode(y, weights)
        if strata is not None:
            strata = checked_responses(y, strata, self._family(), len(y)).strata
        offsets = Responses(y, y, self._count_predictors(y)).offset(offset)
        return Rows(
            sparse.csr_array(X) if sparse.issparse(X) else X, y, weights, offsets, strata, self._columns
        )

    def _numeric(self, X: Any, fitting: bool) -> Any:
        return numeric_table(X, self._keeps_sparse)

    def _new_rows(self, X: Any) -> Any:
        """X as a matrix, if it has the training columns."""
        self._require_fitted()
        require_columns(X, self._columns)
        X = self._numeric(X, fitting=False)
        with as_input_error("X"):
            return validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _linear_predictor(self, X: Any, offset: Any = None) -> Array:
        require_same_order(X, offset=offset)
        X = self._new_rows(X)
        if offset is None and self._needs_offset:
            raise InputError(
                "offset is required, since the model was fitted with one; got None. "
                "Pass the new rows' offsets, or offset=0. scikit-learn's scorers pass no offset on: in a "
                "search, use scoring=sglmg_cvx.OffsetScorer(name)."
            )
        eta = self._eta(X)
        return eta + Responses(eta, eta, eta.size // len(eta)).offset(offset)
