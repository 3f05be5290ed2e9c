import math
import pickle
from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from flint import ctx
from hypothesis import given
from hypothesis import strategies as st
from mpmath import log, mp, mpf, sqrt
from scipy.linalg import hadamard
from scipy.optimize import linprog

import sglmg_cvx as sg
from sglmg_cvx.datasets import paper_example, reference_problems


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(450):
        yield


def enclosure(problem, lam, digits=50):
    return sg.enclose(sg.solve(problem, lam, method="newton"), digits)


def reference(name, digits=30):
    (chosen,) = reference_problems(name)
    return enclosure(chosen.problem, chosen.lam, digits)


def orthonormal(coef, graph=None, **options):
    X = hadamard(8)[:, 1 : len(coef) + 1]
    return sg.Problem(X, 1 + X @ coef, graph, **options)


def assert_holds(box, intercept, coef, digits=50):
    assert box.unique
    assert box.digits == digits
    assert box.radius <= 10.0**-digits * 1.001 or digits > 300
    intervals = [box.intercept_interval, *box.coef_intervals]
    for (low, high), true in zip(intervals, [intercept, *coef], strict=True):
        assert mpf(str(low)) <= true <= mpf(str(high))
        assert high - low <= Decimal(f"2e-{digits}")
    assert box.nonzero.tolist() == [value != 0 for value in coef]


@pytest.mark.parametrize("digits", [1, 5, 50, 400])
def test_lasso_is_soft_thresholding(digits):
    box = enclosure(orthonormal([2, -1, 0.5, 0.25]), 0.3, digits)
    lam = mpf(0.3)
    assert_holds(box, 1, [2 - lam, lam - 1, 0.5 - lam, 0], digits)
    low, high = box.objective_interval
    assert mpf(str(low)) <= (3 * lam**2 + 0.25**2) / 2 + lam * (3.5 - 3 * lam) <= mpf(str(high))
    assert box.coef[3] == "0"
    assert box.zero.tolist() == box.zero_groups.tolist() == [False, False, False, True]


def test_duplicate_groups_give_block_thresholding():
    cliques = nx.disjoint_union(nx.complete_graph(3), nx.complete_graph(2))
    problem = orthonormal([1, 2, -0.5, 0.25, 0.125], cliques)
    box = enclosure(problem, 0.5)
    kept = 1 - mpf(problem.group_weights[0]) / 2 / sqrt(5.25)
    assert_holds(box, 1, [kept, 2 * kept, -kept / 2, 0, 0])
    assert box.nonzero_groups.tolist() == [True, False, False, False, False]
    assert box.zero_groups.tolist() == [False, False, False, True, True]


def test_six_cycle_has_unique_coefficients_but_no_group_is_needed():
    box = reference("gaussian-six-cycle", 50)
    assert_holds(box, 1, [1 - 0.5 / sqrt(3)] * 6)
    assert not (box.nonzero_groups | box.zero_groups).any()


def test_elastic_net():
    box = enclosure(orthonormal([2, -0.125], ridge=0.7), 0.25)
    assert_holds(box, 1, [mpf(1.75) / (1 + mpf(0.7)), 0])


@pytest.mark.parametrize(
    ("family", "y", "link"),
    [
        ("binomial", [0, 0, 0, 1, 0, 1, 1, 1], lambda mu: log(mu / (1 - mu))),
        ("poisson", [0, 1, 2, 0, 5, 3, 9, 4], log),
        ("gamma", [1, 1, 2, 1, 5, 3, 9, 4], lambda mu: -1 / mu),
    ],
)
def test_two_samples_move_their_means_together_by_two_lam(family, y, link):
    box = enclosure(sg.Problem(np.repeat([[0], [1]], 4, axis=0), y, family=family), 0.01)
    first, second = link(mpf(sum(y[:4])) / 4 + 2 * mpf(0.01)), link(mpf(sum(y[4:])) / 4 - 2 * mpf(0.01))
    assert_holds(box, first, [second - first])


