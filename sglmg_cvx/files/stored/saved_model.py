"""A fit that is stored as JSON, and its predictions for new rows."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sglmg_cvx.errors import InputError, warn
from sglmg_cvx.files.names import Names
from sglmg_cvx.files.source import ReadWarning, Source, as_path
from sglmg_cvx.files.stored.families import stored_family
from sglmg_cvx.files.stored.results import FORMAT_VERSION, as_json, model_record, write_whole
from sglmg_cvx.inputs.arguments import floats, vector
from sglmg_cvx.inputs.responses import Responses
from sglmg_cvx.inputs.rows import require_same_order
from sglmg_cvx.inputs.tables import column_labels, require_complete
from sglmg_cvx.learn.categories import with_dummies
from sglmg_cvx.reports import Report, listing


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel(Report):
    """A fit that `load_model` has read.

    Attributes
    ----------
    family : Family
    lam : float
    intercept, coef : ndarray
        In the units of the data. With K responses or classes, their shapes are (K,) and (p, K).
    features : list of str
        The name of each coefficient.
    labels : list of str or None
        The classes, in the order of their probabilities.
    responses : list of str or None
        The names of several responses.
    levels : dict
        The levels of each categorical column. Its coefficients are named "column=level".
    has_offset : bool or None
        Whether it was fitted with an offset. A file of release 0.1.0 does not say.
    baseline : dict or None
        Of a Cox model: the `cumulative_hazard` at the `times`, in each of the `strata`, at the risk `score`.
    """

    family: Any
    lam: float
    intercept: np.ndarray
    coef: np.ndarray
    features: list[str]
    labels: list[str] | None
    responses: list[str] | None
    levels: dict[str, list[str]]
    has_offset: bool | None
    baseline: dict[str, Any] | None

    @property
    def columns(self) -> list[str]:
        """The columns that a prediction needs: those with a coefficient that is not zero."""
        sources = self._sources
        return list(dict.fromkeys(sources[k] for k in self._used))

    @property
    def _sources(self) -> list[str]:
        """The column behind each coefficient."""
        dummies = {f"{column}={level}": column for column, levels in self.levels.items() for level in levels}
        return [dummies.get(name, name) for name in self.features]

    @property
    def _used(self) -> np.ndarray:
        return np.flatnonzero(self.coef.reshape(len(self.features), -1).any(axis=1))

    def _lines(self) -> Iterable[str]:
        yield f"SavedModel: {self.family}, lambda = {self.lam:g}"
        yield (
            f"uses {len(self.columns):,} columns: {listing(self.columns)}"
            if self.columns
            else "uses no column"
        )

    def predict(self, X: Any, offset: Any = None, *, times: Any = None, strata: Any = None) -> pd.DataFrame:
        """Predict for new rows.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix
            A table with the `columns`, in any order and among any others, or a matrix of all the features.
        offset : array or float, optional
            Required if the model was fitted with one.
        times, strata : array, optional
            For a Cox model: stored times at which to give the survival, and each row's stratum if it has any.

        Returns
        -------
        pandas.DataFrame
            `prediction` is the mean of the response, the probability of the second of two classes, or Cox's
            risk score. `linear_predictor` includes the offset, and `label` is the likeliest class. With more
            classes or responses, each has its own columns, such as `prediction:NAME`. So has each time.
        """
        require_same_order(X, offset=offset, strata=strata)
        frame = self._needed(X)
        require_complete({"X": frame, "offset": offset, "strata": strata})
        eta = self.intercept + self._design(frame) @ self.coef[self._used] + self._offset(offset, len(frame))
        with np.errstate(over="ignore"):
            mean = eta if self.family.name == "cox" else self.family.mean(eta)
        if undefined := int(np.count_nonzero(~np.isfinite(mean))):
            warn(RuntimeWarning(f"{undefined} rows have no finite mean: they lie outside the link's domain."))
        columns = {"prediction": mean, "linear_predictor": eta}
        if eta.ndim > 1:
            names = list(enumerate(self.labels or self.responses or ()))
            columns = {f"{kind}:{name}": columns[kind][:, k] for kind in columns for k, name in names}
        if self.labels:
            columns["label"] = np.array(self.labels)[eta.argmax(axis=1) if eta.ndim > 1 else (eta > 0) * 1]
        if times is not None:
            columns |= self._survival(eta, vector(np.atleast_1d(times), "times", None, "entry"), strata)
        return pd.DataFrame(columns, frame.index)

    def _offset(self, offset: Any, n: int) -> np.ndarray:
        if offset is None and self.has_offset:
            raise InputError(
                "offset is required, since the model was fitted with one. Pass the new rows', or 0."
            )
        if offset is None and self.has_offset is None:
            warn(ReadWarning("a file of release 0.1.0 does not say if the fit had an offset; none is added."))
        return Responses(np.zeros(n), np.zeros(n), self.intercept.size).offset(offset)

    def _survival(self, eta: np.ndarray, times: np.ndarray, strata: Any) -> dict[str, np.ndarray]:
        if (baseline := self.baseline) is None:
            raise InputError("times need the baseline hazard, which only one fit of a Cox model stores.")
        if unknown := [time for time in times if time not in baseline["times"]]:
            raise InputError(
                f"times must be among those stored, {listing(baseline['times'])}; got {listing(unknown)}. "
                "Give the same times to the fit."
            )
        if (strata is None) != (baseline["strata"] is None):
            raise InputError("strata must be given if, and only if, the model was fitted with them.")
        own: Any = 0
        if strata is not None:
            labels = np.full(len(eta), strata) if np.ndim(strata) == 0 else np.asarray(strata)
            if labels.shape != eta.shape:
                raise InputError(
                    f"strata must have one label per row ({len(eta)}); got shape {labels.shape}."
                )
            own = pd.Index(baseline["strata"]).get_indexer(
                _as_levels(pd.Series(labels), baseline["strata"], "strata")
            )
        hazards, risks = np.array(baseline["cumulative_hazard"]), np.exp(eta - baseline["score"])
        return {
            f"survival:{t:.15g}": np.exp(-risks * hazards[own, baseline["times"].index(t)]) for t in times
        }

    def match(self, available: Iterable[str]) -> dict[str, str]:
        """For each of the `columns`, its spelling among those `available`."""
        names, own = Names(list(available)), set(self._sources)
        found = {column: names.find(column) or "" for column in self.columns}
        # Another of the model's own columns is no misspelling of this one.
        if absent := [a for a, b in found.items() if not b or (b != a and b in own)]:
            raise InputError(
                f"the new data lack {len(absent)} of the model's {len(found)} columns: {listing(absent)}."
            )
        if respelled := [b for a, b in found.items() if a != b]:
            warn(ReadWarning(f"matched regardless of case and punctuation: {listing(respelled)}."))
        return found

    def _design(self, frame: pd.DataFrame) -> np.ndarray:
        """A column for each coefficient in use."""
        levels: Any = {column: tuple(values) for column, values in self.levels.items() if column in frame}
        for column, values in levels.items():
            frame[column] = _as_levels(frame[column], values, f"column {column!r}")
        design = with_dummies(frame, levels) if levels else frame
        return floats(design[[self.features[k] for k in self._used]], "X")

    def _needed(self, X: Any) -> pd.DataFrame:
        if (labels := column_labels(X)) is None:
            values = X.tocsc() if sparse.issparse(X) else floats(X, "X")
            if self.levels:
                raise InputError(
                    f"X must be a table with names, since {listing(list(self.levels))} are categories."
                )
            if values.shape[1:] != (len(self.features),):
                raise InputError(
                    f"X without names needs all {len(self.features)} columns; got the shape {values.shape}."
                )
            return pd.DataFrame(floats(values[:, self._used], "X"), columns=self.columns)
        label_of = {str(label): label for label in labels}
        columns = {column: np.asarray(X[label_of[name]]) for column, name in self.match(label_of).items()}
        if repeated := [column for column, values in columns.items() if values.ndim > 1]:
            raise InputError(f"X must have distinct column names; repeated: {listing(repeated)}.")
        return pd.DataFrame(columns, getattr(X, "index", range(len(X))))


def _as_levels(cells: pd.Series, levels: Sequence[str], name: str) -> pd.Series:
    """Spelled as the fit's levels are: 1.0 is 1, and MALE is male unless the fit knew both."""
    known, cells = Names(levels), cells.astype(str)
    found = {cell: known.find(cell) for cell in set(cells)}
    if new := sorted(cell for cell, level in found.items() if level is None):
        raise InputError(f"{name} must hold the fit's levels, {listing(levels)}; got {listing(new)}.")
    return cells.map(found)


