"""A fit by name: which groups are active, which merely share a member, and the coefficients."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray as Array

from sglmg_cvx.learn.graph.adaptive import sizes_by_column
from sglmg_cvx.learn.saved import without_rows
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.reports import Report, aligned, listing
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution

MOST_LINES = 40


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Report):
    """A fit by name. It prints as a report, and holds three DataFrames.

    Attributes
    ----------
    coefficients : pandas.DataFrame
        Every column's `coef`, and the active `groups` that hold it. With several classes or responses, each
        has a column "coef:name".
    active_groups : pandas.DataFrame
        `size`, `weight`, `length` (the norm of W_j), `members`, and the groups `identical` to it.
    sharing_groups : pandas.DataFrame
        Inactive groups that hold some nonzero coefficient, with how many (`nonzero`).
    notes : tuple of str
        What the report says about the graph, the scaling and the search.
    """

    solution: Solution
    intercept: Any
    coefficients: pd.DataFrame
    active_groups: pd.DataFrame
    sharing_groups: pd.DataFrame
    notes: tuple[str, ...]

    def _lines(self) -> list[str]:
        return [self.text()]

    def _public_state(self) -> dict[str, Any]:
        return super()._public_state() | {"solution": without_rows([self.solution])[0]}

    @property
    def ranking(self) -> Array:
        """The positions of the nonzero coefficients, largest first in the units that were penalised."""
        sizes = sizes_by_column(self.solution.coef)
        return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]

    def text(self, most: int | None = MOST_LINES) -> str:
        """The report, with at most `most` lines in each table."""
        problem, coef = self.solution.problem, self.coefficients.drop(columns="groups")
        lam, ridge = self.solution.lam, problem.ridge.max()  # `l1_ratio` splits alpha into these two
        split = f" ({lam:.6g} on the norm, {ridge:.6g} on the ridge term)" if ridge else ""
        nonzero = coef.iloc[self.ranking]
        is_as_solved = np.array_equal(coef.to_numpy().ravel(), self.solution.coef.ravel())
        order = "largest" if is_as_solved else "largest per standard deviation"
        groups = [
            (name, f"size {row['size']:<4} ||W_j|| = {row['length']:.4g}{_identical(row['identical'])}")
            for name, row in self.active_groups.iterrows()
        ]
        lines = [
            repr(problem),
            *self.notes,
            f"lambda = {lam + ridge:.6g}{split}, objective = {self.solution.objective:.15g}",
            f"\nActive groups: {len(groups):,} of {len(problem.groups):,}"
            + " (each is a column with its neighbours)"
            * bool(problem.from_graph and problem.groups.sizes.max() > 1),
            *_aligned(groups, most),
        ]
        if len(self.sharing_groups):
            sharing = (
                f"Not active, but sharing a member with these: {listing(list(self.sharing_groups.index))}"
            )
            lines.append(textwrap.fill(sharing, 110, subsequent_indent="  "))
        values = [("(intercept)", *np.ravel(self.intercept))] * problem.intercept + list(nonzero.itertuples())
        cells = [(name, *(f"{value: .6g}" for value in row)) for name, *row in values]
        headings = [("", *(f" {name.removeprefix('coef:')}" for name in coef))] * (coef.shape[1] > 1)
        lines.append(f"\nNonzero coefficients: {len(nonzero):,} of {len(coef):,}, {order} first")
        lines += _aligned(headings + cells, most)
        return "\n".join([*lines, "", str(self.solution.certificate)])


def labels_note(labels: Sequence[object], family: Any = "binomial") -> list[str]:
    """Which way the signs point, unless the labels say so themselves."""
    if len(labels) != 2 or list(labels) in ([0, 1], ["0", "1"]) or family == "multinomial":
        return []
    scale = "log odds" if family == "binomial" else "probits"
    return [f"Coefficients are {scale} of {listing(labels[1:])} against {listing(labels[:1])}."]


def coverage_note(problem: Problem, sources: Array, is_graph: bool) -> str:
    """How many penalised columns share a group with another. `sources` has each coefficient's column."""
    groups = problem.groups.keeping(~problem.unpenalized)
    groups = Groups.from_pairs(groups.owners, sources[groups.members], len(groups), sources[-1] + 1)
    total, linked = int(groups.covered().sum()), int(groups.covered(groups.sizes > 1).sum())
    note = f"{'The graph gives a neighbour to' if is_graph else 'The groups cover'} {linked:,} of {total:,} "
    note += f"penalised columns ({linked / max(total, 1):.0%})"
    return note + ("." if linked == total else "; the rest are penalised alone, as in the lasso.")


def _identical(names: tuple) -> str:
    return f"  (identical to {listing(names, 3)})" if names else ""


def _aligned(rows: Sequence[tuple], most: int | None) -> list[str]:
    lines = [f"  {line}" for line in aligned(rows[:most])]
    return lines + [f"  and {len(rows) - len(lines):,} more"] * (len(rows) > len(lines))


def summarize(
    solution: Solution, intercept: Any, coef: Array, notes: Sequence[str], responses: Sequence
) -> Summary:
    """`intercept` and `coef` are the solution's, in the units to report. `responses` name its rows."""
    by_heading = (
        {"coef": coef}
        if coef.ndim == 1
        else {f"coef:{x}": row for x, row in zip(responses, coef, strict=True)}
    )
    problem, active = solution.problem, solution.active_groups
    groups, columns, labels = problem.groups, problem.feature_names, problem.group_names
    holders: list[tuple] = [()] * len(columns)
    for j in active:
        for k in groups[j][~problem.unpenalized[groups[j]]]:
            holders[k] += (labels[j],)

    # Identical groups are interchangeable, so one stands for all; the others are not bystanders.
    stands_for = groups.representatives(problem.group_weights)
    inactive = ~np.isin(np.arange(len(groups)), active)
    twin = inactive & np.isin(stands_for, active)
    twins: dict[int, tuple] = dict.fromkeys(active.tolist(), ())
    for j in np.flatnonzero(twin):
        twins[stands_for[j]] += (labels[j],)
    nonzero = groups.sums(np.atleast_2d(coef).any(axis=0) & ~problem.unpenalized).astype(int)
    sharing = np.flatnonzero(inactive & ~twin & (nonzero > 0))

    def index(names: Sequence, name: str) -> pd.Index:
        return pd.Index(list(names), name=name, tupleize_cols=False)

    coefficients = pd.DataFrame(by_heading | {"groups": holders}, index=index(columns, "column"))
    active_columns = {
        "size": groups.sizes[active],
        "weight": problem.group_weights[active],
        "length": solution.lengths[active],
        "members": [tuple(columns[k] for k in groups[j]) for j in active],
        "identical": list(twins.values()),
    }
    active_table = pd.DataFrame(active_columns, index=index(solution.active_group_names, "group"))
    sharing_table = pd.DataFrame(
        {"size": groups.sizes[sharing], "nonzero": nonzero[sharing]},
        index=index([labels[j] for j in sharing], "group"),
    )
    return Summary(
        solution,
        intercept,
        coefficients,
        active_table.sort_values("length", ascending=False, kind="stable"),
        sharing_table.sort_values("nonzero", ascending=False, kind="stable"),
        tuple(notes),
    )
