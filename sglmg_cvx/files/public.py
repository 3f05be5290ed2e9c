"""The command line's readers, for Python. What a reader decides or leaves out comes as a `ReadWarning`."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from sglmg_cvx.errors import InputError
from sglmg_cvx.files import graphs, groups, table
from sglmg_cvx.files.identifiers import identifier_columns, why_doubtful
from sglmg_cvx.files.numbers import MISSING_TEXT
from sglmg_cvx.files.source import Source


class ReadWarning(UserWarning):
    """A reader made a choice, or left something out."""


def read_table(path: str | PathLike, *, encoding: str = "utf-8", decimal: str | None = None) -> pd.DataFrame:
    """Row names and identifier columns become the index. Numbers are floats; gaps are missing values."""
    with _reading(path, encoding, decimal) as source:
        found = table.read_table(source)
        table.require_distinct(source, found.names, "column names")
        identifiers = identifier_columns(found)
        columns = {
            name: found.numbers(k, finite=False) if found.is_numeric(k) else _texts(found.columns[k])
            for k, name in enumerate(found.names)
            if k not in identifiers
        }
        for k, name in enumerate(found.names):
            if k not in identifiers and (doubt := why_doubtful(found, k)):
                source.note(f"column {name!r} {doubt}. It is kept; drop it unless it is a predictor.")
    frame = pd.DataFrame(columns, index=range(len(found.lines)))
    labels = [pd.Index(found.columns[k], name=found.names[k] or None) for k in identifiers]
    return frame.set_index(labels) if labels else frame


def _texts(cells: Iterable[str]) -> list[str | None]:
    return [None if cell.lower() in MISSING_TEXT else cell for cell in cells]


def read_graph(
    path: str | PathLike,
    columns: Iterable[Any] | None = None,
    *,
    min_score: float | None = None,
    first_index: int | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
) -> nx.Graph:
    """An edge list, adjacency matrix, STRING table, SIF or GraphML file. Nodes are text.

    With `columns`, nodes are spelled as they are, and only the edges between two of them are kept.
    """
    with _reading(path, encoding, decimal) as source:
        return graphs.read_graph(source, _as_text(columns), min_score, first_index)


def read_groups(
    path: str | PathLike,
    columns: Iterable[Any] | None = None,
    *,
    first_index: int | None = None,
    encoding: str = "utf-8",
) -> dict[str, list[str]]:
    """A GMT file, or a table with a row per group and member. With `columns`, members are spelled so."""
    with _reading(path, encoding, None) as source:
        return groups.read_groups(source, _as_text(columns), first_index)


def _as_text(columns: Iterable[Any] | None) -> list[str] | None:
    return None if columns is None else [str(name) for name in columns]


@contextmanager
def _reading(path: str | PathLike, encoding: str, decimal: str | None) -> Iterator[Source]:
    if not isinstance(path, str | PathLike):
        raise InputError(f"path must be a file's name; got {type(path).__name__}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ','; got {decimal!r}.")
    source = Source(Path(path), encoding, decimal)
    yield source
    for note in source.notes:
        warnings.warn(note, ReadWarning, stacklevel=4)
