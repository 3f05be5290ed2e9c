"""The audit's interval against mpmath and closed forms, and what it does with any answer."""

import pickle

import mpmath as mp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sglmg_cvx as sg

RNG = np.random.default_rng(0)
X = RNG.standard_normal((20, 3))
ETA = X @ [1.0, 1.0, -1.0]
RESPONSES = {
    "gaussian": 2 * RNG.normal(ETA),
    "binomial": 1.0 * (RNG.logistic(ETA) > 0),
    "poisson": RNG.poisson(np.exp(ETA / 2)),
    "gamma": RNG.gamma(5, 1 / (6 - ETA)),
}
LOSSES = {
    "gaussian": lambda eta, y: (y - eta) ** 2 / 2,
    "binomial": lambda eta, y: mp.log(1 + mp.exp(eta)) - y * eta,
    "poisson": lambda eta, y: mp.exp(eta) - y * eta,
    "gamma": lambda eta, y: -mp.log(-eta) - y * eta,
}


def chain(family="gaussian", **options):
    """The groups {0, 1} and {1, 2}, whose norm has a closed form."""
    return sg.Problem(
        X, RESPONSES[family], family=family, groups=[[0, 1], [1, 2]], group_weights="unit", **options
    )


def exact_objective(family, lam, ridge):
    rows, y = mp.matrix(X.tolist()), RESPONSES[family].tolist()

    def objective(b0, *beta):
        eta = rows * mp.matrix(beta)
        loss = mp.fsum(LOSSES[family](b0 + eta[i], y[i]) for i in range(len(y))) / len(y)
        return loss + lam * mp.hypot(beta[1], abs(beta[0]) + abs(beta[2])) + ridge * mp.fdot(beta, beta) / 2

    return objective


@pytest.mark.parametrize(("family", "ridge"), [*((family, 0.0) for family in LOSSES), ("gaussian", 0.3)])
def test_the_interval_holds_the_true_excess_and_is_tight_down_to_1e_14(family, ridge):
    problem = chain(family, ridge=ridge)
    lam = 0.1 * problem.lambda_max
    best = sg.solve(problem, lam, method="newton")
    assert best.coef.all()  # so that the objective is smooth there
    with mp.workdps(45):
        objective, start = exact_objective(family, lam, ridge), [best.intercept, *best.coef.tolist()]
        orders = np.eye(4, dtype=int).tolist()
        optimum = objective(
            *mp.findroot(lambda *x: [mp.diff(objective, x, order) for order in orders], start)
        )
        coefs = best.coef + np.geomspace(1e-1, 1e-8, 15)[:, None] * [1, -0.5, 0.3]
        reports = sg.audit(problem, [lam] * 15, coefs, [best.intercept] * 15)
        for report, coef in zip(reports, coefs.tolist(), strict=True):
            excess = objective(mp.mpf(best.intercept), *map(mp.mpf, coef)) - optimum
            assert (
                report.excess_lower <= excess <= report.excess_upper <= max(1.01 * report.excess_lower, 1e-14)
            )
    assert ((reports.excess_lower > 1e-14) & (reports.excess_lower < 2e-13)).any()
    assert (reports[0].verdict, reports[-1].verdict) == ("suboptimal", "optimal")


@pytest.mark.parametrize("noise", [1e-16, 1e-9, 1e-4, 1e-1])
def test_noise_on_many_zeros_is_priced_as_the_closed_form_says(noise):
    """With X = I and disjoint pairs, entries of a pair with y = 0 cost their norm and their squares."""
    y, rng = np.append([3.0, 4.0], np.zeros(98)), np.random.default_rng(0)
    pairs = np.arange(100).reshape(50, 2)
    problem = sg.Problem(np.eye(100), y, groups=pairs, group_weights="unit", intercept=False)
    junk = noise * rng.standard_normal(98)
    report = sg.audit(problem, 1 / 128, np.append(y[:2] * (1 - 100 / 128 / 5), junk))
    excess = junk @ junk / 200 + np.hypot(*junk.reshape(49, 2).T).sum() / 128
    assert report.excess_lower <= excess * (1 + 1e-12)
    assert excess * (1 - 1e-12) <= report.excess_upper <= max(1.01 * report.excess_lower, 1e-14)
    assert report.wrongly_nonzero == tuple(range(2, 100))


