"""`sglmg-cvx fit`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold

from sglmg_cvx.cli.estimator import make_estimator
from sglmg_cvx.cli.inputs import Inputs, load, refuse_unused
from sglmg_cvx.cli.output import Result, coefficient_columns
from sglmg_cvx.errors import InputError
from sglmg_cvx.files.results import model_record
from sglmg_cvx.learn.graph.summary import labels_note

UNLIKE_SCALES = 100


def run(options: Namespace, notes: list[str]) -> Result:
    if options.cv is None:
        refuse_unused(options, ["n_lams", "min_ratio", "rule", "scoring", "seed", "jobs"], "with --cv")
    inputs = load(options, notes)
    if options.cv is None:
        model = make_estimator(options, inputs, alpha=options.lam)
    else:
        grid = {"alphas": options.n_lams, "min_ratio": options.min_ratio}
        search = {"rule": options.rule, "scoring": options.scoring, "n_jobs": options.jobs}
        model = make_estimator(options, inputs, tuned=True, cv=_folds(options, inputs), **grid, **search)
    model.fit(inputs.X, inputs.y, **inputs.per_row)
    spreads = inputs.X.drop(columns=inputs.penalty["unpenalized"]).std(numeric_only=True)
    if not options.standardize and spreads.max() > UNLIKE_SCALES * spreads[spreads > 0].min():
        notes.append(
            f"standard deviations run from {spreads[spreads > 0].min():.3g} to {spreads.max():.3g}, and the "
            "penalty favours the larger. --standardize puts the columns on one scale."
        )
    return report(model, inputs.labels)


def _folds(options: Namespace, inputs: Inputs) -> Any:
    """Shuffled, since files are often sorted by the response."""
    most = int(min(inputs.y.sum(), (1 - inputs.y).sum())) if inputs.labels else len(inputs.y)
    if options.cv > max(most, 1) and not (options.cv == len(inputs.y) and most > 1):
        limit = "rows of the rarer label" if inputs.labels else "rows"
        raise InputError(f"--cv must be at most the number of {limit}, {most}; got {options.cv}.")
    splitter = StratifiedKFold if inputs.labels and options.cv <= most else KFold
    return splitter(options.cv, shuffle=True, random_state=options.seed or 0)


def _joined(cell: Any) -> Any:
    return "; ".join(map(str, cell)) if isinstance(cell, tuple) else cell


def report(model: Any, labels: list[str] | None) -> Result:
    """Of a fitted estimator, tuned or not."""
    summary, solution, tuned = model.summary(), model.solution_, hasattr(model, "alphas_")
    problem, active, lam = solution.problem, summary.active_groups, model.alpha_ if tuned else model.alpha
    record: dict[str, Any] = model_record(model) | {"labels": labels}
    tables = {
        "coefficients": coefficient_columns(record["features"], ["coef"], [model.intercept_], [model.coef_]),
        "active_groups": {
            "group": [str(name) for name in active.index],
            **{name: active[name] for name in ("size", "weight", "length")},
            "members": list(map(_joined, active["members"])),
        },
    }
    selected = model.coefficient_table().reset_index()
    tables["selected"] = {name: [_joined(cell) for cell in selected[name]] for name in selected}
    record["selected"] = tables["selected"]
    panels = [lambda plot, ax: plot.active_graph(solution, ax)]
    if tuned:
        curve = model.cv_table()
        tables["cv"] = {"lam": model.alphas_, **{name: np.asarray(curve[name]) for name in curve}}
        record["cv"] = tables["cv"] | {
            "folds": len(model.cv_losses_),
            "scoring": model.scoring,
            "rule": model.rule,
            "at_grid_end": model.at_grid_end_,
            "n_certified_fits": model.n_certified_fits_,
        }
        path = {"coefs": model.coef_path_, "names": problem.feature_names, "mark": lam}
        panels = [
            lambda plot, ax: plot.cross_validation(model, ax),
            lambda plot, ax: plot.coefficient_path(model.alphas_, ax, **path),
        ]
    summary = replace(summary, notes=(*labels_note(labels or []), *summary.notes))
    return Result(summary.text(), record, tables, panels)
