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
    """`g(gamma) = 2 (1 - gamma) / (2 - gamma)`, which is its own inverse on [0, 1]."""
    gamma = fraction(gamma, "gamma")
    return 2 * (1 - gamma) / (2 - gamma)


def noise_level(n: int, p: int, *, constant: float = 1.0) -> float:
    """`lambda_n = constant * sqrt(log(p) / n)`."""
    n, p = whole_number(n, "n", least=1), whole_number(p, "p", least=2)
    return number(constant, "constant", positive=True) * math.sqrt(math.log(p) / n)


def theory_lambda(n: int, p: int, gamma: float = 1.0, *, constant: float = 1.0) -> float:
    """`2 (2 lambda_n)^(2 - gamma)`, the theorem's factor on `sum_j |beta_j|^gamma`."""
    return 2 * (2 * noise_level(n, p, constant=constant)) ** (2 - fraction(gamma, "gamma"))


def additive_theory_lambdas(n: int, p: int, *, constant: float = 1.0) -> dict[str, float]:
    """`l1 = r` and `l2 = l3 = r^2`, where `r = (2 sqrt(2) lambda_n)^(4/5)`: the least the theorem allows."""
    root = (2 * math.sqrt(2) * noise_level(n, p, constant=constant)) ** (1 - CUBIC_SPLINE_GAMMA / 2)
    return {"l1": root, "l2": root**2, "l3": root**2}
