"""Time `enclose` beside one hand-written CVXPY fit.

python -m validation.enclosures
"""

from __future__ import annotations

import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np

import sglmg_cvx as sg
from sglmg_cvx.datasets import paper_example
from validation.handwritten import handwritten_fit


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


def time_coupled_rows() -> None:
    print("family, rows, nonzeros, seconds for 50 digits")
    for n in (120, 1200):
        example, rng = paper_example(1, n=n), np.random.default_rng(0)
        score = example.X[:, :15].mean(axis=1) + rng.standard_normal(n)
        responses = {
            "cox": np.column_stack([np.exp(-score), rng.random(n) < 0.7]),
            "multinomial": np.digitize(score, [-0.5, 0.5]),
        }
        for family, y in responses.items():
            problem = sg.Problem(example.X, y, example.graph, family)
            solution = sg.solve(problem, 0.3 * problem.lambda_max, method="newton")
            seconds = _seconds(partial(sg.enclose, solution, 50), 1)
            print(f"{family}, {n}, {np.count_nonzero(solution.coef)}, {seconds:.2f}")


if __name__ == "__main__":
    time_examples()
    time_coupled_rows()
