"""`sglmg-cvx demo`: real data, an estimated graph, and all of problem (6) given to Clarabel through CVXPY."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from sklearn.datasets import load_breast_cancer

from sglmg_cvx.cli.fit import report
from sglmg_cvx.cli.output import Result
from sglmg_cvx.learn.graph.estimators import GraphClassifier

LAM = 0.05
GRAPH_ALPHA = 0.7  # the features are so alike that BIC joins most pairs


def run(options: Namespace, notes: list[str]) -> Result:
    X, benign = load_breast_cancer(return_X_y=True, as_frame=True)
    model = GraphClassifier(
        "estimate", alpha=LAM, standardize=True, graph_params={"alpha": GRAPH_ALPHA}, method="literal"
    ).fit(X, benign == 0)
    result = report(model, ["benign", "malignant"])
    heading = (
        "Is a breast mass malignant? The Wisconsin data of Wolberg, Street and Mangasarian.\n"
        f"Modelled in CVXPY, solved by Clarabel (status: {model.solution_.status}), refined by Newton, "
        "proved in ball arithmetic.\n"
    )
    return replace(result, text=f"{heading}\n{result.text}")
