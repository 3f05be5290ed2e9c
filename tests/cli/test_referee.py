"""`audit` and `score`, on the files of an export and on other packages' answers."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet
from sklearn.preprocessing import StandardScaler

import sglmg_cvx as sg
from sglmg_cvx.cli.main import main

DATA = Path(__file__).parent / "version1" / "data.csv"


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    rng = np.random.default_rng(0)
    X, groups = rng.standard_normal((20, 3)), [[0, 1], [1, 2]]
    y = X[:, 0] + rng.standard_normal(20)
    weighted = sg.Problem(
        X, y, groups=groups, group_weights=[1, np.inf], sample_weight=1 + rng.random(20), offset=X[:, 2] ** 2
    )
    cases = [
        sg.datasets.ReferenceProblem("weighted", weighted, 0.1),
        sg.datasets.ReferenceProblem("classes", sg.Problem(X, np.arange(20) % 3, family="multinomial"), 0.02),
        sg.datasets.ReferenceProblem("path", sg.Problem(X, y, groups=groups), 0.1, earlier_lams=(0.3,)),
    ]
    return sg.datasets.export_reference_problems(tmp_path_factory.mktemp("suite"), cases, digits=17)


@pytest.fixture
def run(write, export, capsys):
    shutil.copytree(export, "suite")

    def run(command, status=0):
        assert main([*shlex.split(command), "--json"]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if status < 2 else err

    return run


@pytest.mark.parametrize("name", ["weighted", "classes", "path"])
@pytest.mark.parametrize("answer", ["optimum.csv", "coefficients.csv"])
def test_the_audit_of_an_exported_problem(run, name, answer):
    command = f"audit suite/{name} --coef suite/{name}/{answer}"
    assert run(command)["passed"]
    assert "states the whole problem" in run(f"{command} --family poisson", 2)


def test_the_audit_reads_the_tables_of_an_export(run, monkeypatch):
    monkeypatch.chdir("suite/weighted")
    command = (
        "audit X.csv --response y.csv --groups groups.csv --group-weights group_weights.csv "
        "--weights rows.csv --ridge columns.csv --lower columns.csv --coef optimum.csv --lam lams.csv"
    )
    assert run(f"{command} --offset rows.csv")["passed"]
    assert not run(command, 1)["passed"]


def test_the_audit_of_a_standardised_elastic_net(run, write):
    data = pd.read_csv(DATA)
    X = data[list("abcd")]
    scaler = StandardScaler().fit(X)
    peer = ElasticNet(0.2, l1_ratio=0.5, tol=1e-14).fit(scaler.transform(X), data["y"])
    coef = peer.coef_ / scaler.scale_
    write("coef.csv", pd.Series([peer.intercept_ - coef @ scaler.mean_, *coef], ["(Intercept)", *X]).to_csv())
    command = f"audit {write('d.csv', X.assign(y=data['y']).to_csv())} --response y --coef coef.csv --lam 0.2"
    assert run(f"{command} --standardize --l1-ratio 0.5")["passed"]
    for options in ("--standardize", "--l1-ratio 0.5"):
        assert not run(f"{command} {options}", 1)["passed"]


def test_score(run, write):
    for name in ("weighted", "classes", "path"):
        shutil.copy(f"suite/{name}/coefficients.csv", f"suite/{name}/answer.csv")
    assert [row["verdict"] == "optimal" for row in run("score suite --same-support")["scores"]] == [True] * 3

    Path("mine").mkdir()
    answer = pd.read_csv("suite/weighted/answer.csv")
    answer.assign(coef=answer["coef"] * 0.9).to_csv("mine/weighted.csv", index=False)
    write("mine/classes.csv", "name,coef\nx1,oops\n")
    shutil.copy("suite/path/answer.csv", "mine/path.csv")
    assert [row["verdict"] == "optimal" for row in run("score mine --problems suite", 1)["scores"]] == [
        False,
        False,
        True,
    ]
    write("mine/typo.csv", "1\n")
    assert "named after a problem" in run("score mine --problems suite", 2)
