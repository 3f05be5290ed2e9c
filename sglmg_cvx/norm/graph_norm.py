"""The G,d-norm, equation (8) of Zhou, Zhou and Zhang (2019):

||beta||_{G,d} = min { sum_j d_j ||W^(j)||_2  :  sum_j W^(j) = beta,  supp(W^(j)) inside N_j }.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cached_property
from numbers import Integral
from operator import length_hint
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import CertificationError, InputError
from sglmg_cvx.inputs.arguments import MOST_COLUMNS, listing, number
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.inputs.grouping import make_grouping
from sglmg_cvx.inputs.vectors import finite_by_column
from sglmg_cvx.model.groups import Groups, group_lengths
from sglmg_cvx.model.records import ReadOnlyArrays, read_only
from sglmg_cvx.norm.decomposition import Decomposition
from sglmg_cvx.norm.norm_solver import NormSolver, Split, suits_newton
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.scalars import float_above, float_below, precision
from sglmg_cvx.proof.norm_interval import norm_interval
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.threads import quiet_and_serial

_TOLERANCE = 1e-12


class GraphNorm(ReadOnlyArrays):
    """The norm of a graph, or of any overlapping groups.

    `norm(beta)`, `dual`, `bounds` and `prox` take one vector, or an array with vectors along its last axis.

    Parameters
    ----------
    graph, groups, group_weights : as in `Problem`. The columns of a group of weight 0 cost nothing, and a
        column that lies only in groups of infinite weight must be zero.
    features : the number of columns, or their names in order. By default, whole-number nodes are sorted and
        other names keep the order in which they first appear. A set is read in sorted order.
    """

    groups: Groups
    group_weights: Array
    feature_names: Names
    group_names: Names
    from_graph: bool
    unpenalized: Array  # a mask; only the norm of a `Problem` can have such columns

    def __init__(
        self, graph: Any = None, *, groups: Any = None, group_weights: Any = "paper", features: Any = None
    ) -> None:
        if isinstance(graph, Problem):
            raise InputError(
                "graph must be a graph; got a Problem. For its norm, call GraphNorm.of(problem)."
            )
        groups = list(groups) if isinstance(groups, Iterator) else groups
        names = _features(graph, groups) if features is None else _given_features(features)
        positions = names == tuple(range(len(names)))
        found = make_grouping(graph, groups, group_weights, len(names), None if positions else names)
        if found.left_out:
            raise InputError(f"features must hold every name in use; it lacks {listing(found.left_out)}.")
        vars(self).update(groups=found.groups, group_weights=found.weights, from_graph=found.from_graph)
        vars(self).update(feature_names=names, group_names=found.labels)
        vars(self).update(unpenalized=read_only(np.zeros(len(names), dtype=bool)))

    @classmethod
    def of(cls, problem: Any) -> GraphNorm:
        """The norm that a `Problem` penalises. A `GraphNorm` stands for itself."""
        if isinstance(problem, GraphNorm):
            return problem
        if not isinstance(problem, Problem):
            raise InputError(
                f"norm must be a GraphNorm or a Problem; got {type(problem).__name__}. Pass GraphNorm(graph)."
            )
        norm = cls.__new__(cls)
        vars(norm).update({name: getattr(problem, name) for name in cls.__annotations__})
        return norm

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A GraphNorm cannot be changed; build a new one with the {name} that you want.")

    def __repr__(self) -> str:
        sizes, weights = self.groups.sizes, self.group_weights
        return (
            f"GraphNorm: {self.n_features} columns, {len(sizes)} groups of {sizes.min()} to {sizes.max()}, "
            f"weights {weights.min():.4g} to {weights.max():.4g}"
        )

    @property
    def n_features(self) -> int:
        return len(self.feature_names)

    @cached_property
    def _solver(self) -> NormSolver:
        """What the weights do to each column is a problem's business, so one with no data stands in."""
        settings = {
            "groups": self.groups,
            "group_weights": self.group_weights,
            "unpenalized": self.unpenalized,
        }
        return NormSolver(Problem(np.zeros((1, self.n_features)), [0.0], **settings).data)  # type: ignore[arg-type]

    def _rows(self, values: Any, name: str) -> tuple[Array, tuple[int, ...]]:
        vectors = finite_by_column(values, name, self.feature_names)
        return vectors.reshape(-1, self.n_features), vectors.shape[:-1]

    def _is_infinite(self, rows: Array) -> Array:
        return np.asarray(rows[:, self._solver.roles.fixed].any(axis=1))

    def _split(self, rows: Array, exactly: bool = False) -> Split:
        norm_solver = self._solver
        exactly = exactly or suits_newton(norm_solver.groups, len(rows))
        with quiet_and_serial():
            split = norm_solver.exactly(rows) if exactly else norm_solver.roughly(rows)
            split = split.amended(split.loose(_TOLERANCE), lambda chosen: norm_solver.exactly(rows[chosen]))
            for i in split.loose(_TOLERANCE)[:1]:
                raise CertificationError(
                    f"The norm was not found to {_TOLERANCE:g}: "
                    f"it is between {split.lower[i]} and {split.upper[i]}."
                )
        return split

    def __call__(self, beta: Any) -> Any:
        """The norm, to a relative error of 1e-12."""
        rows, shape = self._rows(beta, "beta")
        return _shaped(np.where(self._is_infinite(rows), math.inf, self._split(rows).upper), shape)

    def bounds(self, beta: Any) -> tuple[Any, Any]:
        """lower <= norm <= upper, proved in ball arithmetic."""
        rows, shape = self._rows(beta, "beta")
        split, norm_solver = self._split(rows), self._solver
        with precision(96), quiet_and_serial():
            balls = norm_interval(
                norm_solver.data, ArbBalls(rows), *norm_solver.parts(rows, split.tau), split.witness
            )
            ends = [[max(float_below(x), 0.0) for x in balls[0]], [float_above(x) for x in balls[1]]]
        lower, upper = np.where(self._is_infinite(rows), math.inf, ends)
        return _shaped(lower, shape), _shaped(upper, shape)

    def dual(self, u: Any) -> Any:
        """max_j ||u[N_j]|| / d_j."""
        rows, shape = self._rows(u, "u")
        norm_solver = self._solver
        with np.errstate(over="ignore"):
            ratios = (
                group_lengths(norm_solver.groups, rows[:, norm_solver.groups.members]) / norm_solver.weights
            )
        unbounded = rows[:, norm_solver.roles.free].any(axis=1)
        return _shaped(np.where(unbounded, math.inf, ratios.max(axis=1, initial=0.0)), shape)

    def decompose(self, beta: Any) -> Decomposition:
        """Optimal parts W^(j), with exact zeros, and the dual witness that shows them to be optimal."""
        rows, shape = self._rows(beta, "beta")
        if shape:
            raise InputError(f"beta must be one vector; got shape {(*shape, self.n_features)}.")
        barred = [self.feature_names[k] for k in np.flatnonzero(self._solver.roles.fixed & (rows[0] != 0))]
        if barred:
            raise InputError(
                f"beta has no decomposition: {listing(barred)} lie only in groups of infinite weight."
            )
        split = self._split(rows, exactly=True)
        parts = read_only(self._solver.latent(rows[0], split.tau[0]))
        return Decomposition(
            self, read_only(rows[0]), float(split.upper[0]), parts, read_only(split.witness[0])
        )

    def prox(self, v: Any, step: float = 1.0) -> Array:
        """The x that minimises ||x - v||^2 / 2 + step ||x||_{G,d}, with exact zeros."""
        (rows, shape), step = self._rows(v, "v"), number(step, "step")
        if step:
            with quiet_and_serial():
                rows = np.array([self._solver.prox(row, step) for row in rows])
        return rows.reshape(*shape, self.n_features)

    def expression(self, beta: Any) -> Any:
        """The norm of an affine CVXPY vector: a convex expression, for an objective or a constraint."""
        from sglmg_cvx.norm.expression import norm_expression

        return norm_expression(self, beta)


