"""What the graph estimators share: their settings, the `Problem` of some training rows, and the results."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import flag, fraction, number
from sglmg_cvx.inputs.columns import Names, column_mask
from sglmg_cvx.inputs.scaling import location_and_scale
from sglmg_cvx.learn.base import Model
from sglmg_cvx.learn.categories import Dummies, find_levels, with_codes
from sglmg_cvx.learn.graph.adaptive import adaptive_weights, pilot_coefficients
from sglmg_cvx.learn.graph.coefficient_path import CoefficientPath
from sglmg_cvx.learn.graph.coefficient_table import coefficient_table
from sglmg_cvx.learn.graph.estimate_graph import describe_estimate, estimate_graph
from sglmg_cvx.learn.graph.grid import total_curvature
from sglmg_cvx.learn.graph.summary import Summary, coverage_note, labels_note, summarize
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution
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
    learned: Learned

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

    @property
    def coef_names_(self) -> Names:
        """The name of each coefficient: its column, or "column=level" for a dummy."""
        return self.solution_.problem.feature_names

    @property
    def has_structure(self) -> bool:
        """Whether a graph or groups were given."""
        return self.graph is not None or self.groups is not None

    def summary(self) -> Summary:
        """The active groups and the coefficients by name, with the certificate.

        Returns
        -------
        Summary
        """
        self._require_fitted()
        return summarize(self.solution_, self.intercept_, self.coef_, self._notes())

    def coefficient_table(self) -> pd.DataFrame:
        """The nonzero coefficients, for a report, in the order of `summary()`.

        There are no p-values or intervals, since selection on the same rows would make them false.

        Returns
        -------
        pandas.DataFrame
            `coef`; under a log or logit link its exponential, as `odds_ratio`, `rate_ratio`, `mean_ratio` or
            `hazard_ratio`; whether it is `penalized`; and the active `groups` that hold it. A dummy's ratio
            is `against` the first level of its column. Several classes or responses have a column each.

        Examples
        --------
        >>> import pandas as pd
        >>> import sglmg_cvx as sg
        >>> X = pd.DataFrame({"smokes": ["no"] * 4 + ["yes"] * 4})
        >>> model = sg.GraphClassifier(unpenalized=["smokes"]).fit(X, [0, 0, 0, 1, 0, 1, 1, 1])
        >>> model.coefficient_table()[["odds_ratio", "against"]].round(6)
                    odds_ratio    against
        column
        smokes=yes         9.0  smokes=no
        """
        return coefficient_table(self.summary(), self.levels_)

    def _numeric(self, X: Any, fitting: bool) -> Any:
        if fitting:
            self.levels_ = find_levels(X)
        return super()._numeric(with_codes(X, self.levels_), fitting)

    def _training_rows(self, *arguments: Any) -> Rows:
        rows = super()._training_rows(*arguments)
        self._check_settings()
        if not self.levels_:
            return rows
        # Where nothing is penalised, a full set of dummies would repeat the intercept.
        columns = tuple(rows.columns or ())
        free = column_mask(self.unpenalized, columns, len(columns), "unpenalized")
        dummies = Dummies.of(columns, self.levels_, (free | self._has_no_penalty()) & self.fit_intercept)
        return replace(rows, X=dummies.expand(rows.X), columns=list(dummies.names), dummies=dummies)

    def _has_no_penalty(self) -> bool:
        return False

    def _dummies(self) -> Dummies:
        return Dummies.of(tuple(self._columns or ()), self.levels_).only(self.coef_names_)

    def _new_rows(self, X: Any) -> Any:
        X = super()._new_rows(X)
        return self._dummies().expand(X) if self.levels_ else X

    def _rebuild(self, state: dict[str, Any]) -> None:
        super()._rebuild({"levels_": {}} | state if "intercept_" in state else state)

    def _notes(self) -> list[str]:
        notes = labels_note(getattr(self, "classes_", []))
        if self.has_structure:
            sources = self._dummies().sources if self.levels_ else np.arange(len(self.coef_names_))
            notes.append(coverage_note(self.solution_.problem, sources, self.graph is not None))
        if isinstance(self.graph, str):
            notes.append(describe_estimate(self.graph_))
        if self.standardize:
            notes.append(
                "Fitted and certified on standardised columns; coefficients are in the original units."
            )
        return notes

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

    def _prepare(self, rows: Rows, ridge: float, learned: Learned | None = None) -> Prepared:
        """Scaling, graph and pilot come from these rows alone. `learned` saves finding the last two again."""
        p = rows.X.shape[1]
        center, scale = location_and_scale(rows.X, rows.weights) if self.standardize else (0.0, np.ones(p))
        center = np.zeros(p) + center * self.fit_intercept
        graph = self._graph(rows) if learned is None else learned.graph
        penalty = {"graph": graph, "groups": self.groups, "group_weights": self.group_weights}
        penalty["unpenalized"] = self.unpenalized
        build = partial(
            Problem,
            rows.table((rows.X - center) / scale if self.standardize else rows.X),
            rows.y,
            family=self._family(),
            sample_weight=rows.weights,
            offset=rows.offset,
            intercept=self.fit_intercept,
            **(penalty if rows.dummies is None else rows.dummies.penalty(**penalty)),
        )
        learned = learned or Learned(graph, *self._group_weights(rows, scale, build))
        return Prepared(build(group_weights=learned.group_weights, ridge=ridge), center, scale, learned)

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
            pilot, gaps = fit.coef, [fit.certificate.relative_gap]
        else:
            pilot, gaps = pilot_coefficients(self.adaptive, rows)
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

    def _keep(self, prepared: Prepared, solution: Solution) -> None:
        intercept, self.coef_ = prepared.in_original_units(solution.intercept, solution.coef)
        self.intercept_ = float(intercept)
        self.solution_, self.certificate_, self.graph_ = (
            solution,
            solution.certificate,
            prepared.learned.graph,
        )
        self.active_groups_ = solution.active_group_names
        self._all_gaps = [solution.certificate.relative_gap, *prepared.learned.pilot_gaps]
