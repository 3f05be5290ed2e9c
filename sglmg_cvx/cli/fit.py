"""`sglmg-cvx fit`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

from sglmg_cvx.cli.estimator import make_estimator
from sglmg_cvx.cli.inputs import Inputs, load
from sglmg_cvx.cli.options import refuse_unused
from sglmg_cvx.cli.output import Drawing, Result, Table, coefficient_columns
from sglmg_cvx.errors import InputError
from sglmg_cvx.files.stored.results import model_record
from sglmg_cvx.learn.graph.comparison import compare_graph
from sglmg_cvx.learn.graph.summary import labels_note

UNLIKE_SCALES = 100
COMPARISON_FOLDS = 5  # without --cv


def run(options: Namespace, notes: list[str]) -> Result:
    _refuse_idle_options(options)
    inputs = load(options, notes)
    if options.cv is None:
        model = make_estimator(options, inputs, alpha=options.lam, times=options.times)
    else:
        grid = {"alphas": options.n_lams, "min_ratio": options.min_ratio, "cv": _folds(options, inputs)}
        search = {"rule": options.rule, "scoring": options.scoring, "n_jobs": options.jobs}
        model = make_estimator(options, inputs, tuned=True, times=options.times, **grid, **search)
    model.fit(inputs.X, inputs.response.for_estimator(), **inputs.per_row)
    if not options.standardize and isinstance(inputs.X, pd.DataFrame):
        spreads = inputs.X.drop(columns=inputs.penalty["unpenalized"]).std(numeric_only=True)
        if spreads.max() > UNLIKE_SCALES * (least := spreads[spreads > 0].min()):
            notes.append(
                f"standard deviations run from {least:.3g} to {spreads.max():.3g}, and the penalty favours "
                "the larger. --standardize puts the columns on one scale."
            )
    result = report(model, inputs.response.labels)
    return _with_comparison(result, options, inputs, model) if options.compare else result


def _refuse_idle_options(options: Namespace) -> None:
    if options.cv is None:
        refuse_unused(options, ["n_lams", "min_ratio", "rule"], "with --cv")
    if options.cv is None and not options.compare:
        refuse_unused(options, ["scoring", "seed", "jobs"], "with --cv or --compare")
    if not options.compare:
        refuse_unused(options, ["rewirings"], "with --compare")
    elif options.graph is None and options.groups is None:
        raise InputError("--compare needs a --graph or --groups to compare.")
    if options.family != "cox":
        refuse_unused(options, ["times"], "with --family cox")


def _folds(options: Namespace, inputs: Inputs) -> Any:
    """Shuffled, since files are often sorted by the response. Each has its share of a class or of events."""
    count, y = options.cv or COMPARISON_FOLDS, inputs.response.y
    rarest = int(np.unique(y, return_counts=True)[1].min()) if inputs.response.labels else len(y)
    if count > max(rarest, 1) and not (count == len(y) and rarest > 1):
        limit = "rows of the rarest label" if inputs.response.labels else "rows"
        raise InputError(f"--cv must be at most the number of {limit}, {rarest}; got {count}.")
    splitter = StratifiedKFold if inputs.response.labels and count <= rarest else KFold
    if inputs.family.name == "cox" and count <= min(y[:, -1].sum(), (1 - y[:, -1]).sum()):
        splitter = StratifiedKFold  # the estimator hands it the events as labels
    return splitter(count, shuffle=True, random_state=options.seed or 0)


def report(model: Any, labels: list[str] | None) -> Result:
    """Of a fitted estimator, tuned or not. Two `labels` stand for its classes 0 and 1."""
    summary, record = model.summary(), model_record(model) | {"labels": labels}
    if labels and list(map(str, model.classes_)) != labels:
        summary = replace(
            summary, notes=(*labels_note(labels, summary.solution.problem.family), *summary.notes)
        )
    tables = {
        "coefficients": coefficient_columns(record, {"coef": record}),
        "active_groups": _columns(summary.active_groups[["size", "weight", "length", "members"]]),
        "selected": _columns(model.coefficient_table()),
    }
    record["selected"] = tables["selected"]
    figures: dict[str, Drawing] = {"coefficients": lambda plot, ax: plot.coefficients(model, ax)}
    if model.graph is not None:
        figures["network"] = lambda plot, ax: plot.subnetwork(model, ax)
    elif model.groups is not None:
        figures["groups"] = lambda plot, ax: plot.active_groups(model, ax)
    if not hasattr(model, "alphas_"):
        return Result(summary.text(), record, tables, figures, list(figures)[-1:])

    tables["cv"] = {"lam": model.alphas_, **model.cv_table().to_dict("list")}
    record["cv"] = tables["cv"] | {
        "folds": len(model.cv_losses_),
        "scoring": model.scoring,
        "rule": model.rule,
        "at_grid_end": model.at_grid_end_,
        "n_certified_fits": model.n_certified_fits_,
    }
    figures["cv"] = lambda plot, ax: plot.cross_validation(model, ax)
    figures["path"] = lambda plot, ax: plot.coefficient_path(model, ax)
    return Result(summary.text(), record, tables, figures, ["cv", "path"])


def _columns(frame: pd.DataFrame) -> Table:
    """With the index first, and each tuple of names as one text."""
    return {
        str(name): ["; ".join(map(str, cell)) if isinstance(cell, tuple) else cell for cell in cells]
        for name, cells in frame.reset_index().items()
    }


def _with_comparison(result: Result, options: Namespace, inputs: Inputs, model: Any) -> Result:
    given = {"n_rewired": options.rewirings, "scoring": options.scoring, "random_state": options.seed}
    settings = {name: value for name, value in given.items() if value is not None} | inputs.per_row
    y, folds = inputs.response.for_estimator(), _folds(options, inputs)
    found = compare_graph(model, inputs.X, y, cv=folds, n_jobs=options.jobs, **settings)

    # Predictions for single rows get a table of their own, and stay out of the model's file.
    out_of_fold: Table = {"row": inputs.rows}
    for name, values in found.predictions.items():
        responses = result.record["responses"] or result.record["labels"]
        several = zip(responses, values.T, strict=True) if values.ndim > 1 else ()
        out_of_fold |= {f"{name}:{response}": column for response, column in several} or {name: values}
    table = _columns(found.table())
    return replace(
        result,
        text=f"{result.text}\n\n{found!r}",
        record=result.record | {"comparison": table | {"fold_losses": found.losses.to_dict("list")}},
        tables=result.tables | {"comparison": table, "out_of_fold": out_of_fold},
        figures=result.figures | {"comparison": lambda plot, ax: plot.comparison(found, ax)},
    )
