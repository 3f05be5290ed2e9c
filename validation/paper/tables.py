"""Tables 1 to 11: our means and standard errors, with the printed ones from printed.csv."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from validation.paper.protocol import CASES, METHODS, NULL, STRONG_SIGNAL, UNIT


class Column(NamedTuple):
    """One measure in one setting of the simulation."""

    measure: str
    example: int
    case: str
    signal: str = "weak"


def columns(measures: str, examples: Sequence[int], cases: str = "ABC", signal: str = "weak") -> list[Column]:
    """Every combination, in the paper's order. `measures` are separated by spaces."""
    return [Column(*cell, signal) for cell in product(measures.split(), examples, cases)]


def _layout() -> dict[int, tuple[str, list[Column]]]:
    tables = []
    for example in (1, 2, 3):
        tables.append((f"Example {example}: estimation and prediction", columns("l2 PE", [example])))
        tables.append((f"Example {example}: selection", columns("FPR FNR", [example])))
    for case, n in CASES.items():
        tables.append((f"Match ratios in case {case} (n = {n})", columns("NMR ZMR", [1, 2, 3], case)))
    for example in (1, 2):
        title = f"Example {example} with coefficients of {STRONG_SIGNAL:g}: selection"
        tables.append((title, columns("FPR FNR", [example], signal="strong")))
    return dict(enumerate(tables, start=1))


TABLES = _layout()


def by_repetition(runs: pd.DataFrame) -> pd.DataFrame:
    """One row per repetition, and one column per `(*Column, method)`."""
    measures = ["l2", "PE", "FPR", "FNR", "NMR", "ZMR"]
    keys = ["example", "case", "signal", "method"]
    return runs.pivot(index="repetition", columns=keys, values=measures).sort_index(axis=1)


def printed_cells() -> pd.DataFrame:
    """The paper's cells as text, indexed by table and method."""
    file = Path(__file__).with_name("printed.csv")
    return pd.read_csv(file, index_col=["table", "method"], keep_default_na=False)


def mean_and_error(values: pd.Series) -> str:
    return "" if values.isna().all() else f"{values.mean():.3f} ({values.sem():.3f})"


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A Markdown table, padded so that it also reads well in a terminal."""
    widths = [min(24, max(map(len, column))) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def all_tables(runs: pd.DataFrame) -> str:
    values, printed = by_repetition(runs), printed_cells()
    return "\n\n".join(_table(number, values, printed.loc[number]) for number in TABLES)


def _table(number: int, values: pd.DataFrame, printed: pd.DataFrame) -> str:
    title, cells = TABLES[number]
    one_case = len({cell.case for cell in cells}) == 1
    header = [f"{c.measure}, " + (f"Example {c.example}" if one_case else c.case) for c in cells]

    def ours(method: str) -> list[str]:
        return [method, *(mean_and_error(values[(*cell, method)]) for cell in cells)]

    rows = []
    for method, texts in printed.iterrows():
        rows += [ours(variant) for variant in (method, method + UNIT) if variant in METHODS]
        rows.append([f"*{text}*" if text else "" for text in (f"{method}, printed", *texts)])
    if cells[0].measure == "l2":
        rows.append(ours(NULL))
    return f"### Table {number}. {title}\n\n" + markdown(["method", *header], rows)


def errors_by_split(runs: pd.DataFrame) -> pd.DataFrame:
    """The breast cancer study's test MSE: one row per split, and one column per method."""
    return runs.pivot(index="repetition", columns="method", values="MSE")[list(runs["method"].unique())]


def error_table(runs: pd.DataFrame) -> str:
    rows = [
        [method, mean_and_error(own["MSE"]), f"{own['MSE'].median():.3f}", f"{own['genes'].median():.0f}"]
        for method, own in runs.groupby("method", sort=False)
    ]
    return markdown(["method", "mean test MSE", "median test MSE", "median genes used"], rows)


def graph_table(runs: pd.DataFrame) -> str:
    """The mean numbers of true and of false edges in the estimated graphs."""
    means = runs.groupby(["example", "case"])[["true_edges", "false_edges"]].mean()
    cells = means.apply(lambda mean: "{:.1f} true, {:.1f} false".format(*mean), axis=1).unstack()
    return markdown(["example", *cells], [[str(example), *row] for example, row in cells.iterrows()])


def grid_end_table(simulation: pd.DataFrame, breast_cancer: pd.DataFrame) -> str:
    """How often the least penalised candidate was chosen."""
    parts = [simulation[simulation["signal"] == signal] for signal in ("weak", "strong")] + [breast_cancer]
    shares = [part.groupby("method")["at_grid_end"].mean() for part in parts]
    rows = [[method, *(f"{s[method]:.1%}" if method in s else "" for s in shares)] for method in METHODS]
    return markdown(["method", "Tables 1 to 9", "Tables 10 and 11", "breast cancer"], rows)
