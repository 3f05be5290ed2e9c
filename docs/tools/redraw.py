"""Rebuild what is derived from the pages: the lectures' output and notebooks, and the figures.

python docs/tools/redraw.py [PAGE ...]
"""

from __future__ import annotations

import io
import json
import re
import sys
from contextlib import redirect_stdout
from itertools import zip_longest
from pathlib import Path
from typing import Any

import networkx as nx
from matplotlib import pyplot
from matplotlib.figure import Figure
from PIL import Image

import sglmg_cvx as sg
from sglmg_cvx import plot

DOCS = Path(__file__).parent.parent
LECTURES = sorted(DOCS.glob("lecture-[0-9]-*.md"))
ILLUSTRATED = [DOCS / "getting-started.md", DOCS / "figures.md", DOCS / "slides.md"]
# A block of code, then perhaps what it prints, then perhaps the figure that it draws.
STEP = re.compile(
    r"```python\n(?P<code>.*?)```\n(?:\n```text\n(?P<output>.*?)```\n)?(?:\n!\[[^\]]*\]\((?P<file>[^)]*)\)\n)?",
    re.DOTALL,
)


def save(figure: Figure, file: Path) -> None:
    """As a PNG with a palette, which is about a third of the size."""
    image = io.BytesIO()
    figure.savefig(image, dpi=160, bbox_inches="tight", pad_inches=0.15)
    pyplot.close(figure)
    file.parent.mkdir(exist_ok=True)
    Image.open(image).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(file, optimize=True)


def run(page: str, folder: Path, namespace: dict[str, Any]) -> str:
    """Run the page's code and save its figures under `folder`. Returns the page with fresh output."""

    def refreshed(step: re.Match[str]) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            exec(step["code"], namespace)
        if step["file"]:
            save(pyplot.gcf(), folder / step["file"])
        if step["output"] is None:
            return step[0]
        return (
            page[step.start() : step.start("output")]
            + printed.getvalue()
            + page[step.end("output") : step.end()]
        )

    return STEP.sub(refreshed, page)


def notebook(page: str) -> dict[str, Any]:
    """The page's text and code as cells. Output and figures appear when the cells are run."""
    pieces = STEP.split(page)
    texts, codes, _, files = (pieces[k :: 1 + STEP.groups] for k in range(1 + STEP.groups))
    codes[0] += '\nplt.rcParams["figure.dpi"] = 150  # sharp enough to project\n'
    cells = []
    for text, code, file in zip_longest(texts, codes, files):
        if text.strip():
            # The notebooks lie one folder below the pages that they link to.
            cells.append(_cell("markdown", re.sub(r"\]\((?!https?:)", "](../", text)))
        if code:
            cells.append(_cell("code", code + "plt.show()" * bool(file), execution_count=None, outputs=[]))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}


def _cell(kind: str, text: str, **fields: Any) -> dict[str, Any]:
    return {"cell_type": kind, "metadata": {}, "source": text.strip().splitlines(keepends=True), **fields}


def notebook_file(lecture: Path) -> Path:
    return DOCS / "notebooks" / f"{lecture.stem}.ipynb"


def at_a_glance() -> Figure:
    """The graph, the cheapest split of one vector, and the unit ball."""
    graph = nx.path_graph(7)
    positions = [(0, 1), (0, 0), (1, 0), (1, 1), (1, 2), (2, 2), (2, 1)]
    norm, beta = sg.GraphNorm(graph), [-1, 2, 2, 1, 0, 0, 0]
    figure = pyplot.figure(figsize=(10.5, 4.2))
    plot.active_graph(norm, figure.add_axes((0, 0.1, 0.3, 0.65)), beta=beta, positions=positions)
    plot.decomposition(norm, figure.add_axes((0.37, 0.15, 0.26, 0.55)), beta=beta)
    plot.unit_ball(norm, figure.add_axes((0.62, 0.02, 0.4, 0.82), projection="3d"))
    titles = {
        0.15: "Each predictor j and its neighbours\nform a group N(j)",
        0.5: "The norm is the cheapest split of $\\beta$\ninto one part $W_j$ per group",
        0.83: "Its ball (here a slice) has creases,\nso fits select unions of groups",
    }
    for x, title in titles.items():
        figure.text(x, 0.78, title, ha="center", fontsize=11)
    figure.suptitle(
        r"$\|\beta\|_{G,d} = \min\ \Sigma_j\ d_j \|W_j\|_2$   over   $\Sigma_j\ W_j = \beta$,  "
        "with $W_j$ zero outside N(j)",
        fontsize=13,
    )
    return figure


def main() -> None:
    pyplot.switch_backend("agg")
    for source in [DOCS / Path(name).name for name in sys.argv[1:]] or [*LECTURES, *ILLUSTRATED]:
        page = run(source.read_text(encoding="utf-8"), DOCS, {})
        source.write_text(page, encoding="utf-8")
        if source in LECTURES:
            notebook_file(source).write_text(json.dumps(notebook(page), indent=1) + "\n", encoding="utf-8")
    save(at_a_glance(), DOCS / "figures" / "norm.png")


if __name__ == "__main__":
    main()
