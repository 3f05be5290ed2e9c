import networkx as nx
import numpy as np
import pytest
from matplotlib import pyplot

import sglmg_cvx as sg
from sglmg_cvx import plot
from sglmg_cvx.plot.boundary import Slice
from sglmg_cvx.plot.surface import octant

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


LASSO, RIDGE = sg.GraphNorm(features=3), sg.GraphNorm(groups=[[0, 1, 2]], group_weights="unit")


def surface(norm, dual=False, centre=None):
    centre = np.zeros(norm.n_features) if centre is None else centre
    return octant(norm, Slice(norm.dual if dual else norm, np.arange(3), centre), dual)


@pytest.mark.parametrize(
    ("norm", "dual", "volume", "length", "corners"),
    [
        (LASSO, False, 1 / 6, 3 * np.sqrt(2), 3),
        (LASSO, True, 1, 3, 0),
        (RIDGE, False, np.pi / 6, 0, 0),
        (RIDGE, True, np.pi / 6, 0, 0),
        (PAIRS, False, 1 / 3, np.pi, 0),  # two circles
        (PAIRS, True, 2 / 3, 1.9100989, 0),  # two cylinders, which meet in an ellipse
    ],
)
def test_the_volume_and_the_creases_of_known_balls(norm, dual, volume, length, corners):
    found = surface(norm, dual)
    assert np.abs(np.linalg.det(found.points[found.triangles])).sum() / 6 == pytest.approx(volume, rel=2e-3)
    assert np.linalg.norm(np.diff(found.creases, axis=1), axis=2).sum() == pytest.approx(length, rel=1e-3)
    assert len(found.corners) == corners


@pytest.mark.parametrize("exponent", [0, 0.315, 1])
@pytest.mark.parametrize("graph", [nx.path_graph(4), nx.star_graph(3), nx.cycle_graph(5)], ids=str)
@pytest.mark.parametrize("height", [0, 0.2])
def test_creases_are_where_the_norms_value_has_a_kink(graph, exponent, height):
    norm = sg.GraphNorm(graph, group_weights=[(1 + degree) ** exponent for _, degree in graph.degree])
    centre = np.zeros(len(graph))
    centre[3] = height
    found = surface(norm, centre=centre)
    for k in range(3):
        rim = found.points[(found.points[:, k] == 0) & (np.count_nonzero(found.points, axis=1) == 2)]
        vectors = np.hstack([rim, np.tile(centre[3:], (len(rim), 1))])
        kinked = (norm(vectors + 1e-6 * np.eye(len(graph))[k]) - norm(vectors)) / 1e-6 > 1e-3
        drawn = found.creases[(found.creases[:, :, k] == 0).all(axis=1)]
        detour = np.linalg.norm(rim[:, None, None] - drawn, axis=3).sum(axis=2)
        near = (detour < 1.01 * np.linalg.norm(drawn[:, 0] - drawn[:, 1], axis=1)).any(axis=1)
        assert (kinked != near).sum() <= 2  # a crease may end between two points


def test_only_creases_that_face_the_eye_are_inked():
    ax = plot.unit_ball(LASSO, dual=True)
    inked = []
    for view in [(20, -35), (-20, 145)]:
        ax.view_init(*view)
        ax.figure.canvas.draw()
        inked.append(ax.collections[1].get_colors()[:, 3])
        assert inked[-1].mean() == pytest.approx(9 / 12, abs=0.03)  # of the edges of a cube
    assert (inked[0] + inked[1]).min() == 1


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
