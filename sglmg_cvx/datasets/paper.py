"""Examples 1 to 3 of Zhou, Zhou and Zhang (2019): Gaussian predictors whose precision matrix is the graph."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import eigsh

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import check_size, choice, generator, whole_number
from sglmg_cvx.inputs.responses import family_from
from sglmg_cvx.model.losses import Family
from sglmg_cvx.model.losses.weibull import Weibull
from sglmg_cvx.reports import Report

_RELEVANT = 15  # nonzero coefficients of Examples 1 and 2
_BLOCK, _BLOCK_NOISE = 5, 0.4  # Example 1
_CORRELATION = 0.5  # Example 2
_SOURCES, _EDGE_PROBABILITY = 4, 0.05  # Example 3
_GAMMA_SHAPE = 2.0
_LARGEST_ETA = 40.0  # beyond it, NumPy draws no Poisson count
_MOST_RANDOM_NODES = 10_000  # Example 3 factors a dense p x p matrix
_SAMPLERS: dict[str, Callable[[np.random.Generator, np.ndarray], np.ndarray]] = {
    "binomial": lambda rng, mean: rng.random(len(mean)) < mean,
    "gaussian": lambda rng, mean: rng.normal(mean),
    "poisson": lambda rng, mean: rng.poisson(mean),
    "exponential": lambda rng, mean: rng.exponential(mean),
    **dict.fromkeys(("gamma", "gamma-log"), lambda rng, mean: rng.gamma(_GAMMA_SHAPE, mean / _GAMMA_SHAPE)),
}


@dataclass(frozen=True, eq=False, repr=False)
class PaperExample(Report):
    """One draw: rows of `X` are N(0, `precision`^-1), and `y` has the linear predictor `intercept + X coef`.

    `graph` has the nodes 0 to p - 1, and an edge wherever `precision` is nonzero off its diagonal.
    """

    number: int
    family: Family
    X: np.ndarray
    y: np.ndarray
    graph: nx.Graph
    precision: sparse.csr_array
    coef: np.ndarray
    intercept: float

    def _lines(self) -> Iterator[str]:
        n, p = self.X.shape
        yield (
            f"Example {self.number}, {self.family}: {n} rows, {p} columns, "
            f"{self.graph.number_of_edges()} edges, {np.count_nonzero(self.coef)} nonzero coefficients"
        )


def paper_example(
    number: int,
    n: int = 80,
    p: int = 100,
    *,
    signal: float | None = None,
    family: str | Family = "binomial",
    seed: Any = 0,
    mean_degree: float | None = None,
    graph_seed: Any = 0,
) -> PaperExample:
    """Draw one of the paper's simulated examples.

    Parameters
    ----------
    number : {1, 2, 3}
        The graph is three cliques of five in Example 1, a path in Example 2, and random in Example 3.
    n, p : int, default 80 and 100
        The numbers of rows and of columns.
    signal : float, optional
        In Examples 1 and 2, the value of the first 15 coefficients, by default 0.3. In Example 3,
        `coef = precision @ gamma`, and this is the first four entries of gamma, by default 0.1.
    family : str or Weibull, default "binomial"
        Gaussian noise has variance 1, and gamma responses have shape 2. The intercept is 0, except for
        "gamma", "exponential" and Weibull: they need eta < 0, so it puts the largest eta at -1.
    seed : int or Generator, default 0
        Of X and y.
    mean_degree : float, optional
        In Example 3, the expected number of neighbours, by default `0.05 (p - 1)`.
    graph_seed : int, default 0
        The seed of Example 3's graph, so that repetitions share one graph and one `coef`.

    Returns
    -------
    PaperExample

    Examples
    --------
    >>> from sglmg_cvx import datasets
    >>> datasets.paper_example(2, n=40)
    Example 2, binomial: 40 rows, 100 columns, 99 edges, 15 nonzero coefficients
    """
    number = choice(number, "number", (1, 2, 3))
    n, p = whole_number(n, "n", least=1), whole_number(p, "p", least=_SOURCES)
    check_size((n, p))
    if number == 3 and p > _MOST_RANDOM_NODES:
        raise InputError(f"p may be at most {_MOST_RANDOM_NODES:,} in Example 3, got {p:,}.")
    family = family_from(family)
    if signal is None:
        signal = 0.1 if number == 3 else 0.3
    if not isinstance(signal, Real) or not np.isfinite(signal):
        raise InputError(f"signal must be a finite number, got {signal!r}.")
    if mean_degree is not None and number != 3:
        raise InputError(f"mean_degree is for Example 3 only; leave it out for Example {number}.")

    rng = generator(seed, "seed")
    if number == 3:
        precision = _random_precision(p, mean_degree, generator(graph_seed, "graph_seed"))
        factor = linalg.cholesky(precision.toarray(), overwrite_a=True)
        X = linalg.solve_triangular(factor, rng.standard_normal((n, p)).T).T
        coef = precision @ np.where(np.arange(p) < _SOURCES, float(signal), 0.0)
    else:
        X, precision = (_cliques if number == 1 else _path)(n, p, rng)
        coef = np.where(np.arange(p) < _RELEVANT, float(signal), 0.0)

    graph = nx.empty_graph(p)
    graph.add_edges_from(np.transpose(sparse.triu(precision, k=1).nonzero()).tolist())
    intercept, y = _response(family, X @ coef, rng)
    return PaperExample(number, family, X, y, graph, precision, coef, intercept)


def _cliques(n: int, p: int, rng: np.random.Generator) -> tuple[np.ndarray, sparse.csr_array]:
    """X_j = Z + 0.4 noise, with one Z for each of three blocks; the other columns are independent."""
    X = rng.standard_normal((n, p))
    relevant = min(p, _RELEVANT)
    blocks = []
    for first in range(0, relevant, _BLOCK):
        size = min(_BLOCK, relevant - first)
        X[:, first : first + size] *= _BLOCK_NOISE
        X[:, first : first + size] += rng.standard_normal((n, 1))
        blocks.append((np.eye(size) - 1 / (size + _BLOCK_NOISE**2)) / _BLOCK_NOISE**2)
    return X, sparse.csr_array(sparse.block_diag([*blocks, sparse.eye_array(p - relevant)]))


def _path(n: int, p: int, rng: np.random.Generator) -> tuple[np.ndarray, sparse.csr_array]:
    """Covariance 0.5 ** |i - j|. Its inverse has 5/3 and -2/3; the paper's printed entries are indefinite."""
    innovation = 1 - _CORRELATION**2
    X = rng.standard_normal((n, p))
    for j in range(1, p):
        X[:, j] = _CORRELATION * X[:, j - 1] + np.sqrt(innovation) * X[:, j]
    diagonal = np.r_[1.0, np.full(p - 2, 1 + _CORRELATION**2), 1.0]
    beside = np.full(p - 1, -_CORRELATION)
    return X, sparse.diags_array([beside, diagonal, beside], offsets=[-1, 0, 1], format="csr") / innovation


