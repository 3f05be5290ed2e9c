import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import sglmg_cvx as sg

SMALL_SEARCH = {"l1s": 2, "l2s": [1e-3], "l1_min_ratio": 0.1, "n_knots": 1, "cv": 2}
TOO_WIDE = {
    f"check_sample_weight_equivalence_on_{kind}_data": "its 30 columns are past the stated limit"
    for kind in ("dense", "sparse")
}


@pytest.mark.filterwarnings("ignore::sglmg_cvx.GridEndWarning")
@parametrize_with_checks(
    [
        sg.SparseAdditiveRegressor(),
        sg.SparseAdditiveClassifier(),
        sg.SparseAdditiveRegressorCV(**SMALL_SEARCH),
        sg.SparseAdditiveClassifierCV(**SMALL_SEARCH),
        sg.TwoNormAdditiveRegressor(n_knots=1),
        sg.AdaptiveLasso(),
        sg.LGammaRegressor(),
        sg.LogPenaltyRegressor(),
        sg.BestSubsetRegressor(),
        sg.HingeClassifier(),
    ],
    expected_failed_checks=lambda model: TOO_WIDE if isinstance(model, sg.BestSubsetRegressor) else {},
)
def test_scikit_learn(estimator, check):
    check(estimator)