def save_model(model: Any, path: str | PathLike) -> None:
    """Store a fitted graph estimator as the command line's `result.json`, which holds no training row.

    Parameters
    ----------
    model : estimator
        A fitted `GraphRegressor`, `GraphClassifier` or `GraphSurvival`, or its CV form.
    path : str or path
        The file to write. An existing one is replaced.

    Examples
    --------
    >>> import pandas as pd, sglmg_cvx as sg
    >>> X = pd.DataFrame({"a": [0.0, 1, 2, 3], "b": [1.0, 0, 0, 1]})
    >>> sg.save_model(sg.GraphRegressor(alpha=0.25).fit(X, [0, 1, 2, 3]), "result.json")
    """
    from sglmg_cvx.learn.graph.base import GraphModel

    if not isinstance(model, GraphModel) or not hasattr(model, "solution_"):
        raise InputError(f"model must be a fitted graph estimator; got {model!r:.60}. Pickle other models.")
    record = model_record(model)
    stored_family(record)  # refuses a user's own loss, which could not be loaded again
    write_whole({as_path(path): f"{as_json('fit', record, [])}\n".encode()})


def load_model(path: str | PathLike, lam: float | None = None) -> SavedModel:
    """Read a fit that `save_model` or the command line has stored. The file is data: nothing in it is run.

    Parameters
    ----------
    path : str or path
        A `result.json`, or the folder that holds it.
    lam : float, optional
        Which fit of a stored path to take, to six digits.

    Returns
    -------
    SavedModel

    Examples
    --------
    >>> import pandas as pd, sglmg_cvx as sg
    >>> X = pd.DataFrame({"a": [0.0, 1, 2, 3], "b": [1.0, 0, 0, 1]})
    >>> sg.save_model(sg.GraphRegressor(alpha=0.25).fit(X, [0, 1, 2, 3]), "result.json")
    >>> sg.load_model("result.json").predict(pd.DataFrame({"a": [4.0]}))
       prediction  linear_predictor
    0         3.5               3.5
    """
    path = as_path(path)
    source = Source(path / "result.json" if path.is_dir() else path)
    if source.suffix in (".pkl", ".pickle", ".joblib"):
        raise source.error("a pickle is never opened here. Store the model with sglmg_cvx.save_model.")
    with source.reading("the result.json of a fit"):
        record = json.loads("".join(source.lines()))
        if not isinstance(record, dict) or not record.keys() & {"coef", "fits"}:
            raise source.error("holds no fit. Give the result.json of the command fit or path.")
        if record["format_version"] > FORMAT_VERSION:
            raise source.error(
                f"has format version {record['format_version']}. Upgrade sglmg_cvx to read it."
            )
        fit = _chosen_fit(source, record.get("fits", [record]), lam)
        intercept, coef = (np.array(fit[name], dtype=float) for name in ("intercept", "coef"))
        if (
            coef.shape != (len(record["features"]), *intercept.shape)
            or not np.isfinite(coef + intercept).all()
        ):
            raise source.error("needs a finite coefficient for each of its features.")
        described: Any = {
            name: record.get(name) for name in ("labels", "responses", "has_offset", "baseline")
        }
        described |= {"features": record["features"], "levels": record.get("levels", {})}
        return SavedModel(stored_family(record), fit["lam"], intercept, coef, **described)


def _chosen_fit(source: Source, fits: list[dict[str, Any]], lam: float | None) -> dict[str, Any]:
    """Reports print lambda to six digits, so that many must do."""
    fit = min(fits, key=lambda fit: abs(fit["lam"] - (lam or 0)))
    if len(fits) > 1 if lam is None else not np.isclose(fit["lam"], lam, rtol=1e-5, atol=0):
        choices = listing([float(f"{fit['lam']:.6g}") for fit in fits])
        raise source.error(
            f"--lam (in Python, lam) must be one of its lambdas, {choices}; got {lam or 'none'}."
        )
    return fit