def test_large_units_are_tight_to_1e_14_as_well():
    problem = sg.Problem(np.eye(2), [4096.0, 0], intercept=False)
    report = sg.audit(problem, 512.0, [3072 + 2.0**-21, 0])
    assert report.excess_lower <= 2.0**-44 <= report.excess_upper <= 1.01 * report.excess_lower


@settings(max_examples=20)
@given(st.integers(0, 10_000), st.sampled_from(list(LOSSES)), st.floats(0.02, 1.2), st.integers(-9, 0))
def test_our_own_answer_passes_and_any_other_gets_a_tight_interval(seed, family, ratio, exponent):
    rng = np.random.default_rng(seed)
    wide = np.column_stack([X, rng.standard_normal((20, 4))])
    extras = {"sample_weight": rng.integers(1, 4, 20), "unpenalized": [3], "ridge": 0.1 * (seed % 2)}
    problem = sg.Problem(wide, RESPONSES[family], nx.gnp_random_graph(7, 0.3, seed=seed), family, **extras)
    best = sg.solve(problem, ratio * problem.lambda_max, method="newton")
    for latent in (None, best.latent):
        report = sg.audit(problem, best.lam, best.coef, best.intercept, latent=latent)
        assert (report.passed, report.diagnosis, report.wrongly_zero + report.wrongly_nonzero) == (
            True,
            None,
            (),
        )
    report = sg.audit(problem, best.lam, best.coef + rng.standard_normal(7) * 10.0**exponent, best.intercept)
    assert report.excess_lower <= report.excess_upper <= max(1.01 * report.excess_lower, 1e-14)


def test_latent_parts_are_judged_by_the_objective_of_problem_7():
    problem = chain()
    best = sg.solve(problem, 0.2, method="newton")
    (a, b, c), parts = best.coef, sg.GraphNorm.of(problem).decompose(best.coef).parts
    for latent in (parts, best.latent, best.latent.toarray()):
        assert sg.audit(problem, 0.2, intercept=best.intercept, latent=latent)
    assert sg.audit(problem, [0.2, 0.2], intercept=[best.intercept] * 2, latent=[best.latent] * 2)
    report = sg.audit(problem, 0.2, intercept=best.intercept, latent=[a, b, 0, c])
    waste = 0.2 * (np.hypot(a, b) + abs(c) - np.hypot(b, abs(a) + abs(c)))
    assert [report.excess_lower, report.excess_upper] == pytest.approx([waste] * 2, rel=1e-10)
    assert report.diagnosis.cause == "decomposition"


def test_right_parts_do_not_excuse_wrong_coefficients():
    problem, best = (
        sg.Problem(np.eye(4), [1e7, 2, 2, 5], intercept=False, unpenalized=[3]),
        [1e7 - 1, 1, 1, 5],
    )
    assert sg.audit(problem, 0.25, best, latent=best)
    for coef in ([1e7 - 1, -1, -1, 5], [1e7, 1, 1, 5], [1e7 - 1, 1, 1, 6]):
        with pytest.raises(sg.InputError, match="must add up to coef"):
            sg.audit(problem, 0.25, coef, latent=best)
    assert sg.audit(problem, 0.25, [1e7 - 1, np.nan, 1, 5], latent=best).verdict == "invalid"


def test_errors_and_supports_by_name():
    frame = pd.DataFrame(np.eye(3), columns=["a", "b", "c"])
    problem = sg.Problem(frame, [3.0, 2, 0.5], intercept=False)  # at lam = 1/3, the optimum is (2, 1, 0)
    report = sg.audit(problem, 1 / 3, pd.Series({"c": 0.25, "b": 0.0, "a": 2.0}))
    assert (report.wrongly_zero, report.wrongly_nonzero) == (("b",), ("c",))
    assert report.coef_error == pytest.approx(1)
    assert not report
    assert "wrongly zero (1): 'b'" in str(pickle.loads(pickle.dumps(report)))


