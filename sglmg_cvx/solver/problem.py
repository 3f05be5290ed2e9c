"""A checked problem, with what every solve of it shares."""

from __future__ import annotations

import copy
import inspect
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import CertificationError, InputError, warn
from sglmg_cvx.inputs.arguments import (
    LARGEST_VALUE,
    dense_or_sparse_matrix,
    flag,
    listing,
)
from sglmg_cvx.inputs.column_terms import checked_bounds, per_column
from sglmg_cvx.inputs.columns import Names, column_mask, column_names
from sglmg_cvx.inputs.grouping import make_grouping
from sglmg_cvx.inputs.own_loss import check_own_family
from sglmg_cvx.inputs.responses import checked_responses, family_from
from sglmg_cvx.inputs.rows import check_rows, checked_weights
from sglmg_cvx.model.data import Data
from sglmg_cvx.model.design import SeveralResponses, design_of
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.model.losses import BaseFamily
from sglmg_cvx.model.penalty import Penalty
from sglmg_cvx.model.records import read_only
from sglmg_cvx.pickling import ReadOnly
from sglmg_cvx.reports import Report
from sglmg_cvx.solver.existence import collinearity, refuse_if_unbounded
from sglmg_cvx.solver.newton.coordinates import Coordinates
from sglmg_cvx.solver.null_model import NullModel, fit_null
from sglmg_cvx.solver.proposal import Proposal
from sglmg_cvx.solver.threads import quiet_and_serial


