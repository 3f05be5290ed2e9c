import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso

import sglmg_cvx as sg
from sglmg_cvx.cli.main import main

RNG = np.random.default_rng(0)
NAMES = ["a", "b", "c", "=d"]
X = pd.DataFrame(RNG.standard_normal((40, 4)) + RNG.standard_normal((40, 1)), columns=NAMES)
Y = X["a"] - X["b"] + RNG.standard_normal(40)
GRAPH = nx.path_graph(NAMES)
MODEL = "data.csv --response y --graph edges.csv"


@pytest.fixture
def run(write, capsys):
    write("data.csv", X.assign(y=Y).to_csv())
    write("X.csv", X.to_csv(index=False))
    write("edges.csv", "source,target\na,b\nb,c\nc,=d\n")
    write("twice.csv", X.assign(state=np.where(Y > 0, "ill", "well"), ill=1 + (Y > 0)).to_csv())
    others = {
        "state": np.where(Y > 0, "ill", "well"),
        "count": np.ceil(np.exp(Y / 2)),
        "w": 1 + np.arange(40) % 3,
    }
    write("more.csv", pd.DataFrame(others).to_csv(index=False))

    def run(command, status=0):
        assert main(shlex.split(command)) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in command else out if status < 2 else (out, err)

    return run


def test_the_demo_goes_through_clarabel_on_an_estimated_graph(run):
    text = run("demo --out demo.json")
    record = json.loads(Path("demo.json").read_text())
    assert "status: optimal" in text
    assert all(name in text for name in record["active_groups"])
    assert len(record["graph"]["edges"]) > 0 < np.count_nonzero(record["coef"]) < 30
    assert record["certificate"]["relative_gap"] <= 1e-12


def test_help_loads_nothing_heavy():
    trace = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sglmg_cvx", "fit", "--help"],
        capture_output=True,
        text=True,
    )
    assert "--response" in trace.stdout
    assert "numpy" not in trace.stderr


def test_the_json_object_of_a_fit(run):
    record, peer = run("fit data.csv --response y --lam 0.1 --json"), Lasso(0.1, tol=1e-14).fit(X, Y)
    objective = np.mean((Y - peer.predict(X)) ** 2) / 2 + 0.1 * np.abs(peer.coef_).sum()
    assert (record["format_version"], record["features"]) == (1, NAMES)
    assert [record["intercept"], *record["coef"]] == pytest.approx([peer.intercept_, *peer.coef_], abs=1e-10)
    assert record["objective"] == pytest.approx(objective, rel=1e-13)
    assert set(record["certificate"]) == {"lower", "upper", "gap", "relative_gap", "scale"}
    assert "row names" in record["notes"][0]


@pytest.mark.parametrize(("option", "family"), [("poisson", "poisson"), ("Weibull --shape 2", sg.Weibull(2))])
def test_the_options_reach_the_problem(run, write, option, family):
    write("sets.gmt", "one\tna\ta\tb\ntwo\tna\tb\tc\n")
    write("d.csv", "group,weight\ntwo,3\none,0.5\n")
    offset = -np.linspace(0, 1, 40)
    write("o.csv", "\n".join(map(str, offset)))
    record = run(
        f"fit X.csv --response more.csv:count --family {option} --groups sets.gmt --group-weights d.csv "
        "--weights more.csv:w --offset o.csv --unpenalized c --lam 0.05 --json"
    )
    more = pd.read_csv("more.csv")
    settings = {"group_weights": [0.5, 3], "sample_weight": more["w"], "offset": offset, "unpenalized": "c"}
    problem = sg.Problem(X, more["count"], family=family, groups=[["a", "b"], ["b", "c"]], **settings)
    assert record["coef"] == pytest.approx(sg.solve(problem, 0.05, method="newton").coef, abs=1e-12)
    assert "one" in record["active_groups"]


