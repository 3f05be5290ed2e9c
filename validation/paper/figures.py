"""Figures 1 to 4 of the paper, redrawn."""

from __future__ import annotations

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sglmg_cvx.datasets import paper_example
from validation.paper.protocol import UNIT

_BLUE, _ORANGE = "#0072B2", "#E69F00"


def draw_errors(errors: pd.DataFrame, file: Path) -> None:
    """Figure 1. `errors` has one row per split and one column per method."""
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.boxplot(errors, medianprops={"color": _BLUE, "linewidth": 2}, flierprops={"markersize": 4})
    positions = 1 + np.arange(errors.shape[1])
    axes.plot(positions, errors.mean(), "D", color=_ORANGE, markeredgecolor="black", label="mean", zorder=3)
    axes.set_xticks(positions, [method.replace(UNIT, ",\nunit weights") for method in errors])
    axes.set(ylabel="test MSE", ylim=(0, None), title=f"Figure 1. Breast cancer data, {len(errors)} splits")
    axes.legend(frameon=False, loc="lower right")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=100)


def draw_graphs(file: Path) -> None:
    """Figures 2 to 4, side by side."""
    figure = Figure(figsize=(11, 4), layout="constrained")
    for number, axes in enumerate(figure.subplots(1, 3), start=1):
        example = paper_example(number)
        colors = np.where(example.coef != 0, _ORANGE, "white")
        nx.draw(
            example.graph,
            _positions(number, example.graph),
            axes,
            node_size=35,
            node_color=colors,
            edgecolors="black",
            edge_color=_BLUE,
            linewidths=0.6,
            width=0.7,
        )
        axes.set_title(f"Figure {number + 1}. Example {number}, {example.graph.number_of_edges()} edges")
    figure.savefig(file, dpi=90)


def _positions(number: int, graph: nx.Graph) -> dict:
    if number == 1:
        pentagons = [nx.circular_layout(range(5 * k, 5 * k + 5), 2.2, (2 + 6 * k, 4)) for k in range(3)]
        grid = {15 + j: (j % 17, -1.5 * (j // 17)) for j in range(85)}
        return grid | pentagons[0] | pentagons[1] | pentagons[2]
    if number == 2:
        return {j: (9 - j % 10 if j // 10 % 2 else j % 10, -(j // 10)) for j in graph}
    return nx.kamada_kawai_layout(graph)