class Problem(ReadOnly, Report):
    """The data, the loss and the penalty.

    For a given lam, `solve` minimises, within the bounds,
    `loss(b0 + X beta + offset) + lam ||beta||_{G,d} + sum_k (lam c_k |beta_k| + ridge_k beta_k^2 / 2)`.
    The loss is a weighted mean over the rows. The data are copied, and nothing is standardised. A problem
    does not change once it is built. Each argument but `graph` is also an attribute, with one value for each
    row, column or group.

    Parameters
    ----------
    X : array, sparse matrix or DataFrame
        A DataFrame's columns are matched by name, and others by position. A sparse matrix stays sparse.
    y : array
        One response per row. It holds labels for "multinomial", may have K columns for "gaussian", and has
        the columns (time, event) or (start, stop, event) for "cox".
    graph : networkx graph, matrix or None
        Group j is predictor j with its neighbours. A matrix is an adjacency or a precision matrix.
    family : str or family
        "gaussian", "binomial", "probit", "multinomial", "poisson", "gamma", "gamma-log", "exponential" or
        "cox"; or a `Cox`, `Huber`, `NegativeBinomial`, `Tweedie` or `Weibull`; or your own `Family`.
    groups : lists, dict, labels or membership matrix
        Any overlapping groups, in place of `graph`. A column in none is a group of its own.
    group_weights : str or array
        "paper" (size^0.315), "sqrt", "unit", "calibrated", or one d_j per group, in order or by name.
    sample_weight : array
        One weight per row.
    offset : array
        One value per row, or K with K responses or classes.
    intercept : bool
        Whether to fit b0. A Cox model never has one.
    unpenalized : columns or mask
        Columns that escape the norm, and a `ridge` or `l1_weights` that is one number.
    ridge : float or array
        One number, or one per column.
    l1_weights : float or array
        c above: one number, or one per column.
    bounds : pair
        The lower and the upper bounds of the coefficients, with `lower <= 0 <= upper`. Each is one number, or
        one per column.
    strata : array
        For a Cox model, a label per row. Each stratum has its own baseline hazard.

    Attributes
    ----------
    feature_names, group_names : tuple
        The names of the columns and the groups, or their positions.
    left_out : tuple
        Names in the graph or the groups that X lacks.
    responses : int
        K: the number of responses or classes, and otherwise 1.
    classes : array or None
        The multinomial family's labels, in sorted order.

    Examples
    --------
    >>> import networkx as nx
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> sg.Problem(np.eye(4), [3.0, 1.0, 0.0, 0.0], nx.path_graph(4))
    Problem: gaussian, 4 rows, 4 columns, 4 groups of 2 to 3
    """

    X: Any
    y: Array
    family: Any
    groups: Groups
    group_weights: Array
    sample_weight: Array | None
    offset: Array
    intercept: bool
    unpenalized: Array  # a mask
    ridge: Array
    l1_weights: Array
    bounds: tuple[Array, Array]
    strata: Array | None
    responses: int = 1
    classes: Array | None = None
    feature_names: Names
    group_names: Names
    left_out: Names
    from_graph: bool
    rows: Array  # those of positive weight, which `data` holds
    data: Data

    def __init__(
        self,
        X: Any,
        y: Any,
        graph: Any = None,
        family: str | BaseFamily = "gaussian",
        *,
        groups: Any = None,
        group_weights: Any = "paper",
        sample_weight: Any = None,
        offset: Any = None,
        intercept: bool = True,
        unpenalized: Any = None,
        ridge: Any = 0.0,
        l1_weights: Any = 0.0,
        bounds: Any = (-math.inf, math.inf),
        strata: Any = None,
    ) -> None:
        # 1. The rows.
        check_rows(X, y=y, sample_weight=sample_weight, offset=offset, strata=strata)
        matrix = dense_or_sparse_matrix(X, share_locked=True)
        names, kind = column_names(X), family_from(family)
        n, p = matrix.shape
        responses = checked_responses(y, strata, kind, n)
        check_own_family(kind, responses.table)
        w = None if sample_weight is None else checked_weights(sample_weight, n)
        intercept = flag(intercept, "intercept") and kind.has_intercept
        vars(self).update(X=matrix, y=responses.y, family=kind, sample_weight=w, intercept=intercept)
        vars(self).update(offset=responses.offset(offset), strata=responses.strata, classes=responses.classes)
        vars(self).update(responses=responses.count, rows=np.arange(n) if w is None else np.flatnonzero(w))

        # 2. The columns.
        grouping = make_grouping(
            graph, groups, group_weights, p, names, X=matrix, sample_weight=w, intercept=intercept
        )
        free = column_mask(unpenalized, names, p, "unpenalized")
        terms = per_column(ridge, "ridge", names, free), per_column(l1_weights, "l1_weights", names, free)
        penalty = Penalty(grouping.groups, grouping.weights, free, *terms, *checked_bounds(bounds, names, p))
        vars(self).update(groups=penalty.groups, group_weights=penalty.weights, unpenalized=free)
        vars(self).update(
            ridge=penalty.ridge, l1_weights=penalty.l1_weights, bounds=(penalty.lower, penalty.upper)
        )
        vars(self).update(feature_names=names or tuple(range(p)), group_names=grouping.labels)
        vars(self).update(left_out=grouping.left_out, from_graph=grouping.from_graph)

        self.lock_arrays()
        vars(self)["data"] = self._assembled(responses.table, penalty)
        if self.left_out:
            warn(UserWarning(f"{self._left_out_report()}. The full list is in problem.left_out."))

    def _assembled(self, responses: Array, penalty: Penalty) -> Data:
        """The three contracts, over the rows of positive weight."""
        X, w, offset, count = self.X, self.sample_weight, self.offset, self.responses
        if sparse.issparse(X):
            for values in (X.data, X.indices, X.indptr):
                read_only(values)
        if w is not None and len(self.rows) < len(w):
            X, w, offset, responses = X[self.rows], w[self.rows], offset[self.rows], responses[self.rows]
        loss = self.family.bind(responses, None if w is None or (w == 1).all() else w)
        if count == 1:
            return Data(design_of(X), loss, penalty, offset, self.intercept)
        if self.intercept:
            X = (sparse.hstack if sparse.issparse(X) else np.hstack)([X, np.ones((X.shape[0], 1))])
        design = SeveralResponses(design_of(X), count)
        return Data(design, loss, penalty.for_responses(count, self.intercept), offset.ravel(), False)

    def flattened(self, intercept: Any, coef: Array) -> tuple[Any, Array]:
        """An answer, or one in each row, as `data` has it: K intercepts come after the coefficients.

        Without an intercept in the model, K intercepts that are not all zero come back as one that is not.
        """
        if self.responses == 1:
            return intercept, coef
        intercepts = np.broadcast_to(intercept, (*coef.shape[:-2], self.responses))
        if not self.intercept:
            return np.abs(intercepts).max(axis=-1), coef.reshape(*coef.shape[:-2], -1)
        stacked = np.concatenate([coef, intercepts[..., None, :]], axis=-2)
        return np.zeros(coef.shape[:-2])[()], stacked.reshape(*coef.shape[:-2], -1)

    def unflattened(self, intercept: Any, coef: Array) -> tuple[Any, Array]:
        """The inverse of `flattened`: with K responses, shapes (K,) and (p, K)."""
        if self.responses == 1:
            return intercept, coef
        rows = coef.reshape(*coef.shape[:-1], -1, self.responses)
        if self.intercept:
            return rows[..., -1, :], rows[..., :-1, :]
        return np.multiply.outer(intercept, np.ones(self.responses)), rows

    def _changed(self, **arguments: Any) -> Problem:
        """A new problem with these arguments replaced, and the same names."""
        twin = object.__new__(Problem)
        twin._rebuild(self._public_state() | arguments)
        return twin

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A Problem cannot be changed; build a new one with the {name} that you want.")

    def _public_state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_ARGUMENTS, *_LABELS)}

    def _rebuild(self, state: dict[str, Any]) -> None:
        Problem.__init__(self, **{name: state[name] for name in _ARGUMENTS if name in state})
        vars(self).update({name: state[name] for name in _LABELS})

    def _lines(self) -> Iterator[str]:
        (n, p), sizes = self.X.shape, self.groups.sizes
        several = f"{self.responses} {'responses' if self.classes is None else 'classes'}, " * (
            self.responses > 1
        )
        groups = f"{len(sizes)} groups of {sizes.min()} to {sizes.max()}"
        yield f"Problem: {self.family}, {several}{n} rows, {p} columns, {groups}"
        if self.left_out:
            yield self._left_out_report()

    def _left_out_report(self) -> str:
        emptied = [self.group_names[j] for j in np.flatnonzero(self.groups.sizes == 0)]
        text = (
            f"{len(self.left_out):,} names are not columns of X and were left out: {listing(self.left_out)}"
        )
        return f"{text}; that empties the groups {listing(emptied)}" if emptied else text

    @property
    def lambda_max(self) -> float:
        """The least lam at which the null model is optimal, rounded up. Infinite if there is no such lam."""
        return self.null_model.lambda_max

    @cached_property
    def null_model(self) -> NullModel:
        with quiet_and_serial():
            return fit_null(self.coordinates(1.0), self._explain_null)

    @cached_property
    def _coordinates(self) -> dict[bool, Coordinates]:
        return {}

    def coordinates(self, lam: float) -> Coordinates:
        if (lam > 0) not in self._coordinates:
            original = vars(self).get("_original")
            self._coordinates[lam > 0] = (
                original.coordinates(lam).with_ridge_of(self.data)
                if original
                else Coordinates(self.data, float(lam > 0))
            )
        return self._coordinates[lam > 0]

    def with_ridge_times(self, factor: float) -> Problem:
        """This problem with its ridge term scaled. The two share their data and what was derived from it."""
        ridge = read_only(self.ridge * factor)
        if not np.array_equal(ridge > 0, self.ridge > 0) or ridge.max() > LARGEST_VALUE:
            raise InputError(f"ridge_factors must keep the ridge positive and finite; got {factor:g}.")
        if factor == 1:
            return self
        by_response = ridge if self.responses == 1 else np.outer(ridge, np.ones(self.responses))
        twin, data = copy.copy(self), self.data.with_ridge(self.flattened(0.0, by_response)[1])
        vars(twin).update(ridge=ridge, data=data, null_model=self.null_model, _original=self, _coordinates={})
        if data.penalty.ridge[data.roles(1.0).free].any():
            del vars(twin)["null_model"]
        return twin

    def describe_columns(self, columns: Array) -> str:
        """Columns of `data`, for a message."""
        sources = np.unique(np.asarray(columns) // self.responses)
        names = [self.feature_names[k] for k in sources[sources < len(self.feature_names)]]
        parts = [f"column{'s' * (len(names) > 1)} {listing(names)}"] if names else []
        return " and ".join(parts + ["intercepts"] * (len(names) < len(sources)))

    def obstacle(self, lam: float, unproved: Proposal) -> str | None:
        """Why no minimiser was proved to exist. Raises `NoMinimizerError` if none does."""
        hint = (unproved.point.intercept, unproved.point.coef)
        refuse_if_unbounded(self.data, lam, hint, self.rows, self.describe_columns)
        return collinearity(self.data, lam, self.describe_columns)

    def _explain_null(self, unproved: Proposal) -> Exception:
        cause = self.obstacle(1.0, unproved) or "neither separation nor collinearity was found."
        return CertificationError(f"The null model was not proved: {cause}")


# A pickle holds each argument as the attribute of its name, and what the graph and the names came to.
_ARGUMENTS = tuple(name for name in inspect.signature(Problem).parameters if name != "graph")
_LABELS = ("feature_names", "group_names", "left_out", "from_graph")