def test_a_tie_is_undecided_and_its_neighbours_are_decided():
    problem = orthonormal([2, -1, 0.25])
    tie = enclosure(problem, 1.0)
    assert tie.unique
    assert tie.table()["status"].tolist() == ["nonzero", "undecided", "zero"]
    assert tie.coef[1] == "0." + "0" * 50
    assert "1 undecided (1)" in str(tie)
    assert enclosure(problem, math.nextafter(1, 2), 1).zero[1]
    below = enclosure(problem, math.nextafter(1, 0))
    assert_holds(below, 1, [1 + mpf(2) ** -53, -(mpf(2) ** -53), 0])
    assert len(below.coef[1].lstrip("-0.")) >= 50


def test_equal_columns_leave_only_themselves_undecided():
    X = hadamard(8)[:, [1, 1, 2, 3]]
    box = enclosure(sg.Problem(X, X @ [2, 0, 1, 0.125]), 0.25)
    assert not box.unique
    assert box.radius == math.inf
    assert box.coef == ("nan", "nan", "0.75" + "0" * 48, "0")
    assert box.coef_intervals[0] == (Decimal("-inf"), Decimal("inf"))
    assert [Fraction(text) for text in box.eta] == (X @ [1.75, 0, 0.75, 0]).tolist()
    assert Fraction(box.objective) == Fraction(0.0625 + 0.125**2 / 2 + 0.25 * 2.5)
    assert box.nonzero_groups.tolist() == [False, False, True, False]


def test_columns_one_rounding_error_apart_have_a_winner():
    """The longer column fits as well for less penalty. Float64 cannot see that."""
    X = hadamard(8)[:, [1, 1]] * [1, 1 + 2.0**-52]
    box, longer = enclosure(sg.Problem(X, 2 * X[:, 0]), 0.25), 1 + mpf(2) ** -52
    assert_holds(box, 0, [0, (2 - 0.25 / longer) / longer])
    assert box.zero.tolist() == [True, False]


def test_a_full_set_of_dummies_leaves_the_penalised_coefficients_proved():
    box = reference("gaussian-all-dummies")
    assert not box.unique
    assert [text == "nan" for text in (*box.coef, box.intercept)] == [False] * 9 + [True] * 4


@pytest.mark.parametrize("name", ["gaussian-zero-column", "poisson-constant-column"])
def test_an_idle_column_in_an_active_group_is_proved_zero(name):
    box = reference(name)
    assert box.zero[2]
    assert box.nonzero_groups[0]


def test_more_nonzeros_than_rows():
    box = reference("gamma-wide", 50)
    assert box.unique
    assert box.nonzero.sum() > 20 == len(box.eta)
    assert (box.zero | box.nonzero).all()


@pytest.mark.parametrize("number", [1, 2, 3])
def test_the_papers_examples(number):
    example = paper_example(number, n=120)
    problem = sg.Problem(example.X, example.y, example.graph, "binomial")
    solution = sg.solve(problem, problem.lambda_max / 10, method="newton")
    box = sg.enclose(solution, 50)
    assert (box.unique, box.digits) == (True, 50)
    np.testing.assert_allclose(np.array(box.coef, dtype=float), solution.coef, rtol=1e-9)
    np.testing.assert_array_equal(np.flatnonzero(box.nonzero_groups), solution.active_groups)


def test_an_outlier_far_inside_its_class_does_not_spoil_the_rest():
    X, y = np.array([[0, 0, 0, 0, 1, 1, 1, 1, 4000]]).T, [0, 0, 0, 1, 0, 1, 1, 1, 1]
    box = enclosure(sg.Problem(X, y, family="binomial"), 2.0**-7)
    logit = log((1 + mpf(9) / 128) / (3 - mpf(9) / 128))
    assert_holds(box, logit, [-2 * logit])
    assert abs(mpf(box.eta[-1]) + 7999 * logit) < 1e-50


