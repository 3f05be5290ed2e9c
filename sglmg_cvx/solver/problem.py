"""A checked problem, with what every solve of it shares."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import CertificationError, InputError, warn
from sglmg_cvx.inputs.arguments import LARGEST_VALUE, design_matrix, flag, listing, number, vector
from sglmg_cvx.inputs.columns import Names, column_mask, column_names, in_order
from sglmg_cvx.inputs.grouping import make_grouping
from sglmg_cvx.inputs.rows import check_rows, checked_offset, checked_weights
from sglmg_cvx.model.data import Data
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.model.losses import Family, family_from
from sglmg_cvx.model.records import read_only
from sglmg_cvx.pickling import ReadOnly
from sglmg_cvx.solver.existence import collinearity, refuse_if_unbounded
from sglmg_cvx.solver.newton.coordinates import Coordinates
from sglmg_cvx.solver.null_model import NullModel, fit_null
from sglmg_cvx.solver.proposal import Proposal
from sglmg_cvx.solver.threads import quiet_and_serial


class Problem(ReadOnly):
    """Minimise sum_i v_i loss(eta_i, y_i) + lam ||beta||_{G,d} + sum_k ridge_k beta_k^2 / 2.

    Here eta = b0 + X beta + offset, and v is `sample_weight` over its sum. The data are copied, and nothing
    is standardised. A problem does not change once it is built.

    Parameters
    ----------
    X : array, sparse matrix or DataFrame. A DataFrame's columns are matched by name, others by position.
    y : one response per row.
    graph : networkx graph, dense or sparse adjacency or precision matrix, or None for no edge.
    family : "gaussian", "binomial", "poisson", "gamma", "gamma-log", "exponential" or `Weibull(shape)`.
    groups : in place of `graph`, lists of columns or a dict of them. A column in none is a group of its own.
    group_weights : "paper" (size^0.315), "sqrt", "unit", or one d_j per group, in order or by name.
    sample_weight, offset : one value per row.
    intercept : whether to fit b0.
    unpenalized : columns that escape the norm and a scalar ridge.
    ridge : a number, or one per column.
    """

    X: Array
    y: Array
    family: Family
    groups: Groups
    group_weights: Array
    sample_weight: Array | None
    offset: Array
    intercept: bool
    unpenalized: Array  # a mask
    ridge: Array  # one per column
    feature_names: Names  # positions, if X had no names
    group_names: Names
    left_out: Names  # names in the graph or the groups that X lacks
    from_graph: bool
    rows: Array  # those of positive weight, which `data` holds
    data: Data

    def __init__(
        self,
        X: Any,
        y: Any,
        graph: Any = None,
        family: str | Family = "gaussian",
        *,
        groups: Any = None,
        group_weights: Any = "paper",
        sample_weight: Any = None,
        offset: Any = None,
        intercept: bool = True,
        unpenalized: Any = None,
        ridge: Any = 0.0,
    ) -> None:
        check_rows(X, y=y, sample_weight=sample_weight, offset=offset)
        matrix, names, family = design_matrix(X), column_names(X), family_from(family)
        n, p = matrix.shape
        intercept = flag(intercept, "intercept")
        response = family.encode(vector(y, "y", n))
        shift = checked_offset(offset, n)
        w = None if sample_weight is None else checked_weights(sample_weight, n)
        grouping = make_grouping(
            graph, groups, group_weights, p, names, X=matrix, sample_weight=w, intercept=intercept
        )
        free = column_mask(unpenalized, names, p, "unpenalized")
        ridges = _per_column_ridge(ridge, names, free)

        rows = np.arange(n) if w is None else np.flatnonzero(w)
        kept = slice(None) if len(rows) == n else rows
        unequal = None if w is None or np.ptp(w[kept]) == 0 else w[kept]
        shared = {"family": family, "groups": grouping.groups, "group_weights": grouping.weights}
        shared |= {"intercept": intercept, "unpenalized": free, "ridge": ridges}
        data = Data(X=matrix[kept], y=response[kept], sample_weight=unequal, offset=shift[kept], **shared)  # type: ignore[arg-type]
        vars(self).update(shared, X=matrix, y=response, sample_weight=w, offset=shift, rows=rows, data=data)
        vars(self).update(feature_names=names or tuple(range(p)), group_names=grouping.labels)
        vars(self).update(left_out=grouping.left_out, from_graph=grouping.from_graph)
        self.lock_arrays()
        data.lock_arrays()
        if self.left_out:
            warn(UserWarning(f"{self._left_out_report()}. The full list is in problem.left_out."))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A Problem cannot be changed; build a new one with the {name} that you want.")

    def _public_state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_ARGUMENTS, *_LABELS)}

    def _rebuild(self, state: dict[str, Any]) -> None:
        Problem.__init__(self, **{name: state[name] for name in _ARGUMENTS if name in state})
        vars(self).update({name: state[name] for name in _LABELS})

    def __repr__(self) -> str:
        (n, p), sizes = self.X.shape, self.groups.sizes
        text = f"Problem: {self.family}, {n} rows, {p} columns, "
        text += f"{len(sizes)} groups of {sizes.min()} to {sizes.max()}"
        return f"{text}\n  {self._left_out_report()}" if self.left_out else text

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
        twin, data = copy.copy(self), self.data.with_ridge(ridge)
        vars(twin).update(ridge=ridge, data=data, null_model=self.null_model, _original=self, _coordinates={})
        if ridge[data.roles(1.0).free].any():
            del vars(twin)["null_model"]
        return twin

    def describe_columns(self, columns: Array) -> str:
        return f"column{'s' * (len(columns) > 1)} {listing([self.feature_names[k] for k in columns])}"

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


def _per_column_ridge(ridge: Any, names: Names | None, unpenalized: Array) -> Array:
    if isinstance(ridge, Iterable) and not isinstance(ridge, str) and getattr(ridge, "shape", None) != ():
        return vector(in_order(ridge, names, "ridge"), "ridge", len(unpenalized), "column", nonnegative=True)
    return np.where(unpenalized, 0.0, number(ridge, "ridge"))
