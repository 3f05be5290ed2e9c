import numpy as np
import pytest

import sglmg_cvx as sg
from validation.stress.exact import contradiction


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_an_intercept_with_all_fifty_dummies_is_certified(family):
    rng = np.random.default_rng(0)
    X = np.c_[np.eye(50)[rng.integers(50, size=2000)], rng.standard_normal((2000, 5))]
    problem = sg.Problem(X, rng.poisson(np.exp(1 + X[:, 50] / 2)), family=family, unpenalized=range(50))
    solution = sg.solve(problem, 0.1 * problem.lambda_max)
    assert contradiction(solution) is None
    assert np.count_nonzero(solution.coef[:50]) == 49


@pytest.mark.parametrize("factor", [1, 2])
def test_a_wide_design_with_a_dependent_row_is_certified(factor):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((200, 400)), rng.standard_normal(200)
    X[1] = factor * X[0]
    solution = sg.solve(sg.Problem(X, y, intercept=False), 0)
    assert solution.objective == pytest.approx((factor * y[0] - y[1]) ** 2 / (1 + factor**2) / 400, rel=1e-11)


@pytest.mark.parametrize("distance", [1e-8, 1e-12, 2e-16])
def test_separation_and_an_empty_domain_are_proved_among_near_duplicates(distance):
    x, noise = np.random.default_rng(0).standard_normal((2, 40))
    X = np.c_[x, x * (1 + distance * noise)]
    with pytest.raises(sg.NoMinimizerError, match="separated by the unpenalised columns 0, 1"):
        sg.solve(sg.Problem(X, X[:, 1] > X[:, 0], family="binomial"), 0)
    with pytest.raises(sg.NoMinimizerError, match="needs eta < 0"):
        sg.solve(sg.Problem(X, np.exp(noise), family="gamma", intercept=False), 0.1)
