"""`sglmg-cvx audit`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict

import numpy as np

from sglmg_cvx.checks.audit.verdict import audit
from sglmg_cvx.cli.inputs import Inputs, load, read_lams
from sglmg_cvx.cli.output import Result
from sglmg_cvx.errors import InputError
from sglmg_cvx.files.coefficients import Candidates, read_coefficients
from sglmg_cvx.files.results import problem_record
from sglmg_cvx.learn.categories import find_levels
from sglmg_cvx.reports import listing
from sglmg_cvx.solver.problem import Problem


def run(options: Namespace, notes: list[str]) -> Result:
    inputs = load(options, notes)
    problem = _problem(options, inputs)
    source = inputs.source.sibling(options.coef)
    answers = read_coefficients(source, list(inputs.X.columns), problem.groups, problem.intercept)
    lams = _lams(options, inputs, answers)
    coef, latent = (None, answers.values) if answers.latent else (answers.values, None)
    found = audit(problem, lams, coef, answers.intercepts, latent=latent, tol=options.tol)

    table, diagnosis = found.table(), found.diagnosis
    record = problem_record(problem, inputs.labels) | {
        "passed": found.passed,
        "verdict": found.verdict,
        "tol": options.tol,
        "latent": answers.latent,
        "diagnosis": diagnosis and asdict(diagnosis),
        "audits": table.to_dict("records"),
    }
    text = f"{problem!r}\n{found if len(found) > 1 else found[0]!r}\n{'PASS' if found.passed else 'FAIL'}"
    tables = {"audit": {name: np.asarray(table[name]) for name in table}}
    return Result(text, record, tables, [lambda plot, ax: plot.audit_path(found, ax)], found.passed)


def _problem(options: Namespace, inputs: Inputs) -> Problem:
    X, penalty, levels = inputs.X, dict(inputs.penalty), find_levels(inputs.X)
    if levels:
        raise InputError(
            f"solvers code categories such as {listing(list(levels))} in different ways. Give the matrix "
            "that the solver was given, such as R's model.matrix."
        )
    if options.graph == "estimate":
        from sglmg_cvx.learn.graph.estimate_graph import estimate_graph

        weights = inputs.per_row.get("sample_weight")
        penalty["graph"] = estimate_graph(X, sample_weight=weights, **inputs.graph_params)
    settings = {"family": inputs.family, "intercept": not options.no_intercept, "ridge": options.ridge}
    return Problem(X, inputs.y, **penalty, **inputs.per_row, **settings)


def _lams(options: Namespace, inputs: Inputs, answers: Candidates) -> np.ndarray:
    lams = answers.lams if options.lam is None else read_lams(options.lam, inputs.source)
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
