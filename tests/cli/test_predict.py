import json
import math
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import sglmg_cvx as sg
from sglmg_cvx.cli.main import main

STORED = Path(__file__).parent / "version1"
DATA = pd.read_csv(STORED / "data.csv")
X = DATA[list("abcd")]


@pytest.fixture
def run(write, capsys):
    write("data.csv", DATA.to_csv(index=False))

    def run(command, status=0):
        assert main(shlex.split(command)) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in command else out

    return run


@pytest.mark.parametrize(
    ("name", "mean"),
    [
        ("gaussian.json", lambda eta: eta),
        ("fit/result.json", expit),
        ("poisson.json", np.exp),
        ("gamma.json", lambda eta: -1 / eta),
        ("exponential.json", lambda eta: -1 / eta),
        ("gamma-log.json", np.exp),
        ("weibull.json", lambda eta: math.gamma(1.5) / np.sqrt(-eta)),
    ],
)
def test_predictions_from_the_results_of_the_first_release(run, name, mean):
    stored = json.loads((STORED / name).read_text())
    eta = (stored["intercept"] + X @ stored["coef"] + DATA["exposure"] * (name == "poisson.json")).to_numpy()
    offset = "--offset exposure" * (name == "poisson.json")
    record = run(f"predict '{STORED / name}' data.csv {offset} --json")
    assert record["predictions"] == pytest.approx(mean(eta), rel=1e-12)
    assert record["predicted_labels"] == (stored["labels"] and ["ill" if x > 0 else "well" for x in eta])


def test_only_the_columns_in_use_are_needed_in_any_order(run, write):
    run("fit data.csv --response y --ignore state count time exposure --lam 0.3 --out fit")
    model = sg.GraphRegressor(alpha=0.3).fit(X, DATA["y"])
    assert sg.load_model("fit").columns == ["a", "b"]
    write("new.csv", "patient;remark;B;a;d\n=p;ok;1,5;2;NA\nq;;0;-1;\n")
    lines = run("predict fit new.csv").splitlines()
    expected = model.predict(pd.DataFrame({"a": [2, -1], "b": [1.5, 0], "c": 0, "d": 0}))
    assert [line.split(",")[0] for line in lines] == ["patient", "'=p", "q"]
    assert [float(line.split(",")[1]) for line in lines[1:]] == pytest.approx(expected, rel=1e-12)
    write("new.csv", "a,c\n1,2")
    assert "lack 1 of the model's 2 columns: 'b'" in run("predict fit new.csv", 2)


def test_incomplete_rows_are_reported_or_dropped(run, write):
    write("new.csv", "a,b,d\n1,NA,0\n1,2,0\n,2,0\n")
    command = f"predict '{STORED / 'gaussian.json'}' new.csv"
    assert "--drop-missing to leave out 2 of 3 rows" in run(command, 2)
    assert run(f"{command} --drop-missing --json")["rows"] == [2]


@pytest.mark.filterwarnings("ignore::sglmg_cvx.GridEndWarning")
def test_a_model_saved_in_python_predicts_the_same_everywhere(run):
    model = sg.GraphRegressorCV(family=sg.Weibull(1.23456789), alphas=[0.3, 0.1], cv=2, standardize=True)
    sg.save_model(model.fit(X, DATA["time"], offset=-DATA["exposure"]), "model.json")
    expected, saved = model.predict(X, offset=-1), sg.load_model("model.json")
    assert run("predict model.json data.csv --offset -1 --json")["predictions"] == pytest.approx(
        expected, 1e-12
    )
    for new in (DATA.iloc[:, ::-1], X.to_numpy()):
        assert saved.predict(new, offset=-1)["prediction"].tolist() == pytest.approx(expected, rel=1e-12)
    assert "--offset is required" in run("predict model.json data.csv", 2)
    with pytest.raises(sg.InputError, match="offset is required"):
        saved.predict(X)


def test_the_stored_file_does_not_grow_with_the_rows(write):
    sizes = []
    for copies in (1, 100):
        model = sg.GraphClassifier(alpha=0.05).fit(pd.concat([X] * copies), list(DATA["state"]) * copies)
        sg.save_model(model, "model.json")
        sizes.append(Path("model.json").stat().st_size)
    assert sizes[1] < sizes[0] + 40 < 1000


