"""A family says what the responses are, and binds them to a `Loss`."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.arithmetic import Numbers
from sglmg_cvx.model.derivatives import differentiated
from sglmg_cvx.model.losses.contract import Loss
from sglmg_cvx.model.losses.rowwise import ConjugateRowLoss, RowLoss, UserLoss
from sglmg_cvx.pickling import Stored

# How far `interior` stays from the edge of the conjugate's domain: relative to y, and from zero.
RELATIVE_MARGIN = 2.0**-49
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


class BaseFamily(Stored, ABC):
    """It equals its name, and any family of the same class with the same parameters."""

    name: ClassVar[str] = ""
    y_columns: ClassVar[range] = range(1, 2)  # how many columns y may have
    takes_labels: ClassVar[bool] = False  # y holds classes, which `bind` gets as a 0/1 column each
    takes_strata: ClassVar[bool] = False  # `bind` gets them as a last column of y
    has_intercept: ClassVar[bool] = True
    ratio: ClassVar[str | None] = None  # what e^coefficient is

    def __str__(self) -> str:
        parameters = ", ".join(f"{x:g}" if isinstance(x, float) else str(x) for x in vars(self).values())
        if not self.is_ours():
            return vars(type(self)).get("name") or type(self).__name__
        return f"{self.name}({parameters})" if parameters else self.name

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in vars(self).items())})"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return bool(other) and other == self.name
        return self is other or (type(self) is type(other) and self.is_ours() and vars(self) == vars(other))

    def __hash__(self) -> int:
        return hash(self.name)

    @classmethod
    def is_ours(cls) -> bool:
        return cls.__module__.startswith("sglmg_cvx.")

    def encode(self, y: Array) -> Array:
        """The response as the loss takes it, or an `InputError` if it lies outside the family's range."""
        return y

    @abstractmethod
    def bind(self, y: Array, weights: Array | None) -> Loss:
        """The loss of these encoded responses, with one positive weight for each row or None."""

    def mean(self, eta: Array) -> Array:
        """The expected response."""
        return eta

    def _require(self, valid: Array, y: Array, rule: str) -> None:
        if not valid.all():
            row = int(np.argmin(valid))
            raise InputError(f"y must be {rule} for the {self} family; row {row} is {y[row].tolist()}.")

    def _set_parameter(self, name: str, value: Any, low: float = 0.0, high: float = math.inf) -> None:
        if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
            rule = "finite and positive" if high == math.inf else f"strictly between {low:g} and {high:g}"
            raise InputError(f"{name} must be {rule}; got {value!r}.")
        object.__setattr__(self, name, float(value))


