"""Time a tuned fit of Example 2 against hand-written CVXPY models on a sample of the same grid.

The hand-written side gets its spline design for free, already reduced to a group lasso, and Clarabel's
default tolerance. The tuned fit also builds the basis, scores the validation rows and proves every fit.
"""

from __future__ import annotations

import argparse
import time

import cvxpy as cp
import numpy as np
from threadpoolctl import threadpool_limits

import sglmg_cvx as sg
from validation.slides import protocol


def handwritten_objective(design: sg.Problem, l1: float) -> float:
    intercept, theta = cp.Variable(), cp.Variable(design.X.shape[1])
    error = cp.sum_squares(design.y - intercept - design.X @ theta) / len(design.y)
    penalty = cp.sum([cp.norm(theta[group[0] : group[-1] + 1]) for group in design.groups])
    return cp.Problem(cp.Minimize(error + l1 * penalty)).solve(solver=cp.CLARABEL)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m validation.slides.speed", description=__doc__)
    parser.add_argument("--example", choices=protocol.EXAMPLES, default="2")
    example = parser.parse_args().example

    protocol.tuned_fit("4", 1, 0, 0)  # loads the libraries
    start = time.process_time()
    training, tuned = protocol.tuned_fit(example, 1, 0, 0)
    ours = time.process_time() - start

    # One point for each l2, spread evenly over the values of l1.
    seconds, (count, columns) = [], tuned.l1s_.shape
    for k, step in enumerate((np.arange(columns) + 0.5) * count / columns):
        l1, l2 = tuned.l1s_[int(step), k], tuned.l2s_[k]
        fit = sg.SparseAdditiveRegressor(l1, l2).fit(training.X, training.y)
        start = time.process_time()
        difference = handwritten_objective(fit.problem_, l1) / fit.objective_ - 1
        seconds.append(time.process_time() - start)
        print(
            f"l1 = {l1:.3f}, l2 = {l2:.0e}: CVXPY {seconds[-1]:.1f} s, objectives differ by {difference:.0e}"
        )
    theirs = np.mean(seconds) * tuned.l1s_.size
    print(f"Tuned fit: {ours:.2f} s of CPU. CVXPY, estimated for {tuned.l1s_.size} fits: {theirs:.0f} s.")
    print(f"Ratio: {theirs / ours:.0f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