@pytest.mark.parametrize("shares", [(1, 0), (0, 1), (0.3, 0.7)])
def test_any_of_several_optima_is_right(shares):
    problem = sg.Problem(X[:, [0, 0, 2]], RESPONSES["gaussian"])
    best = sg.solve(problem, 0.2, method="newton")
    report = sg.audit(problem, 0.2, [*np.multiply(shares, best.coef[:2].sum()), best.coef[2]], best.intercept)
    assert (report.passed, report.wrongly_zero, report.wrongly_nonzero) == (True, (), ())
    assert report.coef_error < 1e-3


@pytest.mark.parametrize(
    ("problem", "coef", "intercept", "cause"),
    [
        (chain(), [np.nan, 0, 0], 0, "not finite"),
        (chain(), [1, 0, 0], np.inf, "not finite"),
        (chain("gamma"), [5, 0, 0], -1, "outside the domain"),
        (chain("gamma"), [0, 0, 0], 0, "outside the domain"),
        (chain(intercept=False), [-1, 0, 0], 9, "outside the domain"),
        (sg.Problem(X, ETA, group_weights=[1, np.inf, 1]), [1, 1, 1], 0, "outside the domain"),
    ],
)
def test_an_impossible_answer_gets_a_verdict(problem, coef, intercept, cause):
    report = sg.audit(problem, 0.01, coef, intercept)
    assert (report.verdict, report.excess_lower, report.diagnosis.cause) == ("invalid", np.inf, cause)
    assert "not finite" in str(report)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize("size", [1e4, 1e300])
def test_a_diverged_answer_does_not_pass(family, size):
    assert sg.audit(chain(family), 0.01, [size, -size, size], 0).verdict in ("suboptimal", "undecided")


def test_a_path_keeps_its_order_and_isolates_a_bad_row():
    problem = chain("poisson")
    path = sg.solve_path(problem, [0.01, 0.3, 0.0, 0.01, 50])
    coefs = path.coefs
    coefs[1] = np.nan
    report = sg.audit(problem, path.lams, coefs, path.intercepts)
    assert report.table()["verdict"].tolist() == ["optimal", "invalid", "optimal", "optimal", "optimal"]
    assert (report.verdict, report.worst.lam, report.diagnosis.cause) == ("invalid", 0.3, "not finite")
    assert report[2:].passed
    assert str(report).startswith("Audit of 5 lams: 4 optimal, 1 invalid")


