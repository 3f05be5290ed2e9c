import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn import config_context
from sklearn.metrics import mean_poisson_deviance
from sklearn.model_selection import GridSearchCV, KFold

import sglmg_cvx as sg
from sglmg_cvx.learn.certificates import BoundedFit
from tests.base_data import ETA, PATH, X, response

Y = response("gaussian")
STRETCH = np.where(np.arange(30) == 20, 3e4, 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kind", "settings", "rows", "y"),
    [
        (sg.GraphRegressorCV, {}, 100, Y),
        (sg.GraphRegressorCV, {}, 30, Y + 2 * ETA),
        (sg.GraphRegressorCV, {}, 100, Y + 3e4 * X[:, 20]),
        (sg.GraphRegressorCV, {"l1_ratio": 0}, 100, Y),
        (sg.GraphRegressorCV, {"l1_ratio": 0.5}, 100, Y),
        (sg.GraphClassifierCV, {}, 100, Y > 0),
    ],
)
def test_the_default_grid_reaches_the_small_columns(kind, settings, rows, y):
    raw, scaled = (
        kind(PATH, alphas=25, standardize=flag, **settings).fit((X * STRETCH)[:rows], y[:rows])
        for flag in (False, True)
    )
    assert raw.coef_[:2].all()
    assert raw.alphas_[-1] < raw.alpha_
    # On 30 rows, standardising also changes the ordinary columns, by their noisy standard deviations.
    assert raw.cv_mean_.min() < (1.05 if rows == 100 else 1.1) * scaled.cv_mean_.min()


def test_a_lengthened_grid_gives_what_the_same_values_give_at_once():
    grown = sg.GraphRegressorCV("estimate", alphas=8, adaptive=True, cv=2).fit(X * STRETCH, Y)
    whole = sg.GraphRegressorCV("estimate", alphas=grown.alphas_, adaptive=True, cv=2).fit(X * STRETCH, Y)
    assert len(grown.alphas_) > 8
    np.testing.assert_allclose(np.diff(np.log(grown.alphas_)), np.log(1e-3) / 7)
    np.testing.assert_allclose(grown.cv_losses_, whole.cv_losses_)
    np.testing.assert_allclose(grown.coef_path_, whole.coef_path_, atol=1e-9)
    assert grown.n_certified_fits_ == whole.n_certified_fits_


def test_the_grid_grows_only_when_it_must():
    tiny_column = X * np.where(np.arange(30) == 20, 1e-9, 1)
    assert len(sg.GraphRegressorCV(alphas=10).fit(X, Y).alphas_) == 10
    assert len(sg.GraphRegressorCV(alphas=10).fit(tiny_column[:20], Y[:20]).alphas_) == 10
    assert len(sg.GraphRegressorCV(alphas=10, min_ratio=0.5).fit(X * STRETCH, Y).alphas_) == 10


def test_a_loss_that_falls_for_ever_ends_in_a_warning():
    with pytest.warns(sg.GridEndWarning) as caught:
        model = sg.GraphRegressorCV(alphas=4, cv=2).fit(X[:, :3], ETA)
    assert [warning.filename for warning in caught] == [__file__]
    assert model.alphas_[-1] <= 1.001e-12 * model.alphas_[0]


def test_separated_classes_end_the_grid_early():
    with pytest.warns(sg.GridEndWarning):
        model = sg.GraphClassifierCV(alphas=10, cv=2).fit(X[:, :1] + 9 * (ETA > 0)[:, None], ETA > 0)
    assert len(model.alphas_) <= 15


def test_the_additive_grid_grows_too():
    model = sg.SparseAdditiveRegressorCV(6, [1e-3], n_knots=1, cv=2).fit(X[:, :4], Y + 1e4 * X[:, 3])
    assert len(model.l1s_) == len(model.cv_mean_) > 6
    assert model.cv_mean_.min() < 2


def test_a_plain_scorer_with_weights_warns_once():
    def plain(model, X, y):
        return -np.mean((model.predict(X) - y) ** 2)

    weights = 1 + np.arange(100) % 3
    with pytest.warns(UserWarning, match="takes no sample_weight") as caught:
        model = sg.GraphRegressorCV(alphas=[0.1], cv=2, scoring=plain).fit(X, Y, weights)
    alone = sg.GraphRegressor(alpha=0.1).fit(X[50:], Y[50:], weights[50:])
    assert len(caught) == 1
    assert model.cv_losses_[0, 0] == pytest.approx(-plain(alone, X[:50], Y[:50]))


def test_a_named_score_gets_the_offset_in_a_grid_search():
    counts, offset, name = response("poisson"), np.linspace(-1, 1, 100), "neg_mean_poisson_deviance"
    with config_context(enable_metadata_routing=True):
        model = (
            sg.GraphRegressor(family="poisson").set_fit_request(offset=True).set_score_request(offset=True)
        )
        search = GridSearchCV(model, {"alpha": [0.1]}, cv=KFold(2), scoring=name, error_score="raise")
        with pytest.raises(sg.InputError, match="OffsetScorer"):
            search.fit(X, counts, offset=offset)
        search.set_params(scoring=sg.OffsetScorer(name)).fit(X, counts, offset=offset)
    alone = sg.GraphRegressor(family="poisson", alpha=0.1).fit(X[50:], counts[50:], offset=offset[50:])
    expected = mean_poisson_deviance(counts[:50], alone.predict(X[:50], offset[:50]))
    assert search.cv_results_["split0_test_score"][0] == pytest.approx(-expected)


def test_fits_on_threads_leave_no_filter_behind():
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda k: sg.GraphRegressor(PATH, method="literal").fit(X[k:], Y[k:]), range(12)))
    assert warnings.filters == before


def test_bounds_that_cross_are_never_a_result():
    with pytest.raises(sg.CertificationError, match="is above its upper bound"):
        BoundedFit(None, None, sg.Certificate(1.0, 0.9, -0.1, -0.1, 1.0)).require(1e-8)
