import copy
import io
import lzma
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sglmg_cvx as sg
from tests.stored.objects import X, Y, everything, is_ours, plain, predictions

FIXTURE = Path(__file__).parent / "pickles-0.1.0.pkl.xz"
RELEASED = pickle.loads(lzma.decompress(FIXTURE.read_bytes()))


def assert_shows(value, expected, where):
    """Every attribute that was seen is there still. What is computed again may differ by rounding."""
    value = plain(value)
    if isinstance(expected, dict):
        for name, item in expected.items():
            assert_shows(getattr(value, name) if is_ours(value) else value[name], item, f"{where}.{name}")
    elif isinstance(expected, list):
        assert len(value) == len(expected), where
        for i, item in enumerate(expected):
            assert_shows(value[i], item, f"{where}[{i}]")
    elif isinstance(expected, float):
        assert value == pytest.approx(expected, rel=1e-12, abs=1e-14, nan_ok=True), where
    else:
        assert (str(value) if is_ours(value) else value) == expected, where


@pytest.mark.parametrize("name", RELEASED)
def test_a_pickle_of_the_first_release_has_the_same_attributes_and_predictions(name):
    data, attributes, predicted = RELEASED[name]
    value = pickle.loads(data)
    assert_shows(value, attributes, name)
    again = pickle.loads(pickle.dumps(value))
    assert repr(again).split(" at 0x")[0] == repr(value).split(" at 0x")[0]
    for model in [value, again] if predicted else []:
        assert_shows(predictions(model), predicted, name)


@pytest.mark.parametrize("name", [name for name in RELEASED if "solution" in name])
def test_an_old_solution_is_proved_again(name):
    solution = pickle.loads(RELEASED[name][0])
    assert solution.verify().relative_gap <= 1e-12
    assert not solution.coef.flags.writeable
    assert sg.solve(solution.problem, solution.lam).coef == pytest.approx(solution.coef, abs=1e-6)


def test_old_objects_still_work():
    old = {name: pickle.loads(data) for name, (data, _, _) in RELEASED.items()}
    assert old["norm"]([1.0, 2, 0, 0]) == pytest.approx(old["decomposition"].norm([1.0, 2, 0, 0]))
    assert old["norm"]([1.0, 0, 0, 0]) == pytest.approx(old["norm"].group_weights[0])
    assert set(repr(old["summary"]).splitlines()) <= set(repr(old["regressor"].summary()).splitlines())
    assert len(old["tuned classifier"].cv_table()) == 3
    coef = old["regressor"].coef_
    assert old["regressor"].fit(X, Y).coef_ == pytest.approx(coef, abs=1e-9)
    with pytest.raises(sg.InputError, match="offset is required"):
        old["with an offset"].predict(X)
    assert old["certification error"].solution.verify().gap >= 0


def test_an_old_pickle_loads_before_the_package_is_imported():
    program = "import pickle, sys; print(type(pickle.load(sys.stdin.buffer)).__name__)"
    data = RELEASED["tuned additive classifier"][0]
    run = subprocess.run([sys.executable, "-c", program], input=data, capture_output=True, check=True)
    assert run.stdout.split() == [b"SparseAdditiveClassifierCV"]


def classes_named(data):
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    Recorder(io.BytesIO(data)).load()
    return {name for name in named if name.startswith("sglmg_cvx")}


def test_new_pickles_name_nothing_internal():
    named = set().union(*(classes_named(pickle.dumps(value)) for value in everything().values()))
    assert named == {"sglmg_cvx.restore", "sglmg_cvx.errors.CertificationError"}


@pytest.mark.parametrize("protocol", [4, 5])
def test_the_problems_of_a_path_still_share_x(protocol):
    table = np.tile(X, (10, 1))
    path = sg.solve_path(sg.Problem(table, np.tile(Y, 10), ridge=1.0), [0.2, 0.1], ridge_factors=[0.2, 0.1])
    first, second = pickle.loads(pickle.dumps(path, protocol))
    assert first.problem.X is second.problem.X
    view = table.view()
    view.flags.writeable = False
    assert not np.shares_memory(sg.Problem(view, np.tile(Y, 10)).X, table)


def test_a_later_format_is_refused():
    with pytest.raises(sg.InputError, match=r"format 99.*Upgrade"):
        sg.restore("sglmg_cvx.Certificate").__setstate__((99, {}))


class Noted(sg.Problem):
    pass


def test_a_subclass_and_a_copy_keep_their_class():
    problem = Noted(X, Y)
    for twin in (pickle.loads(pickle.dumps(problem)), copy.copy(problem), copy.deepcopy(problem)):
        assert (type(twin), twin.feature_names) == (Noted, tuple("abcd"))
        assert np.array_equal(twin.X, X)
