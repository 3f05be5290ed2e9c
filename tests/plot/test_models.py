"""The figures of several classes, several responses and survival, and of the comparison of graphs."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import SurvfuncRight

import sglmg_cvx as sg
from sglmg_cvx import plot

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.standard_normal((120, 8)), columns=list("abcdefgh"))
GRAPH = nx.path_graph(list(X.columns))
SIGNAL = X["a"] + X["b"] + RNG.standard_normal(120)
CLASSES = np.array(["low", "middle", "high"])[np.digitize(SIGNAL, [-1, 1])]
SURVIVAL = np.column_stack([RNG.exponential(np.exp(-X["a"] - X["b"])), RNG.random(120) < 0.8])
GRID = {"alphas": [0.3, 0.1, 0.03], "cv": 2}
FITS = {
    "classes": lambda: sg.GraphClassifierCV(GRAPH, **GRID).fit(X, CLASSES),
    "responses": lambda: sg.GraphRegressorCV(GRAPH, **GRID).fit(X, np.column_stack([SIGNAL, -SIGNAL / 2])),
    "survival": lambda: sg.GraphSurvivalCV(GRAPH, **GRID).fit(X, SURVIVAL),
    "signs": lambda: sg.GraphRegressorCV(GRAPH, l1_weights=0.5, bounds=(0, np.inf), **GRID).fit(X, SIGNAL),
}
pytestmark = pytest.mark.filterwarnings("ignore::sglmg_cvx.GridEndWarning")


@pytest.mark.parametrize("kind", FITS)
def test_every_figure_of_a_fit_takes_every_model(kind):
    model = FITS[kind]()
    ranked = [X.columns[k] for k in model.summary().ranking]
    assert [label.get_text() for label in plot.coefficients(model).get_yticklabels()] == ranked
    assert [line.get_label() for line in plot.coefficient_path(model).lines[: len(ranked)]] == ranked
    assert plot.decomposition(model).images[0].get_array()[-1].sum() == pytest.approx(model.coef_.sum())
    for figure in (plot.active_groups, plot.subnetwork, plot.active_graph, plot.cross_validation):
        figure(model).figure.canvas.draw()
    assert "breaks the condition" not in [bars.get_label() for bars in plot.subgradient(model).collections]


def test_each_class_has_its_own_bars():
    model = FITS["classes"]()
    bars = {one.get_label(): one.datavalues for one in plot.coefficients(model).containers}
    for label, coef in zip(model.classes_, model.coef_, strict=True):
        assert bars[label] == pytest.approx(coef[model.summary().ranking])


def test_the_survival_curves_are_the_models_and_kaplan_and_meiers():
    model = FITS["survival"]()
    ax = plot.survival_curves(model, X, y=SURVIVAL, risk_groups=2)
    high = model.predict(X) > np.median(model.predict(X))
    times, predicted = ax.lines[2].get_xydata()[1:].T
    assert predicted == pytest.approx(model.predict_survival(X[high], times).mean().to_numpy())
    wanted, observed = SurvfuncRight(*SURVIVAL[high].T), dict(ax.lines[3].get_xydata())
    assert [observed[time] for time in wanted.surv_times] == pytest.approx(wanted.surv_prob)

    saved, few = pickle.loads(pickle.dumps(model)), X[:2].set_axis(["Ann", "Bob"])
    assert [line.get_label() for line in plot.survival_curves(saved, few).lines] == ["Ann", "Bob"]
    null = sg.GraphSurvival(alpha=10).fit(X, SURVIVAL)
    assert [line.get_label() for line in plot.survival_curves(null, X).lines] == ["all (120 rows)"]
    with pytest.raises(sg.InputError, match="GraphSurvival"):
        plot.survival_curves(FITS["signs"](), X)


def test_the_comparison_shows_the_tables_differences():
    result = sg.compare_graph(sg.GraphRegressor(GRAPH, alpha=0.1), X, SIGNAL, cv=3, n_rewired=2)
    means = plot.comparison(result).containers[0].lines[0].get_xdata()
    assert list(means) == pytest.approx(result.table()["difference"].iloc[1:].tolist())
