"""The members of the loss contract that add up one term for each row, from a `Family`'s formulas."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.arithmetic import Numbers, like
from sglmg_cvx.model.derivatives import differentiated
from sglmg_cvx.model.losses.contract import Hessian, Loss, Rescaled

if TYPE_CHECKING:
    from sglmg_cvx.model.losses.family import ConjugateFamily, Family

_CACHED_ENTRIES = 12_000


class Diagonal(Hessian):
    def __init__(self, diagonal: Array) -> None:
        self.diagonal = diagonal

    def times(self, rows: Array) -> Array:
        return rows * self.diagonal

    def root(self, rows: Array) -> Array:
        return rows * np.sqrt(self.diagonal)


class RowLoss(Loss):
    """L = sum_i v_i loss(eta_i, y_i)."""

    family: Family
    separable = True

    def __init__(self, family: Family, y: Array, weights: Array | None, responses: int = 1) -> None:
        super().__init__(family, y, weights, responses)
        self.statistic = family.statistic(y.copy())  # rounded; balls derive their own from y
        self.needs_negative_eta, self.quadratic = family.needs_negative_eta, family.quadratic

    def _y(self, kind: Numbers) -> Numbers:
        in_floats = isinstance(kind, np.ndarray | float)
        return self.statistic if in_floats else self.family.statistic(like(kind, self.y))

    def _rows(self, formula: Callable[[Numbers, Numbers], Numbers], x: Numbers) -> Numbers:
        """formula(x, y). Balls need many passes, so they go in pieces that fit the cache."""
        y = self._y(x)
        if isinstance(x, np.ndarray):
            return formula(x, y)
        width = max(1, _CACHED_ENTRIES // math.prod(x.shape[:-1]))
        pieces = (slice(start, start + width) for start in range(0, len(self.y), width))
        return x.joined([formula(x[..., rows], y[rows]) for rows in pieces])

    def value(self, eta: Numbers) -> Numbers:
        return self.mean(self._rows(self.family.loss, eta))

    def residual(self, eta: Numbers) -> Numbers:
        return self.family.residual(eta, self._y(eta))

    def infimum(self, kind: Numbers) -> Numbers:
        return self.mean(self.family.saturated(self._y(kind)))

    def comparisons(self) -> tuple[sparse.csr_array, Array]:
        signs = self.family.escape_signs(self.y)
        return sparse.diags_array(np.where(signs, signs, 1.0), format="csr"), signs != 0

    def hessian(self, eta: Array, r: Array | None = None) -> Hessian:
        return Diagonal(self.v * self.family.second_derivative(eta, self.statistic))

    def deviance(self, eta: Array) -> float:
        excess = float(self.v @ (self.family.loss(eta, self.statistic) - self._saturated_rows))
        return np.inf if np.isnan(excess) else max(excess, 0.0)

    @cached_property
    def _saturated_rows(self) -> Array:
        return self.family.saturated(self.statistic)

    @cached_property
    def unit(self) -> float:  # type: ignore[override]
        return self.family.unit(self.statistic)

    @cached_property
    def start(self) -> Array:
        means = (self.v * self.statistic).reshape(-1, self.responses).sum(axis=0)
        levels = np.nan_to_num([self.family.link(mean) for mean in means], posinf=0.0, neginf=0.0)
        return np.tile(levels, len(self.y) // self.responses)

    def _with_statistic(self, statistic: Array) -> RowLoss:
        twin = copy.copy(self)
        for name in ("saturated", "_saturated_rows", "unit", "start"):
            vars(twin).pop(name, None)
        twin.statistic = statistic
        return twin

    def recentred(self, eta: Array) -> Loss:
        return self._with_statistic(self.statistic - eta)

    def rescaled(self) -> Rescaled:
        statistic, *units = self.family.rescaling(self.statistic, self.v / self.responses)
        return Rescaled(self._with_statistic(statistic), *units)

    @property
    def conic_size(self) -> int | None:
        return len(self.y) if hasattr(self.family, "conic_loss") else None

    def conic(self, eta: Any) -> Any:
        if self.conic_size is None:
            return super().conic(eta)
        return self.v @ self.family.conic_loss(eta, self.statistic)  # type: ignore[attr-defined]


class ConjugateRowLoss(RowLoss):
    """With the conjugate in closed form, which makes the proof cheaper."""

    family: ConjugateFamily
    has_conjugate = True

    def conjugate(self, r: Numbers) -> Numbers:
        return self.mean(self._rows(self.family.conjugate, r))

    def hessian(self, eta: Array, r: Array | None = None) -> Hessian:
        return Diagonal(self.v * self._curvature(self.residual(eta) if r is None else r))

    def _curvature(self, r: Array) -> Array:
        return self.family.curvature(self.interior(r), self.statistic)

    def interior(self, r: Array) -> Array:
        return self.family.interior(r, self.statistic)

    def witness(self, eta: Numbers, move: Any = 0.0) -> Numbers:
        """In floats, the residual is linearised in the move, so that it escapes the rounding of the sum."""
        if not isinstance(eta, np.ndarray):
            return self.residual(eta + move)
        r = self.residual(eta)
        return self.interior(r - self._curvature(r) * move)

    def room(self, r: Array) -> Array:
        return self.family.room(r, self.statistic)


class UserLoss(RowLoss):
    """For a family from outside the package. Only its `statistic` and its `loss` are trusted.

    A subclass of one of ours inherits closed forms that its own changes may have made false.
    """

    infimum_is_proved = False

    def __init__(self, family: Family, y: Array, weights: Array | None, responses: int = 1) -> None:
        super().__init__(family, y, weights, responses)
        self.needs_negative_eta = self.quadratic = False

    def residual(self, eta: Numbers) -> Numbers:
        return -differentiated(self.family.loss, eta, self._y(eta)).first

    def hessian(self, eta: Array, r: Array | None = None) -> Hessian:
        """A straight stretch of the loss gets a little curvature, so that Newton's step stays finite."""
        found = differentiated(self.family.loss, eta, self.statistic)
        secant = np.nan_to_num(np.abs(found.first / (eta - self._lowest)), posinf=0.0)
        return Diagonal(self.v * np.maximum(found.second, 1e-9 * secant))

    @cached_property
    def _lowest(self) -> Array:
        return self.family.lowest_eta(self.statistic)

    @cached_property
    def _saturated_rows(self) -> Array:
        return self.family.loss(self._lowest, self.statistic)

    def infimum(self, kind: Numbers) -> Numbers:
        """This one is found by a search, and may be too large. It only sizes the scale."""
        return self.value(like(kind, self._lowest))

    def level_tangent(self, kind: Numbers) -> tuple[Numbers, Numbers]:
        eta = like(kind, self._lowest)
        r = self.residual(eta)
        return r, self.value(eta) + self.mean(r * eta)

    def comparisons(self) -> tuple[sparse.csr_array, Array]:
        return Loss.comparisons(self)

    @cached_property
    def start(self) -> Array:
        levels = (0.0, -1.0, 1.0, np.median(self._lowest), np.mean(self._lowest), np.max(self._lowest))
        return min((np.full(len(self.y), level) for level in levels), key=self.deviance)

    def rescaled(self) -> Rescaled:
        return Rescaled(self)

    @property
    def conic_size(self) -> int | None:
        """An inherited `conic_loss` is not the form of a loss that was stated again."""
        stated = [vars(kind) for kind in type(self.family).__mro__]
        latest = next(names for names in stated if "loss" in names or "conic_loss" in names)
        return len(self.y) if "conic_loss" in latest else None
