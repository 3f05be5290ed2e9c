import numpy as np
import pandas as pd
import pytest

import sglmg_cvx as sg
from sglmg_cvx import plot
from sglmg_cvx.datasets import additive_example
from sglmg_cvx.learn.bootstrap import SelectionFrequencies

DATA = additive_example(1, n=50, p=5, random_state=0)
X = pd.DataFrame(DATA.X, columns=["a", r"$\bad$", "c", "d", "e"])


@pytest.fixture(scope="module")
def model():
    return sg.SparseAdditiveRegressor(0.9).fit(X, DATA.y)


def test_a_panel_has_the_knots_the_rug_and_the_three_curves(model):
    rough = sg.SparseAdditiveRegressor(0.9, 0).fit(X, DATA.y)
    ax = plot.component(model, X, "c", truth=DATA.component, compare=rough)
    rug, true, fitted, compared = ax.lines
    np.testing.assert_array_equal([line[0, 0] for line in ax.collections[0].get_segments()], model.knots_[2])
    np.testing.assert_array_equal(rug.get_xdata(), X["c"])
    np.testing.assert_allclose(true.get_ydata(), true.get_xdata() - X["c"].mean())
    np.testing.assert_allclose(fitted.get_ydata(), model.component(2, fitted.get_xdata()))
    np.testing.assert_allclose(compared.get_ydata(), rough.component(2, compared.get_xdata()))
    assert [line.get_linestyle() for line in (true, fitted, compared)] == ["-", "--", ":"]


def test_the_default_panels_are_the_active_features_from_the_largest(model):
    axes = plot.components(model, X)
    axes[0].figure.canvas.draw()  # the second name is not valid mathtext
    assert len(axes) == len(model.active_features_) < 5
    assert axes[0].get_xlabel() == X.columns[np.argmax(model.component_norms_)]
    assert len({ax.get_ylim() for ax in axes}) == 1
    assert len(plot.components(sg.SparseAdditiveRegressor(99).fit(X, DATA.y), X)) == 5


def test_selection_bars_run_from_the_most_frequent():
    ax = plot.selection(SelectionFrequencies(np.array([[0, 1, 1], [0, 0, 1]]) > 0, ("a", "b", "c")), top=2)
    assert [bar.get_width() for bar in ax.patches] == [1, 0.5]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["c", "b"]


def test_refusals(model):
    for call, message in [
        (lambda: plot.component(model, X, "z"), "feature must"),
        (lambda: plot.component(model, X[X.columns[::-1]], 0), "X: "),
        (lambda: plot.component(model, X, 0, truth=DATA.y), "truth must"),
        (lambda: plot.components(model, X, []), "features must"),
        (lambda: plot.components(sg.AdaptiveLasso(), X), "model must"),
        (lambda: plot.selection([0.5]), "frequencies must"),
    ]:
        with pytest.raises(sg.InputError, match=message):
            call()
