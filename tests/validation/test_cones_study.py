from dataclasses import replace

import pytest

import sglmg_cvx as sg
from tests.base_data import base_problem
from validation.cones import __main__ as study
from validation.cones.agreement import second_proof


def test_a_few_models_are_proved(capsys):
    assert study.main(["--count", "6"]) == 0
    assert "6 proved" in capsys.readouterr().out


def test_a_wrong_bound_is_reported(monkeypatch):
    _, model, _ = study.draw(0, [])
    wrong = sg.certify(model).upper + 1e-3
    monkeypatch.setattr(study, "draw", lambda *_: ("planted", model, (wrong, wrong)))
    assert study.main(["--count", "1"]) == 1


@pytest.mark.parametrize(
    ("shift", "verdict"), [(0, "agree"), (1e-6, "contradiction"), (-1e-6, "contradiction")]
)
def test_the_second_proof_sees_a_wrong_optimum(shift, verdict):
    solution = sg.solve(base_problem(), 0.02)
    first = solution.certificate
    moved = replace(first, lower=first.lower + shift, upper=first.upper + shift)
    assert second_proof(replace(solution, certificate=moved))[0] == verdict
