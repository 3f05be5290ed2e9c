"""`sglmg-cvx audit`."""

from __future__ import annotations

import json
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from sglmg_cvx.checks.audit.verdict import audit
from sglmg_cvx.cli.inputs import Inputs, data_source, load
from sglmg_cvx.cli.options import build_parser
from sglmg_cvx.cli.output import Result
from sglmg_cvx.cli.penalty import graph_params, per_column, read_lams
from sglmg_cvx.errors import InputError
from sglmg_cvx.files.coefficients import Candidates, read_answers
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.stored.results import problem_record
from sglmg_cvx.reports import listing
from sglmg_cvx.solver.problem import Problem

# The options that do not describe the problem.
ABOUT_THE_ANSWER = ("coef", "lam", "tol", "decimal", "encoding", "json", "out", "plot")


def run(options: Namespace, notes: list[str]) -> Result:
    source = data_source(options, notes)
    is_export = source.path.is_dir() or source.suffix == ".json"
    if is_export:
        problem, own_lams = _exported_problem(options)
        columns, labels, responses = list(map(str, problem.feature_names)), None, None
    else:
        inputs, own_lams = load(options, notes), ()
        problem = _problem(options, inputs)
        columns, labels, responses = inputs.columns, inputs.response.labels, inputs.response.names
    answers = _answers(source.sibling(options.coef), problem, columns, responses)
    lams = _lams(options, source, answers, own_lams)
    settings = {"tol": options.tol, "l1_ratio": options.l1_ratio, "standardize": options.standardize}
    found = audit(problem, lams, **answers.keywords(), **settings)

    table, diagnosis = found.table(), found.diagnosis
    record = problem_record(problem, labels, responses) | settings
    record |= {
        "passed": found.passed,
        "verdict": found.verdict,
        "latent": answers.latent,
        "diagnosis": diagnosis and asdict(diagnosis),
        "audits": table.to_dict("records"),
    }
    text = f"{problem!r}\n{found if len(found) > 1 else found[0]!r}\n{'PASS' if found.passed else 'FAIL'}"
    figures = {"audit": lambda plot, ax: plot.audit_path(found, ax)}
    return Result(text, record, {"audit": table.to_dict("list")}, figures, ["audit"], found.passed)


def _exported_problem(options: Namespace) -> tuple[Problem, tuple[float, ...]]:
    from sglmg_cvx.datasets import read_reference_problems

    defaults = vars(build_parser().parse_args(["audit", "--coef", "-", "--", options.data]))
    if given := [
        x for x, value in vars(options).items() if x not in ABOUT_THE_ANSWER and value != defaults[x]
    ]:
        raise InputError(
            f"--{given[0].replace('_', '-')} does not apply: {options.data} states the whole problem."
        )
    first, *others = read_reference_problems(options.data)
    if others:
        raise InputError(
            f"{options.data} holds several problems. Name one problem's folder, or use sglmg-cvx score."
        )
    return first.problem, first.lams


def _problem(options: Namespace, inputs: Inputs) -> Problem:
    X, penalty = inputs.X, dict(inputs.penalty)
    if categories := list(X.select_dtypes("category")) if hasattr(X, "columns") else []:
        raise InputError(
            f"solvers code categories such as {listing(categories)} in different ways. Give the matrix "
            "that the solver was given, such as R's model.matrix."
        )
    if options.graph == "estimate":
        from sglmg_cvx.learn.graph.estimate_graph import estimate_graph

        weights = inputs.per_row.get("sample_weight")
        penalty["graph"] = estimate_graph(X, sample_weight=weights, **graph_params(options))
    ridge = per_column(options.ridge, "--ridge", inputs.source, inputs.columns)
    settings = {"family": inputs.family, "intercept": not options.no_intercept, "ridge": ridge}
    return Problem(X, inputs.response.y, **penalty, **inputs.per_row, **settings)


def _answers(source: Source, problem: Problem, columns: list[str], responses: list[str] | None) -> Candidates:
    """The optimum.csv of an export has no intercept, which stands in the problem.json beside it."""
    beside = source.sibling(Path(source.path).with_name("problem.json"))
    if source.path.name != "optimum.csv" or not beside.path.exists():
        return read_answers(source, problem, columns, responses)
    with beside.reading("an exported problem"), beside.open() as file:
        intercepts = np.array([json.load(file)["optimum"]["intercept"]], dtype=float)
    return replace(
        read_answers(replace(source, notes=[]), problem, columns, responses), intercepts=intercepts
    )


def _lams(options: Namespace, source: Source, answers: Candidates, own: tuple[float, ...]) -> np.ndarray:
    """From the option, or else the answers' file, or else the exported problem."""
    lams = answers.lams if options.lam is None else read_lams(options.lam, source)
    if lams is None and own:
        lams = np.array(own[-1:] if len(answers.values) == 1 else own)
    if lams is None:
        raise InputError(
            f"--lam is required, since {options.coef} has no row 'lambda'. Give the numbers, or a file such "
            "as R's write.csv(fit$lambda)."
        )
    if len(lams) != len(answers.values):
        raise InputError(
            f"--lam needs one value for each of the {len(answers.values)} fits in {options.coef}; "
            f"got {len(lams)}."
        )
    return lams
