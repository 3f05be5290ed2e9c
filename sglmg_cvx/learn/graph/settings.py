"""The graph estimators' settings, and the `Problem` that they make of some training rows."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import flag, fraction, number
from sglmg_cvx.inputs.column_terms import checked_bounds, per_column
from sglmg_cvx.inputs.columns import column_mask
from sglmg_cvx.inputs.scaling import location_and_scale
from sglmg_cvx.inputs.tables import column_labels
from sglmg_cvx.learn.base import Model
from sglmg_cvx.learn.categories import Dummies, find_levels, with_codes
from sglmg_cvx.learn.graph.adaptive import adaptive_weights, pilot_sizes, sizes_by_column
from sglmg_cvx.learn.graph.coefficient_path import CoefficientPath
from sglmg_cvx.learn.graph.estimate_graph import estimate_graph
from sglmg_cvx.learn.graph.grid import total_curvature
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solve import solve, solve_path

GRAPH_PARAMS = ("method", "alpha", "criterion", "gamma", "cv", "progress")


@dataclass(frozen=True, eq=False)
class Learned:
    """What the penalty takes from the training rows, with the relative gaps of any pilot fits."""

    graph: Any
    group_weights: Any
    pilot_gaps: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Prepared:
    """A problem on the columns `(X - center) / scale`."""

    problem: Problem
    center: Array
    scale: Array
    bounds: tuple[Array, Array]  # in the units of X
    learned: Learned

    def in_original_units(self, intercepts: Any, coefs: Array) -> tuple[Any, Array]:
        """One answer or one in each row, with the columns on the last axis as scikit-learn has them."""
        scaled = coefs if self.problem.responses == 1 else np.swapaxes(coefs, -1, -2)
        coefs = scaled / self.scale
        for solved, given in zip(self.problem.bounds, self.bounds, strict=True):
            coefs = np.where(scaled == solved, given, coefs)  # dividing may miss the bound by a rounding
        return intercepts - coefs @ self.center, coefs


@dataclass(eq=False, repr=False)
class GraphSettings(Model):
    """A dataclass, so that each setting is declared once; scikit-learn reads the generated signature."""

    graph: Any = None
    _: KW_ONLY
    groups: Any = None
    group_weights: Any = "paper"
    l1_ratio: float = 1.0
    fit_intercept: bool = True
    unpenalized: Any = None
    l1_weights: Any = 0.0
    bounds: Any = (-math.inf, math.inf)
    standardize: bool = False
    adaptive: Any = False
    adaptive_power: float = 1.0
    graph_params: dict[str, Any] | None = None
    tol: float = 1e-12
    method: str = "newton"

    _keeps_sparse = True

    def _check_settings(self) -> None:
        fraction(self.l1_ratio, "l1_ratio")
        number(self.adaptive_power, "adaptive_power", positive=True)
        flag(self.fit_intercept, "fit_intercept")
        flag(self.standardize, "standardize")
        if isinstance(self.groups, Iterator):
            raise InputError("groups is read again for each fit; got an iterator. Pass list(groups).")
        if isinstance(self.graph, str) and self.graph != "estimate":
            raise InputError(
                f'graph as text must be "estimate"; got {self.graph!r}. Read a file with read_graph(path).'
            )
        if self.graph_params and not (
            isinstance(self.graph, str) and set(self.graph_params) <= {*GRAPH_PARAMS}
        ):
            raise InputError(
                f'graph_params needs graph="estimate" and keys in {GRAPH_PARAMS}; got {self.graph_params!r}.'
            )

    def _numeric(self, X: Any, fitting: bool) -> Any:
        if fitting:
            self.levels_ = find_levels(X)
            self.reference_levels_: dict[Any, Any] = {}
        return super()._numeric(with_codes(X, self.levels_), fitting)

    def _training_rows(
        self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, strata: Any = None
    ) -> Rows:
        rows = super()._training_rows(X, y, sample_weight, offset, strata)
        if rows.offset.shape == rows.y.shape and rows.y.ndim == 2:
            self.response_names_ = tuple(column_labels(y) or range(rows.y.shape[1]))
        self._check_settings()
        if not self.levels_:
            return rows
        dummies = Dummies.of(tuple(rows.columns or ()), self.levels_)
        X = dummies.expand(rows.X)
        references = dummies.references(X[rows.weights > 0])
        for k in references:
            column = dummies.columns[dummies.sources[k]]
            self.reference_levels_[column] = self.levels_[column][dummies.codes[k]]
        # Where nothing is penalised, a full set of dummies would repeat the intercept or the baseline hazard.
        if self.fit_intercept or not self._family().has_intercept:
            free = column_mask(self.unpenalized, dummies.columns, len(dummies.columns), "unpenalized")
            X[:, references[free[dummies.sources[references]] | self._has_no_penalty()]] = 0.0
        return replace(rows, X=X, columns=list(dummies.names), dummies=dummies)

    def _has_no_penalty(self) -> bool:
        return False

    def _prepare(self, rows: Rows, ridge: float, learned: Learned | None = None) -> Prepared:
        """Scaling, graph and pilot come from these rows alone. `learned` saves finding the last two again."""
        X, center, scale = self._scaled(rows)
        l1_weights, lower, upper = self._column_terms(rows)
        graph = self._graph(rows) if learned is None else learned.graph
        penalty = {"graph": graph, "groups": self.groups, "group_weights": self.group_weights}
        penalty["unpenalized"] = self.unpenalized
        build = partial(
            Problem,
            rows.table(X),
            self._response(rows),
            family=self._family(),
            sample_weight=rows.weights,
            offset=rows.offset,
            strata=rows.strata,
            intercept=self.fit_intercept,
            l1_weights=l1_weights,
            bounds=(lower * scale, upper * scale),
            **(penalty if rows.dummies is None else rows.dummies.penalty(**penalty)),
        )
        learned = learned or Learned(graph, *self._group_weights(rows, scale, build))
        problem = build(group_weights=learned.group_weights, ridge=ridge)
        return Prepared(problem, center, scale, (lower, upper), learned)

    def _scaled(self, rows: Rows) -> tuple[Any, Array, Array]:
        """`(X - center) / scale`, with the center and the scale."""
        p = rows.X.shape[1]
        if not self.standardize:
            return rows.X, np.zeros(p), np.ones(p)
        center, scale = location_and_scale(rows.X, rows.weights)
        # Centring changes only the intercept, so a sparse X can do without.
        if sparse.issparse(rows.X) or not self.fit_intercept:
            return rows.X / scale, np.zeros(p), scale
        return (rows.X - center) / scale, center, scale

    def _column_terms(self, rows: Rows) -> tuple[Array, ...]:
        """The l1 weight and the two bounds of each coefficient. A dummy has those of its column."""
        names = rows.dummies.columns if rows.dummies else tuple(rows.columns or ()) or None
        p = len(names) if names else rows.X.shape[1]
        free = column_mask(self.unpenalized, names, p, "unpenalized")
        terms = per_column(self.l1_weights, "l1_weights", names, free), *checked_bounds(self.bounds, names, p)
        return tuple(values[rows.dummies.sources] for values in terms) if rows.dummies else terms

    def _graph(self, rows: Rows) -> Any:
        if not isinstance(self.graph, str):
            return self.graph
        graph = estimate_graph(rows.table(), sample_weight=rows.weights, **(self.graph_params or {}))
        return graph if rows.dummies is None else rows.dummies.contracted(graph)

    def _group_weights(self, rows: Rows, scale: Array, build: partial[Problem]) -> tuple[Any, tuple]:
        """As given or adaptive, and the relative gaps of the pilot fits."""
        is_flag = self.adaptive is None or isinstance(self.adaptive, bool | np.bool_)
        if is_flag and not self.adaptive:
            return build.keywords["group_weights"], ()
        plain = build()
        if is_flag:
            # A ridge that falls as 1 / n: the fit exists at p > n, and is root-n consistent at fixed p.
            fit = solve(build(ridge=total_curvature(plain) / rows.size), 0.0, self.tol, "newton")
            pilot, gaps = sizes_by_column(fit.coef), [fit.certificate.relative_gap]
        else:
            pilot, gaps = pilot_sizes(self.adaptive, rows)
            pilot = pilot * scale
        return adaptive_weights(plain, pilot, self.adaptive_power), tuple(gaps)

    def _prepare_path(self, rows: Rows, learned: Learned | None = None) -> Prepared:
        return self._prepare(rows, float(self.l1_ratio < 1), learned)

    def _path(self, prepared: Prepared, alphas: Array) -> CoefficientPath:
        if self.l1_ratio < 1 and not alphas.all():
            raise InputError("alphas must be positive when l1_ratio is below 1; got 0.")
        factors = alphas * (1 - self.l1_ratio) if self.l1_ratio < 1 else None
        path = solve_path(
            prepared.problem, alphas * self.l1_ratio, self.tol, self.method, ridge_factors=factors
        )
        return CoefficientPath(alphas, *prepared.in_original_units(path.intercepts, path.coefs), path)
