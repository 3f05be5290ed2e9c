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
from validation.benchmark.paths import OVERLAPPING
from validation.markdown import markdown

DOCS = Path(__file__).parent.parent.parent / "docs"
Rows = list[dict[str, Any]]
_LARGE = {
    "tall": ("logistic path, 100,000 x 20, banded", "adelie, default"),
    "sparse": ("20 lams, Gaussian, sparse 20,000 x 50,000 with 1.5 million entries", "adelie, 1e-9"),
    "sparse, many selected": (
        "50 lams, Gaussian, sparse 5,000 x 10,000 with 150,000 entries",
        "adelie, 1e-9",
    ),
    "sparse, logistic": ("20 lams, logistic, sparse 20,000 x 50,000", "adelie, 1e-9"),
    "elastic net": ("elastic net, 100 x 20,000, `alpha=1, l1_ratio=1e-3`", "scikit-learn, `tol=1e-10`"),
    "graph": ("`estimate_graph`, 71 x 4,088", "`numpy.corrcoef`"),
}
_GROWTH_SHOWN = (
    "solve",
    "solve_path",
    "solve_path, multinomial",
    "solve_path, Cox",
    "certify, a zero sum",
    "enclose, 50 digits",
    "audit, one lam",
    "GraphClassifierCV.fit, 5 folds",
    "SparseAdditiveRegressorCV, one l2",
    "HingeClassifier",
    "sglmg-cvx fit, after imports",
)


def _short(value: float) -> str:
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def _above(run: dict[str, Any]) -> str:
    """ ">" if a run that aimed at the gap did not reach it, so that its time is a lower bound."""
    return ">" if run.get("tol") and not (run["finished"] and run["gap"] <= TARGET_GAP) else ""


def _fastest(row: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    return min(row["tight"].items(), key=lambda item: item[1]["seconds"])


def _ratio(rows: Rows, runs: Rows) -> str:
    """The geometric mean of the peer's time over ours."""
    mean = geometric_mean(
        run["seconds"] / row["ours"]["seconds"] for row, run in zip(rows, runs, strict=True)
    )
    return f"**{max(map(_above, runs))}{_short(mean)}x**"


def _by_family(rows: Rows, label: Any, cell: Any) -> list[list[str]]:
    cells, families = {(label(row), row["family"]): cell(row) for row in rows}, _families(rows)
    return [[name, *(cells[name, family] for family in families)] for name in dict.fromkeys(map(label, rows))]


def _families(rows: Rows) -> list[str]:
    return list(dict.fromkeys(row["family"] for row in rows))


def _paths(rows: Rows) -> str:
    def cell(row: dict[str, Any]) -> str:
        name, run = _fastest(row)
        times = f"{_short(row['ours']['seconds'])} / {_above(run)}{_short(run['seconds'])}"
        return f"{times} {name}: {_ratio([row], [run])}"

    lines = _by_family(rows, lambda row: f"{row['graph']}, {row['n']} x {row['p']}", cell)
    chosen = [[x for x in rows if x["family"] == f and x["graph"] in OVERLAPPING] for f in _families(rows)]
    means = (_ratio(some, [_fastest(row)[1] for row in some]) for some in chosen)
    lines.insert(len(chosen[0]), ["geometric mean of these", *means])
    return markdown(["graph, n x p", *_families(rows)], lines)


def _defaults(rows: Rows) -> str:
    lines = []
    for family in _families(rows):
        chosen = [row for row in rows if row["family"] == family and row["graph"] in OVERLAPPING]
        runs = [row["default"] for row in chosen]
        ratios = [row["default"]["seconds"] / row["ours"]["seconds"] for row in chosen]
        gaps = (f"{median(row[side]['gap'] for row in chosen):.0e}" for side in ("default", "ours"))
        lines.append(
            [family, _ratio(chosen, runs), f"{_short(min(ratios))}x to {_short(max(ratios))}x", *gaps]
        )
    return markdown(["family", "adelie's time over ours", "range", "its median gap", "our median gap"], lines)


def _large(rows: Rows) -> str:
    lines = []
    for row in rows:
        (work, peer), ours, theirs = _LARGE[row["name"]], row["ours"], row["peer"]
        work += f", down to {row['nonzero']:,} coefficients" if row["name"].startswith("sparse") else ""
        against = f"{_above(theirs)}{_short(theirs['seconds'])} {peer}"
        lines.append(
            [work, _short(ours["seconds"]), f"{ours['megabytes']:.0f}", against, _ratio([row], [theirs])]
        )
    return markdown(["work", "our seconds", "our peak MB", "against", "its time over ours"], lines)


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


def _growth(rows: Rows) -> str:
    def cell(measured: dict[str, float]) -> str:
        return f"{_short(measured['seconds'])} ({measured['megabytes']:.0f})" if measured else ""

    sizes = {row["name"]: row["sizes"] for row in rows}
    shown = [name for name in _GROWTH_SHOWN if name in sizes]
    return markdown(["call", *SIZES], ([name, *map(cell, sizes[name].values())] for name in shown))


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
    "paths": (["paths"], _paths),
    "coupled": (["coupled"], _paths),
    "defaults": (["paths", "coupled"], _defaults),
    "large": (["large"], _large),
    "single": (["single"], _single),
    "real": (["real"], _real),
    "audit": (["audit"], _audit),
    "growth": (["growth"], _growth),
}


def tables(results: dict[str, Rows]) -> dict[str, str]:
    rows = {
        name: [row for part in parts for row in results.get(part, [])] for name, (parts, _) in _TABLES.items()
    }
    return {name: make(rows[name]) for name, (_, make) in _TABLES.items() if rows[name]}


def write_page(results: dict[str, Rows]) -> None:
    page = DOCS / "speed.md"
    text = page.read_text()
    for name, table in tables(results).items():
        text = re.sub(f"(<!-- {name} -->).*?(<!-- end -->)", f"\\1\n{table}\n\\2", text, flags=re.DOTALL)
    page.write_text(text)
    if "accuracy" in results:
        _draw_accuracy(results["accuracy"])
