import pickle

import numpy as np
import pytest

from sglmg_cvx import InputError
from sglmg_cvx.datasets.slides import additive_example


@pytest.mark.parametrize(
    ("name", "t", "printed"),
    [(1, 1, 15), (2, 1, 6.7), (3, 1, 7.9), ("3-high-frequency", 1, 8.1), (4, 0, 9), (4, 1, 11.25)],
)
def test_signal_to_noise_ratio_is_the_printed_one(name, t, printed):
    data = additive_example(name, n=200_000, p=12, t=t, random_state=0)
    assert data.signal.var() / (data.y - data.signal).var() == pytest.approx(printed, rel=0.03)


@pytest.mark.parametrize(
    ("name", "shape", "active"),
    [(1, (150, 200), 4), (2, (100, 1000), 4), (3, (100, 80), 4), (4, (100, 60), 12)],
)
def test_sizes_are_the_printed_ones(name, shape, active):
    data = pickle.loads(pickle.dumps(additive_example(name, random_state=0)))
    assert data.X.shape == shape
    assert len(data.active_features) == active
    np.testing.assert_allclose(sum(data.component(j, x) for j, x in enumerate(data.X.T)), data.signal)


def test_columns_have_the_stated_correlations():
    lags = np.abs(np.subtract.outer(range(4), range(4)))
    chain, shared = (additive_example(name, n=100_000, p=4, random_state=0).X for name in (2, 3))
    np.testing.assert_allclose(np.cov(chain.T), 0.5**lags, atol=0.02)
    np.testing.assert_allclose(np.corrcoef(shared.T), 0.5 ** (lags > 0), atol=0.02)


@pytest.mark.parametrize("wrong", [{"name": 5}, {"n": 0}, {"p": 3}, {"t": -1}])
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises(InputError, match=f"^{next(iter(wrong))} must"):
        additive_example(**{"name": 1} | wrong)
