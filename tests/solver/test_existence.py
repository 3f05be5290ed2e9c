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


X = np.c_[np.arange(12) < 4, np.random.default_rng(0).standard_normal((12, 2))]
COUNTS = np.array([0, 0, 0, 0, 1, 0, 2, 3, 1, 0, 4, 2.0])
# On the rows where column 0 is 1: no event, no third class, no success or no count.
QUASI_SEPARATED = [
    ("cox", np.c_[np.arange(12) % 5 + 1, COUNTS > 0]),
    ("cox", np.c_[np.arange(12) % 3, np.arange(12) % 3 + np.arange(12) % 4 + 2, COUNTS > 0]),
    ("multinomial", np.where(COUNTS > 1, 2, np.arange(12) % 2)),
    ("probit", COUNTS > 0),
    ("binomial", COUNTS / 5),
    (sg.Tweedie(1.5), COUNTS),
    (sg.NegativeBinomial(2.0), COUNTS),
]


@pytest.mark.parametrize(("family", "y"), QUASI_SEPARATED, ids=lambda value: str(value)[:11])
def test_an_infinite_estimate_is_proved_unless_a_bound_or_a_penalty_stops_it(family, y):
    lower = [-np.inf, 0, 0]
    for options in ({}, {"bounds": (lower, [0 if family != "multinomial" else np.inf, 1, 1])}):
        with pytest.raises(sg.NoMinimizerError, match="separated by the unpenalised column 0"):
            sg.solve(sg.Problem(X, y, family=family, unpenalized=[0], **options), 0.1)
    assert contradiction(sg.solve(sg.Problem(X, y, family=family), 0.01)) is None
    bounded = sg.solve(sg.Problem(X, y, family=family, unpenalized=[0], bounds=(-3, 3)), 0.1)
    assert bounded.coef[0].min() == -3
    assert contradiction(bounded) is None


def test_a_direction_may_need_several_columns_with_signs():
    a = np.random.default_rng(0).integers(-5, 5, 12)
    mixed = np.c_[a, a + X[:, 0]]  # only their difference separates
    with pytest.raises(sg.NoMinimizerError, match=r"columns 0, 1.*rows 0, 1, 2, 3 and rises"):
        sg.solve(sg.Problem(mixed, COUNTS, family="poisson", bounds=([0, -np.inf], [np.inf, 0])), 0)
    assert contradiction(sg.solve(sg.Problem(mixed, COUNTS, family="poisson", bounds=(0, np.inf)), 0)) is None


def test_bounds_can_empty_the_domain():
    with pytest.raises(sg.NoMinimizerError, match="no coefficients within the bounds give it"):
        sg.solve(sg.Problem(np.exp(X), COUNTS + 1, family="gamma", intercept=False, bounds=(0, np.inf)), 0.1)
