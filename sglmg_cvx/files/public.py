"""The command line's readers, for Python. What a reader decides or leaves out comes as a `ReadWarning`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

import networkx as nx
import pandas as pd

from sglmg_cvx.errors import InputError, warn
from sglmg_cvx.files import groups
from sglmg_cvx.files.graphs import graph
from sglmg_cvx.files.source import ReadWarning, Source, as_path
from sglmg_cvx.files.tables.genes_in_rows import read_cases
from sglmg_cvx.files.tables.row_names import identifier_columns, why_doubtful
from sglmg_cvx.files.tables.table import as_frame


def read_table(
    path: str | PathLike, *, transpose: bool = False, encoding: str = "utf-8", decimal: str | None = None
) -> pd.DataFrame:
    """Read a table with a row per case: delimited text, Excel, Parquet, GCT or a GEO series matrix.

    Parameters
    ----------
    path : str or path
        The file, which may be gzipped.
    transpose : bool
        Whether the file has a row per predictor. GCT files and series matrices are always transposed.
    encoding : str
        Of a text file.
    decimal : {".", ","}, optional
        The decimal mark, for a file that leaves it in doubt.

    Returns
    -------
    pandas.DataFrame
        Numbers as floats, and gaps as missing values. Row names, identifiers and the samples' annotations
        of a GCT file or a series matrix form the index.

    Examples
    --------
    >>> import pathlib, sglmg_cvx as sg
    >>> _ = pathlib.Path("genes.csv").write_text("gene;s1;s2\\nTP53;0,5;1,5\\nMDM2;2,5;NA\\n")
    >>> sg.read_table("genes.csv", transpose=True)
        TP53  MDM2
    s1   0.5   2.5
    s2   1.5   NaN
    """
    with _reading(path, encoding, decimal) as source:
        table = read_cases(source, transpose)
        labels, columns = identifier_columns(table), {}
        for k, name in enumerate(table.names):
            if k not in labels:
                columns[name] = table.values(k)
                if doubt := why_doubtful(table, k):
                    source.note(f"column {name!r} {doubt}. It is kept; drop it unless it is a predictor.")
        frame = as_frame(columns, len(table))
        index = [table.values(k) if k in table.annotations else table.columns[k] for k in labels]
    if labels:
        frame = frame.set_index(list(map(pd.Index, index)))
        frame.index.names = [table.names[k] or None for k in labels]
    return frame


def read_graph(
    path: str | PathLike,
    columns: Iterable[Any] | None = None,
    *,
    min_score: float | None = None,
    first_index: int | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
) -> nx.Graph:
    """Read an edge list, a matrix, or a SIF, GraphML, GML, GEXF, Pajek or Cytoscape JSON file.

    Parameters
    ----------
    path : str or path
        The file, which may be gzipped. Its suffix tells the format.
    columns : iterable, optional
        The predictors' names. Nodes are then spelled as these are, and only edges between them are kept.
    min_score : float, optional
        Keep the edges whose score is at least this in magnitude. A score of 0 is never an edge.
    first_index : {0, 1}, optional
        Read numbers as positions among `columns`, counted from this.
    encoding, decimal : str
        As in `read_table`.

    Returns
    -------
    networkx.Graph
        Its nodes are text.

    Examples
    --------
    >>> import pathlib, sglmg_cvx as sg
    >>> _ = pathlib.Path("edges.csv").write_text("from,to,score\\nATM,TP53,0.9\\nATM,EGFR,0.2\\n")
    >>> list(sg.read_graph("edges.csv", min_score=0.5).edges)
    [('ATM', 'TP53')]
    """
    with _reading(path, encoding, decimal) as source:
        return graph.read_graph(source, _as_text(columns), min_score, first_index)


def read_groups(
    path: str | PathLike,
    columns: Iterable[Any] | None = None,
    *,
    first_index: int | None = None,
    encoding: str = "utf-8",
) -> dict[str, list[str]]:
    """Read a GMT or GMX file, a row per group and member, or a label per predictor.

    Parameters
    ----------
    path : str or path
        The file, which may be gzipped.
    columns, first_index, encoding
        As in `read_graph`. Labels without names need `columns`.

    Returns
    -------
    dict
        The members of each group, by its name.

    Examples
    --------
    >>> import pathlib, sglmg_cvx as sg
    >>> _ = pathlib.Path("sets.csv").write_text("pathway,gene\\nrepair,ATM\\nrepair,TP53\\ngrowth,EGFR\\n")
    >>> sg.read_groups("sets.csv")
    {'repair': ['ATM', 'TP53'], 'growth': ['EGFR']}
    """
    with _reading(path, encoding, None) as source:
        return groups.read_groups(source, _as_text(columns), first_index)


def _as_text(columns: Iterable[Any] | None) -> list[str] | None:
    return None if columns is None else [str(name) for name in columns]


@contextmanager
def _reading(path: str | PathLike, encoding: str, decimal: str | None) -> Iterator[Source]:
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ','; got {decimal!r}.")
    source = Source(as_path(path), encoding, decimal)
    yield source
    for note in source.notes:
        warn(ReadWarning(note))