class Family(BaseFamily):
    """A convex loss of one row's linear predictor. Subclass it, and state `loss`, to use your own.

    Write `loss` with `+`, `-`, `*`, `/`, `**`, `abs` and the functions of `sg.elementary`. It then runs on
    the balls of the proof, and its derivatives follow. The proof assumes only that it is convex in eta.

    A subclass may also state `statistic(y)`, which `loss` then gets in place of y; `mean(eta)`, for the
    estimators' predictions; and `conic_loss(eta, y)`, the loss as a CVXPY expression, for `latent_model`.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> class LogCosh(sg.Family):
    ...     def loss(self, eta, y):
    ...         return sg.elementary.log(sg.elementary.exp(y - eta) + sg.elementary.exp(eta - y))
    >>> problem = sg.Problem([[0.0], [1.0], [2.0]], [0.0, 1.0, 5.0], family=LogCosh())
    >>> sg.solve(problem, 0.1).certificate.relative_gap < 1e-12
    True
    """

    quadratic: ClassVar[bool] = False
    needs_negative_eta: ClassVar[bool] = False
    _bound: ClassVar[type[RowLoss]] = RowLoss

    # Except in `encode`, `statistic` and `deviance`, y stands for `statistic(y)`.

    @abstractmethod
    def loss(self, eta: Numbers, y: Numbers) -> Numbers:
        """The loss of each row; not finite outside its domain."""

    def statistic(self, y: Numbers) -> Numbers:
        return y

    def residual(self, eta: Numbers, y: Numbers) -> Numbers:
        """Minus the derivative of the loss in eta."""
        return -differentiated(self.loss, eta, y).first

    def second_derivative(self, eta: Array, y: Array) -> Array:
        return differentiated(self.loss, eta, y).second

    def saturated(self, y: Numbers) -> Numbers:
        """The infimum of the loss over eta."""
        return self.loss(self.lowest_eta(y), y)

    def lowest_eta(self, y: Array) -> Array:
        """For each row, an eta at which the loss is least or, if it falls for ever, level to rounding."""
        with np.errstate(all="ignore"):
            eta, slope = np.full((2, len(y)), np.nan)
            for trial in (y + 0.0, *np.outer([0.0, -1.0, 1.0], np.ones(len(y)))):
                eta = np.where(np.isfinite(slope), eta, trial)
                slope = self._slope(eta, y)
            step, level = np.maximum(1e-9 * np.abs(eta), 1.0), 1e-20 * np.minimum(np.abs(slope), 1.0)
            for _ in range(2500):
                # Walk downhill, with a step that doubles until it overshoots and then halves.
                trial = eta - np.sign(slope) * step
                moving = (np.abs(slope) > level) & (trial != eta) & (step > 1e-30)
                if not moving.any():
                    break
                found = self._slope(trial, y)
                downhill = moving & (found * np.sign(slope) >= 0) & (np.abs(trial) < 1e100)
                eta, slope = np.where(downhill, trial, eta), np.where(downhill, found, slope)
                step *= np.where(downhill, 2.0, 0.25)
        return eta

    def _slope(self, eta: Array, y: Array) -> Array:
        found = differentiated(self.loss, eta, y)
        return np.where(np.isfinite(found.value), found.first, np.nan)

    def link(self, mu: float) -> float:
        """The best constant eta when y averages mu."""
        return mu

    def escape_signs(self, y: Array) -> Array:
        """+1 or -1 where the loss falls for ever as eta moves that way, and 0 elsewhere."""
        return np.zeros(len(y), dtype=int)

    def unit(self, y: Array) -> float:
        """The natural size of the loss, for data that the null model fits exactly."""
        return 1.0

    def rescaling(self, y: Array, v: Array) -> Rescaling:
        """An equivalent response of size about one."""
        return Rescaling(y)

    def deviance(self, eta: Array, y: Array) -> Array:
        """Twice the loss less the saturated loss, for each row; infinite outside the domain."""
        statistic = self.statistic(y)
        with np.errstate(all="ignore"):
            saturated = self.saturated(statistic) if self.is_ours() else Family.saturated(self, statistic)
            excess = self.loss(eta, statistic) - saturated
        return 2 * np.where(np.isnan(excess), np.inf, np.maximum(excess, 0))

    def bind(self, y: Array, weights: Array | None) -> Loss:
        responses = y.size // len(y)
        kind = self._bound if self.is_ours() else UserLoss
        return kind(self, y.ravel(), None if weights is None else weights.repeat(responses), responses)


class ConjugateFamily(Family):
    """A family whose conjugate has a closed form. Below, r is a residual."""

    _bound = ConjugateRowLoss

    @abstractmethod
    def conjugate(self, r: Numbers, y: Numbers) -> Numbers:
        """The supremum over eta of -r eta - loss(eta). It is finite only strictly inside its domain."""

    @abstractmethod
    def curvature(self, r: Numbers, y: Numbers) -> Numbers:
        """The second derivative of the loss at the eta whose residual is r."""

    def interior(self, r: Array, y: Array) -> Array:
        """r, moved back inside the conjugate's domain where rounding put it on the edge."""
        return r

    def room(self, r: Array, y: Array) -> Array:
        """The proof moves each residual in proportion to this, which must vanish at the domain's edge."""
        return self.curvature(r, y)
