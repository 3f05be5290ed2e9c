"""What a formula may ask of its numbers, so that it is written once for floats, balls and derivatives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NoReturn, Protocol, Self, TypeVar

import numpy as np
from flint import arb
from numpy import ndarray as Array
from scipy import sparse

_METHODS = {"add": "__add__", "subtract": "__sub__", "multiply": "__mul__", "divide": "__truediv__"}
_METHODS |= {"negative": "__neg__", "absolute": "__abs__", "power": "__pow__"}
_METHODS |= {name: name for name in ("exp", "log", "log1p", "sqrt", "maximum", "minimum")}


class Arithmetic(ABC):
    """An array of numbers that are not plain floats. Floats that meet them are taken as exact.

    Anything else, such as a comparison or `np.where`, is a `TypeError`: it would silently lose the bounds.
    """

    __slots__ = ()

    @abstractmethod
    def of(self, values: Any) -> Self:
        """Floats as numbers of this kind. Numbers that already are pass through."""

    @abstractmethod
    def __add__(self, other: Any) -> Self: ...

    @abstractmethod
    def __mul__(self, other: Any) -> Self: ...

    @abstractmethod
    def __neg__(self) -> Self: ...

    @abstractmethod
    def reciprocal(self) -> Self: ...

    @abstractmethod
    def exp(self) -> Self: ...

    @abstractmethod
    def log(self) -> Self: ...

    @abstractmethod
    def sqrt(self) -> Self: ...

    @abstractmethod
    def maximum(self, other: Any) -> Self: ...

    @abstractmethod
    def log_normal_cdf(self) -> Self: ...

    def log1p(self) -> Self:
        return (self + 1.0).log()

    def minimum(self, other: Any) -> Self:
        return -(-self).maximum(-other)

    def __abs__(self) -> Self:
        return self.maximum(-self)

    def __sub__(self, other: Any) -> Self:
        return self + -self.of(other)

    def __truediv__(self, other: Any) -> Self:
        return self * self.of(other).reciprocal()

    def __pow__(self, power: Any) -> Self:
        if not (isinstance(power, int | float) and power in range(-8, 9)):
            return (self.log() * power).exp()
        if power <= 0:
            return (self**-power).reciprocal() if power else self * 0.0 + 1.0
        return self if power == 1 else self * self ** (power - 1)

    def __radd__(self, other: Any) -> Self:
        return self + other

    def __rmul__(self, other: Any) -> Self:
        return self * other

    def __rsub__(self, other: Any) -> Self:
        return self.of(other) - self

    def __rtruediv__(self, other: Any) -> Self:
        return self.reciprocal() * other

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Self:
        """So that `array + balls` and `np.exp(balls)` come here."""
        if method != "__call__" or options or ufunc.__name__ not in _METHODS:
            raise TypeError(f"np.{ufunc.__name__} does not work on balls")
        return getattr(self.of(inputs[0]), _METHODS[ufunc.__name__])(*inputs[1:])

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("balls cannot be compared, or turned into floats, as np.where and `if` would need")

    __array__ = __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse


class Balls(Protocol):
    """An array of intervals: `FloatBalls` or `ArbBalls`. Both are `Arithmetic` too.

    Each result holds the exact result for every choice of numbers from the arguments. What cannot be
    decided is NaN, which no test below accepts.
    """

    def __init__(self, exact: Any) -> None: ...

    @classmethod
    def of(cls, values: Any) -> Self: ...

    @classmethod
    def around(cls, value: arb) -> Self: ...

    @classmethod
    def just_above(cls, guess: Array) -> Self:
        """Exact numbers, enough above `guess` that a check of a few operations can confirm a bound."""

    @property
    def mid(self) -> Array:
        """Exact numbers near the centres."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, index: Any) -> Self: ...

    def reshape(self, *shape: int) -> Self: ...

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        """End to end along the last axis."""

    def transposed(self) -> Self:
        """With the last two axes swapped."""

    def where(self, mask: Array, other: Any) -> Self:
        """These balls where the mask is true, and `other` elsewhere."""

    def only_where(self, proved: Array | np.bool) -> Self:
        """NaN where the mask is false."""

    def __add__(self, other: Any) -> Self: ...

    def __sub__(self, other: Any) -> Self: ...

    def __mul__(self, other: Any) -> Self: ...

    def __truediv__(self, other: Any) -> Self: ...

    def __neg__(self) -> Self: ...

    def __matmul__(self, other: Self | Array | sparse.sparray) -> Self: ...

    def maximum(self, other: Any) -> Self: ...

    def minimum(self, other: Any) -> Self: ...

    def sums(self, incidence: sparse.csr_array) -> Self:
        """For each row of a sparse 0/1 matrix, the sum of the columns that it marks."""

    def total(self) -> Self:
        """The sum along the last axis."""

    def range_sums(self, starts: Array, ends: Array) -> Self:
        """The sum of `[..., start:end]` for each pair, in time that does not depend on the lengths."""

    def magnitude(self) -> Self:
        """Exact numbers that are at least the absolute values."""

    def widened(self, by: Self) -> Self:
        """With the magnitude of `by` added to the radii."""

    def is_nonnegative(self) -> Array:
        """True only where that is proved."""

    def is_positive(self) -> Array:
        """True only where that is proved."""

    def in_floats(self) -> tuple[Array, Array | None]:
        """Midpoints and radii in float64, which hold these balls."""

    def to_arb(self) -> Array: ...


