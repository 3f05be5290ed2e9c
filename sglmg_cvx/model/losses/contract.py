"""The loss contract: a convex function L of the linear predictor eta, for given responses and weights."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.arithmetic import Numbers, like, total

if TYPE_CHECKING:
    from sglmg_cvx.model.losses.family import BaseFamily


class Hessian(ABC):
    """H, the Hessian of L at some eta. `rows` holds one vector of the length of eta in each row."""

    diagonal: Array

    @abstractmethod
    def times(self, rows: Array) -> Array:
        """rows H."""

    @abstractmethod
    def root(self, rows: Array) -> Array:
        """rows R, for one square matrix R with R R' = H."""

    def gram(self, rows: Array) -> Array:
        """rows H rows'."""
        scaled = self.root(rows)
        return scaled @ scaled.T


class Rescaled(NamedTuple):
    """L(eta) = loss_unit * loss((eta - eta_shift) / eta_unit) + a constant, and `loss` has size about one."""

    loss: Loss
    eta_unit: float = 1.0
    eta_shift: float = 0.0
    loss_unit: float = 1.0


class Loss(ABC):
    """L, whose gradient is `-v * residual`. v is the weights over their sum for one response.

    The methods that take `Numbers` run on floats or on balls, for one eta or for one in each row. The proofs
    trust only the first part of this class.
    """

    has_conjugate = False
    infimum_is_proved = True  # if not, it may only size the scale
    separable = False  # L adds up one convex term for each entry of eta
    needs_negative_eta = False  # L is infinite unless every eta is below 0
    invariant_parts: Array | None = None  # labels from 0: L ignores a constant added to the etas of a label
    quadratic = False
    unit = 1.0  # the natural size of L, for data that the null model fits exactly

    def __init__(self, family: BaseFamily, y: Array, weights: Array | None, responses: int = 1) -> None:
        """`weights` has one entry for each entry of eta, or is None if they are all 1."""
        self.family, self.y, self.weights, self.responses = family, y, weights, responses

    # What the proofs trust.

    @abstractmethod
    def value(self, eta: Numbers) -> Numbers:
        """L; not finite outside its domain."""

    @abstractmethod
    def residual(self, eta: Numbers) -> Numbers: ...

    @abstractmethod
    def infimum(self, kind: Numbers) -> Numbers:
        """The least that L can be, which is the saturated model's loss, as numbers `like` this kind."""

    def conjugate(self, r: Numbers) -> Numbers:
        """The supremum over eta of -sum(v r eta) - L(eta), if `has_conjugate`.

        It must not be finite unless r is strictly inside its domain: that is how existence is proved.
        """
        raise NotImplementedError

    def level_tangent(self, kind: Numbers) -> tuple[Numbers, Numbers]:
        """A residual r near zero, or None for exactly zero, and c with L(eta) >= c - sum(v r eta)."""
        return None, self.infimum(kind)

    def comparisons(self) -> tuple[sparse.csr_array, Array]:
        """A and a mask. L rises along no move d with A d >= 0 on the mask and A d = 0 off it. If some A d is
        also positive, L falls for ever along d."""
        return sparse.eye_array(len(self.y), format="csr"), np.zeros(len(self.y), dtype=bool)

    def weighted(self, rows: Numbers) -> Numbers:
        """The rows times the weights, not yet divided by their sum."""
        return rows if self.weights is None else rows * self.weights

    def total_weight(self, kind: Numbers) -> Numbers:
        """The sum of the weights of one response, as numbers `like` this kind."""
        if self.weights is None:
            return like(kind, float(len(self.y) // self.responses))
        return total(like(kind, self.weights[:: self.responses]))

    def mean(self, rows: Numbers) -> Numbers:
        """sum(v rows), along the last axis."""
        if isinstance(rows, np.ndarray):
            return rows @ self.v
        return total(self.weighted(rows)) / self.total_weight(rows)

    # What only the solvers use.

    @cached_property
    def v(self) -> Array:
        return self.weighted(np.ones(len(self.y))) / self.total_weight(0.0)

    @cached_property
    def saturated(self) -> float:
        return float(self.infimum(0.0))

    def deviance(self, eta: Array) -> float:
        """L less its infimum, which is half the mean deviance. It is infinite outside the domain."""
        excess = float(self.value(eta)) - self.saturated
        return np.inf if np.isnan(excess) else max(excess, 0.0)

    @abstractmethod
    def hessian(self, eta: Array, r: Array | None = None) -> Hessian:
        """`r`, the residual at eta, may save work."""

    @property
    def start(self) -> Array:
        """An eta that is the same on every row, and about the best such."""
        return np.zeros(len(self.y))

    def witness(self, eta: Numbers, move: Any = 0.0) -> Numbers:
        """What the proof takes for the optimum eta + move: the residual if `has_conjugate`, or else eta."""
        return eta + move

    def residual_of(self, witness: Numbers) -> Numbers:
        return witness if self.has_conjugate else self.residual(witness)

    def room(self, r: Array) -> Array:
        """If `has_conjugate`: how freely each residual may move. It vanishes at the edge of the domain."""
        raise NotImplementedError

    def recentred(self, eta: Array) -> Loss:
        """If `quadratic`: the loss, in floats only, as a function of the distance from this eta."""
        raise NotImplementedError

    def rescaled(self) -> Rescaled:
        """For Clarabel, in floats only."""
        return Rescaled(self)

    @property
    def conic_size(self) -> int | None:
        """About how many cones `conic` needs, or None if the loss has no conic form."""
        return None

    def conic(self, eta: Any) -> Any:
        """L as a CVXPY expression."""
        raise InputError(
            f"The {self.family} loss has no conic form, so CVXPY cannot state it. sg.solve needs none: "
            "it starts with Newton's method."
        )
