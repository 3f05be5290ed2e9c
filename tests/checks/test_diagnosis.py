"""Each planted mistake is named, at one lam and along a path; a right or unconverged answer gets no cause."""

import networkx as nx
import numpy as np
import pytest
from scipy.linalg import hadamard

import sglmg_cvx as sg

N, P = 60, 12
RNG = np.random.default_rng(0)
NOISE = RNG.standard_normal((N, P))
X = NOISE * RNG.uniform(0.5, 2, P) + 0.3
ETA = 1.5 + NOISE[:, :4] @ [1.0, -1, 0.7, 0.7]
RESPONSES = {
    "gaussian": RNG.normal(ETA),
    "binomial": 1 * (RNG.logistic(ETA) > 0),
    "poisson": RNG.poisson(np.exp(ETA / 2)),
}
GRAPH = nx.gnm_random_graph(P, 14, seed=0)


def fit(problem, lams, X=X, y=None, **settings):
    settings = {"groups": list(problem.groups), **settings}
    path = sg.solve_path(
        sg.Problem(X, problem.y if y is None else y, family=problem.family, **settings), lams
    )
    return path.coefs, path.intercepts


def standardised(problem, lams, ddof=0, back=True):
    mean, scale = X.mean(axis=0), X.std(axis=0, ddof=ddof)
    coefs, intercepts = fit(problem, lams, (X - mean) / scale)
    return (coefs / scale, intercepts - coefs / scale @ mean) if back else (coefs, intercepts)


def orthonormalised(problem, lams, weights):
    factors = [np.linalg.qr((X - X.mean(axis=0))[:, group] / np.sqrt(N)) for group in problem.groups]
    blocks = np.split(np.arange(len(problem.groups.members)), problem.groups.starts[1:-1])
    design = np.hstack([q for q, _ in factors]) * np.sqrt(N)
    latent, intercepts = fit(problem, lams, design, groups=blocks, group_weights=weights)
    coefs = np.zeros((len(lams), P))
    for group, block, (_, r) in zip(problem.groups, blocks, factors, strict=True):
        coefs[:, group] += np.linalg.solve(r, latent[:, block].T).T
    return coefs, intercepts - coefs @ X.mean(axis=0)


def penalised_intercept(problem, lams):
    coefs, _ = fit(problem, lams, np.column_stack([X, np.ones(N)]), intercept=False)
    return coefs[:, :-1], coefs[:, -1]


MISTAKES = [
    ("sqrt weights", lambda q, lams: fit(q, lams, group_weights="sqrt")),
    ("unit weights", lambda q, lams: fit(q, lams, group_weights="unit")),
    ("standardised columns", standardised),
    ("standardised columns", lambda q, lams: standardised(q, lams, ddof=1)),
    ("standardised columns", lambda q, lams: standardised(q, lams, back=False)),
    ("orthonormalised groups", lambda q, lams: orthonormalised(q, lams, "paper")),
    ("orthonormalised groups and sqrt weights", lambda q, lams: orthonormalised(q, lams, "sqrt")),
    ("missing intercept", lambda q, lams: fit(q, lams, intercept=False)),
    ("missing intercept", lambda q, lams: (fit(q, lams)[0], 0 * lams)),
    ("penalised intercept", penalised_intercept),
    ("sqrt weights and lambda factor", lambda q, lams: fit(q, lams / 2, group_weights="sqrt")),
]


@pytest.fixture(scope="module", params=list(RESPONSES))
def problem(request):
    return sg.Problem(X, RESPONSES[request.param], GRAPH, request.param)


def diagnoses(problem, mistake, ratios=(0.2, 0.14, 0.1, 0.07, 0.05)):
    """For a path, for one lam, and for that one again with four right digits."""
    lams = problem.lambda_max * np.array(ratios)
    coefs, intercepts = mistake(problem, lams)
    rough = coefs[2] * (1 + 1e-4 * np.random.default_rng(0).standard_normal(P))
    answers = [(lams, coefs, intercepts), (lams[2], coefs[2], intercepts[2]), (lams[2], rough, intercepts[2])]
    return [sg.audit(problem, *answer).diagnosis for answer in answers]


@pytest.mark.parametrize(("cause", "mistake"), MISTAKES)
def test_a_planted_mistake_is_named(problem, cause, mistake):
    assert [diagnosis.cause for diagnosis in diagnoses(problem, mistake)] == [cause] * 3


@pytest.mark.parametrize("factor", [2, 0.5, 1 / N, 1.37, N])
def test_a_factor_on_lam_is_estimated(problem, factor):
    ratios = np.array([0.5, 0.4, 0.3, 0.2, 0.1]) / max(factor, 1)
    for diagnosis in diagnoses(problem, lambda q, lams: fit(q, lams * factor), ratios):
        assert diagnosis.cause == "lambda factor"
        assert diagnosis.factor == pytest.approx(factor, rel=2e-3)


def test_a_factor_that_gives_the_null_model_is_bounded_not_estimated(problem):
    for diagnosis in diagnoses(problem, lambda q, lams: fit(q, lams * N)):
        assert (diagnosis.cause, diagnosis.factor, diagnosis.alternatives) == (
            "null model",
            None,
            ("lambda factor", "missing groups", "unconverged"),
        )
        assert "a factor of n" in diagnosis.message


@pytest.mark.parametrize("offset", [None, NOISE[:, -1] / 3])
def test_flipped_labels(offset):
    problem = sg.Problem(X, RESPONSES["binomial"], GRAPH, "binomial", offset=offset)
    found = diagnoses(problem, lambda q, lams: fit(q, lams, y=1 - q.y, offset=offset))
    assert [diagnosis.cause for diagnosis in found] == ["flipped labels"] * 3


