"""What a family must supply."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.pickling import Stored

# How far `interior` stays from the edge of the conjugate's domain: relative to y, and from zero.
RELATIVE_MARGIN = 2.0**-50
ABSOLUTE_MARGIN = 1e-150


class Rescaling(NamedTuple):
    """loss(eta, original y) = loss_unit * loss((eta - eta_shift) / eta_unit, y) + a constant."""

    y: Array
    eta_unit: float = 1.0
    eta_shift: float = 0.0
    loss_unit: float = 1.0


def typical_size(y: Array) -> float:
    """The lower median of the nonzero |y|, which a few huge rows do not move; 1 if there is none."""
    return float(np.quantile(np.abs(y[y != 0]), 0.5, method="lower")) if y.any() else 1.0


@dataclass(frozen=True)
class Family(Stored, ABC):
    """A convex loss in the linear predictor eta, with the residual r = -loss'.

    The proofs trust `statistic`, `loss`, `residual`, `curvature`, `conjugate` and `saturated`, which take
    arrays of floats or of `arb` balls, and `escape_signs` and `needs_negative_eta`. Except in `encode`,
    `statistic`, `deviance` and `rescaling`, y stands for `statistic(y)`.
    """

    name: ClassVar[str] = ""
    polynomial: ClassVar[bool] = False  # the loss and the conjugate need only +, - and *
    needs_negative_eta: ClassVar[bool] = False

    @classmethod
    def is_named(cls) -> bool:
        return bool(cls.name) and not fields(cls)

    def __str__(self) -> str:
        return self.name

    def encode(self, y: Array) -> Array:
        """The response as the loss takes it, or an `InputError` if it lies outside the family's range."""
        return y

    def statistic(self, y: Array) -> Array:
        return y

    @abstractmethod
    def loss(self, eta: Array, y: Array) -> Array:
        """The loss of each row; not finite outside its domain."""

    @abstractmethod
    def residual(self, eta: Array, y: Array) -> Array:
        """-loss'(eta)."""

    @abstractmethod
    def curvature(self, r: Array, y: Array) -> Array:
        """loss'' at the eta whose residual is r."""

    @abstractmethod
    def conjugate(self, r: Array, y: Array) -> Array:
        """The supremum over eta of -r eta - loss(eta).

        It must not be finite unless r is strictly inside its domain: that is how existence is proved.
        """

    @abstractmethod
    def saturated(self, y: Array) -> Array:
        """The infimum of the loss over eta."""

    @abstractmethod
    def mean(self, eta: Array) -> Array:
        """The expected response."""

    @abstractmethod
    def link(self, mu: float) -> float:
        """The best constant eta when y averages mu."""

    @abstractmethod
    def conic_loss(self, eta: Any, y: Array) -> Any:
        """`loss` for a CVXPY expression."""

    def deviance(self, eta: Array, y: Array) -> Array:
        """Twice the loss less the saturated loss, for each row; infinite outside the domain."""
        statistic = self.statistic(y)
        with np.errstate(all="ignore"):
            excess = self.loss(eta, statistic) - self.saturated(statistic)
        return 2 * np.where(np.isnan(excess), np.inf, np.maximum(excess, 0))

    def interior(self, r: Array, y: Array) -> Array:
        """r, moved back inside the conjugate's domain where rounding put it on the edge."""
        return r

    def escape_signs(self, y: Array) -> Array:
        """+1 or -1 where the loss falls for ever as eta moves that way, and 0 elsewhere."""
        return np.zeros(len(y), dtype=int)

    def unit(self, y: Array) -> float:
        """The natural size of the loss, for data that the null model fits exactly."""
        return 1.0

    def rescaling(self, y: Array, v: Array) -> Rescaling:
        """An equivalent response of size about one."""
        return Rescaling(y)

    def _require(self, valid: Array, y: Array, rule: str) -> None:
        if not valid.all():
            row = int(np.argmin(valid))
            raise InputError(f"y must be {rule} for the {self} family; row {row} is {y[row]:g}.")