def test_one_fit_of_a_path(run):
    fit = json.loads((STORED / "path/result.json").read_text())["fits"][1]
    record = run(f"predict '{STORED / 'path'}' data.csv --lam 0.1 --json")
    assert record["predictions"] == pytest.approx((fit["intercept"] + X @ fit["coef"]).tolist())
    assert "one of its lambdas, 0.5, 0.1" in run(f"predict '{STORED / 'path'}' data.csv", 2)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("m.json", {"format_version": 9}, "Upgrade sglmg_cvx"),
        ("m.json", {"coef": [1, None, 0, 0]}, "a finite coefficient"),
        ("m.json", {"family": "mine"}, "one of this package's"),
        ("m.pkl", {}, "a pickle is never opened"),
    ],
)
def test_a_file_that_holds_no_usable_model(run, write, name, change, cause):
    write(name, json.dumps(json.loads((STORED / "gaussian.json").read_text()) | change))
    assert cause in run(f"predict {name} data.csv", 2)


def test_predictions_never_replace_the_model(run):
    run("fit data.csv --response y --ignore state --lam 0.3 --out fit")
    run("predict fit data.csv --out fit")
    assert json.loads(Path("fit/predictions.json").read_text())["columns"] == sg.load_model("fit").columns
    assert "is an input" in run("predict fit data.csv --out fit/result.json", 2)
    assert "cannot be read as the result.json" in run("predict data.csv data.csv", 2)


def test_categories_are_remembered(run, write):
    data = X.assign(dose=np.arange(30) % 3, state=DATA["state"], y=DATA["y"] + np.arange(30) % 3)
    write("cases.csv", data.to_csv(index=False))
    record = run(
        "fit cases.csv --response y --categorical dose --unpenalized state --lam 0.02 --out fit --json"
    )
    assert record["levels"] == {"dose": ["0", "1", "2"], "state": ["ill", "well"]}
    assert record["features"][4:] == ["dose=0", "dose=1", "dose=2", "state=ill", "state=well"]
    new = data.drop(columns="y").astype({"dose": "category"})
    model = sg.GraphRegressor(alpha=0.02, unpenalized=["state"]).fit(new, data["y"])
    write("new.csv", new[:1].assign(state=new["state"].str.upper()).astype({"dose": float}).to_csv())
    assert run("predict fit new.csv --json")["predictions"] == pytest.approx(model.predict(new[:1]))
    assert sg.load_model("fit").predict(new)["prediction"].tolist() == pytest.approx(model.predict(new))
    write("new.csv", new.assign(state="gone").to_csv())
    assert "levels, 'ill', 'well'; got 'gone'" in run("predict fit new.csv", 2)


def test_the_table_of_selected_columns_has_odds_ratios(run):
    run("fit data.csv --response state --ignore y count time exposure --family binomial --lam 0.05 --out fit")
    selected, stored = pd.read_csv("fit/selected.csv"), sg.load_model("fit")
    assert sorted(selected["column"]) == stored.columns
    assert selected["odds_ratio"].tolist() == pytest.approx(np.exp(selected["coef"]))


def test_stored_baselines_levels_and_responses(run):
    cox, several = (json.loads((STORED / f"{name}.json").read_text()) for name in ("cox", "responses"))
    risks = np.exp(X.to_numpy() @ cox["coef"] - cox["baseline"]["score"])
    survival = np.exp(-np.outer(risks, cox["baseline"]["cumulative_hazard"][0]))
    np.testing.assert_allclose(
        run(f"predict '{STORED / 'cox.json'}' data.csv --times 0.5 1 --json")["survival"], survival
    )
    design = pd.get_dummies(DATA, prefix_sep="=", dtype=float)[several["features"]].to_numpy()
    found = run(f"predict '{STORED / 'responses.json'}' data.csv --json")["predictions"]
    np.testing.assert_allclose(found, several["intercept"] + design @ several["coef"])
