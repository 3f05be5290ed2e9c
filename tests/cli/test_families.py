"""Each family and each term of the penalty, from files through fit, path, audit and predict."""

import json
import shlex
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite
from scipy.special import softmax
from scipy.stats import norm
from statsmodels.duration.hazard_regression import PHReg

import sglmg_cvx as sg
from sglmg_cvx.cli.main import main

RNG = np.random.default_rng(3)
X = pd.DataFrame(RNG.standard_normal((60, 4)), columns=list("abcd"))
ETA = (X["a"] - X["b"]).to_numpy()
STOP = np.ceil(10 * RNG.exponential(np.exp(-ETA))) + 1
Y = pd.DataFrame(
    {
        "y": ETA + RNG.standard_normal(60),
        "z": X["c"] + RNG.standard_normal(60),
        "count": RNG.poisson(np.exp(ETA / 2)),
        "share": RNG.binomial(4, norm.cdf(ETA)) / 4,
        "event": RNG.binomial(1, 0.7, 60),
        "ill": 1 * (ETA + RNG.standard_normal(60) > 0),
        "kind": np.array(["low", "mid", "top"])[np.digitize(ETA + RNG.standard_normal(60), [-0.7, 0.7])],
        "start": np.floor(STOP * RNG.uniform(0, 0.5, 60)),
        "stop": STOP,
        "ward": RNG.choice(["east", "west"], 60),
    }
)
GRAPH = nx.path_graph(X.columns)


