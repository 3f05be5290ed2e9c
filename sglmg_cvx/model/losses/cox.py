"""Minus Cox's log partial likelihood, over the sum of the weights w. The rows are coupled.

Each event e adds `m_e log(A_e) - w_e eta_e`. m_e is the mean weight of the d events tied with it. A_e is the
sum of w e^eta over its risk set. By Efron's rule, the l-th tied event, from 0, leaves out l / d of each tied
event's term; by Breslow's, nothing.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.arithmetic import Numbers, like, rough, total, where
from sglmg_cvx.model.elementary import exp, log
from sglmg_cvx.model.losses.contract import Hessian, Loss
from sglmg_cvx.model.losses.family import ABSOLUTE_MARGIN, BaseFamily
from sglmg_cvx.model.losses.risk_sets import RiskSets


class Cox(BaseFamily):
    """Cox's proportional hazards model, for censored times. It has no intercept.

    y has the columns (time, event) or (start, stop, event). A row is at risk after its start, up to and
    including its stop. `family="cox"` means `Cox("efron")`.

    Parameters
    ----------
    ties : {"efron", "breslow"}
        How events at the same time are counted. R's `coxph` uses Efron's rule by default.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> X, y = [[1.0], [0.0], [1.0], [0.0]], [[1, 1], [2, 1], [3, 1], [4, 0]]
    >>> sg.solve(sg.Problem(X, y, family=sg.Cox("breslow")), 0.0).coef.round(4)
    array([0.9406])
    """

    name = "cox"
    ratio = "hazard_ratio"
    y_columns = range(2, 4)
    takes_strata, has_intercept = True, False

    def __init__(self, ties: str = "efron") -> None:
        if not isinstance(ties, str) or ties.lower() not in ("efron", "breslow"):
            raise InputError(f"ties must be 'efron' or 'breslow'; got {ties!r}.")
        self.ties = ties.lower()

    def encode(self, y: Array) -> Array:
        self._require(
            (y[:, -1] == 0) | (y[:, -1] == 1), y, "(time, event) or (start, stop, event), with events 0/1,"
        )
        if y.shape[1] == 3:
            self._require(y[:, 0] < y[:, 1], y, "(start, stop, event), with start before stop,")
        return y

    def bind(self, y: Array, weights: Array | None) -> Loss:
        return CoxLoss(self, y, weights)

    def mean(self, eta: Array) -> Array:
        """The hazard, relative to that at eta = 0."""
        return np.exp(eta)


class CoxLoss(Loss):
    """`y` ends with the columns stop, event and stratum."""

    def __init__(self, family: Cox, y: Array, weights: Array | None) -> None:
        super().__init__(family, y, weights)
        stop, self.event, strata = y[:, -3:].T
        if not self.event.any():
            raise InputError("y must have an event on some row of positive weight; every time is censored.")
        start = y[:, 0] if y.shape[1] == 4 else np.full(len(y), -np.inf)
        self.sets = sets = RiskSets(start, stop, self.event == 1, strata)
        self.invariant_parts = sets.parts
        self._by_part = np.argsort(sets.parts, kind="stable")
        self._part_starts = np.flatnonzero(np.diff(sets.parts[self._by_part], prepend=-1))
        self._tie_rank = (np.arange(len(sets.events)) - sets.edges[sets.event_times]) * float(
            family.ties == "efron"
        )
        self._event_weights = self.weighted(np.ones(len(y)))[sets.events]

    def _mean_weights(self, kind: Numbers) -> Numbers:
        """m_e."""
        weights, sets = like(kind, self._event_weights), self.sets
        return weights if self.weights is None else sets.over_ties(weights)[sets.event_times] / sets.ties

    def _lowered(self, eta: Numbers) -> Numbers:
        """eta, less about its largest value in each part. That changes nothing, and e^eta cannot overflow."""
        largest = np.maximum.reduceat(rough(eta)[..., self._by_part], self._part_starts, axis=-1)
        return eta - largest[..., self.sets.parts]

    def at_risk(self, values: Numbers) -> Numbers:
        """For each event, the sum of the values over its risk set, as in A_e."""
        sets = self.sets
        sums = sets.over_risk_sets(values)[..., sets.event_times]
        if not self._tie_rank.any():
            return sums
        return (
            sums
            - sets.over_ties(values[..., sets.events])[..., sets.event_times] * self._tie_rank / sets.ties
        )

    def exposure(self, per_event: Numbers) -> Numbers:
        """The transpose of `at_risk`."""
        sets = self.sets
        sums = sets.while_at_risk(per_event)
        if not self._tie_rank.any():
            return sums
        left_out = sets.over_ties(per_event * self._tie_rank / sets.ties)[..., sets.last - 1]
        return where(self.event == 1, sums - left_out, sums)

    def value(self, eta: Numbers) -> Numbers:
        eta = self._lowered(eta)
        terms = log(self.at_risk(self.weighted(exp(eta)))) * self._mean_weights(eta)
        value = total(terms - eta[..., self.sets.events] * self._event_weights) / self.total_weight(eta)
        # A risk set that rounds to zero must not pass for a perfect fit.
        return np.where(value > -np.inf, value, np.nan)[()] if isinstance(eta, np.ndarray) else value

    def residual(self, eta: Numbers) -> Numbers:
        """The martingale residual: the event, less the hazard that the row has been exposed to."""
        risk = exp(self._lowered(eta))
        return self.event - risk * self.exposure(self._mean_weights(eta) / self.at_risk(self.weighted(risk)))

    def infimum(self, kind: Numbers) -> Numbers:
        """Each risk set holds at least its own events, and then they are best given equal etas."""
        means = self._mean_weights(kind)
        return total(means * log(means * (self.sets.ties - self._tie_rank))) / self.total_weight(kind)

    def comparisons(self) -> tuple[sparse.csr_array, Array]:
        """Each event against the rows at risk at its time."""
        events, others = self.sets.needed_pairs()
        identity, distinct = sparse.eye_array(len(self.y), format="csr"), events != others
        return identity[events[distinct]] - identity[others[distinct]], np.ones(distinct.sum(), dtype=bool)

    def hessian(self, eta: Array, r: Array | None = None) -> Hessian:
        return _CoxHessian(self, self.weighted(np.exp(self._lowered(eta))), self._mean_weights(eta))

    @property
    def conic_size(self) -> int:
        return int((self.sets.edges[self.sets.last] - self.sets.edges[self.sets.first]).sum())

    def conic(self, eta: Any) -> Any:
        import cvxpy as cp

        sets, terms, weights = self.sets, [], self.weighted(np.ones(len(self.y)))
        for time, rank, ties in zip(sets.event_times, self._tie_rank, sets.ties, strict=True):
            rows = sets.rows_at_risk(time)
            tied = (self.event[rows] == 1) & (sets.last[rows] == time + 1)
            terms.append(cp.log_sum_exp(eta[rows] + np.log(weights[rows] * (1 - tied * rank / ties))))
        return self._mean_weights(0.0) @ cp.hstack(terms) / weights.sum() - (self.v * self.event) @ eta


class _CoxHessian(Hessian):
    """The sum over the events of m_e times the covariance over the risk set, over the sum of the weights."""

    def __init__(self, loss: CoxLoss, risk: Array, mean_weights: Array) -> None:
        self._loss, self._risk, self._sums = loss, risk, loss.at_risk(risk)
        self._hazards = mean_weights / self._sums / loss.total_weight(0.0)
        self.diagonal = risk * loss.exposure(self._hazards) + ABSOLUTE_MARGIN  # a little more than H's

    def times(self, rows: Array) -> Array:
        means = self._loss.at_risk(rows * self._risk) / self._sums
        return rows * self.diagonal - self._risk * self._loss.exposure(means * self._hazards)

    def gram(self, rows: Array) -> Array:
        scaled = rows * np.sqrt(self.diagonal)
        means = self._loss.at_risk(rows * self._risk) * (np.sqrt(self._hazards) / np.sqrt(self._sums))
        return scaled @ scaled.T - means @ means.T

    @cached_property
    def _factor(self) -> Array:
        """It costs n^3, like the systems over the rows that ask for it."""
        return np.linalg.cholesky(self.gram(np.eye(len(self.diagonal))) + np.diag(1e-12 * self.diagonal))

    def root(self, rows: Array) -> Array:
        return rows @ self._factor
