"""What a fitted graph estimator keeps and reports."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.inputs.grouping import Grouping, make_grouping
from sglmg_cvx.learn.categories import Dummies
from sglmg_cvx.learn.graph.coefficient_table import coefficient_table
from sglmg_cvx.learn.graph.estimate_graph import describe_estimate
from sglmg_cvx.learn.graph.settings import GraphSettings, Prepared
from sglmg_cvx.learn.graph.summary import Summary, coverage_note, labels_note, summarize
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.learn.survival import Survival
from sglmg_cvx.solver.solution import Solution


class GraphModel(GraphSettings):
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
        names = getattr(self, "classes_", getattr(self, "response_names_", ()))
        return summarize(self.solution_, self.intercept_, self.coef_, self._notes(), names)

    def coefficient_table(self) -> pd.DataFrame:
        """The nonzero coefficients, for a report, in the order of `summary()`.

        There are no p-values or intervals, since selection on the same rows would make them false.

        Returns
        -------
        pandas.DataFrame
            `coef`; under a log or logit link its exponential, as `odds_ratio`, `rate_ratio`, `mean_ratio` or
            `hazard_ratio`; whether it is `penalized`; and the active `groups` that hold it. A dummy's ratio
            is `against` its column's reference level. Several classes or responses have a column each.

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
        return coefficient_table(self.summary(), self.levels_, self.reference_levels_)

    def _keep(self, rows: Rows, prepared: Prepared, solution: Solution) -> None:
        intercept, self.coef_ = prepared.in_original_units(solution.intercept, solution.coef)
        self.intercept_ = intercept if np.ndim(intercept) else float(intercept)
        self.solution_, self.certificate_ = solution, solution.certificate
        self.graph_, self.active_groups_ = prepared.learned.graph, solution.active_group_names
        self._all_gaps = [solution.certificate.relative_gap, *prepared.learned.pilot_gaps]
        if isinstance(self, Survival):
            self._keep_baseline(rows)

    def _rebuild(self, state: dict[str, Any]) -> None:
        super()._rebuild({"levels_": {}, "reference_levels_": {}} | state if "intercept_" in state else state)

    def _dummies(self) -> Dummies:
        return Dummies.of(tuple(self._columns or ()), self.levels_)

    def _new_rows(self, X: Any) -> Any:
        X = super()._new_rows(X)
        return self._dummies().expand(X) if self.levels_ else X

    def _grouping(self) -> tuple[Grouping, Any]:
        """The fit's groups over the columns of X, and `group_weights` in a form that suits them."""
        is_rule = self.group_weights is None or isinstance(self.group_weights, str)
        names = None if self._columns is None else tuple(self._columns)
        weights = "unit" if is_rule else self.group_weights
        grouping = make_grouping(self.graph_, self.groups, weights, self.n_features_in_, names)
        return grouping, self.group_weights if is_rule else grouping.weights

    def _notes(self) -> list[str]:
        notes = labels_note(getattr(self, "classes_", []), self._family())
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