@pytest.fixture
def run(write, capsys):
    write("X.csv", X.to_csv(index=False))
    write("y.csv", Y.to_csv(index=False))
    write("edges.csv", "source,target\na,b\nb,c\nc,d\n")
    write("limits.csv", "feature,lower,upper\nd,0,Inf\nc,-Inf,0\nb,-0.25,1\na,-1,Inf\n")

    def run(command, status=0):
        assert main([*shlex.split(command), "--json"]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if status < 2 else err

    return run


@pytest.mark.parametrize(
    ("response", "options", "keywords", "mean"),
    [
        ("y", "--family huber --delta 0.5", {"family": sg.Huber(0.5)}, np.positive),
        ("count", "--family tweedie --power 1.5", {"family": sg.Tweedie(1.5)}, np.exp),
        ("count", "--family negative-binomial --theta 2", {"family": sg.NegativeBinomial(2)}, np.exp),
        ("ill", "--family probit", {"family": "probit"}, norm.cdf),
        ("share", "--family binomial", {"family": "binomial"}, lambda eta: 1 / (1 + np.exp(-eta))),
        ("kind", "--family multinomial", {"family": "multinomial"}, lambda eta: softmax(eta, axis=1)),
        ("y,z", "--l1-weights 0.5", {"l1_weights": 0.5}, np.positive),
        ("stop,event", "--family cox --ties breslow", {"family": sg.Cox("breslow")}, np.positive),
        (
            "start,stop,event",
            "--family cox --strata y.csv:ward",
            {"family": "cox", "strata": Y["ward"]},
            np.positive,
        ),
        ("y", "--lower 0", {"bounds": (0, np.inf)}, np.positive),
        (
            "y",
            "--lower limits.csv --upper limits.csv",
            {"bounds": ([-1, -0.25, -np.inf, 0], [np.inf, 1, 0, np.inf])},
            np.positive,
        ),
    ],
)
def test_the_options_state_the_problem(run, response, options, keywords, mean):
    model = f"X.csv --response y.csv:{response} --graph edges.csv {options}"
    solution = sg.solve(
        sg.Problem(X, Y[response.split(",")].squeeze(), GRAPH, **keywords), 0.03, method="newton"
    )
    np.testing.assert_allclose(run(f"fit {model} --lam 0.03 --out fit")["coef"], solution.coef, atol=1e-10)
    expected = mean(solution.intercept + X.to_numpy() @ solution.coef)
    np.testing.assert_allclose(run("predict fit X.csv")["predictions"], expected, atol=1e-10)

    run(f"path {model} --lam 0.1 0.03 --out path")
    np.testing.assert_allclose(run("predict path X.csv --lam 0.03")["predictions"], expected, atol=1e-9)
    assert run(f"audit {model} --coef path/coefficients.csv --lam 0.1 0.03")["passed"]
    assert run(f"audit {model} --coef fit/coefficients.csv --lam 0.05", 1)["verdict"] == "suboptimal"


def test_survival_agrees_with_statsmodels(run, write):
    write("times.csv", Y[["stop"]].assign(status=np.where(Y["event"], "dead", "living")).to_csv())
    command = "fit X.csv --response times.csv --family cox --ties breslow --strata y.csv:ward --lam 0"
    assert "name the event with --positive" in run(command, 2)
    record = run(f"{command} --positive dead --times 4.5 --out fit")
    peer = PHReg(Y["stop"], X, Y["event"], strata=Y["ward"], ties="breslow").fit()
    assert record["coef"] == pytest.approx(peer.params, abs=1e-6)

    # Breslow's estimate, written out: each event adds 1 / (the risk of its stratum's rows still followed).
    risk, ward, stop = np.exp(X.to_numpy() @ peer.params), Y["ward"].to_numpy(), STOP
    events = np.flatnonzero(Y["event"] & (stop <= 4.5))
    steps = np.array([1 / risk[(ward == ward[e]) & (stop >= stop[e])].sum() for e in events])
    hazard = np.array([steps[ward[events] == own].sum() for own in ward])
    found = run("predict fit X.csv --times 4.5 --strata y.csv:ward")["survival"]
    assert np.ravel(found) == pytest.approx(np.exp(-risk * hazard), abs=1e-6)
    assert "among those stored, 4.5" in run("predict fit X.csv --times 5 --strata y.csv:ward", 2)


@pytest.mark.parametrize("options", ["kind --family multinomial", "stop,event --family cox"])
@pytest.mark.filterwarnings("ignore::sglmg_cvx.GridEndWarning")
def test_cross_validation_and_the_comparison(run, options):
    search = "--cv 2 --n-lams 3 --min-ratio 0.1 --compare --rewirings 1 --out fit --figures svg"
    record = run(f"fit X.csv --graph edges.csv --response y.csv:{options} {search}")
    assert record["comparison"]["model"] == ["graph", "no graph", "rewired"]
    assert pd.read_csv("fit/out_of_fold.csv").notna().all(axis=1).sum() == 60
    assert {path.stem for path in Path("fit").glob("*.svg")} == {
        "coefficients",
        "network",
        "cv",
        "path",
        "comparison",
    }


def test_a_sparse_matrix_gives_the_dense_fit(run, write):
    thin = X.where(X.abs() > 0.8, 0)
    mmwrite("X.mtx", sparse.coo_array(thin))
    write("thin.csv", thin.to_csv(index=False))
    write("pairs.txt", "1 2\n2 3\n3 4\n")
    common = "--response y.csv:y --graph pairs.txt --lam 0.05"
    dense = run(f"fit thin.csv {common} --unpenalized d --out dense")
    assert run(f"fit X.mtx {common} --unpenalized V4 --out fit")["coef"] == pytest.approx(
        dense["coef"], abs=1e-10
    )
    assert run("predict fit X.mtx")["predictions"] == pytest.approx(
        run("predict dense thin.csv")["predictions"]
    )
    assert run(f"audit X.mtx {common} --unpenalized V4 --coef fit/coefficients.csv")["passed"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("y --family huber", "needs --delta"),
        ("y --theta 2", "only with --family negative-binomial"),
        ("y --strata y.csv:ward", "only with --family cox"),
        ("stop --family cox", "TIME,EVENT"),
        ("event,stop --family cox", "must be 1 for an event"),
        ("stop,event --family weibull --shape 1", "pass --family cox"),
        ("kind --family binomial", "pass --family multinomial"),
        ("kind", "pass --family binomial or multinomial"),
        ("y --upper -1e-3", "lower <= 0 <= upper"),
        ("y --lower 0,5", "--lower must be a number"),
        ("y --compare", "needs a --graph"),
        ("y --figures png", "needs --out FOLDER"),
    ],
)
def test_options_that_do_not_go_together(run, options, cause):
    assert cause in run(f"fit X.csv --lam 0.1 --response y.csv:{options}", 2)
