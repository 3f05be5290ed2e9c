"""The audit of the peers, on those that come with our own dependencies."""

import networkx as nx
import numpy as np
import pandas as pd

import sglmg_cvx as sg
from validation.peers import exports
from validation.peers.__main__ import main


def test_peers_are_audited_or_listed_as_not_run(capsys, tmp_path):
    main(
        [
            "--only",
            "scikit-learn",
            "liblinear",
            "gglasso",
            "--r",
            str(tmp_path / "absent"),
            "--lams",
            "4",
        ]
    )
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert [row[4] for row in rows if row[3] == "1e-12"] == ["4 of 4"] * 2
    assert [row[-1] for row in rows if "liblinear" in row[0]] == ["penalised intercept |"]
    assert rows[-1][1].startswith("not run")


def test_a_path_in_the_format_that_r_saves(tmp_path, monkeypatch):
    rng, graph, names = np.random.default_rng(0), nx.gnm_random_graph(6, 6, seed=0), list("abcdef")
    X = pd.DataFrame(rng.standard_normal((50, 6)), columns=names)
    y = 1 * (rng.logistic(X.sum(axis=1)) > 0)
    path = sg.solve_path(
        problem := sg.Problem(X.to_numpy(), y, graph, "binomial", group_weights="sqrt"), n_lams=5
    )
    groups = problem.groups
    tables = {
        "X": X,
        "y": {"x": y},
        "graph": pd.DataFrame(nx.to_numpy_array(graph), names, names),
        "duplication": {"column": groups.members + 1, "group": groups.owners + 1},
        "ours_lambda": {"x": path.lams},
        "ours_coef": np.array(
            [[fit.intercept, *fit.latent[groups.owners, groups.members]] for fit in path]
        ).T,
    }
    for name, table in tables.items():
        pd.DataFrame(table).to_csv(tmp_path / f"{name}.csv")
    monkeypatch.setattr(exports, "FITS", ["ours"])
    right, wrong = exports.rows(tmp_path)
    assert (right[2], right[-1], wrong[-1]) == ("5 of 5", "", "sqrt weights")
