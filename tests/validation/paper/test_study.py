import pandas as pd
import pytest

from sglmg_cvx import InputError
from validation.paper import __main__ as command
from validation.paper import agreement, claims, page, protocol, simulation, tables
from validation.paper.protocol import ADAPTIVE, ELASTIC, ESTIMATED_GRAPH, LASSO, NULL, RIDGE, TRUE_GRAPH, UNIT
from validation.paper.results import BREAST_CANCER, SIMULATION, Results, compute


@pytest.fixture
def folders(monkeypatch, tmp_path, small_protocol):
    for name in ("STORED", "DOCS", "CACHE"):
        monkeypatch.setattr(command, name, tmp_path / name)
    return tmp_path


def test_quick_prints_every_table_and_writes_nothing(folders, capsys):
    command.main(["--quick", "--jobs", "1"])
    printed = capsys.readouterr().out
    assert all(f"Table {number}." in printed for number in range(1, 12))
    assert "certified fits, worst relative gap" in printed
    assert "nan" not in printed
    assert not list(folders.iterdir())


@pytest.mark.parametrize(
    "arguments", [["--jobs", "0"], ["--repetitions", "1"], ["--quick", "--page"], ["--skip-tables"]]
)
def test_bad_options_are_refused(folders, capsys, arguments):
    with pytest.raises(SystemExit):
        command.main(arguments)
    assert arguments[0] in capsys.readouterr().err.splitlines()[-1]


def test_saved_repetitions_are_not_used_under_another_protocol(folders, monkeypatch):
    def fits():
        return compute(SIMULATION, simulation.run, simulation.tasks(1)[:1], folders, 1).fits

    before = fits()
    monkeypatch.setattr(protocol, "GRID_SIZE", protocol.GRID_SIZE + 1)
    assert fits() == before + 2 * len(protocol.METHODS)


def test_stored_results_keep_their_gaps_exactly_and_check_their_format(tmp_path):
    runs = pd.DataFrame({"fits": [3], "worst_gap": [1e-15 / 3]})
    Results("part", runs, {}).save(tmp_path)
    assert Results.load(tmp_path, "part").worst_gap == 1e-15 / 3
    assert Results.load(tmp_path, "part").gap_text == "3.4e-16"
    (tmp_path / "part.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="format 1"):
        Results.load(tmp_path, "part")


@pytest.mark.parametrize(("name", "models"), [(SIMULATION, 15 * 9), (BREAST_CANCER, 7)])
def test_the_stored_results_are_the_whole_study_under_this_protocol(name, models):
    results = Results.load(command.STORED, name)
    assert results.runs.groupby("repetition").size().tolist() == [models] * 100
    assert results.worst_gap <= 1e-12
    settings = {key: list(v) if isinstance(v, tuple) else v for key, v in protocol.settings().items()}
    assert results.about["protocol"] == settings


def test_a_stored_repetition_is_what_the_code_gives_today():
    stored = Results.load(command.STORED, SIMULATION).runs.query(
        "example == 2 & case == 'A' & repetition == 41"
    )
    fresh = pd.DataFrame(simulation.run(2, "A", 41), index=stored.index)
    pd.testing.assert_frame_equal(fresh, stored, rtol=1e-5, atol=1e-12)


def test_the_page_is_what_the_stored_results_give(tmp_path):
    pytest.importorskip("matplotlib")
    assert page.write(command.STORED, tmp_path).read_text() == (command.DOCS / "paper.md").read_text()
    assert len(list(tmp_path.glob("figures/*.png"))) == 2


def test_the_stored_results_bear_out_the_summary_atop_the_page():
    runs = Results.load(command.STORED, SIMULATION).runs
    means = runs.pivot_table(["l2", "PE", "FPR", "FNR"], ["signal", "example", "case"], "method")
    weak, ours, rivals = means.loc["weak"], [TRUE_GRAPH, ESTIMATED_GRAPH], [LASSO, ADAPTIVE, ELASTIC]
    for measure in ("l2", "PE", "FNR"):
        table = weak[measure].loc[[1, 2]]
        assert (table[ours].max(axis=1) < table[rivals].min(axis=1)).all()
    assert (means.loc["strong"]["FPR"][ours] > weak["FPR"][ours].loc[[1, 2]]).all(axis=None)
    assert all((weak[measure].loc[3].idxmin(axis=1) == NULL).all() for measure in ("l2", "PE"))

    agrees = agreement.differences(runs).query("table == 1 & measure == 'PE'").groupby("method")["agrees"]
    assert all(agrees.all()[method + UNIT] and not agrees.any()[method] for method in ours)

    errors = tables.errors_by_split(Results.load(command.STORED, BREAST_CANCER).runs)
    assert errors[RIDGE].mean() < errors[ESTIMATED_GRAPH].mean() < errors[rivals].mean().min()
    assert claims.breast_cancer_claims(errors, 21 / 112).count("undecided") == 8
