"""What the graph estimators share: their settings, the `Problem` of some training rows, and the results."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.inputs.columns import column_mask
from sglmg_cvx.inputs.grouping import make_grouping
from sglmg_cvx.learn.base import Model
from sglmg_cvx.learn.graph.adaptive import adaptive_weights, pilot_coefficients
from sglmg_cvx.learn.graph.coefficient_path import CoefficientPath
from sglmg_cvx.learn.graph.estimate_graph import estimate_graph
from sglmg_cvx.learn.graph.grid import total_curvature
from sglmg_cvx.learn.graph.summary import Summary, labels_note, summarize
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.learn.scaling import location_and_scale
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.solver.solve import solve, solve_path

GRAPH_PARAMS = ("alpha", "criterion", "gamma", "cv", "progress")


@dataclass(frozen=True, eq=False)
class Prepared:
    """A problem on the columns `(X - center) / scale`, with the relative gaps of any pilot fits."""

    problem: Problem
    graph: Any
    center: Array
    scale: Array
    pilot_gaps: tuple[float, ...]

    def in_original_units(self, intercepts: Any, coefs: Array) -> tuple[Any, Array]:
        coefs = coefs / self.scale
        return intercepts - coefs @ self.center, coefs


@dataclass(eq=False, repr=False)
class GraphModel(Model):
    """A dataclass, so that each setting is declared once; scikit-learn reads the generated signature."""

    graph: Any = None
    _: KW_ONLY
    groups: Any = None
    group_weights: Any = "paper"
    l1_ratio: float = 1.0
    fit_intercept: bool = True
    unpenalized: Any = None
    standardize: bool = False
    adaptive: Any = False
    adaptive_power: float = 1.0
    graph_params: dict[str, Any] | None = None
    tol: float = 1e-12
    method: str = "newton"

    def summary(self) -> Summary:
        """The active groups and the coefficients by name, with the certificate."""
        self._require_fitted()
        return summarize(self.solution_, self.intercept_, self.coef_, self._notes())

    def _notes(self) -> list[str]:
        notes = labels_note(getattr(self, "classes_", []))
        if isinstance(self.graph, str):
            found = self.graph_.graph
            choice = f", chosen by {found['criterion']}" if "criterion" in found else ""
            choice += " at the end of its grid" if found.get("at_grid_end") else ""
            edges = self.graph_.number_of_edges()
            notes.append(
                f"Estimated graph: {edges:,} edges (graphical lasso at {found['alpha']:.4g}{choice})."
            )
        if self.standardize:
            notes.append(
                "Fitted and certified on standardised columns; coefficients are in the original units."
            )
        return notes

    def _check_settings(self) -> None:
        if number(self.l1_ratio, "l1_ratio") > 1:
            raise InputError(f"l1_ratio must be from 0 (ridge) to 1 (the norm alone); got {self.l1_ratio}.")
        number(self.adaptive_power, "adaptive_power", positive=True)
        for name in ("fit_intercept", "standardize", "refit"):
            if not isinstance(getattr(self, name, True), bool | np.bool_):
                raise InputError(f"{name} must be True or False; got {getattr(self, name)!r}.")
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

    def _prepare(self, rows: Rows, ridge: float, named: bool = True) -> Prepared:
        """Scaling, graph and pilot come from these rows alone.

        A fold needs no names, and so does not repeat the warning about those that X lacks.
        """
        p, names = rows.X.shape[1], None if rows.columns is None else tuple(rows.columns)
        center, scale = location_and_scale(rows.X, rows.weights) if self.standardize else (0.0, np.ones(p))
        center = np.zeros(p) + center * self.fit_intercept
        graph = self.graph
        if isinstance(graph, str):
            graph = estimate_graph(rows.table(), sample_weight=rows.weights, **(self.graph_params or {}))
        X = (rows.X - center) / scale if self.standardize else rows.X
        grouping = make_grouping(graph, self.groups, self.group_weights, p, names)
        unpenalized = column_mask(self.unpenalized, names, p, "unpenalized")
        build = partial(
            Problem,
            y=rows.y,
            family=self._family(),
            sample_weight=rows.weights,
            offset=rows.offset,
            intercept=self.fit_intercept,
            unpenalized=unpenalized,
        )
        weights, pilot_gaps = grouping.weights, []
        is_flag = self.adaptive is None or isinstance(self.adaptive, bool | np.bool_)
        if not is_flag or self.adaptive:
            if is_flag:
                # A ridge that falls as 1 / n: the fit exists at p > n, and is root-n consistent at fixed p.
                fit = solve(build(X, ridge=total_curvature(build(X)) / rows.size), 0.0, self.tol, "newton")
                pilot, pilot_gaps = fit.coef, [fit.certificate.relative_gap]
            else:
                pilot, pilot_gaps = pilot_coefficients(self.adaptive, rows)
                pilot = pilot * scale
            weights = adaptive_weights(grouping, pilot, unpenalized, self.adaptive_power)
        if named:
            problem = build(
                rows.table(X), graph=graph, groups=self.groups, group_weights=weights, ridge=ridge
            )
        else:
            problem = build(X, groups=grouping.groups, group_weights=weights, ridge=ridge)
        return Prepared(problem, graph, center, scale, tuple(pilot_gaps))

    def _prepare_path(self, rows: Rows, named: bool = True) -> Prepared:
        return self._prepare(rows, float(self.l1_ratio < 1), named)

    def _path(self, prepared: Prepared, alphas: Array) -> CoefficientPath:
        if self.l1_ratio < 1 and not alphas.all():
            raise InputError("alphas must be positive when l1_ratio is below 1; got 0.")
        factors = alphas * (1 - self.l1_ratio) if self.l1_ratio < 1 else None
        path = solve_path(
            prepared.problem, alphas * self.l1_ratio, self.tol, self.method, ridge_factors=factors
        )
        return CoefficientPath(alphas, *prepared.in_original_units(path.intercepts, path.coefs), path)

    def _unfitted(self, **changes: Any) -> Self:
        """The same settings, without the deep copy of the graph that `clone` makes."""
        return type(self)(**self.get_params(deep=False) | changes)

    def _keep(self, prepared: Prepared, solution: Solution) -> None:
        intercept, self.coef_ = prepared.in_original_units(solution.intercept, solution.coef)
        self.intercept_ = float(intercept)
        self.solution_, self.certificate_, self.graph_ = solution, solution.certificate, prepared.graph
        self.active_groups_ = solution.active_group_names
        self._all_gaps = [solution.certificate.relative_gap, *prepared.pilot_gaps]
