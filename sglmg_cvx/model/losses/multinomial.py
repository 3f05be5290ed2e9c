"""loss = log sum_k e^(eta_k) - eta_y, for one of K classes. Each row is a block of K entries of eta."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.arithmetic import Numbers, like, rough, total, where
from sglmg_cvx.model.elementary import exp, log
from sglmg_cvx.model.losses.contract import Hessian, Loss
from sglmg_cvx.model.losses.family import ABSOLUTE_MARGIN, BaseFamily


class Multinomial(BaseFamily):
    name = "multinomial"
    takes_labels = True

    def bind(self, y: Array, weights: Array | None) -> Loss:
        return MultinomialLoss(
            self, y.ravel(), None if weights is None else weights.repeat(y.shape[1]), y.shape[1]
        )

    def mean(self, eta: Array) -> Array:
        """The probability of each class, for one column of eta each."""
        odds = np.exp(eta - eta.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)


class MultinomialLoss(Loss):
    """`y` is 1 at each row's own class and 0 at the others."""

    def _blocks(self, values: Numbers) -> Numbers:
        return values.reshape(*values.shape[:-1], len(self.y) // self.responses, self.responses)

    def _lowered(self, eta: Numbers) -> Numbers:
        """The blocks, each less about its largest entry. That changes nothing, and e^eta cannot overflow."""
        blocks = self._blocks(eta)
        return blocks - rough(blocks).max(axis=-1, keepdims=True)

    def value(self, eta: Numbers) -> Numbers:
        lowered, own = self._lowered(eta), self._blocks(self.y).nonzero()
        rows = log(total(exp(lowered))) - lowered[(..., *own)]
        weighted = rows if self.weights is None else rows * self.weights[:: self.responses]
        return total(weighted) / self.total_weight(eta)

    def residual(self, eta: Numbers) -> Numbers:
        """The own class's 1 - p is the sum of the others, which keeps the digits of a small one."""
        odds, own = exp(self._lowered(eta)), self._blocks(self.y) == 1
        others = total(where(~own, odds, 0.0))[..., None]
        return (where(~own, -odds, others) / total(odds)[..., None]).reshape(*eta.shape)

    def infimum(self, kind: Numbers) -> Numbers:
        return like(kind, 0.0)

    @cached_property
    def invariant_parts(self) -> Array:  # type: ignore[override]
        return np.arange(len(self.y)) // self.responses

    def comparisons(self) -> tuple[sparse.csr_array, Array]:
        """Each row's own class against each of the others."""
        own, others = np.flatnonzero(self.y).repeat(self.responses - 1), np.flatnonzero(self.y == 0)
        identity = sparse.eye_array(len(self.y), format="csr")
        return identity[own] - identity[others], np.ones(len(own), dtype=bool)

    def hessian(self, eta: Array, r: Array | None = None) -> Hessian:
        return _Blocks(self.family.mean(self._blocks(eta)) + ABSOLUTE_MARGIN, self.v)

    @cached_property
    def start(self) -> Array:
        shares = self._blocks(self.v * self.y).sum(axis=0)
        levels = np.log(np.where(shares > 0, shares, shares.max()))
        return np.tile(levels - levels.mean(), len(self.y) // self.responses)

    @property
    def conic_size(self) -> int:
        return len(self.y)

    def conic(self, eta: Any) -> Any:
        import cvxpy as cp

        blocks = cp.reshape(eta, self._blocks(self.y).shape, order="C")
        return self.v[:: self.responses] @ cp.log_sum_exp(blocks, axis=1) - (self.v * self.y) @ eta


class _Blocks(Hessian):
    """v_i (diag(p_i) - p_i p_i') for each row: the covariance under its class probabilities."""

    def __init__(self, probabilities: Array, v: Array) -> None:
        self._probabilities, self._weights = probabilities, v * probabilities.ravel()
        self.diagonal = self._weights * np.maximum(1 - probabilities.ravel(), 1e-16)

    def _centred(self, rows: Array) -> Array:
        blocks = rows.reshape(*rows.shape[:-1], *self._probabilities.shape)
        means = np.einsum("...ik,ik->...i", blocks, self._probabilities)
        return (blocks - means[..., None]).reshape(rows.shape)

    def times(self, rows: Array) -> Array:
        return self._centred(rows) * self._weights

    def root(self, rows: Array) -> Array:
        return self._centred(rows) * np.sqrt(self._weights)
