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

__all__ = [
    "PaperExample",
    "false_negative_rate",
    "false_positive_rate",
    "l2_distance",
    "nonzero_match_ratio",
    "paper_example",
    "prediction_error",
    "zero_match_ratio",
]
