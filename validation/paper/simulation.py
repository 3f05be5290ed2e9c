"""One repetition of section 5: every method on one draw of one example."""

from __future__ import annotations

import numpy as np

import sglmg_cvx as sg
from sglmg_cvx import datasets
from validation.paper import protocol
from validation.paper.methods import tune_all


def tasks(repetitions: int) -> list[dict]:
    return [
        {"example": example, "case": case, "repetition": repetition}
        for repetition in range(repetitions)
        for example in (1, 2, 3)
        for case in protocol.CASES
    ]


def run(example: int, case: str, repetition: int) -> list[dict]:
    """One row per signal and method. The two signals share X, and so the estimated graph."""
    n = protocol.CASES[case]
    seed = [protocol.SEED, example, n, repetition]
    signals = {"weak": None} if example == 3 else {"weak": None, "strong": protocol.STRONG_SIGNAL}
    draws = {
        name: datasets.paper_example(example, 2 * n + protocol.TEST_ROWS, signal=signal, seed=seed)
        for name, signal in signals.items()
    }
    train, validation, test = np.split(np.arange(2 * n + protocol.TEST_ROWS), [n, 2 * n])
    estimated = sg.estimate_graph(draws["weak"].X[train], criterion=protocol.GRAPH_CRITERION, progress=False)

    rows = []
    for signal, draw in draws.items():
        graphs = {protocol.TRUE_GRAPH: draw.graph, protocol.ESTIMATED_GRAPH: estimated}
        fits = tune_all(draw.X[: 2 * n], draw.y[: 2 * n], graphs, [(train, validation)])
        setting = {"example": example, "case": case, "signal": signal, "repetition": repetition}

        setting["true_edges"] = sum(estimated.has_edge(*edge) for edge in draw.graph.edges)
        setting["false_edges"] = estimated.number_of_edges() - setting["true_edges"]
        rows += [
            {**setting, "method": method, **_measures(fit.coef, draw, draw.X[test]), **fit.record}
            for method, fit in fits.items()
        ]
    return rows


def _measures(coef: np.ndarray, truth: datasets.PaperExample, X_test: np.ndarray) -> dict[str, float]:
    return {
        "l2": datasets.l2_distance(coef, truth.coef),
        "PE": datasets.prediction_error(coef, truth.coef, X_test),
        "FPR": datasets.false_positive_rate(coef, truth.coef),
        "FNR": datasets.false_negative_rate(coef, truth.coef),
        "NMR": datasets.nonzero_match_ratio(coef, truth.coef, truth.graph),
        "ZMR": datasets.zero_match_ratio(coef, truth.coef, truth.graph),
    }
