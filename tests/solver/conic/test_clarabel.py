import _thread
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import clarabel
import numpy as np
import pytest

import sglmg_cvx as sg
from sglmg_cvx.solver.conic import rescaled
from tests.base_data import X, base_problem, checked_fit


@pytest.mark.parametrize("method", [None, "conic"])
def test_a_small_problem_goes_to_clarabel_whole(monkeypatch, method):
    drawn = sg.datasets.paper_example(3, 120, 100, family="binomial", seed=0)
    problem, models = sg.Problem(drawn.X, drawn.y, drawn.graph, "binomial"), []
    monkeypatch.setattr(
        rescaled,
        "run_clarabel",
        lambda x, *a, run=rescaled.run_clarabel, **k: models.append(x) or run(x, *a, **k),
    )
    solution = sg.solve(problem, 0.1 * problem.lambda_max, method=method)
    assert (solution.method, solution.status) == ("literal", "optimal")
    (model,) = models
    assert sum(x.size for x in model.variables()) == 1 + 100 + len(problem.groups.members)
    assert model.value == pytest.approx(solution.objective, rel=1e-4)


def test_a_large_problem_starts_with_newton_unless_told():
    drawn = sg.datasets.paper_example(2, 600, 15, family="gaussian", seed=0)
    problem = sg.Problem(drawn.X, drawn.y, drawn.graph)
    solution = sg.solve(problem, 0.1)
    assert (solution.method, solution.status) == ("newton", None)
    assert sg.solve(problem, 0.1, method="literal").method == "literal"


def test_threads_leave_the_warnings_filters_as_found():
    problem = base_problem("poisson")
    checked_fit(problem)
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda lam: sg.solve(problem, lam, method="literal"), np.linspace(0.05, 0.2, 8)))
    assert warnings.filters == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize(("size", "ridge"), [(1e-155, 0), (1e-155, 1.0), (1e-160, 1e90), (1e-100, 1e99)])
def test_extreme_units_end_in_a_status_and_not_an_exception(family, size, ridge):
    data = base_problem(family, X=X * size).data
    with np.errstate(all="ignore"):
        answer = rescaled.solve_conic(data.with_ridge(np.full(30, ridge)), 0.1 * size, np.arange(30), 1e-8)
    assert answer.coef is None or np.isfinite(answer.coef).all()


def test_ctrl_c_is_heard_while_clarabel_is_busy_and_stops_it(monkeypatch):
    release, stopped = threading.Event(), []

    class Busy:
        def __init__(self, *_):
            pass

        def set_termination_callback(self, callback):
            self.should_stop = callback

        def solve(self):
            _thread.interrupt_main()
            stopped.append((release.wait(10), self.should_stop(None)))
            done.set()

    done = threading.Event()
    monkeypatch.setattr(clarabel, "DefaultSolver", Busy)
    with pytest.raises(KeyboardInterrupt):
        sg.solve(base_problem(), 0.02)
    release.set()
    assert done.wait(10)
    assert stopped == [(True, True)]
