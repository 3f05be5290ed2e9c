"""`enclose` beyond the row-by-row canonical losses: against closed forms, and against mpmath."""

import networkx as nx
import numpy as np
import pytest
from mpmath import log, mp, mpf, sqrt

import sglmg_cvx as sg
from validation.stress.draft import FAMILIES, ordinary
from validation.stress.problems import Case
from validation.stress.tools import enclosure


def agrees(text, value):
    return abs(mpf(text) - value) < mpf(10) ** -50


@mp.workdps(60)
def test_a_cox_coefficient_has_its_closed_form():
    problem = sg.Problem([[1.0], [0], [1], [0]], [[1, 1], [2, 1], [3, 1], [4, 0]], family="cox")
    box = sg.enclose(sg.solve(problem, 0), 50)
    assert box.unique
    assert agrees(box.coef[0], log((1 + sqrt(17)) / 2))


@mp.workdps(60)
def test_multinomial_intercepts_are_the_centred_logarithms_of_the_counts():
    problem = sg.Problem(np.arange(7.0)[:, None], [0, 1, 1, 2, 2, 2, 2], family="multinomial")
    box = sg.enclose(sg.solve(problem, 2 * problem.lambda_max), 50)
    assert (box.unique, box.coef, box.zero.tolist()) == (True, (("0",) * 3,), [[True] * 3])
    assert all(map(agrees, box.intercept, [-log(2), 0, log(2)]))
    assert box.table().index.tolist() == [(0, 0), (0, 1), (0, 2)]
    assert np.shape(box.eta) == (7, 3)
    assert np.shape(box.intercept_interval) == (3, 2)
    assert repr(box).count("intercept") == 3


@mp.workdps(60)
def test_column_terms_give_exact_zeros_and_exact_bounds():
    # With X'X / n = I, the optimum is the soft threshold of X'y / n at lam (1 + c), clipped to the box.
    y = np.array([6.0, -4, 1, -6])
    problem = sg.Problem(2 * np.eye(4), y, intercept=False, l1_weights=0.5, bounds=([-5, -5, -5, 0], 0.1))
    box = sg.enclose(sg.solve(problem, 0.4), 50)
    assert box.unique
    assert box.coef[2:] == ("0", "0")
    assert all(map(agrees, box.coef, [mpf(0.1), -2 + mpf(0.4) * 1.5]))
    assert box.nonzero_groups.tolist() == (~box.zero_groups).tolist() == [True, True, False, False]


def test_groups_beside_a_coefficient_at_its_bound_are_still_decided():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((8, 20))
    problem = sg.Problem(X, 3 * X[:, 5] + X[:, 12], nx.path_graph(20), bounds=(-0.2, 0.2))
    solution = sg.solve(problem, 0.1 * problem.lambda_max)
    box = sg.enclose(solution)
    assert (np.abs(solution.coef) == 0.2).any()
    assert box.unique
    assert (box.zero == (solution.coef == 0)).all()
    assert (box.zero_groups == (solution.lengths == 0)).all()


@pytest.mark.parametrize("kind", sorted(set(FAMILIES)))
def test_every_loss_is_enclosed_with_an_l1_term_and_signs(kind):
    rng = np.random.default_rng(0)
    draft = ordinary(kind, "path", 25, 6, rng)
    arguments = {"X": draft.X, "y": draft.y, "family": draft.options["family"], "graph": nx.path_graph(6)}
    case = Case(kind, arguments | {"l1_weights": 0.3, "bounds": ([0, 0, 0] + [-np.inf] * 3, np.inf)}, 0.2)
    solution = sg.solve(case.problem, 0.2 * case.problem.lambda_max, method="newton")
    assert solution.coef.any()
    assert not list(enclosure(case, solution, rng))
