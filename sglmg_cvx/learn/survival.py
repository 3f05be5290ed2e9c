"""Predicting risk scores and survival curves from Cox's linear predictor."""

from __future__ import annotations

from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import vector
from sglmg_cvx.inputs.responses import checked_responses
from sglmg_cvx.inputs.rows import check_rows, checked_weights, require_same_order
from sglmg_cvx.learn.base import Model
from sglmg_cvx.learn.concordance import concordance
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.model.losses.cox import Cox
from sglmg_cvx.reports import listing

MOST_DEFAULT_TIMES = 100


class Survival(Model):
    """`Rows.y` has the columns (time, event) or (start, stop, event)."""

    ties: str
    times: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _family(self) -> Any:
        return Cox(self.ties)

    def _plain_response(self, y: Any) -> Any:
        return checked_responses(y, None, self._family(), len(y)).y if isinstance(y, Sized) else y

    def _encode(self, y: Array, weights: Array) -> Array:
        return y

    def _balanced_in_folds(self, rows: Rows) -> Array:
        return rows.y[:, -1]

    def _expected(self, eta: Array) -> Array:
        return eta

    def _bound_loss(self, rows: Rows) -> Any:
        """The partial likelihood of rows of positive weight."""
        table = checked_responses(rows.y, rows.strata, self._family(), len(rows.y)).table
        return self._family().bind(table, rows.weights)

    def _total_deviance(self, rows: Rows, etas: Array) -> Array:
        loss = self._bound_loss(rows)
        return 2 * rows.weights.sum() * (loss.value(etas) - loss.saturated)

    def _keep_baseline(self, rows: Rows) -> None:
        """Breslow's estimate of the cumulative hazard, with Efron's correction if `ties` asks for it."""
        rows = rows.counted
        eta, loss = self._eta(rows.X) + rows.offset, self._bound_loss(rows)
        self.baseline_score_, sets = float(np.average(eta, weights=rows.weights)), loss.sets
        at_risk = loss.at_risk(rows.weights * np.exp(eta - self.baseline_score_))
        steps = sets.over_ties(rows.weights[sets.events]) * sets.over_ties(1 / at_risk / sets.ties)
        firsts = sets.events[sets.edges[:-1]]
        strata = np.zeros(len(firsts), dtype=int) if rows.strata is None else rows.strata[firsts]
        table = pd.DataFrame({"stratum": strata, "time": rows.y[firsts, -2], "cumulative_hazard": steps})
        table["cumulative_hazard"] = table.groupby("stratum")["cumulative_hazard"].cumsum()
        self.baseline_hazard_, self.baseline_is_exact_ = table, True
        self.strata_ = None if rows.strata is None else np.unique(rows.strata)
        self.times_ = _round_times(rows.y[:, :-1]) if self.times is None else np.unique(_times(self.times))

    def _coarse_baseline(self) -> pd.DataFrame:
        """The baseline with each time rounded up to `times_`, where it is still exact."""
        later = np.searchsorted(self.times_, self.baseline_hazard_["time"])
        table = self.baseline_hazard_.assign(time=np.append(self.times_, np.nan)[later]).dropna()
        return table.drop_duplicates(["stratum", "time"], keep="last", ignore_index=True)

    def _without_data(self, state: dict[str, Any]) -> dict[str, Any]:
        """Each event's time is a row of y."""
        coarse = {"baseline_hazard_": self._coarse_baseline(), "baseline_is_exact_": False}
        return super()._without_data(state | coarse)

    def predict(self, X: Any, offset: Any = None) -> Array:
        """The risk score `X coef + offset` of each row: its log hazard, up to a constant."""
        return self._linear_predictor(X, offset)

    def predict_survival(
        self, X: Any, times: Any = None, offset: Any = None, strata: Any = None
    ) -> pd.DataFrame:
        """The probability that each row survives past each time. It is computed in float64, not proved.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame
        times : array-like, optional
            By default `times_`, which are the only ones that an unpickled estimator knows.
        offset, strata : array-like, optional
            Each is required if the model was fitted with it. One value stands for every row.

        Returns
        -------
        pandas.DataFrame
            A row for each row of X, and a column for each time.
        """
        require_same_order(X, strata=strata)
        risks = np.exp(self._linear_predictor(X, offset) - self.baseline_score_)
        times = self.times_ if times is None else _times(times)
        if not self.baseline_is_exact_ and len(unknown := np.setdiff1d(times, self.times_)):
            raise InputError(
                f"times must be among times_, since a pickled estimator leaves out the times of the events; "
                f"got {listing(list(unknown))}. Fit with times= set to these, or pickle model.with_data()."
            )
        labels, hazards = self._checked_strata(strata, len(risks)), np.zeros((len(risks), len(times)))
        baselines = self.baseline_hazard_[self.baseline_hazard_["stratum"].isin(labels)]
        for label, baseline in baselines.groupby("stratum"):
            passed = np.searchsorted(baseline["time"], times, side="right")
            hazards[labels == label] = np.append(0.0, baseline["cumulative_hazard"])[passed]
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(np.exp(-risks[:, None] * hazards), index, pd.Index(times, name="time"))

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, strata: Any = None
    ) -> float:
        """Harrell's concordance: how often, of two comparable rows, the one of higher risk fails first.

        With `strata`, only rows of the same stratum are compared.
        """
        check_rows(X, y=y, sample_weight=sample_weight, strata=strata)
        risks = self.predict(X, offset)
        checked = checked_responses(y, strata, self._family(), len(risks))
        return concordance(checked.y, risks, checked_weights(sample_weight, len(risks)), checked.strata)

    def _checked_strata(self, strata: Any, n: int) -> Array:
        if (strata is None) != (self.strata_ is None):
            raise InputError("strata must be given if, and only if, the model was fitted with them.")
        if self.strata_ is None:
            return np.zeros(n, dtype=int)
        labels = np.full(n, strata) if np.ndim(strata) == 0 else np.asarray(strata)
        if labels.shape != (n,):
            raise InputError(f"strata must have one label per row ({n}); got shape {labels.shape}.")
        if unknown := sorted(set(labels.tolist()) - set(self.strata_.tolist()), key=str):
            raise InputError(
                f"strata must be those of the fit, {listing(list(self.strata_))}; got {listing(unknown)}."
            )
        return labels


def _times(times: Any) -> Array:
    return vector(np.atleast_1d(times), "times", None, "entry")


def _round_times(observed: Array) -> Array:
    """Multiples of 1, 2 or 5 times a power of ten, from 0 or before up to the last observed time."""
    first, last = min(observed.min(), 0.0), observed.max()
    least_step = ((last - first) or 1.0) / MOST_DEFAULT_TIMES
    digits = -int(np.floor(np.log10(least_step)))
    step = next(size for size in np.array([1, 2, 5, 10]) / 10.0**digits if size >= least_step)
    return (step * np.arange(np.floor(first / step), np.ceil(last / step) + 1)).round(digits)
