"""The stored results, and the table that sets them beside the printed ones."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx import InputError
from validation.markdown import markdown
from validation.repetitions import Repetitions
from validation.slides import protocol

FORMAT = 1
STORED = Path(__file__).parents[1] / "results" / "slides.json"
# The columns TP_SSP and FP_SSP of the slides' table: means, with standard deviations.
PRINTED = {
    "1": {"TP": (4.00, 0.00), "FP": (24.24, 14.23)},
    "2": {"TP": (3.48, 0.61), "FP": (34.66, 17.10)},
    "3": {"TP": (3.93, 0.29), "FP": (19.25, 9.55)},
    "3-high-frequency": {"TP": (2.80, 0.78), "FP": (12.26, 7.61)},
    "4": {"TP": (10.63, 1.15), "FP": (19.49, 7.27)},
}
HEADER = ["example", "t", "l3", "TP printed", "TP here", "z", "FP printed", "FP here", "z", "at grid end"]


def collect(tasks: list[dict[str, Any]], done: Repetitions) -> dict[str, Any]:
    runs = pd.DataFrame(tasks).join(pd.DataFrame(done.results))
    variants = [
        {"example": example, "t": int(t), "l3": str(l3), **group[["TP", "FP", "at_grid_end"]].to_dict("list")}
        for (example, t, l3), group in runs.groupby(["example", "t", "l3"], sort=False)
    ]
    return {
        "format": FORMAT,
        "seed": protocol.SEED,
        "grid": protocol.GRID,
        "fits": int(runs["fits"].sum()),
        "worst_relative_gap": float(runs["gap"].max()),
        "cpu_seconds": round(done.cpu_seconds),
        "variants": variants,
    }


def load(file: Path) -> dict[str, Any]:
    results = json.loads(file.read_text())
    if results.get("format") != FORMAT:
        raise InputError(f"{file} must have format {FORMAT}; got {results.get('format')}. Run the study.")
    return results


def report(results: dict[str, Any]) -> str:
    """A Markdown table. z is the difference over its standard error, if the slides made 100 runs."""
    lines = []
    for variant in results["variants"]:
        example = variant["example"]
        cells = [example, str(variant["t"]) if example in protocol.EXAMPLES[2:] else "", variant["l3"]]
        for name, (printed, spread) in PRINTED[example].items():
            counts = np.array(variant[name])
            mean, deviation = counts.mean(), counts.std(ddof=1)
            error = np.sqrt(spread**2 / protocol.REPETITIONS + deviation**2 / len(counts))
            z = f"{(mean - printed) / error:+.1f}" if error else ""
            cells += [f"{printed:.2f} ({spread:.2f})", f"{mean:.2f} ({deviation:.2f})", z]
        lines.append([*cells, str(sum(variant["at_grid_end"]))])
    table = markdown(HEADER, lines)
    return (
        f"{table}\n\nAll {results['fits']:,} fits are certified, and the worst relative gap is "
        f"{results['worst_relative_gap']:.1e}. They took {results['cpu_seconds']:,} s of CPU."
    )
