"""The G,d-norm, equation (8) of Zhou, Zhou and Zhang (2019):

||beta||_{G,d} = min { sum_j d_j ||W^(j)||_2  :  sum_j W^(j) = beta,  supp(W^(j)) inside N_j }.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import CertificationError, InputError
from sglmg_cvx.inputs.arguments import listing, number
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.inputs.grouping import make_grouping
from sglmg_cvx.inputs.vectors import finite_by_column
from sglmg_cvx.model.groups import Groups, group_lengths
from sglmg_cvx.model.penalty import Penalty
from sglmg_cvx.model.records import read_only
from sglmg_cvx.norm.decomposition import Decomposition
from sglmg_cvx.norm.features import given_features, implied_features
from sglmg_cvx.norm.norm_solver import NormSolver, Split, suits_newton
from sglmg_cvx.pickling import ReadOnly
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.scalars import float_above, float_below, precision
from sglmg_cvx.proof.certificate import require_ordered
from sglmg_cvx.proof.norm_interval import norm_interval
from sglmg_cvx.reports import Report
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.threads import quiet_and_serial

_TOLERANCE = 1e-12


class GraphNorm(ReadOnly, Report):
    """The G,d-norm of a graph, or of any overlapping groups.

    `norm(beta)`, `dual`, `bounds` and `prox` take one vector, or an array with vectors along its last axis.
    A dict, a Series or a DataFrame is matched to the columns by name.

    Parameters
    ----------
    graph, groups, group_weights
        As in `Problem`. The columns of a group of weight 0 cost nothing. A column that lies only in groups
        of infinite weight makes the norm infinite unless it is zero.
    features : int or sequence, optional
        The number of columns, or their names in order. By default, whole-number nodes are sorted and other
        names keep the order in which they first appear. A set is read in sorted order.

    Attributes
    ----------
    groups : sequence of arrays
        The positions of each group's columns.
    group_weights : ndarray
        The weights d_j.
    feature_names, group_names : tuple
        For a graph, each neighbourhood has the name of the column at its centre.

    Examples
    --------
    >>> import networkx as nx
    >>> import sglmg_cvx as sg
    >>> norm = sg.GraphNorm(nx.path_graph(3), group_weights="unit")
    >>> round(norm([1, 2, 2]), 12)
    3.0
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
        names = implied_features(graph, groups) if features is None else given_features(features)
        positions = names == tuple(range(len(names)))
        found = make_grouping(graph, groups, group_weights, len(names), None if positions else names)
        if found.left_out:
            raise InputError(f"features must hold every name in use; it lacks {listing(found.left_out)}.")
        vars(self).update(groups=found.groups, group_weights=found.weights, from_graph=found.from_graph)
        vars(self).update(feature_names=names, group_names=found.labels)
        vars(self).update(unpenalized=read_only(np.zeros(len(names), dtype=bool)))

    @classmethod
    def of(cls, problem: Any) -> GraphNorm:
        """The norm that a problem penalises. Its `unpenalized` columns cost nothing.

        The ridge term, `l1_weights` and `bounds` are no part of it. With several responses, the penalty is
        this norm of the lengths of the coefficients' rows.

        Parameters
        ----------
        problem : Problem or GraphNorm
            A norm is returned as it is.

        Returns
        -------
        GraphNorm

        Examples
        --------
        >>> import sglmg_cvx as sg
        >>> problem = sg.Problem([[1, 0], [0, 1]], [1, 2], unpenalized=[0])
        >>> sg.GraphNorm.of(problem)([5, -2])
        2.0
        """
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

    def _lines(self) -> Iterator[str]:
        sizes, weights = self.groups.sizes, self.group_weights
        yield (
            f"GraphNorm: {self.n_features} columns, {len(sizes)} groups of {sizes.min()} to {sizes.max()}, "
            f"weights {weights.min():.4g} to {weights.max():.4g}"
        )

    @property
    def n_features(self) -> int:
        """The number of columns."""
        return len(self.feature_names)

    @cached_property
    def _solver(self) -> NormSolver:
        return NormSolver(Penalty(self.groups, self.group_weights, self.unpenalized))

    def _rows(self, values: Any, name: str) -> tuple[Array, tuple[int, ...]]:
        vectors = finite_by_column(values, name, self.feature_names)
        return vectors.reshape(-1, self.n_features), vectors.shape[:-1]

    def _is_infinite(self, rows: Array) -> Array:
        return np.asarray(rows[:, self._solver.roles.fixed].any(axis=1))

    def _split(self, rows: Array, exactly: bool = False) -> Split:
        solver = self._solver
        exactly = exactly or suits_newton(solver.groups, len(rows))
        with quiet_and_serial():
            split = solver.exactly(rows) if exactly else solver.roughly(rows)
            split = split.amended(split.loose(_TOLERANCE), lambda chosen: solver.exactly(rows[chosen]))
            failed = np.union1d(split.loose(_TOLERANCE), split.crossed(_TOLERANCE))
        if len(failed):
            raise CertificationError(
                f"The norm was not found to {_TOLERANCE:g}: its lower bound is {split.lower[failed[0]]}, "
                f"and its upper bound {split.upper[failed[0]]}."
            )
        return split

    def __call__(self, beta: Any) -> Any:
        """The norm, to a relative error of 1e-12.

        Parameters
        ----------
        beta : array-like
            One vector, or several along the last axis.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import sglmg_cvx as sg
        >>> norm = sg.GraphNorm(groups=[[0, 1], [1, 2]], group_weights="unit")
        >>> norm([[1, 4, 2], [1, 0, 2]]).round(9)
        array([5., 3.])
        """
        rows, shape = self._rows(beta, "beta")
        return _shaped(np.where(self._is_infinite(rows), math.inf, self._split(rows).upper), shape)

    def bounds(self, beta: Any) -> tuple[Any, Any]:
        """Bounds on the norm, proved in ball arithmetic.

        Parameters
        ----------
        beta : array-like
            One vector, or several along the last axis.

        Returns
        -------
        lower, upper : float or ndarray

        Examples
        --------
        >>> import sglmg_cvx as sg
        >>> norm = sg.GraphNorm(groups=[[0, 1], [1, 2]], group_weights="unit")
        >>> lower, upper = norm.bounds([1, 4, 2])
        >>> lower <= 5 <= upper
        True
        """
        rows, shape = self._rows(beta, "beta")
        split, solver = self._split(rows), self._solver
        with precision(96), quiet_and_serial():
            balls = norm_interval(
                solver.penalty, ArbBalls(rows), *solver.parts(rows, split.tau), split.witness
            )
            for low, high in zip(*balls, strict=True):
                require_ordered(low, high)
            ends = [[max(float_below(x), 0.0) for x in balls[0]], [float_above(x) for x in balls[1]]]
        lower, upper = np.where(self._is_infinite(rows), math.inf, ends)
        return _shaped(lower, shape), _shaped(upper, shape)

    def dual(self, u: Any) -> Any:
        """The dual norm, `max_j ||u[N_j]|| / d_j`.

        Parameters
        ----------
        u : array-like
            One vector, or several along the last axis.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import sglmg_cvx as sg
        >>> norm = sg.GraphNorm(groups=[[0, 1], [1, 2]], group_weights="unit")
        >>> norm.dual([3, 4, 1])
        5.0
        """
        rows, shape = self._rows(u, "u")
        solver = self._solver
        with np.errstate(over="ignore"):
            ratios = group_lengths(solver.groups, rows[:, solver.groups.members]) / solver.weights
        unbounded = rows[:, solver.roles.free].any(axis=1)
        return _shaped(np.where(unbounded, math.inf, ratios.max(axis=1, initial=0.0)), shape)

    def decompose(self, beta: Any) -> Decomposition:
        """The cheapest parts W_j, with exact zeros, and the dual vector that shows them to be cheapest.

        Parameters
        ----------
        beta : array-like
            One vector.

        Returns
        -------
        Decomposition

        Examples
        --------
        >>> import sglmg_cvx as sg
        >>> norm = sg.GraphNorm(groups=[[0, 1], [1, 2]], group_weights="unit")
        >>> norm.decompose([3, 4, 0]).active_group_names
        (0,)
        """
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
        """The proximal operator: the x that minimises `||x - v||^2 / 2 + step ||x||_{G,d}`.

        Parameters
        ----------
        v : array-like
            One vector, or several along the last axis.
        step : float, default 1
            At least 0.

        Returns
        -------
        ndarray
            Of the shape of `v`, with exact zeros.

        Examples
        --------
        >>> import sglmg_cvx as sg
        >>> norm = sg.GraphNorm(groups=[[0, 1], [1, 2]], group_weights="unit")
        >>> norm.prox([3, 4, 0.5]).round(9)
        array([2.4, 3.2, 0. ])
        """
        (rows, shape), step = self._rows(v, "v"), number(step, "step")
        if step:
            with quiet_and_serial():
                rows = np.array([self._solver.prox(row, step) for row in rows])
        return rows.reshape(*shape, self.n_features)

    def expression(self, beta: Any) -> Any:
        """The norm as a convex CVXPY expression, for an objective or a constraint.

        Parameters
        ----------
        beta : cvxpy.Expression
            An affine vector with one entry per column.

        Returns
        -------
        cvxpy.Expression
            Its `value` is the norm of the value of `beta`.

        Examples
        --------
        >>> import cvxpy as cp
        >>> import sglmg_cvx as sg
        >>> norm = sg.GraphNorm(groups=[[0, 1], [1, 2]], group_weights="unit")
        >>> x = cp.Variable(3)
        >>> model = cp.Problem(cp.Maximize(x @ [3, 4, 1]), [norm.expression(x) <= 1])
        >>> round(float(model.solve(cp.CLARABEL)), 5)
        5.0
        """
        from sglmg_cvx.norm.expression import norm_expression

        return norm_expression(self, beta)


def _shaped(values: Array, shape: tuple[int, ...]) -> Any:
    return values.reshape(shape) if shape else float(values[0])