def test_text_labels_and_the_positive_one(run):
    command = "fit X.csv --response more.csv:state --family binomial --lam 0.02 --json"
    default, turned = run(command), run(f"{command} --positive ILL")
    assert (default["labels"], turned["labels"]) == (["ill", "well"], ["well", "ill"])
    assert turned["coef"][0] == pytest.approx(-default["coef"][0])
    assert turned["coef"][0] > 0
    assert "log odds of 'well' against 'ill'" in run(command.removesuffix(" --json"))


def test_advice_names_an_option(run):
    notes = run(f"fit {MODEL} --cv 2 --n-lams 2 --min-ratio 0.5 --json")["notes"]
    assert notes[-1].endswith("Lower --min-ratio.")


def test_cross_validation_with_an_estimated_graph_and_every_output(run):
    text = run("fit data.csv --response y --graph estimate --cv 3 --n-lams 6 --out new/fit --plot cv.svg")
    record, curve = json.loads(Path("new/fit/result.json").read_text()), pd.read_csv("new/fit/cv.csv")
    assert "All 24 fits of the search are certified" in text
    assert record["lam"] == pytest.approx(curve["lam"][curve["loss"].idxmin()])
    assert sorted(os.listdir("new/fit")) == [
        "active_groups.csv",
        "coefficients.csv",
        "cv.csv",
        "result.json",
        "selected.csv",
    ]
    assert "\n'=d," in Path("new/fit/coefficients.csv").read_text()
    assert "<svg" in Path("cv.svg").read_text()
    assert "cv.csv is not from this command" in run(f"fit {MODEL} --lam 1 --out new/fit --json")["notes"][-1]


def test_a_stored_path_passes_the_audit_of_its_own_problem_only(run):
    record = run(f"path {MODEL} --lam 0.1 0.3 0.02 --out path --json")
    assert [fit["lam"] for fit in record["fits"]] == [0.1, 0.3, 0.02]
    audit = f"audit {MODEL} --coef path/coefficients.csv --lam path/path.csv:lam"
    assert run(audit).endswith("PASS\n")
    failed = run(f"{audit} --group-weights unit --json", status=1)
    assert (failed["passed"], failed["verdict"], len(failed["audits"])) == (False, "suboptimal", 3)


def test_the_audit_of_an_r_export(run, write):
    problem = sg.Problem(X, Y, GRAPH, group_weights="sqrt")
    path, groups = sg.solve_path(problem, [0.2, 0.05]), problem.groups
    columns = [[fit.intercept, *fit.latent.toarray()[groups.owners, groups.members]] for fit in path]
    export = pd.DataFrame(np.transpose(columns), ["(Intercept)", *X.columns[groups.members]], ["s0", "s1"])
    write("coef.csv", export.to_csv(sep=";", decimal=",", float_format="%.15g"))
    write("lambda.csv", '"","x"\n"1",0.2\n"2",0.05\n')
    audit = f"audit {MODEL} --coef coef.csv --lam lambda.csv"
    assert run(f"{audit} --group-weights sqrt --json")["latent"]
    assert "sqrt weights" in run(audit, status=1)
    export.iloc[1, 1] = np.nan
    write("coef.csv", export.to_csv(na_rep="NA"))
    assert run(f"{audit} --json", status=1)["audits"][1]["excess_upper"] is None


