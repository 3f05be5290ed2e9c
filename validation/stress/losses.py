"""Every loss in mpmath, from its definition. Nothing here is shared with the package.

A vector is an array of `mpf`. With K responses it holds the K entries of each row in turn. r is the residual:
the gradient is `-v * r`, where v is the weights over their sum.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from mpmath import cosh, exp, fsum, log, mp, mpf, ncdf, npdf, tanh
from numpy import ndarray as Array

Formula = Callable[[mpf, mpf], mpf]


def exact(values: Any) -> Array:
    """Floats or fractions, as `mpf`."""
    ratios = (value.as_integer_ratio() for value in np.ravel(values).tolist())
    return np.array([mpf(top) / bottom for top, bottom in ratios], dtype=object)


def _xlogx(x: mpf) -> mpf:
    return x * log(x) if x > 0 else mpf(0) if x == 0 else mp.inf


class Row(NamedTuple):
    """One row's formulas. Each takes y last."""

    loss: Formula  # of eta
    residual: Formula  # of eta
    curvature: Formula  # of the witness, which is r if there is an `infimum`, and otherwise eta
    infimum: Formula | None = None  # of r: the least that loss + r eta can be
    saturated: Callable[[mpf], mpf] = lambda y: mpf(0)  # where there is no `infimum`


_GAMMA = Row(
    lambda eta, y: -log(-eta) - y * eta if eta < 0 else mp.inf,
    lambda eta, y: y + 1 / eta,
    lambda r, y: (y - r) ** 2,
    lambda r, y: 1 + log(y - r) if r < y else -mp.inf,
)
FORMULAS = {
    "gaussian": Row(
        lambda eta, y: (y - eta) ** 2 / 2,
        lambda eta, y: y - eta,
        lambda r, y: 1,
        lambda r, y: r * y - r * r / 2,
    ),
    "binomial": Row(
        lambda eta, y: log(1 + exp(eta)) - y * eta,
        lambda eta, y: y / (1 + exp(eta)) - (1 - y) / (1 + exp(-eta)),
        lambda r, y: (y - r) * (1 - y + r),
        lambda r, y: -_xlogx(y - r) - _xlogx(1 - y + r),
    ),
    "poisson": Row(
        lambda eta, y: exp(eta) - y * eta,
        lambda eta, y: y - exp(eta),
        lambda r, y: y - r,
        lambda r, y: y - r - _xlogx(y - r),
    ),
    "gamma-log": Row(
        lambda eta, y: y * exp(-eta) + eta,
        lambda eta, y: y * exp(-eta) - 1,
        lambda r, y: 1 + r,
        lambda r, y: (1 + r) * (1 + log(y)) - _xlogx(1 + r),
    ),
    "gamma": _GAMMA,
    "exponential": _GAMMA,
    "weibull": _GAMMA,
    "probit": Row(
        lambda eta, y: -log(ncdf((2 * y - 1) * eta)),
        lambda eta, y: (2 * y - 1) * npdf(eta) / ncdf((2 * y - 1) * eta),
        lambda eta, y: (ratio := npdf(eta) / ncdf((2 * y - 1) * eta)) * (ratio + (2 * y - 1) * eta),
    ),
    "LogCosh": Row(
        lambda eta, y: log(2 * cosh(y - eta)),
        lambda eta, y: tanh(y - eta),
        lambda eta, y: 1 / cosh(y - eta) ** 2,
        saturated=lambda y: log(2),
    ),
}


def _huber(delta: mpf) -> Row:
    return Row(
        lambda eta, y: (y - eta) ** 2 / 2 if abs(y - eta) <= delta else delta * (abs(y - eta) - delta / 2),
        lambda eta, y: max(-delta, min(y - eta, delta)),
        lambda r, y: 1 - abs(r) / delta,  # not the curvature, but it keeps r inside its domain too
        lambda r, y: r * y - r * r / 2 if abs(r) <= delta else -mp.inf,
    )


def _tweedie(q: mpf) -> Row:
    return Row(
        lambda eta, y: exp((2 - q) * eta) / (2 - q) - y * exp((1 - q) * eta) / (1 - q),
        lambda eta, y: y * exp((1 - q) * eta) - exp((2 - q) * eta),
        lambda eta, y: (2 - q) * exp((2 - q) * eta) - (1 - q) * y * exp((1 - q) * eta),
        saturated=lambda y: y ** (2 - q) / (2 - q) / (q - 1),
    )


def _negative_binomial(theta: mpf) -> Row:
    return Row(
        lambda eta, y: (y + theta) * log(theta + exp(eta)) - y * eta,
        lambda eta, y: y - (y + theta) / (1 + theta * exp(-eta)),
        lambda r, y: (y - r) * (r + theta) / (y + theta),
        lambda r, y: _xlogx(y + theta) - _xlogx(y - r) - _xlogx(r + theta) + (r + theta) * log(theta),
    )


_WITH_PARAMETER = {
    "huber": (_huber, "delta"),
    "tweedie": (_tweedie, "power"),
    "negative-binomial": (_negative_binomial, "theta"),
}


class ExactLoss(ABC):
    v: Array
    witness_is_residual = False  # and otherwise an eta, whose tangent bounds the loss

    @abstractmethod
    def value(self, eta: Array) -> mpf: ...

    @abstractmethod
    def residual(self, eta: Array) -> Array: ...

    @abstractmethod
    def saturated(self) -> mpf: ...

    @abstractmethod
    def root(self, witness: Array, columns: Array) -> Array:
        """F @ columns in floats, where F'F is about the Hessian."""

    def infimum(self, witness: Array, r: Array, shrink: mpf) -> mpf:
        """A lower bound on the loss plus `shrink * sum(v r eta)`, where r is the witness's residual."""
        return shrink * (self.value(witness) + fsum(self.v * r * witness)) + (1 - shrink) * self.saturated()


