"""Kinds of data that have broken this solver or others. Each function changes a draft in place."""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

from validation.stress.draft import Draft, eta_shape, log_uniform


def _some_columns(draft: Draft, rng: Generator, most: int) -> Array:
    p = draft.X.shape[1]
    return rng.choice(p, rng.integers(1, min(p, most) + 1), replace=False)


def _standardized(column: Array) -> Array:
    return (column - column.mean()) / (column.std() or 1.0)


def near_duplicates(draft: Draft, rng: Generator) -> None:
    for k in _some_columns(draft, rng, 5):
        source = draft.X[:, rng.integers(draft.X.shape[1])]
        draft.X[:, k] = source * (1 + log_uniform(rng, 1e-12, 1e-3) * rng.standard_normal(len(source)))


def rounded_sum(draft: Draft, rng: Generator) -> None:
    first, second, third = rng.integers(draft.X.shape[1], size=3)
    draft.X[:, third] = draft.X[:, first] + draft.X[:, second]
    if rng.random() < 0.3:
        draft.unpenalize([first, second, third])


def genotypes(draft: Draft, rng: Generator) -> None:
    """Counts of 0, 1 or 2, with rare alleles, and neighbours that differ on few rows or none."""
    n, p = draft.X.shape
    draft.X[:] = rng.binomial(2, log_uniform(rng, 0.01, 0.5, p), (n, p))
    for k in np.flatnonzero(rng.random(p - 1) < 0.5):
        draft.X[:, k + 1] = np.where(rng.random(n) < 0.03, draft.X[:, k + 1], draft.X[:, k])


def one_hot(draft: Draft, rng: Generator) -> None:
    """One or two factors with all their dummies, penalised or not."""
    for _ in range(rng.integers(1, 3)):
        columns = _some_columns(draft, rng, 50)
        draft.X[:, columns] = np.eye(len(columns))[rng.integers(len(columns), size=len(draft.X))]
        if rng.random() < 0.5:
            draft.unpenalize(columns)


def shifted_columns(draft: Draft, rng: Generator) -> None:
    for k in _some_columns(draft, rng, 10):
        draft.X[:, k] = _standardized(draft.X[:, k]) + log_uniform(rng, 1e3, 1e9)


def timestamp(draft: Draft, rng: Generator) -> None:
    seconds = rng.uniform(0, log_uniform(rng, 1e3, 1e8), len(draft.X))
    draft.X[:, rng.integers(draft.X.shape[1])] = 1.7e9 + np.round(seconds)


def outlying_cell(draft: Draft, rng: Generator) -> None:
    """9999999 for a missing value."""
    row, k = rng.integers(draft.X.shape)
    draft.X[:, k] = _standardized(draft.X[:, k])
    draft.X[row, k] = 9999999
    if rng.random() < 0.5:
        draft.unpenalize([k])


def repeated_rows(draft: Draft, rng: Generator) -> None:
    n = len(draft.X)
    copies, sources = rng.integers(n, size=(2, rng.choice([1, n // 2 + 1])))
    draft.X[copies] = draft.X[sources]
    if rng.random() < 0.5 and draft.kind not in ("multinomial", "cox"):  # a class or the one event could go
        draft.y[copies] = draft.y[sources]
    if rng.random() < 0.3:
        draft.ratio = 0.0


def wide_weights(draft: Draft, rng: Generator) -> None:
    """Weights of the rows, or of the groups, over twelve magnitudes."""
    if rng.random() < 0.7:
        draft.options["sample_weight"] = log_uniform(rng, 1e-6, 1e6, len(draft.X))
    else:
        count = len(draft.options.get("groups", draft.X.T))
        draft.options["group_weights"] = log_uniform(rng, 1e-6, 1e6, count)


def large_offset(draft: Draft, rng: Generator) -> None:
    noise = rng.standard_normal(eta_shape(draft.kind, draft.y))
    shapes = [50 + noise, noise - 50, 50.0 * (noise > 1), 10 * noise]
    draft.options["offset"] = draft.eta_unit * shapes[rng.choice(4, p=[0.4, 0.4, 0.1, 0.1])]


def tiny_lam(draft: Draft, rng: Generator) -> None:
    draft.ratio = log_uniform(rng, 1e-9, 1e-5)


def strong_column(draft: Draft, rng: Generator) -> None:
    """One column explains nearly all of the null deviance, and lam is small enough for the others."""
    column = _standardized(draft.X[:, rng.integers(draft.X.shape[1])])
    if draft.kind == "gaussian":
        strength = log_uniform(rng, 1e3, 1e13)
        draft.y += strength * draft.eta_unit * column
        draft.ratio = max(draft.ratio, 0.01) / strength
    elif draft.kind == "poisson":
        draft.y = 1.0 * rng.poisson(np.exp(np.minimum(rng.uniform(3, 6) * column, 20)))


def large_mean(draft: Draft, rng: Generator) -> None:
    if draft.kind == "gaussian":
        shift = log_uniform(rng, 1e4, 1e16)
        draft.y += shift * draft.eta_unit
        draft.out_of_range |= shift > 1e9
    elif draft.kind == "poisson":
        draft.y = 1.0 * rng.poisson(1e8 * (1 + draft.y) / (1 + draft.y.mean()))


def saturated_null_model(draft: Draft, rng: Generator) -> None:
    """y is constant, or a noiseless function of one unpenalised column, which may be shifted by 1,000."""
    k = rng.integers(draft.X.shape[1])
    eta = _standardized(draft.X[:, k]) * rng.choice([0, 0.5, 0.5])
    draft.X[:, k] = eta + rng.choice([0, 1000])
    draft.unpenalize([k])
    draft.options.pop("offset", None)
    if draft.kind in ("gaussian", "huber", "own loss"):
        draft.y = 3 + eta
    elif draft.kind in ("poisson", "gamma-log", "tweedie", "negative binomial"):
        draft.y = 3 * np.exp(eta)
    elif draft.kind in ("gamma", "exponential"):
        draft.y = 1 / (1 + eta - eta.min())


def extreme_magnitude(draft: Draft, rng: Generator) -> None:
    """Numbers whose squares leave float64."""
    if rng.random() < 0.5:
        draft.X *= 1e-155
    else:
        draft.options["ridge"] = 1e300
    draft.out_of_range = True


# Each kind, and how often it is drawn relative to the others.
KINDS = {
    near_duplicates: 3,
    rounded_sum: 1,
    genotypes: 3,
    one_hot: 3,
    shifted_columns: 2,
    timestamp: 1,
    outlying_cell: 2,
    repeated_rows: 2,
    wide_weights: 3,
    large_offset: 2,
    tiny_lam: 1,
    strong_column: 2,
    large_mean: 1,
    saturated_null_model: 1,
    extreme_magnitude: 0.2,
}
