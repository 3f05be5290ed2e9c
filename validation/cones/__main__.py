"""python -m validation.cones [--count 500] [--tol 1e-7] [--data FOLDER] [--speed]

Every other model is on the real data of FOLDER, unscaled, if that is given (see validation/stress/real.py).
It fails if a bound is contradicted, or if under 98% of the models are proved.
"""

from __future__ import annotations

import argparse
import sys
import time
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import cvxpy as cp
import mpmath as mp
import numpy as np

import sglmg_cvx as sg
from validation.benchmark.inputs import FAMILIES, arguments, median_seconds
from validation.cones import exact
from validation.cones.changes import CHANGES, Base, changed
from validation.stress.real import real_arguments

_MOST_COLUMNS = 1_500  # wider data sets take minutes for each model


def simulated(rng):
    """The paper's examples. Half of them get columns in other units, and a response in other units."""
    graph, family = rng.choice(["banded", "random", "cliques", "no edges"]), rng.choice(FAMILIES)
    n, p = int(rng.choice([30, 60, 120])), int(rng.choice([20, 50, 100]))
    given = arguments(str(graph), n, p, str(family), int(rng.integers(10**6)))
    if rng.random() < 0.5:
        given["X"] = (given["X"] + rng.normal(0, 3, p)) * 10 ** rng.uniform(-2, 2, p)
        given["y"] = given["y"] * 10 ** rng.uniform(-6, 6) if family == "gaussian" else given["y"]
    return f"{graph} {n} x {p}", sg.Problem(**given)


def real_problems(folder):
    with warnings.catch_warnings(action="ignore"):  # of names that X lacks
        problems = [
            (name, sg.Problem(**given, family=family)) for name, family, given in real_arguments(folder)
        ]
    return [(name, problem) for name, problem in problems if problem.X.shape[1] <= _MOST_COLUMNS]


def draw(seed, real):
    """A label, a CVXPY problem, and an interval that is known to hold its optimum, or None."""
    rng = np.random.default_rng(seed)
    source, problem = real[rng.integers(len(real))] if real and seed % 2 else simulated(rng)
    if rng.random() < 0.2:
        make = exact.MODELS[rng.integers(len(exact.MODELS))]
        X = np.asarray(problem.X)[:, rng.permutation(problem.X.shape[1])]
        model, optimum = make(X, np.asarray(problem.y, dtype=float), rng)
        return f"{make.__name__}, {source}", model, (optimum, optimum)
    name, lam = str(rng.choice(list(CHANGES))), problem.lambda_max * 10 ** rng.uniform(-2, -0.3)
    known = sg.solve(problem, lam).certificate if name == "unchanged" else None
    label = f"{name}, {source}, {problem.family}"
    return label, changed(Base(problem, lam, rng), name), known and (known.lower, known.upper)


def study(seeds, tol, real):
    counts = Counter()
    for seed in seeds:
        label, model, known = draw(seed, real)
        start = time.process_time()
        try:
            proved, verdict = sg.certify(model, tol), "proved"
        except sg.CertificationError as error:
            proved, verdict = error.solution, "not proved"
            print(f"seed {seed}: {label}: {error}", flush=True)
        counts["seconds"] += time.process_time() - start
        if known:
            counts["with a known optimum"] += 1
            if proved.lower > known[1] or proved.upper < known[0]:
                verdict = "contradicted"
                print(f"seed {seed}: {label}: the optimum is {known}, against\n{proved}", flush=True)
        counts[verdict] += 1
    return counts


def speed():
    """Each change at 120 x 100, against a plain solve of a fresh copy, so that both compile it."""
    for graph, family in [("random", family) for family in FAMILIES] + [("no edges", "gaussian")]:
        problem, ratios = sg.Problem(**arguments(graph, 120, 100, family, 1)), {}
        for name in CHANGES:
            model = changed(Base(problem, 0.1 * problem.lambda_max, np.random.default_rng(0)), name)
            plain = median_seconds(lambda x=model: cp.Problem(x.objective, x.constraints).solve(cp.CLARABEL))
            ratios[name] = median_seconds(partial(sg.certify, model)) / plain
        worst, median = max(ratios, key=ratios.get), np.median(list(ratios.values()))
        print(f"{graph}, {family}: median {median:.1f}x, worst {ratios[worst]:.1f}x ({worst})")


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--tol", type=float, default=1e-7)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--speed", action="store_true", help="time certify instead")
    options = parser.parse_args(argv)
    if options.speed:
        return speed()
    seeds = range(options.first, options.first + options.count)
    with mp.workdps(60):
        counts = study(seeds, options.tol, real_problems(options.data) if options.data else [])
    print(
        f"{options.count} models:", ", ".join(f"{count:.0f} {name}" for name, count in sorted(counts.items()))
    )
    return int(counts["contradicted"] > 0 or counts["proved"] < 0.98 * options.count)


if __name__ == "__main__":
    sys.exit(main())
