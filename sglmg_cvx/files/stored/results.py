"""The JSON object in which a fit is stored, and files that appear whole or not at all."""

from __future__ import annotations

import json
import math
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sglmg_cvx import __version__
from sglmg_cvx.errors import InputError

FORMAT_VERSION = 1  # of the JSON object and the tables; raise it when a field goes or changes its meaning


def as_json(command: str, record: dict[str, Any], notes: list[str]) -> str:
    head = {"format_version": FORMAT_VERSION, "command": command, "version": __version__}
    return json.dumps(_plain(head | record | {"notes": notes}), allow_nan=False)


def _plain(value: Any) -> Any:
    """JSON has no NaN and no infinity: they become null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def problem_record(
    problem: Any, labels: list[str] | None, responses: list[str] | None = None
) -> dict[str, Any]:
    return {
        "family": str(problem.family),
        "family_parameters": vars(problem.family),
        "labels": labels,
        "responses": responses,
        "n_rows": len(problem.y) if hasattr(problem, "y") else None,  # an unpickled estimator has no rows
        "features": [str(name) for name in problem.feature_names],
        "n_groups": len(problem.groups),
        "left_out": [str(name) for name in problem.left_out],
    }


def settings_record(model: Any, has_offset: bool, levels: dict[Any, Any]) -> dict[str, Any]:
    return {
        "standardize": model.standardize,
        "l1_ratio": model.l1_ratio,
        "adaptive": bool(model.adaptive) if np.isscalar(model.adaptive) else model.adaptive is not None,
        "has_offset": has_offset,
        "levels": {str(column): list(map(str, values)) for column, values in levels.items()},
    }


def fit_record(solution: Any, lam: float, intercept: Any, coef: np.ndarray) -> dict[str, Any]:
    """`lam` as the user gives it, before `l1_ratio` splits it; `intercept` and `coef` in the data's units."""
    return {
        "lam": lam,
        "objective": solution.objective,
        "intercept": intercept,
        "coef": coef.T,  # with several responses, a row per feature
        "active_groups": [str(name) for name in solution.active_group_names],
        "certificate": asdict(solution.certificate),
    }


def model_record(model: Any) -> dict[str, Any]:
    """Of a fitted graph estimator, tuned or not. It holds nothing of any one row."""
    labels = [str(label) for label in model.classes_] if hasattr(model, "classes_") else None
    responses = None
    if model.coef_.ndim > 1 and labels is None:
        responses = list(map(str, model.response_names_))
    record = problem_record(model.solution_.problem, labels, responses)
    record |= settings_record(model, model._needs_offset, model.levels_)
    lam = model.alpha_ if hasattr(model, "alphas_") else model.alpha
    record |= fit_record(model.solution_, lam, model.intercept_, model.coef_)
    if isinstance(model.graph, str):
        edges = [[str(a), str(b)] for a, b in model.graph_.edges]
        record["graph"] = {"alpha": model.graph_.graph.get("alpha"), "edges": edges}
    if hasattr(model, "baseline_hazard_"):
        record["baseline"] = _baseline_record(model)
    return record


def _baseline_record(model: Any) -> dict[str, Any]:
    """The cumulative hazard at the risk score `score`, at round times and not at the events' own."""
    strata = [None] if model.strata_ is None else model.strata_.tolist()
    steps, hazards = model.baseline_hazard_, []
    for stratum in strata:
        own = steps if stratum is None else steps[steps["stratum"] == stratum]
        hazards.append(
            np.append(0, own["cumulative_hazard"])[own["time"].searchsorted(model.times_, "right")]
        )
    names = None if model.strata_ is None else list(map(str, strata))
    return {
        "score": model.baseline_score_,
        "times": model.times_,
        "strata": names,
        "cumulative_hazard": hazards,
    }


def write_whole(files: dict[Path, bytes]) -> None:
    """Each file appears complete or not at all, and none does until all have been written."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{path.name}.{os.getpid()}.part")
            with draft.open("wb") as file:
                drafts[path] = draft
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
