import numpy as np
import pytest

from validation.repetitions import run_repetitions

TASKS = [{"seed": seed} for seed in range(5)]
EXPECTED = [[np.random.default_rng(seed).random()] for seed in range(5)]


def test_two_workers_return_the_results_in_task_order():
    def draw(seed):
        return (np.random.default_rng(seed).random(),)

    assert run_repetitions(draw, TASKS, None, jobs=2).results == EXPECTED


def test_an_interrupted_run_resumes_unless_the_settings_change(tmp_path):
    calls = []

    def draw(seed):
        calls.append(seed)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return EXPECTED[seed]

    with pytest.raises(KeyboardInterrupt):
        run_repetitions(draw, TASKS, tmp_path)
    resumed = run_repetitions(draw, TASKS, tmp_path)
    assert (resumed.results, resumed.resumed, calls) == (EXPECTED, 3, [0, 1, 2, 3, 3, 4])

    finished = run_repetitions(draw, TASKS, tmp_path)
    assert (finished.resumed, finished.cpu_seconds) == (5, pytest.approx(resumed.cpu_seconds))
    assert finished.wall_seconds == pytest.approx(resumed.wall_seconds)
    assert run_repetitions(draw, TASKS, tmp_path, settings={"grid": 2}).resumed == 0
