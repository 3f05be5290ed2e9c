"""The estimators, graph estimation, the readers and the command line, on a random graph."""

from __future__ import annotations

import io
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import cache, partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import sglmg_cvx as sg
from sglmg_cvx.cli.main import main
from sglmg_cvx.datasets import PaperExample, paper_example

SIZES = {
    "usual": (200, 100, 4),
    "10x n": (2000, 100, 4),
    "10x p": (200, 1000, 4),
    "10x group": (200, 100, 49),
}
Call = Callable[[], object]


@cache
def _example(size: str) -> PaperExample:
    n, p, degree = SIZES[size]
    return paper_example(3, n, p, signal=1.0, mean_degree=degree, seed=21, graph_seed=21)


@cache
def _scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory()


@cache
def _files(size: str) -> tuple[str, str]:
    example = _example(size)
    data, edges = (str(Path(_scratch().name, f"{size} {name}.csv")) for name in ("data", "edges"))
    pd.DataFrame(example.X).add_prefix("g").assign(y=example.y).to_csv(data)
    nx.to_pandas_edgelist(example.graph)[["source", "target"]].map("g{}".format).to_csv(edges, index=False)
    return data, edges


def _estimator(kind: type, size: str, **settings: object) -> Call:
    example = _example(size)
    return lambda: kind(example.graph, standardize=True, **settings).fit(example.X, example.y).summary()


def _with_response(kind: type, size: str) -> Call:
    """Three classes, or censored times, from the example's linear predictor."""
    example, rng = _example(size), np.random.default_rng(21)
    eta = example.X @ example.coef
    times = rng.exponential(np.exp(-eta / 2))
    y = np.column_stack([np.minimum(times, 2), times < 2])
    if kind is sg.GraphClassifierCV:
        y = np.digitize(eta + rng.logistic(size=len(eta)), [-1, 1])
    return lambda: kind(example.graph).fit(example.X, y).summary()


def _refitting(tool: Callable, size: str) -> Call:
    example = _example(size)
    return partial(tool, sg.GraphClassifier(example.graph, alpha=0.05), example.X, example.y, random_state=0)


def _graph(size: str, alpha: float | None) -> Call | None:
    return None if size == "10x group" else partial(sg.estimate_graph, _example(size).X, alpha)


def _run(*arguments: str) -> None:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        status = main(arguments)
    assert status == 0, errors.getvalue()


def _command(name: str, options: list[str], size: str) -> Call:
    data, edges = _files(size)
    return partial(_run, name, data, "--response=y", "--graph", edges, "--family=binomial", *options)


def _audit(size: str) -> Call:
    folder = Path(_scratch().name, f"{size} path")
    _command("path", ["--n-lams=10", "--min-ratio=0.05", f"--out={folder}"], size)()
    return _command("audit", [f"--coef={folder}/coefficients.csv", f"--lam={folder}/path.csv:lam"], size)


def _export() -> None:
    with tempfile.TemporaryDirectory() as folder:
        _run("export", folder)


def _help() -> None:
    # In a new interpreter, since starting up is all that --help does.
    subprocess.run([sys.executable, "-m", "sglmg_cvx", "--help"], capture_output=True, check=True)


def _of_one_size(call: Call) -> Callable[[str], Call | None]:
    return lambda size: call if size == "usual" else None


CASES: dict[str, Callable[[str], Call | None]] = {
    "GraphClassifier.fit": partial(_estimator, sg.GraphClassifier, alpha=0.05),
    "GraphClassifierCV.fit, 5 folds": partial(_estimator, sg.GraphClassifierCV),
    "GraphClassifierCV.fit, 3 classes": partial(_with_response, sg.GraphClassifierCV),
    "GraphSurvivalCV.fit": lambda size: _with_response(sg.GraphSurvivalCV, size),
    "compare_graph at one alpha": lambda size: _refitting(sg.compare_graph, size),
    "selection_frequencies, 100 resamples": partial(_refitting, sg.selection_frequencies),
    "estimate_graph, default": partial(_graph, alpha=None),
    "estimate_graph, alpha 0.4": partial(_graph, alpha=0.4),
    "read_table": lambda size: None if size == "10x group" else partial(sg.read_table, _files(size)[0]),
    "sglmg-cvx fit, after imports": partial(_command, "fit", ["--lam=0.05"]),
    "sglmg-cvx path, after imports": partial(_command, "path", []),
    "sglmg-cvx audit of 10 fits, after imports": _audit,
    "sglmg-cvx export, after imports": _of_one_size(_export),
    "sglmg-cvx demo, after imports": _of_one_size(partial(_run, "demo")),
    "sglmg-cvx --help, start-up included": _of_one_size(_help),
}
