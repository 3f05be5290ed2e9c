"""The estimator that the options of `fit` and `path` describe."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from sglmg_cvx.cli.inputs import Inputs
from sglmg_cvx.learn.graph.estimators import GraphClassifier, GraphRegressor
from sglmg_cvx.learn.graph.estimators_cv import GraphClassifierCV, GraphRegressorCV


def make_estimator(options: Namespace, inputs: Inputs, tuned: bool = False, **settings: Any) -> Any:
    """A setting of None keeps the estimator's default."""
    kinds: Any = (GraphClassifier, GraphClassifierCV) if inputs.labels else (GraphRegressor, GraphRegressorCV)
    settings |= {
        name: getattr(options, name) for name in ("standardize", "l1_ratio", "adaptive", "tol", "method")
    }
    settings |= {"family": None if inputs.labels else inputs.family, "graph_params": inputs.graph_params}
    given = {name: value for name, value in settings.items() if value is not None}
    return kinds[tuned](**inputs.penalty, **given, fit_intercept=not options.no_intercept)
