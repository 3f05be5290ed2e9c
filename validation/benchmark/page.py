"""The tables and the figure of docs/speed.md. Each table stands between two comments that name it."""

from __future__ import annotations

import re
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from matplotlib.figure import Figure

from sglmg_cvx.plot.style import COLORS
from validation.benchmark.growth import SIZES
from validation.benchmark.inputs import FAMILIES
from validation.benchmark.ladder import TARGET_GAP
from validation.markdown import markdown

DOCS = Path(__file__).parent.parent.parent / "docs"
Rows = list[dict[str, Any]]
_OVERLAPPING = ("banded", "random")


def _short(value: float) -> str:
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def _fastest(row: dict[str, Any]) -> tuple[str, float, bool]:
    """The peer, its time, and whether it reached the gap. If not, the time is a lower bound."""
    name, run = min(((name, x["tight"]) for name, x in row["peers"].items()), key=lambda x: x[1]["seconds"])
    return name, run["seconds"], run["gap"] <= TARGET_GAP


def _ratio(row: dict[str, Any]) -> float:
    return _fastest(row)[1] / row["ours"]["seconds"]


def _by_family(rows: Rows, label: Any, cell: Any) -> list[list[str]]:
    cells = {(label(row), row["family"]): cell(row) for row in rows}
    return [[name, *(cells[name, family] for family in FAMILIES)] for name in dict.fromkeys(map(label, rows))]


def _paths(rows: Rows) -> str:
    def cell(row: dict[str, Any]) -> str:
        name, seconds, reached = _fastest(row)
        above, ours = "" if reached else ">", _short(row["ours"]["seconds"])
        return f"{ours} / {above}{_short(seconds)} {name}: **{above}{_short(_ratio(row))}x**"

    lines = _by_family(rows, lambda row: f"{row['graph']}, {row['n']} x {row['p']}", cell)
    ratios = [[_ratio(x) for x in rows if x["family"] == f and x["graph"] in _OVERLAPPING] for f in FAMILIES]
    lines.insert(
        len(ratios[0]), ["geometric mean of these", *(f"**{geometric_mean(x):.0f}x**" for x in ratios)]
    )
    return markdown(["graph, n x p", *FAMILIES], lines)


def _defaults(rows: Rows) -> str:
    lines = []
    for family in FAMILIES:
        chosen = [row for row in rows if row["family"] == family and row["graph"] in _OVERLAPPING]
        solvers = {name: [row["peers"][name]["default"] for row in chosen] for name in chosen[0]["peers"]}
        for name, runs in ({"sglmg_cvx": [row["ours"] for row in chosen]} | solvers).items():
            times, gaps = [run["seconds"] for run in runs], [run["gap"] for run in runs]
            spread = f"{_short(median(times))} ({_short(min(times))} to {_short(max(times))})"
            lines.append([family, name, spread, f"{median(gaps):.0e}", f"{max(gaps):.0e}"])
    return markdown(["family", "solver", "seconds: median (range)", "median gap", "worst gap"], lines)


def _against_handwritten(row: dict[str, Any]) -> str:
    ours, theirs = row["ours"], row["handwritten"]
    return f"{_short(ours)} / {_short(theirs)}: **{_short(theirs / ours)}x**"


def _single(rows: Rows) -> str:
    return markdown(["n x p", *FAMILIES], _by_family(rows, lambda row: row["name"], _against_handwritten))


def _real(rows: Rows) -> str:
    lines = ([row["name"], _against_handwritten(row), f"{row['megabytes']:.0f}"] for row in rows)
    return markdown(["data", "binomial", "our peak MB"], lines)


def _audit(rows: Rows) -> str:
    def cell(row: dict[str, Any]) -> str:
        return " / ".join(f"{row[kind] / row['solve_path']:.1f}x" for kind in ("right", "wrong"))

    return markdown(["n x p", *FAMILIES], _by_family(rows, lambda row: row["name"], cell))


def _threads(rows: Rows) -> str:
    lines = ([f"`{row['name']}`", _short(row["one"]), _short(row["default"])] for row in rows)
    return markdown(["call", "one thread", "default threads"], lines)


def _growth(rows: Rows) -> str:
    def cell(measured: dict[str, float]) -> str:
        return f"{_short(measured['seconds'])} ({measured['megabytes']:.0f})" if measured else ""

    return markdown(["call", *SIZES], ([row["name"], *map(cell, row["sizes"].values())] for row in rows))


def _draw_accuracy(rows: Rows) -> None:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    ax = figure.subplots()
    for solver, color, marker in zip(dict.fromkeys(x["solver"] for x in rows), COLORS, "*os", strict=False):
        seconds, gaps = zip(*((x["seconds"], x["gap"]) for x in rows if x["solver"] == solver), strict=True)
        ax.loglog(
            seconds, gaps, marker=marker, markersize=13 if marker == "*" else 5, color=color, label=solver
        )
    ax.axhline(TARGET_GAP, color="grey", linestyle=":")
    ax.set(xlabel="seconds for the path", ylabel="worst duality gap")
    ax.legend(frameon=False)
    figure.savefig(DOCS / "figures" / "accuracy.png", dpi=110)


_TABLES = {
    "paths": ("paths", _paths),
    "defaults": ("paths", _defaults),
    "single": ("single", _single),
    "real": ("real", _real),
    "audit": ("audit", _audit),
    "threads": ("threads", _threads),
    "growth": ("growth", _growth),
}


def tables(results: dict[str, Rows]) -> dict[str, str]:
    return {name: make(results[part]) for name, (part, make) in _TABLES.items() if part in results}


def write_page(results: dict[str, Rows]) -> None:
    page = DOCS / "speed.md"
    text = page.read_text()
    for name, table in tables(results).items():
        text = re.sub(f"(<!-- {name} -->).*?(<!-- end -->)", f"\\1\n{table}\n\\2", text, flags=re.DOTALL)
    page.write_text(text)
    if "accuracy" in results:
        _draw_accuracy(results["accuracy"])
