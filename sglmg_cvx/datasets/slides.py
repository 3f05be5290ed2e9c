"""The additive examples of van de Geer's slides "M-estimation and Complexity Regularization" (2008)."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sglmg_cvx.inputs.arguments import choice, generator, number, whole_number
from sglmg_cvx.reports import Report

Function = Callable[[np.ndarray], np.ndarray]

_FIRST_FUNCTIONS: tuple[Function, ...] = (
    lambda x: -np.sin(2 * x),
    lambda x: x**2 - 25 / 12,
    lambda x: x,
    lambda x: np.exp(-x) - 2 / 5 * np.sinh(5 / 2),
)


def _line(x: np.ndarray) -> np.ndarray:
    return x


def _parabola(x: np.ndarray) -> np.ndarray:
    return (2 * x - 1) ** 2


def _peak(x: np.ndarray) -> np.ndarray:
    sine = np.sin(2 * np.pi * x)
    return sine / (2 - sine)


def _waves(x: np.ndarray) -> np.ndarray:
    sine, cosine = np.sin(2 * np.pi * x), np.cos(2 * np.pi * x)
    return 0.1 * sine + 0.2 * cosine + 0.3 * sine**2 + 0.4 * cosine**3 + 0.5 * sine**3


@dataclass(frozen=True)
class _Model:
    n: int
    p: int
    noise_variance: float
    functions: tuple[Function, ...]
    amplitudes: tuple[float, ...] = (1, 1, 1, 1)


_LATER_FUNCTIONS = (_line, _parabola, _peak, _waves)
_FAST_FUNCTIONS = (_line, _parabola, lambda x: _peak(8 * x), lambda x: _waves(4 * x))
# The slides give no noise for Examples 1 and 2; variance 1 yields both of their signal-to-noise ratios.
_MODELS = {
    "1": _Model(150, 200, 1.0, _FIRST_FUNCTIONS),
    "2": _Model(100, 1000, 1.0, _FIRST_FUNCTIONS),
    "3": _Model(100, 80, 1.74, _LATER_FUNCTIONS, (5, 3, 4, 6)),
    "3-high-frequency": _Model(100, 80, 1.74, _FAST_FUNCTIONS, (5, 3, 4, 6)),
    "4": _Model(100, 60, 0.5184, 3 * _LATER_FUNCTIONS, 4 * (1,) + 4 * (1.5,) + 4 * (2,)),
}
ADDITIVE_EXAMPLES = tuple(_MODELS)


@dataclass(frozen=True, eq=False, repr=False)
class AdditiveExample(Report):
    """One draw of `y = signal + noise`, where the signal is a sum of functions of the first columns."""

    name: str
    X: np.ndarray
    y: np.ndarray
    signal: np.ndarray

    @property
    def active_features(self) -> np.ndarray:
        return np.arange(len(_MODELS[self.name].functions))

    @property
    def noise_variance(self) -> float:
        return _MODELS[self.name].noise_variance

    def component(self, feature: int, x: np.ndarray) -> np.ndarray:
        """The true function of one column at x, not centred."""
        return _component(_MODELS[self.name], feature, np.asarray(x, dtype=float))

    def _lines(self) -> Iterator[str]:
        (n, p), active = self.X.shape, len(self.active_features)
        yield f"Additive example {self.name}: {n} rows, {p} features, the first {active} active"


def additive_example(
    name: int | str, *, n: int | None = None, p: int | None = None, t: float = 1.0, random_state: Any = None
) -> AdditiveExample:
    """Draw one of the slides' examples of an additive model.

    Parameters
    ----------
    name : {1, 2, 3, "3-high-frequency", 4}
    n, p : int, optional
        The numbers of rows and of columns, by default the slides'.
    t : float, default 1
        In Examples 3 and 4, any two columns have the correlation `t^2 / (1 + t^2)`.
    random_state : int or Generator, optional

    Returns
    -------
    AdditiveExample

    Examples
    --------
    >>> from sglmg_cvx import datasets
    >>> datasets.additive_example(1, random_state=0)
    Additive example 1: 150 rows, 200 features, the first 4 active
    """
    name = choice(str(name), "name", _MODELS)
    model = _MODELS[name]
    n = whole_number(model.n if n is None else n, "n", least=1)
    p = whole_number(model.p if p is None else p, "p", least=len(model.functions))
    t, rng = number(t, "t"), generator(random_state, "random_state")
    X = _covariates(name, n, p, t, rng)
    signal = np.sum([_component(model, j, X[:, j]) for j in range(len(model.functions))], axis=0)
    return AdditiveExample(name, X, signal + rng.normal(0, np.sqrt(model.noise_variance), n), signal)


def _component(model: _Model, feature: int, x: np.ndarray) -> np.ndarray:
    if feature not in range(len(model.functions)):
        return np.zeros_like(x)
    return model.amplitudes[feature] * model.functions[feature](x)


def _covariates(name: str, n: int, p: int, t: float, rng: np.random.Generator) -> np.ndarray:
    if name == "1":
        return rng.uniform(-2.5, 2.5, (n, p))
    if name == "2":
        X = rng.standard_normal((n, p))
        for j in range(1, p):  # an autoregression, whose covariance is 0.5^|i - j|
            X[:, j] = 0.5 * X[:, j - 1] + np.sqrt(0.75) * X[:, j]
        return X
    return (rng.uniform(size=(n, p)) + t * rng.uniform(size=(n, 1))) / (1 + t)
