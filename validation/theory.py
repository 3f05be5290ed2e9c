"""Theorems 5 and 6 by simulation, on the paper's Example 1, where (A4) holds.

    python -m validation.theory

It writes validation/results/theory.json and docs/figures/theory.png, and prints the tables of docs/theory.md.
"""

from __future__ import annotations

import argparse
import json
import math
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats
from scipy.special import expit

import sglmg_cvx as sg
from sglmg_cvx.datasets import paper_example
from sglmg_cvx.plot.style import INK, axes_or_new, line_style
from validation.repetitions import run_repetitions

FORMAT = 1
ROOT = Path(__file__).parent.parent
DESIGNS = {"signs": "independent signs", "example": "Example 1"}
NOISE = {"gaussian": 1.0, "binomial": 0.5}  # the largest standard deviation of a response
GRID = list(product((250, 500, 1000, 2000, 4000), (20, 80, 320, 1280)))
TALL = [(16_000, 20), (64_000, 20)]
LIMIT_ROWS, LIMIT_COLUMNS, RELEVANT = (250, 1000, 4000), 20, 15
ADAPTIVE_POWER = 2  # with lam = 1 / n: sqrt(n) lam -> 0, and n^((2 + 1) / 2) lam -> infinity
ERRORS = ("norm", "l2", "prediction")
QUANTILES = np.linspace(0.005, 0.995, 34)


def noise_level(n: int, p: int, family: str) -> float:
    """About the largest of 2p noise gradients."""
    return NOISE[family] * math.sqrt(2 * math.log(2 * p) / n)


def measure_errors(design: str, family: str, n: int, p: int, seed: int) -> dict[str, Any]:
    """The design "signs" keeps the example's graph and coefficients, with an X that meets (A1)."""
    rng = np.random.default_rng([5, n, p, seed])
    example = paper_example(1, n if design == "example" else 1, p, family=family, seed=rng)
    X, y = example.X, example.y
    if design == "signs":
        X = rng.choice([-1.0, 1.0], (n, p))
        eta = X @ example.coef
        y = rng.normal(eta) if family == "gaussian" else rng.random(n) < expit(eta)
    solution = sg.solve(sg.Problem(X, y, example.graph, family), noise_level(n, p, family), method="newton")
    errors = asdict(sg.estimation_errors(solution, example.coef))
    return {"design": design, "family": family, "n": n, "p": p, **errors}


def measure_limit(family: str, n: int, seed: int) -> list[dict[str, Any]]:
    example = paper_example(1, n, LIMIT_COLUMNS, family=family, seed=[6, n, seed])
    data = (example.X, example.y, example.graph, family)
    plain = sg.Problem(*data)
    pilot = sg.solve(plain, 0, method="newton").coef
    adaptive = sg.Problem(*data, group_weights=plain.groups.norms(pilot) ** -ADAPTIVE_POWER)
    rows = []
    for name, problem, lam in (
        ("adaptive", adaptive, 1 / n),
        ("paper", plain, noise_level(n, LIMIT_COLUMNS, family)),
    ):
        solution = sg.solve(problem, lam, method="newton")
        limit, error = sg.asymptotic_covariance(solution), solution.coef - example.coef
        z, distance = np.full(RELEVANT, -np.inf), np.inf  # a true predictor that is left out is a miss
        if np.isin(np.arange(RELEVANT), limit.columns).all():
            z = error[:RELEVANT] / limit.standard_errors[:RELEVANT]
            distance = (
                n
                * error[:RELEVANT]
                @ np.linalg.solve(limit.covariance[:RELEVANT, :RELEVANT], error[:RELEVANT])
            )
        exact = bool(np.array_equal(solution.coef != 0, example.coef != 0))
        rows.append(
            {"family": family, "weights": name, "n": n, "exact": exact, "z": z.tolist(), "distance": distance}
        )
    return rows


def exponents(errors: pd.DataFrame) -> list[dict[str, Any]]:
    """The powers of n and of log(2p) over the grid, and the power of n between the two tall sizes."""
    grid, tall = errors[errors.n < TALL[0][0]], errors[errors.n >= TALL[0][0]]
    rows = []
    for name in ERRORS:
        in_n, in_log_p = _powers(grid[name], grid.n, np.log(2 * grid.p))
        rows.append({"error": name, "n": in_n, "log_p": in_log_p, "tall_n": _powers(tall[name], tall.n)[0]})
    return rows


def _powers(values: pd.Series, *factors: pd.Series) -> list[list[float]]:
    """Least squares on the log scale: each factor's power, with White's standard error."""
    design, logs = np.column_stack([np.ones(len(values)), *np.log(factors)]), np.log(values.to_numpy())
    inverse = np.linalg.pinv(design)
    spread = np.linalg.norm(inverse * (logs - design @ (inverse @ logs)), axis=1)
    return np.column_stack([inverse @ logs, spread])[1:].round(3).tolist()