B = TypeVar("B", bound=Balls)

# A formula takes floats, balls or derivatives, and returns the same kind. No static type says that.
Numbers = Any


def like(numbers: Numbers, values: Any) -> Numbers:
    """Exact floats, as the kind that `numbers` is. Arithmetic on them is then bounded too."""
    return numbers.of(values) if isinstance(numbers, Arithmetic) else values


def rough(numbers: Numbers) -> Array:
    """Floats near the numbers, for choosing between formulas that are both right."""
    return np.asarray(getattr(numbers, "mid", numbers), dtype=float)


def total(numbers: Numbers) -> Numbers:
    """The sum along the last axis."""
    return numbers.sum(axis=-1) if isinstance(numbers, np.ndarray) else numbers.total()


def transposed(numbers: Numbers) -> Numbers:
    return numbers.mT if isinstance(numbers, np.ndarray) else numbers.transposed()


def where(mask: Array, chosen: Numbers, other: Any) -> Numbers:
    return np.where(mask, chosen, other) if isinstance(chosen, np.ndarray) else chosen.where(mask, other)


def split(values: Array, largest: Array, bits: int) -> tuple[Array, Array]:
    """values = head + tail exactly. Heads that share `largest` are integers below 2^bits times one power
    of 2, so that sums of them have no rounding. They are NaN if `largest` is not finite."""
    exponent = np.maximum(np.frexp(largest)[1], -400)
    head = values * np.ldexp(1.0, bits - exponent)
    np.trunc(head, out=head)
    head *= np.where(largest < np.inf, np.ldexp(1.0, exponent - bits), np.nan)
    return head, values - head


def split_for_sums(values: Array) -> tuple[Array, Array]:
    """`split`, so that any sum of heads along the last axis is exact."""
    largest = np.abs(values).max(axis=-1, keepdims=True, initial=0.0)
    return split(values, largest, 53 - values.shape[-1].bit_length())


def running_sums(values: Array) -> Array:
    """Entry i is the sum of `values[..., :i]`, from i = 0."""
    return np.cumsum(np.concatenate([np.zeros_like(values, shape=(*values.shape[:-1], 1)), values], -1), -1)


def span_many_magnitudes(numbers: Numbers) -> bool:
    """Whether some entries would lose their digits in a difference of running sums."""
    sizes = np.abs(rough(numbers))
    return bool(((sizes < 1e-14 * sizes.max(axis=-1, keepdims=True, initial=0.0)) & (sizes > 0)).any())


def range_sums(numbers: Numbers, starts: Array, ends: Array) -> Numbers:
    """The sum of `numbers[..., start:end]` for each pair. Earlier entries cost a range almost no digits."""
    if span_many_magnitudes(numbers):
        return _range_sums_by_halving(numbers, starts, ends)
    if not isinstance(numbers, np.ndarray):
        return numbers.range_sums(starts, ends)
    heads, tails = map(running_sums, split_for_sums(numbers))
    return (heads[..., ends] - heads[..., starts]) + (tails[..., ends] - tails[..., starts])


def _range_sums_by_halving(numbers: Numbers, starts: Array, ends: Array) -> Numbers:
    """It subtracts nothing, so tiny entries keep their digits beside huge ones. It costs n log n."""
    sums = like(numbers, np.zeros((*numbers.shape[:-1], len(starts))))
    while (live := starts < ends).any():
        # Take an odd entry off each end of a range; what is left is a range of pairs.
        count = numbers.shape[-1]
        sums = sums + where(live & (starts % 2 == 1), numbers[..., starts % count], 0.0)
        sums = sums + where(live & (ends % 2 == 1), numbers[..., (ends - 1) % count], 0.0)
        numbers = numbers[..., : count - 1 : 2] + numbers[..., 1::2]
        starts, ends = (starts + 1) // 2, ends // 2
    return sums
