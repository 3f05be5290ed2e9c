"""The exponents and penalty levels of the slides' theorems.

The theorems give `lambda_n` only up to a constant, which is 1 here unless stated. These are rates to
start from, not tuned values.
"""

from __future__ import annotations

import math

from sglmg_cvx.inputs.arguments import fraction, number, whole_number

# 2 / (2 s + 1) for a roughness that integrates the derivative of order s = 2.
CUBIC_SPLINE_GAMMA = 2 / 5


def conjugate_exponent(gamma: float) -> float:
    """The slides' `g(gamma) = 2 (1 - gamma) / (2 - gamma)`, which is its own inverse.

    Parameters
    ----------
    gamma : float
        The exponent of the penalty, from 0 to 1.

    Returns
    -------
    float

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> sg.conjugate_exponent(0)
    1.0
    """
    gamma = fraction(gamma, "gamma")
    return 2 * (1 - gamma) / (2 - gamma)


def noise_level(n: int, p: int, *, constant: float = 1.0) -> float:
    """`lambda_n = constant * sqrt(log(p) / n)`."""
    n, p = whole_number(n, "n", least=1), whole_number(p, "p", least=2)
    return number(constant, "constant", positive=True) * math.sqrt(math.log(p) / n)


def theory_lambda(n: int, p: int, gamma: float = 1.0, *, constant: float = 1.0) -> float:
    """The factor on `sum_j |beta_j|^gamma` in the slides' theorem, `2 (2 lambda_n)^(2 - gamma)`.

    Parameters
    ----------
    n, p : int
        The numbers of rows and of columns.
    gamma : float
        The exponent of the penalty, from 0 to 1.
    constant : float, default 1
        In `lambda_n = constant * sqrt(log(p) / n)`. The theorem leaves it open.

    Returns
    -------
    float

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> round(sg.theory_lambda(100, 1000), 3)
    1.051
    """
    return 2 * (2 * noise_level(n, p, constant=constant)) ** (2 - fraction(gamma, "gamma"))


def additive_theory_lambdas(n: int, p: int, *, constant: float = 1.0) -> dict[str, float]:
    """The least penalties that the slides' theorem on additive models allows.

    Parameters
    ----------
    n, p : int
        The numbers of rows and of columns.
    constant : float, default 1
        In `lambda_n = constant * sqrt(log(p) / n)`. The theorem leaves it open.

    Returns
    -------
    dict
        `l1 = r` and `l2 = l3 = r^2`, where `r = (2 sqrt(2) lambda_n)^(4/5)`.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> round(sg.additive_theory_lambdas(100, 1000)["l1"], 3)
    0.789
    """
    root = (2 * math.sqrt(2) * noise_level(n, p, constant=constant)) ** (1 - CUBIC_SPLINE_GAMMA / 2)
    return {"l1": root, "l2": root**2, "l3": root**2}