def _random_precision(p: int, mean_degree: float | None, rng: np.random.Generator) -> sparse.csr_array:
    """I + B / delta with condition number p. The paper prints this matrix as the covariance, by mistake."""
    if mean_degree is not None and not (isinstance(mean_degree, Real) and 0 <= float(mean_degree) <= p - 1):
        raise InputError(f"mean_degree must lie between 0 and p - 1 = {p - 1}, got {mean_degree!r}.")
    probability = _EDGE_PROBABILITY if mean_degree is None else mean_degree / (p - 1)
    upper = sparse.csr_array(np.triu(rng.random((p, p)) < probability, k=1), dtype=float)
    identity = sparse.eye_array(p, format="csr")
    if upper.nnz == 0:
        return identity
    adjacency = upper + upper.T
    lowest, highest = np.sort(eigsh(adjacency, k=2, which="BE", v0=rng.random(p), return_eigenvectors=False))
    return identity + adjacency * (p - 1) / (highest - p * lowest)


def _response(family: Family, eta: np.ndarray, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    """The intercept, and y drawn at that intercept plus eta."""
    if family.name in ("poisson", "gamma-log") and np.abs(eta).max() > _LARGEST_ETA:
        raise InputError(
            f"signal is too large for the {family} family: |eta| reaches {np.abs(eta).max():.0f}, "
            f"and the limit is {_LARGEST_ETA:.0f}. Lower the signal."
        )
    intercept = -1 - float(eta.max()) if family.needs_negative_eta else 0.0
    mean = family.mean(intercept + eta)
    if isinstance(family, Weibull):
        return intercept, mean * rng.weibull(family.shape, len(mean)) / math.gamma(1 + 1 / family.shape)
    if family.name not in _SAMPLERS:
        raise InputError(f"family must be one of {', '.join(_SAMPLERS)} or Weibull(shape), got {family}.")
    return intercept, _SAMPLERS[family.name](rng, mean).astype(float)
