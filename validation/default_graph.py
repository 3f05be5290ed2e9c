"""What the default estimated graph costs on the paper's examples, against the graph that plain BIC chooses.

python -m validation.default_graph [--repetitions 100]
"""

from __future__ import annotations

import argparse
import warnings

import numpy as np
import pandas as pd

import sglmg_cvx as sg
from sglmg_cvx import datasets
from validation.paper import protocol

SEED = 2027


def repetition(example: int, n: int, number: int) -> list[dict]:
    """Each graph's logistic fit to n rows, tuned on n more, as in the paper's study."""
    signals = {"weak": None} if example == 3 else {"weak": None, "strong": protocol.STRONG_SIGNAL}
    size, seed, rows = 2 * n + protocol.TEST_ROWS, [SEED, example, n, number], []
    draws = {name: datasets.paper_example(example, size, signal=x, seed=seed) for name, x in signals.items()}
    X, split = draws["weak"].X, np.split(np.arange(2 * n), 2)
    for name, criterion in {"default": None, "bic": "bic"}.items():
        graph = sg.estimate_graph(X[:n], criterion=criterion, progress=False)
        for signal, draw in draws.items():
            model = sg.GraphClassifierCV(graph, min_ratio=protocol.GRID_END, cv=[split], refit=False)
            coef = model.fit(X[: 2 * n], draw.y[: 2 * n]).coef_
            errors = {
                "l2": datasets.l2_distance(coef, draw.coef),
                "PE": datasets.prediction_error(coef, draw.coef, X[2 * n :]),
            }
            rows.append({"example": example, "signal": signal, "n": n, "graph": name, **errors})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repetitions", type=int, default=100)
    numbers = range(parser.parse_args().repetitions)
    warnings.simplefilter("ignore", sg.GridEndWarning)
    cases = [(example, n, k) for example in (1, 2, 3) for n in protocol.CASES.values() for k in numbers]
    results = pd.DataFrame([row for case in cases for row in repetition(*case)])
    means = results.groupby(["graph", "example", "signal", "n"]).mean()
    ratios = means.loc["default"] / means.loc["bic"]
    print("Mean error with the default graph, over that with plain BIC's:", ratios.round(3), sep="\n")
    paired = results.set_index(["graph", "example", "signal", "n"])
    differences = paired.loc["default"] - paired.loc["bic"].to_numpy()
    errors = differences.groupby(level=[0, 1, 2]).sem() / means.loc["bic"]
    print("Its standard error:", errors.round(3), sep="\n")
    print("Geometric means:", np.exp(np.log(ratios).mean()).round(3).to_dict())


if __name__ == "__main__":
    main()