def normality(runs: pd.DataFrame) -> list[dict[str, Any]]:
    """Under the limit, the squared Mahalanobis distance of each run is chi-squared."""
    rows = []
    for (weights, family, n), group in runs.groupby(["weights", "family", "n"]):
        z = np.concatenate(group.z.tolist())
        summary = {
            "exact_support": group.exact.mean(),
            "coverage": np.mean(np.abs(z) <= stats.norm.ppf(0.975)),
            "median_distance": group.distance.median(),
            "ks_p_value": stats.kstest(group.distance, stats.chi2(RELEVANT).cdf).pvalue,
            "quantiles": np.quantile(z, QUANTILES, method="nearest").round(3).tolist(),
        }
        rows.append({"weights": weights, "family": family, "n": int(n), **summary})
    return rows


def run(rate_runs: int, limit_runs: int, cache: Path | None, jobs: int = 1) -> dict[str, Any]:
    rate_tasks = [
        {"design": design, "family": family, "n": n, "p": p, "seed": seed}
        for design, family, (n, p), seed in product(DESIGNS, NOISE, GRID + TALL, range(rate_runs))
    ]
    limit_tasks = [
        {"family": family, "n": n, "seed": seed}
        for family, n, seed in product(NOISE, LIMIT_ROWS, range(limit_runs))
    ]
    rates = run_repetitions(measure_errors, rate_tasks, cache, jobs=jobs, label="Theorem 5")
    limits = run_repetitions(measure_limit, limit_tasks, cache, jobs=jobs, label="Theorem 6")
    errors = pd.DataFrame(rates.results)
    return {
        "format": FORMAT,
        "runs": {"rate": rate_runs, "limit": limit_runs},
        "cpu_seconds": round(rates.cpu_seconds + limits.cpu_seconds),
        "mean_errors": errors.groupby(["design", "family", "n", "p"])
        .mean()
        .round(5)
        .reset_index()
        .to_dict("records"),
        "exponents": [
            {"design": design, "family": family, **row}
            for (design, family), rows in errors.groupby(["design", "family"])
            for row in exponents(rows)
        ],
        "normality": normality(pd.DataFrame([row for rows in limits.results for row in rows])),
    }


def draw(results: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    *rates, right = map(axes_or_new, figure.subplots(1, 3))
    errors = pd.DataFrame(results["mean_errors"])
    errors["rate"] = np.sqrt(np.log(2 * errors.p) / errors.n)
    for axes, (design, title) in zip(rates, DESIGNS.items(), strict=True):
        means = errors[(errors.design == design) & (errors.family == "binomial")]
        for rank, (p, rows) in enumerate(means.groupby("p")):
            axes.loglog(rows.rate, rows["norm"], marker="os^D"[rank], label=f"p = {p}", **line_style(rank))
        nearest, ends = means.loc[means.rate.idxmin()], np.array([means.rate.min(), means.rate.max()])
        axes.plot(ends, ends * nearest["norm"] / nearest.rate, color=INK, linewidth=0.8, label="slope 1")
        axes.set(
            xlabel=r"$\sqrt{\log(2p) / n}$", ylabel="mean error in the G,d-norm", title=f"Theorem 5: {title}"
        )
        axes.set_yticks([0.25, 0.5, 1, 2, 4], ["0.25", "0.5", "1", "2", "4"])
        axes.set_yticks([], minor=True)
    largest = [
        row for row in results["normality"] if (row["family"], row["n"]) == ("binomial", max(LIMIT_ROWS))
    ]
    for rank, row in enumerate(largest):
        style = {"color": line_style(rank)["color"], "markersize": 4, "label": f"{row['weights']} weights"}
        right.plot(stats.norm.ppf(QUANTILES), row["quantiles"], "os"[rank], **style)
    right.axline((0, 0), slope=1, color=INK, linewidth=0.8)
    right.set(
        xlabel="normal quantile", ylabel="error / standard error", title=f"Theorem 6: n = {max(LIMIT_ROWS)}"
    )
    for axes in figure.axes:
        axes.legend(frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--jobs", type=int, default=1, help="number of worker processes")
    results = run(20, 300, ROOT / ".cache" / "theory", parser.parse_args().jobs)
    (ROOT / "validation" / "results" / "theory.json").write_text(json.dumps(results) + "\n")
    draw(results).savefig(ROOT / "docs" / "figures" / "theory.png", dpi=90)
    print(pd.DataFrame(results["exponents"]).to_string(), end="\n\n")
    print(pd.DataFrame(results["normality"]).drop(columns="quantiles").round(3).to_string())
    print(f"\n{results['cpu_seconds']} s of CPU")


if __name__ == "__main__":
    main()
