import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import sglmg_cvx as sg
from sglmg_cvx.learn.categories import with_dummies

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.standard_normal((90, 3)), columns=["a", "b", "c"])
X.insert(1, "stage", RNG.choice(["I", "II", "III"], 90))
Y = X["a"] + 2 * (X["stage"] == "III") + RNG.standard_normal(90)
BY_HAND = pd.get_dummies(X, prefix_sep="=", dtype=float)
DUMMIES = ["stage=I", "stage=II", "stage=III"]


@pytest.mark.parametrize(
    ("settings", "groups"),
    [
        ({}, [DUMMIES]),
        ({"groups": {"g": ["stage", "b"]}}, [[*DUMMIES, "b"]]),
        ({"groups": ["g", "g", "h", "h"]}, [["a", *DUMMIES], ["b", "c"]]),
        ({"graph": nx.Graph([("a", "stage")])}, [["a", *DUMMIES]]),
    ],
)
@pytest.mark.parametrize("more", [{}, {"standardize": True, "adaptive": True}])
def test_the_dummies_of_a_column_stay_together(settings, groups, more):
    model = sg.GraphRegressor(alpha=0.1, **settings, **more).fit(X, Y)
    expected = sg.GraphRegressor(alpha=0.1, groups=groups, **more).fit(BY_HAND, Y)
    assert model.coef_names_ == ("a", *DUMMIES, "b", "c")
    assert model.coef_[1:4].all()
    np.testing.assert_allclose(model.predict(X), expected.predict(BY_HAND), atol=1e-10)


def test_levels_are_remembered_and_their_order_does_not_matter():
    model = pickle.loads(pickle.dumps(sg.GraphRegressorCV(alphas=[0.1], cv=2).fit(X, Y)))
    late = X[X["stage"] == "III"]
    assert model.levels_ == {"stage": ("I", "II", "III")}
    np.testing.assert_allclose(model.predict(late), model.predict(X)[late.index])
    np.testing.assert_allclose(
        model.predict(late), model.intercept_ + with_dummies(late, model.levels_) @ model.coef_
    )
    declared = X.astype({"stage": pd.CategoricalDtype(["III", "I", "II"])})
    refitted = sg.GraphRegressor(alpha=model.alpha_).fit(declared, Y)
    np.testing.assert_allclose(refitted.predict(X), model.predict(declared), atol=1e-10)
    with pytest.raises(sg.InputError, match=r"'stage'.*got 'IV'"):
        model.predict(X.assign(stage="IV"))


@pytest.mark.parametrize("settings", [{"alpha": 0}, {"unpenalized": list(X)}])
def test_unpenalised_odds_ratios_are_those_of_statsmodels(settings):
    expected = smf.logit("y ~ a + stage + b + c", X.assign(y=1 * (Y > 0.5))).fit(disp=0, tol=1e-12).params
    declared = X.astype({"stage": pd.CategoricalDtype(["0", "I", "II", "III"])})  # no row has the first
    table = sg.GraphClassifier(standardize=True, **settings).fit(declared, Y > 0.5).coefficient_table()
    assert table.loc["stage=III", "odds_ratio"] == pytest.approx(np.exp(expected["stage[T.III]"]))
    assert table.loc["a", "odds_ratio"] == pytest.approx(np.exp(expected["a"]))
    assert table.loc["stage=III", "against"] == "stage=I"


def test_a_penalised_ratio_compares_the_predictions_for_two_levels():
    model = sg.GraphRegressor(family="poisson", alpha=0.1).fit(X, np.round(np.exp(Y / 2)))
    ratios = model.predict(X.assign(stage="III")) / model.predict(X.assign(stage="I"))
    np.testing.assert_allclose(ratios, model.coefficient_table().loc["stage=III", "rate_ratio"])


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([f"patient {k}" for k in range(90)], "identifier"),
        ([f"patient {k // 3}" for k in range(90)], "identifier"),
        (["1", "2"] * 44 + ["1", "none"], "mixes numbers with the text 'none'"),
        ([1.5, 2] * 44 + [1, "?"], "mixes numbers"),
        (["1,5", "2,5"] * 45, "numbers written as '1,5'"),
        (["a", "b", ""] * 30, "blank cells"),
        (["Male", "male ", "female"] * 30, "differ only in case"),
        (["low", "low.", "high"] * 30, "final period"),
    ],
)
def test_what_is_no_category(column, cause):
    with pytest.raises(sg.InputError, match=f"column 'z'.*{cause}"):
        sg.GraphRegressor().fit(X.assign(z=column), Y)


def test_numbers_stored_as_text_stay_numbers():
    assert list(sg.GraphRegressor().fit(X.astype(str), Y).levels_) == ["stage"]


def test_an_estimated_graph_joins_columns_not_dummies():
    model = sg.GraphRegressor("estimate").fit(X.assign(c=X["c"] + 3 * (X["stage"] == "I")), Y)
    assert set(model.graph_) == set(X)
    assert model.graph_.has_edge("stage", "c")
    model.set_params(graph=nx.Graph([("stage", "c")])).fit(X, Y)
    assert "gives a neighbour to 2 of 4 penalised columns (50%); the rest" in str(model.summary())


def test_a_rare_level_is_in_every_resample_and_groups_are_counted():
    rare = X.assign(stage=["IV", *X["stage"][1:]])
    model = sg.GraphRegressor(groups={"clinic": ["stage", "a"], "rest": ["b", "c", "absent"]}, alpha=0.3)
    with pytest.warns(UserWarning, match="left out.*in 15 of 15 resamples") as caught:
        found = sg.selection_frequencies(model, rare, Y, n_resamples=15, random_state=0)
    assert len(caught) == 1
    assert 0 < found.table().loc["stage=IV", "frequency"] < 1
    assert found.group_table()["frequency"].to_dict() == {"clinic": 1, "rest": pytest.approx(0, abs=0.5)}
    assert "100%  clinic" in repr(found)


def test_a_pipeline_that_loses_the_names_is_told_how_to_keep_them():
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    pipeline = make_pipeline(StandardScaler(), sg.GraphRegressor(nx.path_graph("abc")))
    with pytest.raises(sg.InputError, match="set_output"):
        pipeline.fit(BY_HAND, Y)
    assert pipeline.set_output(transform="pandas").fit(BY_HAND, Y)[-1].coef_names_ == tuple(BY_HAND)
