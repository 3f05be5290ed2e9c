"""The functions that a loss may use, besides `+`, `-`, `*`, `/`, `**` and `abs`.

Each works on floats, on the balls of the proof, and on the derivatives that are carried along with them.

Examples
--------
>>> import numpy as np
>>> import sglmg_cvx as sg
>>> sg.elementary.softplus(np.array([0.0, 800.0])).round(4).tolist()
[0.6931, 800.0]
"""

from collections.abc import Callable

import numpy as np
from flint import arb
from scipy.special import erfcx, log_ndtr

from sglmg_cvx.model.arithmetic import Arithmetic, Numbers, rough

__all__ = ["exp", "log", "log1p", "log_normal_cdf", "maximum", "minimum", "softplus", "sqrt"]


def _function(name: str, on_floats: Callable, on_arb: Callable, meaning: str) -> Callable[[Numbers], Numbers]:
    on_arbs = np.frompyfunc(on_arb, 1, 1)

    def function(x: Numbers) -> Numbers:
        if isinstance(x, Arithmetic):
            return getattr(x, name)()
        return on_arbs(x) if getattr(x, "dtype", None) == np.object_ else on_floats(x)

    function.__name__, function.__qualname__, function.__doc__ = name, name, meaning
    return function


def _log_normal_cdf(x: arb) -> arb:
    scaled = x / arb(2).sqrt()
    return (-scaled.erfc() / 2).log1p() if x > 0 else ((-scaled).erfc() / 2).log()


exp = _function("exp", np.exp, arb.exp, "e to the power x.")
log = _function("log", np.log, arb.log, "The natural logarithm of x.")
log1p = _function("log1p", np.log1p, arb.log1p, "log(1 + x).")
sqrt = _function("sqrt", np.sqrt, arb.sqrt, "The square root of x.")
log_normal_cdf = _function(
    "log_normal_cdf", log_ndtr, _log_normal_cdf, "log P(Z <= x), for a standard normal Z."
)
_larger_arb = np.frompyfunc(lambda a, b: arb(a).max(arb(b)), 2, 1)


def maximum(a: Numbers, b: Numbers) -> Numbers:
    """The larger of a and b, entry by entry."""
    # NumPy would compare `arb` balls, and an undecided comparison is False.
    return _larger_arb(a, b) if getattr(a, "dtype", None) == np.object_ else np.maximum(a, b)


def minimum(a: Numbers, b: Numbers) -> Numbers:
    """The smaller of a and b, entry by entry."""
    return -maximum(-a, -b)


def softplus(x: Numbers) -> Numbers:
    """log(1 + e^x), which does not overflow."""
    if not isinstance(x, Arithmetic):
        return maximum(x, 0.0) + log1p(exp(-abs(x)))
    # Both forms are right for every x. Unlike `maximum`, neither has a kink that widens a derivative's ball.
    positive = 1.0 * (rough(getattr(x, "value", x)) > 0)
    return x * positive + log1p(exp(x * (1 - 2 * positive)))


def inverse_mills_ratio(x: Numbers) -> Numbers:
    """The derivative of `log_normal_cdf`, for floats or balls."""
    if not isinstance(x, Arithmetic):
        return np.sqrt(2 / np.pi) / erfcx(-x / np.sqrt(2))
    balls: Numbers = x
    return exp(balls * balls * -0.5 - log_normal_cdf(balls)) * balls.around(1 / (2 * arb.pi()).sqrt())
