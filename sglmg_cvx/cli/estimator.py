"""The estimator that the options of `fit` and `path` describe."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import sglmg_cvx
from sglmg_cvx.cli.inputs import Inputs
from sglmg_cvx.cli.penalty import graph_params
from sglmg_cvx.cli.response import TWO_LABELS

SHARED_OPTIONS = ("standardize", "l1_ratio", "adaptive", "tol", "method")


def make_estimator(options: Namespace, inputs: Inputs, tuned: bool = False, **settings: Any) -> Any:
    """A setting of None keeps the estimator's default."""
    family = inputs.family
    if family.name == "cox":
        kind, settings["ties"] = "GraphSurvival", family.ties
    elif inputs.response.labels:
        kind, settings["family"] = "GraphClassifier", family.name if family.name in TWO_LABELS else None
    else:
        kind, settings["family"] = "GraphRegressor", family
    settings |= {name: getattr(options, name) for name in SHARED_OPTIONS} | {
        "graph_params": graph_params(options)
    }
    if options.no_intercept and family.has_intercept:
        settings["fit_intercept"] = False
    given = {name: value for name, value in settings.items() if value is not None}
    return getattr(sglmg_cvx, kind + "CV" * tuned)(**inputs.penalty, **given)