@pytest.mark.parametrize("power", [-200, 200])
def test_units_cost_no_digits(power):
    X, unit = hadamard(4)[:, 1:3], 2.0**power
    box = enclosure(sg.Problem(X, unit * (1 + X @ [1, 0.125])), 0.3 * unit, 20)
    assert_holds(box, unit, [(1 - mpf(0.3)) * unit, 0], 20)
    assert abs(mpf(box.coef[0]) / unit - 1 + 0.3) < 1e-19


@given(st.integers(0, 10**6), st.sampled_from(["gaussian", "poisson"]))
def test_permuting_columns_and_repeating_rows_keeps_the_digits(seed, family):
    rng = np.random.default_rng(seed)
    X, y, graph = rng.standard_normal((9, 6)), rng.poisson(2, 9) + np.arange(9) % 2, rng.random((6, 6)) < 0.2
    order, counts = rng.permutation(6), rng.integers(1, 4, 9)
    rows = np.arange(9).repeat(counts)
    weighted = enclosure(sg.Problem(X, y, graph, family, sample_weight=counts), 0.1, 25)
    repeated = enclosure(sg.Problem(X[rows][:, order], y[rows], graph[np.ix_(order, order)], family), 0.1, 40)
    assert weighted.unique
    for k, text in zip(order, repeated.coef, strict=True):
        assert abs(mpf(text) - mpf(weighted.coef[k])) <= weighted.radius
    np.testing.assert_array_equal(weighted.zero[order], repeated.zero)


@given(st.integers(0, 10**6))
def test_on_tied_integer_data_every_claim_holds_at_a_corner_of_the_optimal_set(seed):
    """The optima are beta = g E't, for the t >= 0 on tight groups that give eta: a linear program."""
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-1, 2, (4, 7)), rng.integers(-3, 4, 4)
    problem = sg.Problem(X, y, rng.random((7, 7)) < rng.choice([0, 0.08, 0.2]), group_weights="unit")
    solution = sg.solve(problem, 0.25, method="newton")
    box, E = sg.enclose(solution, 20), problem.groups.incidence.toarray()
    eta = solution.intercept + X @ solution.coef
    g = X.T @ (y - eta) / 4
    limits = [(0, None if size > 0.25 - 1e-9 else 0) for size in np.sqrt(E @ g**2)] + [(None, None)]
    first = problem.groups.representatives(problem.group_weights)
    for cost in (direction := rng.standard_normal(8), -direction):
        *t, intercept = linprog(cost, A_eq=np.c_[X * g @ E.T, np.ones(4)], b_eq=eta, bounds=limits).x
        claimed = np.array([*box.coef, box.intercept], dtype=float)
        assert not (np.abs(claimed - np.append(g * (t @ E), intercept)) > 1e-6).any()
        assert (np.bincount(first, t, 7)[box.nonzero_groups] > 1e-9).all()
        assert not np.any(t, where=box.zero_groups)
    assert box.digits == 20
    np.testing.assert_allclose(np.array(box.eta, dtype=float), eta, atol=1e-9)


def test_the_result_pickles_prints_by_name_and_leaves_the_precision_alone():
    X = pd.DataFrame(hadamard(4)[:, 1:3], columns=["age", "dose"])
    before = ctx.prec
    box = enclosure(sg.Problem(X, [3, -1, 2, 0], sample_weight=[1, 1, 1, 0]), 0.25, 10)
    assert ctx.prec == before
    assert pickle.loads(pickle.dumps(box)).coef == box.coef
    assert "coef['age']" in str(box)
    assert box.eta[3] == "nan"
    with pytest.raises(ValueError, match="read-only"):
        box.zero[0] = True


@pytest.mark.parametrize("digits", [0, -3, 2.5, "30", True, 10**6])
def test_bad_digits(digits):
    with pytest.raises(sg.InputError, match="digits must be a whole number"):
        enclosure(orthonormal([1]), 0.5, digits)


def test_a_path_is_not_a_solution():
    with pytest.raises(sg.InputError, match="one Solution"):
        sg.enclose(sg.solve_path(orthonormal([1]), [0.5]))
