import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import sglmg_cvx as sg
from tests.base_data import X, base_problem, response

Y = response("binomial")


def having(values, index, value):
    result = np.array(values, dtype=object if isinstance(value, str) else float)
    result[index] = value
    return result


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": having(X, (3, 2), np.nan)}, "X must be finite.*row 3, column 2"),
        ({"X": pd.DataFrame(having(X, (3, 2), np.inf)).add_prefix("g")}, "row 3, column 'g2'"),
        ({"X": having(X, (4, 1), "high")}, "X must hold numbers; row 4, column 1 is 'high'"),
        ({"X": np.ma.masked_greater(X, 3)}, "missing value"),
        ({"X": X * 1j}, "real numbers"),
        ({"X": X * 1e200}, "at most 1e\\+100"),
        ({"X": X[:, 0]}, "reshape"),
        ({"X": X[:0]}, "at least one row"),
        ({"X": pd.DataFrame(X, columns=["a"] * 30)}, "distinct column names"),
        ({"y": Y[:-1]}, r"y must have one value per row \(100\)"),
        ({"y": having(Y, 7, np.nan)}, "y must be finite.*row 7"),
        ({"y": having(Y, 7, 2)}, "0/1, -1/\\+1, boolean.*row 7 is 2"),
        ({"y": having(Y, 7, -1)}, "row 7 is -1"),
        ({"family": "poisson", "y": having(Y, 7, -1)}, "at least 0.*row 7"),
        ({"family": "gamma", "y": having(Y + 1, 7, 0)}, "positive.*row 7 is 0"),
        ({"X": pd.DataFrame(X), "y": pd.Series(Y)[::-1]}, "another order"),
        ({"sample_weight": having(Y, 5, -1)}, "sample_weight must not be negative; row 5"),
        ({"sample_weight": 0 * Y}, "all weights are zero"),
        ({"offset": having(Y, 5, np.inf)}, "offset must be finite.*row 5"),
        ({"ridge": -1}, "ridge must be finite and at least 0"),
        ({"ridge": [1, 2]}, r"one value per column \(30\)"),
        ({"X": pd.DataFrame(X).iloc[:, ::-1], "ridge": pd.Series(np.arange(30))}, "in another order"),
        ({"unpenalized": [99]}, "unpenalized must use column positions"),
        ({"intercept": "no"}, "True or False"),
        ({"family": "logit"}, "'binomial'.*Weibull"),
    ],
)
def test_bad_input_names_the_argument_and_the_place(changes, message):
    with pytest.raises(sg.InputError, match=message):
        sg.Problem(**({"X": X, "y": Y, "family": "binomial"} | changes))


def test_input_past_the_size_limit_is_refused_before_allocating():
    huge, dense_graph = np.broadcast_to(1.0, (100_000, 100_000)), np.broadcast_to(True, (6000, 6000))
    tracemalloc.start()
    with pytest.raises(sg.InputError, match="size limit is 50,000,000 cells"):
        sg.Problem(huge, Y)
    with pytest.raises(sg.InputError, match="latent variables"):
        sg.Problem(np.ones((1, 6000)), [1], dense_graph)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


def test_a_problem_keeps_its_own_data():
    table = X.copy()
    problem = base_problem(X=table)
    table[:] = 0
    np.testing.assert_array_equal(problem.X, X)
    with pytest.raises(ValueError, match="read-only"):
        problem.X[0, 0] = 1
    with pytest.raises(AttributeError, match="cannot be changed"):
        problem.ridge = 1


def test_sparse_x_and_named_keywords():
    frame = pd.DataFrame(X).add_prefix("g")
    ridge = pd.Series(np.arange(30) / 30, frame.columns)
    named = sg.Problem(frame, Y, unpenalized="g3", ridge=ridge[::-1])
    plain = sg.Problem(sparse.csr_array(X), Y, unpenalized=[3], ridge=ridge.to_numpy())
    # A sparse product adds in another order, so the last bits may differ.
    np.testing.assert_allclose(sg.solve(named, 0.05).coef, sg.solve(plain, 0.05).coef, rtol=1e-13)


@pytest.mark.parametrize(("changes", "name"), [({"X": X * 1e-155}, "X"), ({"ridge": 1e-300}, "ridge")])
def test_numbers_that_underflow_are_named_once_the_proof_fails(changes, name):
    problem = base_problem(**changes)
    with pytest.raises(sg.InputError, match=f"{name} must be zero or reach 1e-100.*column 0"):
        sg.solve_path(problem, [0.1 * problem.lambda_max, 0])


SURVIVAL = np.column_stack([np.arange(100.0), np.ones(100)])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bounds": (1, 2)}, "lower <= 0 <= upper.*lower bound of column 0 is 1"),
        ({"bounds": (0, np.full(30, np.nan))}, "upper bound of column 0 is nan"),
        ({"bounds": (0, [1, 2])}, "one upper bound, or 30"),
        ({"bounds": 0}, "must be a pair"),
        ({"l1_weights": -1}, "l1_weights must be"),
        ({"strata": np.zeros(100)}, "strata are for family='cox'"),
        ({"family": "cox"}, r"columns \(time, event\)"),
        ({"family": "cox", "y": SURVIVAL[:, ::-1]}, "events 0/1.*row 2"),
        ({"family": "cox", "y": SURVIVAL * [1, 0]}, "every time is censored"),
        ({"family": "cox", "y": SURVIVAL[:, [0, 0, 1]]}, "start before stop"),
        ({"family": "exponential", "y": SURVIVAL}, "use family='cox'"),
        ({"family": sg.Weibull(2), "y": SURVIVAL}, "use family='cox'"),
        ({"family": "multinomial", "y": X[:, 0]}, "class labels"),
        ({"family": "multinomial", "y": np.zeros(100)}, "from 2 to 200 classes"),
        ({"family": "multinomial", "offset": X[:, 0]}, r"offset.*shape \(100, 2\)"),
    ],
)
def test_bad_responses_and_column_terms_are_named(changes, message):
    with pytest.raises(sg.InputError, match=message):
        sg.Problem(**({"X": X, "y": X[:, 0] > 0} | changes))


def test_a_structured_array_of_survival_times_is_the_same_problem():
    records = np.rec.fromarrays([SURVIVAL[:, 1] == 1, SURVIVAL[:, 0]], names="status,days")
    assert (sg.Problem(X, records, family="cox").y == SURVIVAL).all()
