"""Time `enclose` beside one hand-written CVXPY fit, and count what it decides on the stress problems.

python -m validation.enclosures
"""

from __future__ import annotations

import argparse
import math
import time
import timeit
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

import sglmg_cvx as sg
from sglmg_cvx.datasets import paper_example
from validation.handwritten import handwritten_fit
from validation.stress.problems import random_case


def _seconds(call: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=repeats))


def time_examples() -> None:
    print(
        "example, lam / lambda_max, nonzeros, seconds for 50 digits, seconds for the hand-written fit, ratio"
    )
    for number in (1, 2, 3):
        example = paper_example(number, n=120)
        problem = sg.Problem(example.X, example.y, example.graph, "binomial")
        for ratio in (0.3, 0.03):
            solution = sg.solve(problem, ratio * problem.lambda_max)
            ours = _seconds(partial(sg.enclose, solution, 50))
            theirs = _seconds(partial(handwritten_fit, problem, solution.lam))
            count = np.count_nonzero(solution.coef)
            print(f"{number}, {ratio}, {count}, {ours:.3f}, {theirs:.3f}, {ours / theirs:.2f}")
    for digits in (200, 1000, 3000):
        print(f"the last, to {digits} digits: {_seconds(partial(sg.enclose, solution, digits), 1):.2f} s")


def _outcome(solution: sg.Solution) -> str:
    try:
        box = sg.enclose(solution)
    except sg.CertificationError:
        return "FAILED: not enclosed"
    low, high = box.objective_interval
    if high < solution.certificate.lower or low > solution.certificate.upper:
        return "FAILED: the objective contradicts the certificate"
    if box.digits < 30:
        return "FAILED: fewer than 30 digits"
    if box.unique:
        return (
            "unique, support proved" if (box.zero | box.nonzero).all() else "unique, support partly undecided"
        )
    data = solution.problem.data
    columns = data.with_intercept(np.flatnonzero([text == "nan" for text in box.coef]))
    columns = columns / np.maximum(np.abs(columns).max(axis=0), 1e-300)
    dependent = np.linalg.matrix_rank(columns) < columns.shape[1]
    return "undecided on dependent columns" if dependent else "FAILED: undecided on independent columns"


def count_outcomes(seeds: int) -> None:
    counts: Counter[str] = Counter()
    for seed in range(seeds):
        case = random_case(seed, most_rows=150, most_columns=60, awkward=False)
        try:
            top = case.problem.lambda_max
            solution = sg.solve(case.problem, case.ratio * (top if top < math.inf else 1), method="newton")
        except (sg.NoMinimizerError, sg.CertificationError):
            continue
        counts[outcome := _outcome(solution)] += 1
        if outcome.startswith("FAILED"):
            print(f"{outcome}: {case.name}")
    for outcome, count in counts.most_common():
        print(f"{count} of {counts.total()}: {outcome}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2000)
    parser.add_argument("--no-timing", action="store_true")
    arguments = parser.parse_args()
    if not arguments.no_timing:
        time_examples()
    count_outcomes(arguments.seeds)
