"""The paper's generators and measures."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from sglmg_cvx import datasets

SIZES = {
    "usual": (200, 100, 4),
    "10x n": (2000, 100, 4),
    "10x p": (200, 1000, 4),
    "10x group": (200, 100, 49),
}


def _draw(number: int, size: str) -> Callable[[], datasets.PaperExample] | None:
    n, p, degree = SIZES[size]
    if number == 3:
        return partial(datasets.paper_example, 3, n, p, mean_degree=degree)
    return None if size == "10x group" else partial(datasets.paper_example, number, n, p)


def _measures(size: str) -> Callable[[], object]:
    n, p, degree = SIZES[size]
    example = datasets.paper_example(3, n, p, mean_degree=degree)
    pair = example.coef[::-1], example.coef
    return lambda: (
        datasets.l2_distance(*pair),
        datasets.prediction_error(*pair, example.X),
        datasets.false_positive_rate(*pair),
        datasets.false_negative_rate(*pair),
        datasets.nonzero_match_ratio(*pair, example.graph),
        datasets.zero_match_ratio(*pair, example.graph),
    )


CASES: dict[str, Callable[[str], Callable[[], object] | None]] = {
    **{f"paper_example({number})": partial(_draw, number) for number in (1, 2, 3)},
    "the paper's six measures": _measures,
}
