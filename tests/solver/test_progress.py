import io
import sys
from functools import partialmethod

import pytest
from tqdm import tqdm

import sglmg_cvx as sg
from sglmg_cvx.solver import progress
from tests.base_data import base_problem


@pytest.fixture
def shown(monkeypatch):
    """What a call writes to a stream that is, or is not, a terminal, as if all work were slow."""

    def run(call, terminal=True):
        stream = io.StringIO()
        stream.isatty = lambda: terminal
        monkeypatch.setattr(sys, "stderr", stream)
        call()
        return stream.getvalue()

    monkeypatch.setattr(progress, "_DELAY", 0.0)
    monkeypatch.setattr(tqdm, "__init__", partialmethod(tqdm.__init__, mininterval=0))
    return run


def test_a_path_and_a_fit_show_their_progress_on_a_terminal_only(shown):
    problem = base_problem()
    lams = sg.lambda_grid(problem, 5)
    path = shown(lambda: sg.solve_path(problem, lams))
    assert "path: 100%" in path
    assert "3/5" in path
    assert "left, or more" in path
    assert "fit" not in path
    assert "fit: 100%" in shown(lambda: sg.solve(problem, lams[-1], method="newton"))
    assert shown(lambda: sg.solve_path(problem, lams), terminal=False) == ""


def test_work_that_was_told_to_be_quiet_keeps_the_paths_inside_it_quiet(shown):
    paths = (sg.solve_path(base_problem(), n_lams=3) for _ in range(2))
    assert shown(lambda: list(progress.with_progress(paths, "folds", 2, show=False))) == ""


def test_an_error_does_not_silence_later_bars(shown):
    with pytest.raises(sg.NoMinimizerError):
        shown(lambda: sg.solve_path(base_problem(y=[1] * 100), [0.1]))
    assert "path" in shown(lambda: sg.solve_path(base_problem(), n_lams=3))
