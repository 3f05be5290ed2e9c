"""The examples of the papers, and the reference problems."""

from sglmg_cvx.datasets.measures import (
    false_negative_rate,
    false_positive_rate,
    l2_distance,
    nonzero_match_ratio,
    prediction_error,
    zero_match_ratio,
)
from sglmg_cvx.datasets.paper import PaperExample, paper_example
from sglmg_cvx.datasets.reference.export import export_reference_problems
from sglmg_cvx.datasets.reference.reading import read_reference_problems
from sglmg_cvx.datasets.reference.suite import ReferenceProblem, reference_problems
from sglmg_cvx.datasets.slides import AdditiveExample, additive_example

__all__ = [
    "AdditiveExample",
    "PaperExample",
    "ReferenceProblem",
    "additive_example",
    "export_reference_problems",
    "false_negative_rate",
    "false_positive_rate",
    "l2_distance",
    "nonzero_match_ratio",
    "paper_example",
    "prediction_error",
    "read_reference_problems",
    "reference_problems",
    "zero_match_ratio",
]
