"""`sglmg-cvx path`."""

from __future__ import annotations

from argparse import Namespace

from sglmg_cvx.cli.estimator import make_estimator
from sglmg_cvx.cli.inputs import load
from sglmg_cvx.cli.options import refuse_unused
from sglmg_cvx.cli.output import Result, coefficient_columns
from sglmg_cvx.cli.penalty import read_lams
from sglmg_cvx.files.stored.results import fit_record, problem_record, settings_record
from sglmg_cvx.learn.categories import find_levels
from sglmg_cvx.reports import listing


def run(options: Namespace, notes: list[str]) -> Result:
    if options.lam is not None:
        refuse_unused(options, ["n_lams", "min_ratio"], "without --lam")
    inputs = load(options, notes)
    model = make_estimator(options, inputs)
    alphas = options.n_lams or 50 if options.lam is None else read_lams(options.lam, inputs.source)
    path = model.path(
        inputs.X, inputs.response.for_estimator(), alphas, min_ratio=options.min_ratio, **inputs.per_row
    )
    problem, lams, table = path.solutions[0].problem, path.alphas, path.table()

    lines = [f"{'lam':>12} {'objective':>18} {'nonzero':>8} {'groups':>7} {'rel. gap':>9}  newly active"]
    before: tuple = ()
    for (lam, objective, nonzero, groups, gap), solution in zip(
        table.itertuples(), path.solutions, strict=True
    ):
        new = listing([name for name in solution.active_group_names if name not in before], 3)
        lines.append(f"{lam:12.6g} {objective:18.12g} {nonzero:8} {groups:7} {gap:9.1e}  {new}".rstrip())
        before = solution.active_group_names
    proved = f"Every fit is certified; the worst relative gap is {path.solutions.worst_relative_gap:.2g}."

    levels = find_levels(inputs.X)
    record = problem_record(problem, inputs.response.labels, inputs.response.names)
    record |= settings_record(model, "offset" in inputs.per_row, levels)
    fits = zip(path.solutions, lams, path.intercepts, path.coefs, strict=True)
    record["fits"] = [fit_record(*fit) for fit in fits]
    tables = {
        "coefficients": coefficient_columns(record, {f"s{k}": fit for k, fit in enumerate(record["fits"])}),
        "path": {"lam": lams, **table.to_dict("list")},
    }
    figures = {"path": lambda plot, ax: plot.coefficient_path(path, ax)}
    return Result("\n".join([repr(problem), "", *lines, "", proved]), record, tables, figures, ["path"])