def test_the_inverse_link_with_the_usual_sign():
    problem = sg.Problem(X, np.exp(ETA / 3), GRAPH, "gamma")
    found = diagnoses(problem, lambda q, lams: [-part for part in fit(q, lams)])
    assert [diagnosis.cause for diagnosis in found] == ["flipped sign"] * 3


def test_an_intercept_that_the_problem_lacks():
    problem = sg.Problem(X, RESPONSES["gaussian"], GRAPH, intercept=False)
    assert [diagnosis.cause for diagnosis in diagnoses(problem, fit)] == ["extra intercept"] * 3


def test_two_causes_that_give_the_same_answer_are_both_reported():
    problem = sg.Problem(X, RESPONSES["gaussian"] - RESPONSES["gaussian"].mean(), GRAPH)
    lam = 0.5 * problem.lambda_max
    (coef,), (intercept,) = penalised_intercept(problem, [lam])
    diagnosis = sg.audit(problem, lam, coef, intercept).diagnosis
    assert (intercept, diagnosis.cause, diagnosis.alternatives) == (
        0,
        "missing intercept",
        ("penalised intercept",),
    )


def test_a_right_answer_has_no_diagnosis(problem):
    assert diagnoses(problem, fit)[:2] == [None, None]


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_proximal_gradient_stopped_early_is_called_unconverged(family):
    problem = sg.Problem(X, RESPONSES[family], GRAPH, family)
    design, norm, lam = np.column_stack([np.ones(N), X]), sg.GraphNorm(GRAPH), 0.1 * problem.lambda_max
    w, step = np.zeros(P + 1), N / np.linalg.norm(design, 2) ** 2
    for _ in range(25):
        w += step * design.T @ problem.family.residual(design @ w, problem.y) / N
        w[1:] = norm.prox(w[1:], step * lam)
        assert sg.audit(problem, lam, w[1:], w[0]).diagnosis.cause == "unconverged"


@pytest.mark.parametrize("family", RESPONSES)
@pytest.mark.parametrize("factor", [0, 1e-4])
def test_a_penalty_that_is_missing_or_tiny_is_not_called_unconverged(family, factor):
    problem = sg.Problem(X[:, :5], RESPONSES[family], nx.path_graph(5), family)
    theirs = sg.solve(problem, 0.05 * factor, method="newton")
    diagnosis = sg.audit(problem, 0.05, theirs.coef, theirs.intercept).diagnosis
    assert (diagnosis.cause, diagnosis.factor) == ("lambda factor", pytest.approx(factor, rel=1e-6, abs=0))


def test_a_loose_solver_that_standardises_is_not_told_which_variance_it_used():
    """As glmnet at its defaults: its own error is larger than the difference between the two."""
    rng = np.random.default_rng(1)
    tall = rng.standard_normal((2000, P)) * np.geomspace(0.3, 3, P)
    problem, scale = sg.Problem(tall, tall[:, :6].sum(axis=1) + rng.standard_normal(2000)), tall.std(axis=0)
    theirs = sg.solve(sg.Problem(tall / scale, problem.y), 0.1, method="newton")
    coef = theirs.coef / scale * (1 + 1e-4 * rng.standard_normal(P))
    diagnosis = sg.audit(problem, 0.1, coef, theirs.intercept).diagnosis
    assert diagnosis.cause == "standardised columns"
    assert "(variance over n)" in diagnosis.message
    assert "(variance over n - 1)" in diagnosis.message


def test_an_answer_too_small_to_show_its_cause_says_so():
    problem = sg.Problem(np.eye(4), [3, 4, 0.3, 0.4], groups=[[0, 1], [2, 3]], intercept=False)
    diagnosis = sg.audit(problem, 0.25, sg.solve(problem, 0.34).coef).diagnosis
    assert (diagnosis.cause, "one active group" in diagnosis.message) == ("lambda factor", True)
    diagnosis = sg.audit(sg.Problem(np.eye(2), [4, 0], intercept=False), 0.5, [2, 0]).diagnosis
    assert (diagnosis.cause, "lambda factor" in diagnosis.alternatives) == ("ambiguous", True)


@pytest.mark.parametrize(
    ("coef", "intercept", "condition"),
    [
        ([2.4, 3.2, 0, 0, 1], 2.5, "intercept: its gradient is 0.5,"),
        ([2.4, 3.2, 0, 0, 0], 2, "free column: column 4 has the gradient -1,"),
        (
            [0, 0, 0, 0, 1],
            2,
            "inactive group: group 'a' should have entered: its gradient passes its bound by 400%",
        ),
        ([2.7, 3.6, 0, 0, 1], 2, "active group: the gradient of group 'a' is 50% below its bound"),
        ([3, 3, 0, 0, 1], 2, "direction: group 'a' points 45 degrees away"),
    ],
)
def test_the_broken_condition_is_named_with_its_place(coef, intercept, condition):
    """X'X / n = I, so at lam = 1 the optimum is (2.4, 3.2, 0, 0, 1), with an intercept of 2."""
    design, groups = hadamard(8)[:, 1:6], {"a": [0, 1], "b": [2, 3]}
    y = 2 + design @ [3, 4, 0.3, 0.4, 1]
    problem = sg.Problem(design, y, groups=groups, group_weights="unit", unpenalized=[4])
    (found,) = sg.audit(problem, 1, coef, intercept).diagnosis.conditions
    assert found.startswith(condition)