def test_export(run):
    name = run(
        "export --list --level easy --family poisson --form lasso --without ridge --suite-version 1 --json"
    )["problems"][0]
    run(f"export suite --names {name}")
    assert json.loads(Path("suite/index.json").read_text())["problems"][0]["name"] == name
    assert "empty folder" in run("export suite", status=2)[1]


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("", 2, "COMMAND"),
        (f"fit {MODEL}", 2, "--lam --cv"),
        (f"fit {MODEL} --lam -1", 2, "at least 0"),
        (f"fit {MODEL} --lam 0,1", 2, "such as 0.05"),
        (f"fit {MODEL} --lam 1 --rule 1se", 2, "only with --cv"),
        (f"fit {MODEL} --lam 1 --graph-alpha 1", 2, "only with --graph estimate"),
        (f"fit {MODEL} --lam 1 --family logit", 2, "--family must be"),
        (f"fit {MODEL} --lam 1 --family weibull", 2, "--shape"),
        (f"fit {MODEL} --lam 1 --family binomial", 2, "two values"),
        (f"fit {MODEL} --lam 1 --family gamma", 2, "y must be positive"),
        (f"fit {MODEL} --lam 1 --unpenalized z", 2, "--unpenalized 'z'"),
        (f"fit {MODEL} --cv 41", 2, "at most the number of rows"),
        (f"fit {MODEL} --cv 3 --scoring accuracy", 2, "scoring"),
        (f"fit {MODEL} --lam 1 --out data.csv", 2, "is an input"),
        (f"fit {MODEL} --lam 1 --out data.csv/sub", 2, "not a folder"),
        (f"fit {MODEL} --lam 1 --out fit.xlsx", 2, "a folder, or a file ending"),
        (f"fit {MODEL} --lam 1 --out ''", 2, "a folder, or a file ending"),
        (f"fit {MODEL} --lam 1 --out {'x' * 300}", 2, "cannot be written"),
        ("fit twice.csv --response state --family binomial --lam 1", 2, "'ill' is a copy of the response"),
        (f"fit {MODEL} --lam 1 --plot fit.doc", 2, ".png"),
        ("fit absent.csv --response y --lam 1", 2, "absent.csv: cannot be read"),
        ("fit data.csv --response z --lam 1", 2, "neither a file nor"),
        (f"path {MODEL} --lam absent.csv", 2, "--lam must be one file"),
        (f"audit {MODEL} --coef edges.csv --lam 1", 2, "edges.csv"),
        ("fit data.csv --response more.csv:state --family binomial --lam 0", 3, "separat"),
        (f"fit {MODEL} --lam 0.1 --tol 1e-300", 3, "not proved"),
    ],
)
def test_a_mistake_gets_one_line(run, command, status, cause):
    out, err = run(command, status)
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


def test_a_full_disk_leaves_the_earlier_results_whole(run, monkeypatch):
    run(f"fit {MODEL} --lam 0.1 --out fit")
    before, calls = {path: path.read_bytes() for path in Path("fit").iterdir()}, []

    def fsync(descriptor):
        calls.append(descriptor)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    assert "No space" in run(f"fit {MODEL} --lam 0.2 --out fit", status=2)[1]
    assert {path: path.read_bytes() for path in Path("fit").iterdir()} == before


def test_missing_values_are_reported_together_or_dropped(run, write):
    gaps = X.assign(y=Y, unused=np.nan)
    gaps.loc[[3, 5], "a"] = gaps.loc[5, "c"] = gaps.loc[7, "y"] = np.nan
    command = f"fit {write('gaps.csv', gaps.to_csv())} --response y --ignore unused --lam 0.1"
    message = run(command, 2)[1]
    assert "'a': 2, 'y': 1, 'c': 1" in message
    assert "--drop-missing to leave out 3 of 40 rows" in message
    record = run(f"{command} --drop-missing --json")
    assert record["coef"] == pytest.approx(
        Lasso(0.1, tol=1e-14).fit(X.drop([3, 5, 7]), Y.drop([3, 5, 7])).coef_
    )
    assert any("dropped 3 of 40 rows" in note for note in record["notes"])


def test_a_transposed_table_gives_the_same_fit(run, write):
    write("genes.csv", X.assign(y=Y).rename(index="s{}".format).T.to_csv())
    turned = run("fit genes.csv --transpose --response y --graph edges.csv --lam 0.1 --json")
    assert turned["coef"] == run(f"fit {MODEL} --lam 0.1 --json")["coef"]


def test_explore(run):
    assert run("explore --graph edges.csv --out page.html") == "Wrote page.html; open it in a browser.\n"
    assert "=d" in Path("page.html").read_text(encoding="utf-8")
    assert "is an input" in run("explore --graph edges.csv --out edges.csv", 2)[1]
