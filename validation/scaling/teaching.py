"""Structure, theory and figures, on a random graph whose fit has a few active groups."""

from __future__ import annotations

import io
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import sglmg_cvx as sg
from sglmg_cvx import plot
from sglmg_cvx.datasets import paper_example

SIZES = {
    "usual": (200, 100, 4),
    "10x n": (2000, 100, 4),
    "10x p": (200, 1000, 4),
    "10x group": (200, 100, 49),
}


@cache
def _fitted(size: str) -> tuple[sg.Solution, np.ndarray]:
    n, p, degree = SIZES[size]
    example = paper_example(3, n, p, signal=1.0, mean_degree=degree, seed=11, graph_seed=11)
    problem = sg.Problem(example.X, example.y, example.graph, "binomial")
    return sg.solve(problem, 0.4 * problem.lambda_max, method="newton"), example.coef


def _case(call: Callable[[Any, np.ndarray], object], uses_rows: bool = False) -> Callable[[str], Any]:
    def set_up(size: str) -> Callable[[], object] | None:
        if size == "10x n" and not uses_rows:
            return None
        solution, truth = _fitted(size)
        return lambda: call(solution, truth)

    return set_up


def _saved(draw: Callable[[Any, Any], Any], source: Any, projection: str | None = None) -> None:
    figure = Figure(layout="constrained")
    draw(source, figure.add_subplot(projection=projection))
    figure.savefig(io.BytesIO(), format="png")


def _audits(fit: sg.Solution) -> Any:
    path = sg.solve_path(fit.problem)
    return sg.audit(fit.problem, path.lams, path.coefs.round(4), path.intercepts)


def _cross_validated(fit: sg.Solution) -> Any:
    problem = fit.problem
    return sg.GraphClassifierCV(groups=problem.groups, cv=3).fit(problem.X, problem.y)


def _drawn(draw: Callable[[Any, Any], Any], make: Callable[[sg.Solution], Any]) -> Callable[[str], Any]:
    return lambda size: None if size == "10x n" else partial(_saved, draw, make(_fitted(size)[0]))


CASES: dict[str, Callable[[str], Callable[[], object] | None]] = {
    "group_structure": _case(lambda fit, _: sg.group_structure(fit.problem)),
    "check_support": _case(lambda fit, _: sg.check_support(fit.problem, fit.coef != 0)),
    "sparsest_decomposition": _case(lambda fit, _: sg.sparsest_decomposition(fit.problem, fit.coef)),
    "k_g_bounds": _case(lambda fit, truth: sg.k_g_bounds(fit.problem, truth != 0)),
    "oracle_bounds": _case(lambda fit, truth: sg.oracle_bounds(fit, truth), uses_rows=True),
    "asymptotic_covariance": _case(lambda fit, _: sg.asymptotic_covariance(fit), uses_rows=True),
    "plot.unit_ball": _case(lambda fit, _: _saved(plot.unit_ball, fit.problem, "3d")),
    "plot.active_graph": _case(lambda fit, _: _saved(plot.active_graph, fit)),
    "plot.decomposition": _case(lambda fit, _: _saved(plot.decomposition, fit)),
    "plot.subgradient": _case(lambda fit, _: _saved(plot.subgradient, fit), uses_rows=True),
    "plot.coefficient_path": _drawn(plot.coefficient_path, lambda fit: sg.solve_path(fit.problem)),
    "plot.cross_validation": _drawn(plot.cross_validation, _cross_validated),
    "plot.audit_path": _drawn(plot.audit_path, _audits),
}
