"""How a reference problem is stated, and the families that it may have."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from sglmg_cvx.datasets.reference.draw import WEIBULL_SHAPE, Draw
from sglmg_cvx.model.losses.cox import Cox
from sglmg_cvx.model.losses.huber import Huber
from sglmg_cvx.model.losses.negative_binomial import NegativeBinomial
from sglmg_cvx.model.losses.tweedie import Tweedie
from sglmg_cvx.model.losses.weibull import Weibull

LEVELS = ("easy", "hard", "degenerate")
FAMILIES = (
    *("gaussian", "binomial", "poisson", "gamma", "gamma-log", "exponential", "weibull"),
    *("probit", "huber", "tweedie", "negative-binomial", "multi-gaussian", "multinomial", "cox"),
)
# The families that take a parameter, and its value in the suite.
WITH_PARAMETER: dict[str, tuple[type, Any]] = {
    "weibull": (Weibull, WEIBULL_SHAPE),
    "huber": (Huber, 1.0),
    "tweedie": (Tweedie, 1.5),
    "negative-binomial": (NegativeBinomial, 2.0),
    "cox": (Cox, "efron"),
}


def family_named(name: str, parameter: Any = None) -> Any:
    """What `Problem` takes as its family."""
    if name not in WITH_PARAMETER:
        return name.removeprefix("multi-")
    kind, usual = WITH_PARAMETER[name]
    return kind(usual if parameter is None else parameter)


@dataclass(frozen=True)
class Recipe:
    """`options` gives keywords of `Problem`, which replace the drawn ones. lam is `ratio` of lambda_max."""

    level: str
    family: str
    topic: str
    description: str
    options: Callable[[Draw], dict[str, Any]] = lambda draw: {}
    graph: str = "path"
    n: int = 40
    p: int = 12
    correlation: float = 0.25
    ratio: float = 0.25
    lam: float | None = None  # in place of `ratio`
    n_lams: int = 1  # a path falls from lambda_max to lam in this many steps

    @property
    def name(self) -> str:
        return f"{self.family}-{self.topic}"


easy, hard, degenerate = (partial(Recipe, level) for level in LEVELS)
