"""Predicting a number, or several, from a linear predictor."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray as Array
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from sglmg_cvx.errors import InputError, warn
from sglmg_cvx.inputs.responses import checked_responses, family_from
from sglmg_cvx.inputs.rows import require_same_order
from sglmg_cvx.learn.base import Model
from sglmg_cvx.learn.inputs import as_input_error


class Regressor(RegressorMixin, Model):
    """Gaussian, unless the subclass has a `family` parameter."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self._takes_many
        return tags

    def _family(self) -> Any:
        return family_from(getattr(self, "family", "gaussian"))

    def _encode(self, y: Array, weights: Array) -> Array:
        family = self._family()
        if family.takes_strata:
            raise InputError(f"family must not be {family} in a regressor. Use GraphSurvival.")
        with as_input_error("y"):
            y = np.asarray(y, dtype=np.float64)
        # The binomial family is here for proportions.
        if family.takes_labels or family == "probit" or (family == "binomial" and y.min() < 0):
            twin = type(self).__name__.replace("Regressor", "Classifier")
            raise InputError(f"y holds labels under the {family} family, not numbers to predict. Use {twin}.")
        return checked_responses(y, None, family, len(y)).y

    def _count_predictors(self, y: Array) -> int:
        return y.size // len(y)

    def linear_predictor(self, X: Any, offset: Any = None) -> Array:
        """The linear predictor eta of each row, offset included."""
        return self._linear_predictor(X, offset)

    def predict(self, X: Any, offset: Any = None) -> Array:
        """The mean of y for each row. It is NaN, with a warning, where eta lies outside the link's domain."""
        mean = self._family().mean(self._linear_predictor(X, offset))
        if len(outside := np.flatnonzero(np.isnan(mean))):
            message = (
                f"{len(outside)} of {len(mean)} rows (the first is row {outside[0]}) have a linear predictor "
                'outside the link\'s domain, so their mean is NaN. family="gamma-log" has no such limit.'
            )
            warn(RuntimeWarning(message))
        return mean

    def score(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """R^2, as for every scikit-learn regressor; minus infinity if some row has no mean."""
        require_same_order(X, y=y, sample_weight=sample_weight)
        mean = self.predict(X, offset)
        return float(r2_score(y, mean, sample_weight=sample_weight)) if np.isfinite(mean).all() else -np.inf