def test_tol_sets_the_verdict():
    problem = sg.Problem(np.eye(2), [4.0, 0], intercept=False)  # the optimum is 1.75, and the excess 2^-12
    tols = np.array([0.999, 1.001]) * 2.0**-12 / 1.75
    verdicts = [sg.audit(problem, 0.5, [3 + 2.0**-5, 0], tol=tol).verdict for tol in tols]
    assert verdicts == ["suboptimal", "optimal"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give the answer"),
        ({"coef": [1, 2, 3, 4]}, "latent="),
        ({"coef": np.ones((3, 2)), "lam": [1, 2]}, "Transpose it"),
        ({"coef": np.ones((2, 3)), "lam": [1, 2], "intercept": 1}, "one value per lam"),
        ({"coef": ["a", "b", "c"]}, "real numbers"),
        ({"coef": [1, 2, 3], "lam": -1}, "lam must be"),
        ({"latent": [1, 2, 3]}, "the 4 coefficients"),
        ({"latent": np.ones((2, 3))}, "group 0 is nonzero at column 2"),
        ({"latent": [1, 1, 1, 1], "coef": [1, 1, 1]}, "must add up to coef"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(sg.InputError, match=message):
        sg.audit(chain(), **{"lam": 0.1, **arguments})


def test_labels_are_matched_wherever_they_stand():
    graph = nx.path_graph(3)
    for names in ([0, 1, 2], ["a", "b", "c"]):
        problem = sg.Problem(
            pd.DataFrame(X, columns=names),
            RESPONSES["gaussian"],
            nx.relabel_nodes(graph, dict(enumerate(names))),
        )
        path = sg.solve_path(problem, [0.2, 0.1])
        first, table = path[0], pd.DataFrame(path.coefs, columns=names).iloc[:, ::-1]
        rows = [row for _, row in table.iterrows()]
        for coef in (table, rows, [row.to_dict() for row in rows]):
            assert sg.audit(problem, path.lams, coef, path.intercepts)
        assert not sg.audit(problem, path.lams, table.to_numpy(), path.intercepts)
        for coef in (rows[0], rows[0].to_frame("coef"), pd.DataFrame({"coef": first.coef})):
            assert sg.audit(problem, 0.2, coef, first.intercept)
        W = pd.DataFrame(first.latent.toarray(), names, names).iloc[::-1, ::-1]
        assert sg.audit(problem, 0.2, intercept=first.intercept, latent=W)


def test_labels_that_may_be_names_or_positions_are_refused():
    problem = sg.Problem(pd.DataFrame(X, columns=[2, 0, 1]), RESPONSES["gaussian"])
    best = sg.solve(problem, 0.1, method="newton")
    coef = pd.Series(best.coef, [2, 0, 1]).sort_index()
    with pytest.raises(sg.InputError, match="in another order"):
        sg.audit(problem, 0.1, coef, best.intercept)
    assert sg.audit(problem, 0.1, coef.to_dict(), best.intercept)


def test_a_matrix_of_parts_without_the_unpenalised_columns_needs_coef():
    problem = chain(unpenalized=[0])
    best = sg.solve(problem, 0.1, method="newton")
    with pytest.raises(sg.InputError, match="Pass coef as well"):
        sg.audit(problem, 0.1, intercept=best.intercept, latent=best.latent)
    assert sg.audit(problem, 0.1, best.coef, best.intercept, latent=best.latent)


def test_decimal_strings_a_list_of_parts_and_one_column():
    problem = chain()
    best = sg.solve(problem, 0.1, method="newton")
    box, W = sg.enclose(best), best.latent.toarray()
    assert sg.audit(problem, 0.1, box.coef, box.intercept)
    assert sg.audit(problem, 0.1, intercept=best.intercept, latent=[W[0, :2], W[1, 1:]])
    single = sg.Problem(X[:, :1], RESPONSES["gaussian"])
    path = sg.solve_path(single, [0.2, 0.1])
    assert sg.audit(single, path.lams, path.coefs[:, 0], path.intercepts)
    assert sg.audit(single, 0.2, path.coefs[0, 0], path.intercepts[0])


def assert_not_blamed(problem, lam, coef, intercept):
    report = sg.audit(problem, lam, coef, intercept)
    assert report.passed
    assert max(report.coef_error, report.intercept_error) < 1e-11
    assert report.wrongly_zero == report.wrongly_nonzero == ()
    assert report.reference.verify().relative_gap <= 1e-12


@pytest.mark.parametrize("family", RESPONSES)
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_any_optimum_over_equal_constant_and_zero_columns_is_not_blamed(family, share):
    wider = np.column_stack([X, X[:, 0], np.ones(20), np.zeros(20)])
    problem = sg.Problem(wider, RESPONSES[family], family=family, unpenalized=[4, 5], ridge=np.eye(6)[1] / 9)
    lam = problem.lambda_max / 50
    best = sg.solve(problem, lam, method="newton")
    total = best.coef[0] + best.coef[3]
    assert total != 0
    coef = np.array([share * total, *best.coef[1:3], (1 - share) * total, best.coef[4] + 1, 3])
    assert_not_blamed(problem, lam, coef, best.intercept - 1)
    coef[1] += 1e-7  # an error is still seen
    assert sg.audit(problem, lam, coef, best.intercept - 1).coef_error == pytest.approx(1e-7, rel=1e-3)


def test_the_least_squares_fit_of_least_norm_is_not_blamed():
    wide, y = X.T, np.array([1.0, 2, 4])
    coef = np.linalg.pinv(wide - wide.mean(axis=0), rcond=1e-10) @ y
    assert_not_blamed(sg.Problem(wide, y, nx.path_graph(20)), 0, coef, y.mean() - wide.mean(axis=0) @ coef)
