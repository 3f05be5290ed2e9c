import hashlib
import json

import numpy as np
import pandas as pd
import pytest

import sglmg_cvx as sg
from sglmg_cvx.datasets import ReferenceProblem, export_reference_problems, reference_problems
from sglmg_cvx.model.losses import named_families

NOT_UNIQUE = {"gaussian-equal-columns", "gaussian-all-dummies"}
TIED = {"gaussian-at-lambda-max", "gaussian-tie", "gaussian-zero-in-active-group"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return export_reference_problems(tmp_path_factory.mktemp("suite"))


def test_the_suite_covers_every_family_and_level():
    suite = reference_problems()
    assert len({reference.name for reference in suite}) == len(suite) == 61
    assert {reference.problem.family.name for reference in suite} == {*named_families(), "weibull"} - {
        "probit",
        "multinomial",
        "cox",
    }  # TRANSITION
    assert {reference.level for reference in suite} == {"easy", "hard", "degenerate"}


def test_the_data_of_this_suite_version_never_change():
    digest = hashlib.sha256()
    for reference in reference_problems():
        problem = reference.problem
        for values in (problem.X, problem.y, problem.offset, problem.groups.members, [reference.lam]):
            digest.update(np.asarray(values, dtype="<f8").tobytes())
    assert digest.hexdigest()[:16] == "32278928044597e7"


def test_filters():
    chosen = reference_problems(
        family=["Poisson", sg.Weibull(2)], level="easy", without=["offset", "overlap"]
    )
    assert [reference.name for reference in chosen] == ["poisson-lasso", "poisson-group-lasso"]
    with pytest.raises(sg.InputError, match="Did you mean 'gaussian-tie'"):
        reference_problems("gausian-tie")
    with pytest.raises(sg.InputError, match="without must be among"):
        reference_problems(without="weights")


@pytest.mark.parametrize("reference", reference_problems(), ids=lambda reference: reference.name)
def test_the_json_alone_states_the_problem_and_its_optimum(folder, reference):
    record = json.loads((folder / reference.name / "problem.json").read_text())
    best = record["optimum"]
    assert (record["format_version"], record["suite_version"], best["digits"]) == (1, 1, 30)
    assert best["unique"] == (reference.name not in NOT_UNIQUE)
    assert ("undecided" in best["coef_status"]) == (reference.name in NOT_UNIQUE | TIED)
    rebuilt = sg.Problem(
        record["X"],
        record["y"],
        family=sg.Weibull(record["shape"]) if record["shape"] else record["family"],
        group_weights=[np.inf if d is None else d for d in record["group_weights"]],
        intercept=record["fit_intercept"],
        **{key: record[key] for key in ("groups", "sample_weight", "offset", "unpenalized", "ridge")},
    )
    solution = sg.solve(rebuilt, record["lam"], method="newton")
    assert solution.certificate.lower <= float(best["objective"]) <= solution.certificate.upper
    for text, value in zip(
        [best["intercept"], *best["coef"]], [solution.intercept, *solution.coef], strict=True
    ):
        assert text is None or float(text) == pytest.approx(value, rel=1e-8, abs=1e-15)


@pytest.mark.parametrize("name", ["poisson-every-option", "binomial-infinite-weight", "gaussian-all-dummies"])
def test_the_csv_files_say_what_the_json_says(folder, name):
    def read(stem):
        converters = {"coef": str, "weight": float}
        return pd.read_csv(folder / name / f"{stem}.csv", converters=converters)

    record, index = (
        json.loads((folder / name / "problem.json").read_text()),
        pd.read_csv(folder / "index.csv"),
    )
    assert read("X").to_numpy().tolist() == record["X"]
    for stem, keys in {
        "y": ["y"],
        "rows": ["sample_weight", "offset"],
        "columns": ["unpenalized", "ridge"],
    }.items():
        assert all(read(stem)[key].tolist() == record[key] for key in keys)
    members = read("groups").groupby("group", sort=False)["feature"]
    assert [[int(label[1:]) - 1 for label in group] for _, group in members] == record["groups"]
    assert read("group_weights")["weight"].tolist() == [
        np.inf if d is None else d for d in record["group_weights"]
    ]
    assert read("optimum")["coef"].fillna("").tolist() == [text or "" for text in record["optimum"]["coef"]]
    assert index.set_index("name").loc[name, "lam"] == pytest.approx(record["lam"], rel=1e-15)
    assert index["name"].tolist() == [
        row["name"] for row in json.loads((folder / "index.json").read_text())["problems"]
    ]


def test_nothing_is_overwritten_unasked(tmp_path):
    (tmp_path / "index.csv").write_text("mine")
    for target in (tmp_path, tmp_path / "index.csv"):
        with pytest.raises(sg.InputError, match="new or empty"):
            export_reference_problems(target)
    assert (tmp_path / "index.csv").read_text() == "mine"
    export_reference_problems(tmp_path, "gaussian-tie", digits=5, overwrite=True)
    assert "2.15625," in (tmp_path / "index.csv").read_text()


@pytest.mark.parametrize("name", ["../up", "=1+1", ""])
def test_a_name_must_be_a_plain_folder_name(tmp_path, name):
    with pytest.raises(sg.InputError, match="distinct names"):
        export_reference_problems(tmp_path, ReferenceProblem(name, sg.Problem([[0], [1]], [0, 1]), 0.1))