class RowByRow(ExactLoss):
    def __init__(self, family: Any, y: Array, v: Array) -> None:
        name = type(family).__name__ if type(family).__name__ in FORMULAS else family.name
        build, parameter = _WITH_PARAMETER.get(name, (None, ""))
        self.row = build(mpf(getattr(family, parameter))) if build else FORMULAS[name]
        self.y, self.v = exact(y) ** getattr(family, "shape", 1), v.repeat(y.size // len(y))
        self.witness_is_residual = self.row.infimum is not None

    def _each(self, formula: Any, values: Array) -> Array:
        return np.array(list(map(formula, values, self.y)), dtype=object)

    def value(self, eta: Array) -> mpf:
        return fsum(self.v * self._each(self.row.loss, eta))

    def residual(self, eta: Array) -> Array:
        return self._each(self.row.residual, eta)

    def saturated(self) -> mpf:
        if self.witness_is_residual:
            return fsum(self.v * self._each(self.row.infimum, 0 * self.y))
        return fsum(v * self.row.saturated(y) for v, y in zip(self.v, self.y, strict=True))

    def curvature(self, witness: Array) -> Array:
        return np.abs(self._each(self.row.curvature, witness).astype(float))

    def root(self, witness: Array, columns: Array) -> Array:
        return np.sqrt(self.v.astype(float) * self.curvature(witness))[:, None] * columns

    def infimum(self, witness: Array, r: Array, shrink: mpf) -> mpf:
        if self.witness_is_residual:
            return fsum(self.v * self._each(self.row.infimum, r * shrink))
        return super().infimum(witness, r, shrink)


class LogSums(ExactLoss):
    """A sum of terms `m log(sum_i a_i e^eta_i)`, each over some rows, less `sum(v events eta)`."""

    def __init__(self, terms: list[tuple[mpf, Array, Array]], events: Array, v: Array, least: mpf) -> None:
        self.terms, self.events, self.v, self.least = terms, exact(events), v, least

    def _shares(self, eta: Array) -> list[tuple[mpf, Array, Array, mpf]]:
        risk = np.array([exp(x) for x in eta])
        weighted = ((m, rows, a * risk[rows]) for m, rows, a in self.terms)
        return [(m, rows, shares, fsum(shares)) for m, rows, shares in weighted]

    def value(self, eta: Array) -> mpf:
        return fsum(m * log(total) for m, _, _, total in self._shares(eta)) - fsum(self.v * self.events * eta)

    def residual(self, eta: Array) -> Array:
        expected = 0 * self.v
        for m, rows, shares, total in self._shares(eta):
            expected[rows] += shares * (m / total)
        return self.events - expected / self.v

    def saturated(self) -> mpf:
        return self.least

    def root(self, witness: Array, columns: Array) -> Array:
        blocks = [np.zeros((1, columns.shape[1]))]
        for m, rows, shares, total in self._shares(witness):
            chances = (shares / total).astype(float)
            own = columns[rows] - columns[rows[chances.argmax()]]
            blocks.append(np.sqrt(float(m) * chances)[:, None] * (own - chances @ own))
        return np.vstack(blocks)


def _multinomial(classes: Array, v: Array) -> LogSums:
    rows = np.arange(classes.size).reshape(classes.shape)
    terms = [(m, own, np.ones(len(own), dtype=object)) for m, own in zip(v, rows, strict=True)]
    return LogSums(terms, classes, v.repeat(classes.shape[1]), mpf(0))


def risk_sets(y: Array, strata: Array) -> list[tuple[Array, Array]]:
    """For each time and stratum with an event: masks of those events, and of the rows at risk."""
    start, stop, event = y[:, 0] if y.shape[1] == 3 else -np.inf, y[:, -2], y[:, -1] == 1
    keys = sorted(set(zip(strata[event].tolist(), stop[event].tolist(), strict=True)))
    return [
        ((strata == s) & event & (stop == time), (strata == s) & (start < time) & (stop >= time))
        for s, time in keys
    ]


def _cox(y: Array, strata: Array, w: Array, efron: bool) -> LogSums:
    terms, least, total = [], mpf(0), fsum(w)
    for tied, at_risk in risk_sets(y, strata):
        count, weight = int(tied.sum()), fsum(w[tied])
        for rank in range(count):
            kept = 1 - mpf(rank * efron) / count
            a = np.where(tied, w * kept, w)[at_risk] if rank else w[at_risk]
            terms.append((weight / count / total, np.flatnonzero(at_risk), a))
            least += terms[-1][0] * log(weight * kept)
    return LogSums(terms, y[:, -1], w / total, least)


def responses(problem: Any) -> tuple[Array, Array]:
    """y and the strata, on the rows of positive weight. Classes become one 0/1 column each."""
    y, strata = problem.y, problem.strata
    if problem.family.name == "multinomial":
        y = 1.0 * (y[:, None] == np.unique(y))
    return y[problem.rows], (np.zeros(len(y)) if strata is None else np.asarray(strata))[problem.rows]


def exact_loss(problem: Any) -> ExactLoss:
    (y, strata), weights = responses(problem), problem.sample_weight
    w = exact(np.ones(len(y)) if weights is None else weights[problem.rows])
    if problem.family.name == "cox":
        return _cox(y, strata, w, problem.family.ties == "efron")
    if problem.family.name == "multinomial":
        return _multinomial(y, w / fsum(w))
    return RowByRow(problem.family, y, w / fsum(w))
