import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sglmg_cvx as sg
from sglmg_cvx.datasets import (
    ReferenceProblem,
    export_reference_problems,
    read_reference_problems,
    reference_problems,
)
from sglmg_cvx.datasets.reference.recipe import FAMILIES
from sglmg_cvx.model.losses import named_families

NOT_UNIQUE = {"gaussian-equal-columns", "gaussian-all-dummies"}
TIED = {"gaussian-at-lambda-max", "gaussian-tie", "gaussian-zero-in-active-group"}
FIRST = reference_problems(version=1)
# What a solver that ignores each keyword has in its place.
IGNORED = {
    "sample-weights": {"sample_weight": None},
    "offset": {"offset": None},
    "no-intercept": {"intercept": True},
    "unpenalized": {"unpenalized": None},
    "ridge": {"ridge": 0},
    "adaptive-weights": {"group_weights": "paper"},
    "l1-weights": {"l1_weights": 0},
    "bounds": {"bounds": (None, None)},
    "strata": {"strata": None},
    "breslow": {"family": "cox"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return export_reference_problems(tmp_path_factory.mktemp("suite"), FIRST)


def digest(problems, parts):
    found = hashlib.sha256()
    for case in problems:
        for values in parts(case, case.problem):
            found.update(np.asarray(values, dtype="<f8").tobytes())
    return found.hexdigest()[:16]


def test_the_data_of_each_version_never_change():
    suite = reference_problems()
    assert (suite[:61], len({case.name for case in suite}), len(suite)) == (FIRST, 385, 385)
    assert digest(FIRST, lambda x, q: (q.X, q.y, q.offset, q.groups.members, [x.lam])) == "32278928044597e7"
    second = digest(suite, lambda x, q: (q.X, q.y, q.offset, q.l1_weights, q.bounds, x.lams))
    assert second == "64f115c99bebfc69"


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_has_every_keyword_and_ignoring_it_changes_the_optimum(family):
    assert set(named_families()) <= set(FAMILIES)
    absent = {"no-intercept"} if family == "cox" else {"strata", "breslow"}
    for topic in set(IGNORED) - absent:
        cases = reference_problems([f"{family}-{topic}", f"{family}-lasso-{topic}"])
        assert [case.form for case in cases] == ["overlap", "lasso"]
        for case in cases:
            theirs = sg.solve(case.problem._changed(**IGNORED[topic]), case.lam, method="newton")
            assert not sg.audit(case.problem, case.lam, theirs.coef, theirs.intercept, tol=1e-5), case


@pytest.mark.parametrize("family", FAMILIES[:3])
def test_the_strong_rule_fails_where_it_is_meant_to(family):
    (case,) = reference_problems(f"{family}-lasso-strong-rule")
    problem, lams = case.problem, np.array(case.lams)
    path = sg.solve_path(problem, lams)
    gradients = (
        problem.y - problem.family.mean(path.intercepts[:, None] + path.coefs @ problem.X.T)
    ) @ problem.X
    discarded = np.abs(gradients[:-1]) / len(problem.y) < 2 * lams[1:, None] - lams[:-1, None]
    assert (discarded & (path.coefs[1:] != 0)).any()


def test_an_export_of_format_1_opens():
    found = read_reference_problems(Path(__file__).parent / "version1")
    assert [case.name for case in found] == [
        "poisson-every-option",
        "weibull-path",
        "binomial-infinite-weight",
    ]
    for case in found:
        assert_the_same(case, *reference_problems(case.name))


def assert_the_same(read, case):
    assert (read.lams, read.level, read.features, read.problem.family) == (
        case.lams,
        case.level,
        case.features,
        case.problem.family,
    )
    ours, theirs = (sg.solve(x.problem, case.lam, method="newton") for x in (case, read))
    np.testing.assert_allclose(theirs.coef, ours.coef, atol=1e-12)
    assert theirs.objective == pytest.approx(ours.objective, rel=1e-12)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": "sglmg-cvx reference problems", "format_version": 99}']
)
def test_what_is_not_an_export_is_refused(tmp_path, text):
    (tmp_path / "index.json").write_text(text)
    with pytest.raises(sg.InputError, match="Upgrade" if "99" in text else "must be an export"):
        read_reference_problems(tmp_path)


def test_filters():
    chosen = reference_problems(
        family=["Poisson", sg.Weibull(2)], level="easy", without=["offset", "overlap"], version=1
    )
    assert [reference.name for reference in chosen] == ["poisson-lasso", "poisson-group-lasso"]
    with pytest.raises(sg.InputError, match="Did you mean 'gaussian-tie'"):
        reference_problems("gausian-tie")
    with pytest.raises(sg.InputError, match="without must be among"):
        reference_problems(without="weights")


@pytest.mark.parametrize("reference", FIRST, ids=lambda reference: reference.name)
def test_the_json_alone_states_the_problem_and_its_optimum(folder, reference):
    record = json.loads((folder / reference.name / "problem.json").read_text())
    best = record["optimum"]
    assert (record["format_version"], record["suite_version"], best["digits"]) == (2, 2, 30)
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


@pytest.mark.parametrize(
    "name",
    [
        "cox-start-times",
        "cox-strata",
        "cox-breslow",
        "multinomial-offset",
        "multi-gaussian-lams",
        "huber-bounds",
        "tweedie-l1-weights",
        "negative-binomial-path",
        "probit-lasso-lams",
        "binomial-proportions",
    ],
)
def test_every_kind_of_problem_is_exported_whole(tmp_path, name):
    (case,) = reference_problems(name)
    folder = export_reference_problems(tmp_path, case, digits=20) / name
    assert_the_same(*read_reference_problems(folder), case)
    table, path = pd.read_csv(folder / "coefficients.csv"), sg.solve_path(case.problem, case.lams)
    expected = np.concatenate([path.intercepts[:, None], path.coefs], axis=1)
    np.testing.assert_allclose(table["coef"], expected.ravel(), atol=1e-11)
    np.testing.assert_allclose(pd.read_csv(folder / "y.csv").squeeze(), case.problem.y)
    np.testing.assert_allclose(pd.read_csv(folder / "columns.csv")[["lower", "upper"]].T, case.problem.bounds)
    np.testing.assert_allclose(
        pd.read_csv(folder / "optimum.csv").filter(like="coef").squeeze(), path[-1].coef, atol=1e-11
    )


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
