from pathlib import Path

import numpy as np
import pytest

import sglmg_cvx as sg
from validation.slides import protocol, results
from validation.slides.__main__ import main
from validation.slides.speed import handwritten_objective


def test_a_short_run_prints_its_rows_and_stores_nothing(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(results, "STORED", tmp_path / "slides.json")
    monkeypatch.setitem(protocol.GRID, "l2s", [1e-5])
    monkeypatch.setitem(protocol.GRID, "l1s", 4)
    main(["--repetitions", "2", "--examples", "4", "--jobs", "1"])
    printed = capsys.readouterr().out
    assert printed.count("| 10.63 (1.15) |") == 3
    assert "All 30 fits are certified" in printed
    assert not results.STORED.exists()


def test_the_stored_results_are_this_protocols_and_the_page_shows_them():
    stored = results.load(results.STORED)
    assert (stored["seed"], stored["grid"]) == (protocol.SEED, protocol.GRID)
    assert [len(variant["TP"]) for variant in stored["variants"]] == [100] * len(protocol.VARIANTS)
    assert results.report(stored) in (Path(__file__).parents[2] / "docs/slides-study.md").read_text("utf-8")

    again, variant = protocol.run(**protocol.VARIANTS[4], repetition=7), stored["variants"][4]
    assert (again["TP"], again["FP"]) == (variant["TP"][7], variant["FP"][7])


def test_the_yardstick_solves_the_same_problem():
    X = np.random.default_rng(0).random((30, 3))
    fit = sg.SparseAdditiveRegressor(0.2).fit(X, np.sin(5 * X[:, 0]))
    assert handwritten_objective(fit.problem_, 0.2) == pytest.approx(fit.objective_, rel=1e-6)
