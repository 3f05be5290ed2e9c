"""Proposition 1 on a case solved by hand, at our optima, and at answers that break one condition."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sglmg_cvx as sg

# The optimum at lam = 1/4 shrinks (3, 4) by 1, to (2.4, 3.2), and leaves the second pair at zero.
BY_HAND = sg.Problem(
    np.eye(4), [3, 4, 0.3, 0.4], groups={"a": [0, 1], "b": [2, 3]}, group_weights="unit", intercept=False
)
RNG = np.random.default_rng(0)
X = RNG.standard_normal((30, 6))
Y = RNG.gamma(4, np.exp(X[:, 0] / 2))


def test_the_table_of_a_case_solved_by_hand():
    check = sg.check_subgradient(BY_HAND, 0.25, [2.4, 3.2, 0, 0])
    table = check.table()
    assert (check.holds, table.index.tolist(), table.pop("active").tolist()) == (
        True,
        ["a", "b"],
        [True, False],
    )
    np.testing.assert_allclose(table, [[4, 0.25, 0.25, 1, 0], [0, 0.125, 0.25, np.nan, 0]], atol=1e-15)


@pytest.mark.parametrize(
    ("coef", "violation"),
    [
        ([0, 0, 0, 0], [4, 0]),  # a gradient past its bound
        ([2.7, 3.6, 0, 0], [0.5, 0]),  # an active group short of its bound
        ([3.6, 4.8, 0, 0], [2, 0]),  # the right size, and the wrong direction
        ([2.4, 3.2, 3e-12, 4e-12], [0, 0.5]),  # nothing is thresholded
        ([np.nan, 0, 0, 0], [np.inf, np.inf]),
    ],
)
def test_each_broken_condition_shows_in_its_group(coef, violation):
    check = sg.check_subgradient(BY_HAND, 0.25, coef)
    np.testing.assert_allclose(check.violation, violation, atol=1e-10)
    assert not check
    assert str(check).startswith("Proposition 1 fails")


@pytest.mark.parametrize(
    "omitted", [{"intercept": False}, {"group_weights": [np.inf, 1, 1, 1, 1, 1], "unpenalized": None}]
)
def test_the_conditions_that_the_paper_omits(omitted):
    """Without the intercept, or without a free column, the printed conditions still hold."""
    fit = sg.solve(sg.Problem(X, Y, **{"unpenalized": [0], **omitted}), 0.05, method="newton")
    check = sg.check_subgradient(sg.Problem(X, Y, unpenalized=[0]), 0.05, fit.coef, fit.intercept)
    assert check.violation.max() < 1e-12
    assert (check.intercept_violation > 0.1, check.unpenalized_violation > 0.1) == (
        "intercept" in omitted,
        "intercept" not in omitted,
    )
    assert not check.holds


def test_a_given_decomposition_is_the_one_checked():
    problem = sg.Problem(X[:, :3], Y + X[:, :3].sum(axis=1), groups=[[0, 1], [1, 2]])
    fit = sg.solve(problem, 0.05, method="newton")
    assert sg.check_subgradient(problem, 0.05, fit.coef, fit.intercept).holds
    assert not sg.check_subgradient(
        problem, 0.05, intercept=fit.intercept, latent=np.insert(fit.coef, 2, 0)
    ).holds


def test_outside_the_domain_it_fails():
    assert (
        sg.check_subgradient(sg.Problem(X, Y, family="gamma"), 9.0, np.zeros(6), 1.0).worst_violation
        == np.inf
    )


@given(
    st.integers(0, 999),
    st.sampled_from(["gaussian", "poisson", "gamma", "gamma-log"]),
    st.sampled_from([0, 0.05, 0.5, 2]),
    st.sampled_from([1e-6, 1, 1e6]),
)
def test_it_holds_at_the_optimum_in_any_units_and_not_beside_it(seed, family, ratio, unit):
    extras = {"sample_weight": np.arange(30) % 3, "ridge": 0.01 * (seed % 2), "unpenalized": [5]}
    problem = sg.Problem(X, Y * unit, nx.gnp_random_graph(6, 0.4, seed=seed), family, **extras)
    fit = sg.solve(problem, ratio * problem.lambda_max, method="newton")
    for latent in (None, fit.latent):
        assert sg.check_subgradient(problem, fit.lam, fit.coef, fit.intercept, latent=latent, tol=1e-8).holds
    assert not sg.check_subgradient(problem, fit.lam, fit.coef, fit.intercept * 1.01).holds


@pytest.mark.parametrize("family", ["gaussian", "gamma-log"])
@pytest.mark.parametrize("shift", [1e4, 1e6])
def test_columns_far_from_zero_do_not_magnify_the_rounding_of_the_intercept(family, shift):
    problem = sg.Problem(X + shift, Y, nx.path_graph(6), family)
    best = sg.solve(problem, 0.01, method="newton")
    assert sg.check_subgradient(problem, 0.01, best.coef, best.intercept)
    assert not sg.check_subgradient(problem, 0.010001, best.coef, best.intercept)
    assert not sg.check_subgradient(problem, 0.01, best.coef, best.intercept + 1e-5)


@pytest.mark.parametrize(("lam", "options"), [(0, {}), (0.1, {"unpenalized": [0]})])
def test_a_gradient_that_vanishes_far_out_on_separated_data_is_no_optimum(lam, options):
    problem = sg.Problem(X, X[:, 0] > 0, family="binomial", **options)
    with pytest.raises(sg.NoMinimizerError, match="separated"):
        sg.check_subgradient(problem, lam, [1e5, 0, 0, 0, 0, 0])
