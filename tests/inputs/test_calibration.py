import numpy as np
import pytest
from scipy import sparse, stats

import sglmg_cvx as sg
from sglmg_cvx.inputs.calibration import calibrated_weights

RNG = np.random.default_rng(0)


def weights_of(X, groups, **keywords):
    return sg.Problem(
        X, np.arange(len(X)), groups=groups, group_weights="calibrated", **keywords
    ).group_weights


def test_orthogonal_columns_give_chi_quantiles_and_copies_a_multiple():
    Q = np.linalg.qr(np.column_stack([np.ones(20), RNG.normal(size=(20, 6))]))[0][:, 1:]
    X = np.column_stack([Q * [1, 2, 3, 4, 5, 6] + 7, Q[:, 0], -3 * Q[:, 0], np.full(20, 0.1), np.zeros(20)])
    found = weights_of(X, [[0], [0, 1, 2], range(6), [0, 6, 7], [0, 1, 8], [8, 9]])
    chi = stats.chi.isf(1 / 6, [1, 3, 6, 1, 2, 1])
    np.testing.assert_allclose(found, chi * [1, 1, 1, np.sqrt(3), 1, 1], rtol=1e-10)


def test_each_group_exceeds_its_weight_one_time_in_m():
    X = RNG.normal(size=(30, 60)) + RNG.normal(size=(30, 3)).repeat(20, axis=1)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    groups = [range(size) for size in (1, 2, 3, 5, 8, 15, 25, 30, 45, 60)]
    gradients = RNG.normal(size=(40_000, 30)) @ X / np.sqrt(30)
    lengths = np.column_stack([np.linalg.norm(gradients[:, group], axis=1) for group in groups])
    np.testing.assert_allclose((lengths > weights_of(X, groups)).mean(axis=0), 0.1, atol=0.01)


def test_integer_weights_are_repeated_rows():
    X, counts, groups = RNG.normal(size=(12, 20)), np.arange(12) % 3, [range(3), range(2, 20)]
    np.testing.assert_allclose(
        weights_of(X, groups, sample_weight=counts), weights_of(X.repeat(counts, axis=0), groups), rtol=1e-12
    )


@pytest.mark.parametrize("centred", [True, False])
def test_sparse_and_dense_agree(centred):
    X, weights = RNG.normal(size=(15, 30)) * (RNG.random((15, 30)) < 0.3), RNG.random(15)
    X[:, 1], X[:, 28:] = 2.0, 0.0
    groups = sg.Problem(X, X[:, 0], groups=[range(3), range(2, 5), range(4, 28), [28, 29]]).groups
    dense, kept = (calibrated_weights(groups, form, weights, centred) for form in (X, sparse.csc_array(X)))
    np.testing.assert_allclose(kept, dense, rtol=1e-10)


def test_one_group_has_a_positive_weight_and_a_norm_needs_data():
    assert weights_of(RNG.normal(size=(5, 1)), None) == pytest.approx([stats.chi.median(1)])
    with pytest.raises(sg.InputError, match=r"needs X.*GraphNorm.of"):
        sg.GraphNorm(groups=[[0, 1]], group_weights="calibrated")
