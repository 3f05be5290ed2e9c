"""Compare the edges of `estimate_graph` with those of R's glasso, on problems with more columns than rows.

    python -m validation.glasso --rscript PATH [--data FOLDER]

R needs the package glasso. FOLDER holds hess1400/X.csv.gz and y.csv: 1,400 probes of Hess et al. (2006),
J Clin Oncol 24:4236-4244, as in github.com/StatStudent888/Nodewise-Loreg. Without it, no real data run.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import networkx as nx
import numpy as np
from sklearn.covariance import graphical_lasso

import sglmg_cvx as sg
from sglmg_cvx.datasets import paper_example
from validation.paper.breast_cancer import screen, split

ALPHAS = (0.1, 0.2, 0.4)
DRAWS = 4
RESULTS = Path(__file__).parent / "results" / "glasso.json"
R_PROGRAM = """
files <- commandArgs(TRUE)
S <- as.matrix(read.table(files[1]))
for (alpha in files[-1]) {
  seconds <- system.time(fit <- glasso::glasso(S, as.numeric(alpha), penalize.diagonal = FALSE, thr = 1e-10))
  write(c(seconds[[1]], sprintf("%.17g", fit$wi)), paste0(files[1], alpha), 1)
}
"""


def data_sets(folder: Path | None) -> Iterator[tuple[str, np.ndarray]]:
    for number in (1, 2, 3):
        for seed in range(DRAWS):
            yield f"Example {number}, 40 x 100", paper_example(number, 40, seed=seed).X
    if folder is not None:
        X = sg.read_table(folder / "hess1400" / "X.csv.gz").to_numpy()
        y = sg.read_table(folder / "hess1400" / "y.csv").to_numpy().ravel()
        for seed in range(DRAWS):
            training, _ = split(y, np.random.default_rng(seed))
            yield "Hess, 112 x 113", X[np.ix_(training, screen(X[training], y[training]))]


def fit_in_r(rscript: str, correlation: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """The CPU seconds and the precision matrix at each alpha."""
    with tempfile.TemporaryDirectory() as folder:
        program, matrix = Path(folder, "fit.R"), Path(folder, "S")
        program.write_text(R_PROGRAM)
        np.savetxt(matrix, correlation)
        subprocess.run([rscript, program, matrix, *map(str, ALPHAS)], check=True)
        outputs = [np.loadtxt(f"{matrix}{alpha}") for alpha in ALPHAS]
    return [(values[0], values[1:].reshape(correlation.shape)) for values in outputs]


def scikit_learn_converges(correlation: np.ndarray, alpha: float) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            graphical_lasso(correlation, alpha)
        except (FloatingPointError, Warning):
            return False
    return True


def compare(X: np.ndarray, alpha: float, precision: np.ndarray) -> dict[str, float]:
    start = time.process_time()
    graph = sg.estimate_graph(X, alpha)
    seconds = time.process_time() - start
    ours, root = nx.to_numpy_array(graph, weight="partial_correlation"), np.sqrt(precision.diagonal())
    theirs = -(precision + precision.T) / 2 / np.outer(root, root)
    upper = np.triu_indices(len(ours), 1)
    return {
        "edges": graph.number_of_edges(),
        "differing_edges": int(((ours != 0) != (theirs != 0))[upper].sum()),
        "largest_difference": float(np.abs(ours - theirs)[upper].max()),
        "violation": graph.graph["violation"],
        "seconds": seconds,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--out", type=Path, default=RESULTS)
    options, rows = parser.parse_args(), []
    for name, X in data_sets(options.data):
        correlation = np.corrcoef(X.T)
        for alpha, (seconds, precision) in zip(ALPHAS, fit_in_r(options.rscript, correlation), strict=True):
            peers = {
                "r_seconds": seconds,
                "scikit_learn_converges": scikit_learn_converges(correlation, alpha),
            }
            rows.append({"data": name, "alpha": alpha, **compare(X, alpha, precision), **peers})
    options.out.write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")
    for name in dict.fromkeys(row["data"] for row in rows):
        part = {key: np.array([row[key] for row in rows if row["data"] == name]) for key in rows[0]}
        print(
            f"{name}: {len(part['edges'])} fits, {part['edges'].sum():,} edges, "
            f"{part['differing_edges'].sum()} differ from R's; "
            f"partial correlations within {part['largest_difference'].max():.1e}; "
            f"{part['seconds'].sum():.2f} s, R {part['r_seconds'].sum():.2f} s; "
            f"scikit-learn converges on {part['scikit_learn_converges'].sum()}"
        )
    return int(any(row["largest_difference"] > 1e-5 for row in rows))


if __name__ == "__main__":
    raise SystemExit(main())
