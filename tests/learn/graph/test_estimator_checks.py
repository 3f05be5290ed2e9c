import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import sglmg_cvx as sg

# The tuned forms get fewer alphas and folds than their defaults only to save time.
ESTIMATORS = [
    sg.GraphRegressor(),
    sg.GraphClassifier(),
    sg.GraphRegressorCV(alphas=3, cv=2),
    sg.GraphClassifierCV(alphas=3, cv=2),
]


@pytest.mark.filterwarnings("ignore::sglmg_cvx.GridEndWarning")
@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
