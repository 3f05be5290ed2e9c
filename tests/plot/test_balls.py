import networkx as nx
import numpy as np
import pytest
from matplotlib import pyplot

import sglmg_cvx as sg
from sglmg_cvx import plot
from sglmg_cvx.plot.boundary import Slice, octant

# Its norm is sqrt(b1^2 + (|b0| + |b2|)^2), and its dual the larger of the two pairs' lengths.
PAIRS = sg.GraphNorm(groups=[[0, 1], [1, 2]], group_weights="unit")


def drawn(ax):
    return ax.patches[-1].get_xy().T


@pytest.mark.parametrize("height", [0, 0.6, 0.999])
def test_slices_follow_the_closed_form(height):
    x, y = drawn(plot.unit_ball(PAIRS, columns=[0, 2], at=[5, height, 5]))
    assert np.hypot(height, np.abs(x) + np.abs(y)) == pytest.approx(1, abs=2e-7)
    assert len(set(zip(x > 0, y > 0, strict=True))) == 4
    x, y = drawn(plot.unit_ball(PAIRS, columns=[0, 2], at=[0, height, 0], dual=True))
    assert np.hypot(height, np.maximum(np.abs(x), np.abs(y))) == pytest.approx(1, abs=2e-7)


def test_columns_keep_their_order_and_names():
    norm = sg.GraphNorm(groups=[["a"], ["$b$"]], group_weights=[1, 4])
    ax = plot.unit_ball(norm, columns=["$b$", "a"])
    assert drawn(ax).max(axis=1) == pytest.approx([0.25, 1])
    assert (ax.get_xlabel(), ax.get_ylabel()) == (r"\$b\$", "a")


@pytest.mark.parametrize(("order", "volume"), [(1, 1 / 6), (2, np.pi / 6), (np.inf, 1)])
def test_the_surface_encloses_the_known_volume(order, volume):
    triangles, _ = octant(Slice(lambda x: np.linalg.norm(x, order, axis=1), np.arange(3), np.zeros(3)))
    assert np.abs(np.linalg.det(triangles)).sum() / 6 == pytest.approx(volume, rel=2e-3)


def test_the_comparison_shows_each_penalty_on_one_scale():
    axes = plot.compare_balls(sg.GraphNorm(nx.path_graph(4)), columns=[1, 2])
    assert [ax.get_title() for ax in axes] == ["lasso", "group lasso", "ridge", "G,d-norm"]
    for ax, order in zip(axes, (1, 1, 2), strict=False):
        assert np.linalg.norm(drawn(ax), order, axis=0) == pytest.approx(1)
    assert len({ax.get_xlim() for ax in axes}) == 1


def test_three_columns_of_a_hundred_draw_on_the_callers_axes():
    ax = pyplot.figure().add_subplot(projection="3d")
    assert plot.unit_ball(sg.GraphNorm(nx.path_graph(100)), ax, columns=[50, 51, 53]) is ax
    ax.figure.canvas.draw()
    assert ax.get_zlabel() == r"$\beta_{53}$"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": [0]}, "two or three"),
        ({"columns": [0, 0]}, "distinct"),
        ({"columns": [0, 7]}, "positions"),
        ({"columns": [0, 2], "at": [0, 1, 0]}, "inside the ball"),
        ({"ax": "left"}, "ax must be"),
    ],
)
def test_bad_slices_are_refused(options, message):
    with pytest.raises(sg.InputError, match=message):
        plot.unit_ball(PAIRS, **options)
    assert not pyplot.get_fignums()


def test_flat_axes_and_unbounded_balls_are_refused():
    with pytest.raises(sg.InputError, match="3 dimensions"):
        plot.unit_ball(PAIRS, pyplot.subplots()[1], columns=[0, 1, 2])
    with pytest.raises(sg.InputError, match="positive and finite"):
        plot.unit_ball(sg.GraphNorm(nx.empty_graph(2), group_weights=[0, 1]))


def test_columns_slices_and_blocks_by_name_or_mask():
    a, b, c = (0, 0), (0, 1), (1, 1)  # the nodes of a grid are tuples
    named = sg.GraphNorm(groups=[[a, b], [b, c]], group_weights="unit")
    wanted = drawn(plot.unit_ball(PAIRS, columns=[0, 2], at=[0, 0.6, 0]))
    for columns in ([a, c], np.array([True, False, True])):
        np.testing.assert_allclose(drawn(plot.unit_ball(named, columns=columns, at={b: 0.6})), wanted)
    x, y = drawn(plot.compare_balls(named, columns=[a, c], blocks=[[a, c]])[1])
    np.testing.assert_allclose(np.hypot(x, y), 1)