def _shaped(values: Array, shape: tuple[int, ...]) -> Any:
    return values.reshape(shape) if shape else float(values[0])


def _given_features(features: Any) -> Names:
    if isinstance(features, Integral) and 0 < int(features) <= MOST_COLUMNS:
        return tuple(range(int(features)))
    names = tuple(features) if isinstance(features, Iterable) and not isinstance(features, str) else ()
    if not 0 < len(names) == len(set(map(str, names))):
        raise InputError(
            f"features must be a number from 1 to {MOST_COLUMNS:,}, or distinct names; "
            f"got {str(features)[:60]}."
        )
    return names


def _in_fixed_order(group: Any) -> Any:
    """The order of a set of strings changes from one run of Python to the next."""
    return sorted(group, key=str) if isinstance(group, Set) else group


def _features(graph: Any, groups: Any) -> Names:
    """What is malformed here gets a stand-in, and then its message from `make_grouping`."""
    if graph is None and groups is None:
        raise InputError("Give a graph or groups. For the graph with no edge, pass features=p.")
    if isinstance(groups, Groups):
        return tuple(range(groups.n_columns))
    if hasattr(graph, "columns"):
        return _given_features(graph.columns)
    if graph is not None and not hasattr(graph, "adjacency"):
        return _given_features(graph.shape[0] if sparse.issparse(graph) else length_hint(graph) or 1)
    lists = [graph] if groups is None else groups.values() if isinstance(groups, Mapping) else groups
    try:
        names = tuple(dict.fromkeys(name for group in lists for name in _in_fixed_order(group)))
    except TypeError:
        return (0,)
    if names and all(isinstance(name, Integral) for name in names):
        # Groups hold positions, and may skip some; a graph's nodes are its columns, whatever their numbers.
        return _given_features(sorted(map(int, names)) if groups is None else max(names) + 1)
    return _given_features(names)
