"""One contract, run over every loss. The formulas to compare with are in mpmath, from their definitions."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mpmath import diff, exp, fsum, log, mp, mpf, ncdf
from scipy.optimize import minimize

import sglmg_cvx as sg
from sglmg_cvx.inputs.responses import family_from
from sglmg_cvx.model.losses import named_families
from sglmg_cvx.proof.balls.scalars import to_arb
from sglmg_cvx.proof.certificate import arithmetic
from tests.every_loss import LOSSES, LogCosh, problem_of


def cox(problem, eta, w):
    y, strata = problem.y, np.zeros(len(w)) if problem.strata is None else problem.strata
    start, stop, event = (y[:, 0] if y.shape[1] == 3 else -np.inf), y[:, -2], y[:, -1] == 1
    value = 0
    for stratum, time in set(zip(strata[event], stop[event], strict=True)):
        tied = np.flatnonzero(event & (stop == time) & (strata == stratum))
        at_risk = np.flatnonzero((start < time) & (time <= stop) & (strata == stratum))
        whole, own = (fsum(w[i] * exp(eta[i]) for i in rows) for rows in (at_risk, tied))
        for rank, i in enumerate(tied):
            left_out = own * rank / len(tied) if problem.family.ties == "efron" else 0
            value += fsum(w[j] for j in tied) / len(tied) * log(whole - left_out) - w[i] * eta[i]
    return value


def huber(e, y, f):
    return (y - e) ** 2 / 2 if abs(y - e) <= f.delta else f.delta * (abs(y - e) - mpf(f.delta) / 2)


ROW_FORMULAS = {
    "gaussian": lambda e, y, f: (y - e) ** 2 / 2,
    "binomial": lambda e, y, f: log(1 + exp(e)) - y * e,
    "probit": lambda e, y, f: -log(ncdf(e if y else -e)),
    "poisson": lambda e, y, f: exp(e) - y * e,
    "gamma": lambda e, y, f: -log(-e) - y * e,
    "exponential": lambda e, y, f: -log(-e) - y * e,
    "weibull": lambda e, y, f: -log(-e) - y**f.shape * e,
    "gamma-log": lambda e, y, f: y * exp(-e) + e,
    "huber": huber,
    "tweedie": lambda e, y, f: (
        exp((2 - f.power) * e) / (2 - f.power) - y * exp((1 - f.power) * e) / (1 - f.power)
    ),
    "negative-binomial": lambda e, y, f: (y + f.theta) * log(f.theta + exp(e)) - y * e,
    "": lambda e, y, f: log(exp(y - e) + exp(e - y)),
}


def exact_loss(problem, eta):
    """For a flat list of `mpf`."""
    n, count = len(problem.y), problem.responses
    w = [mpf(x) for x in (np.ones(n) if problem.sample_weight is None else problem.sample_weight)]
    if problem.family == "cox":
        return cox(problem, eta, w) / fsum(w)
    if problem.family == "multinomial":
        own = np.searchsorted(problem.classes, problem.y)
        blocks = [eta[i * count : (i + 1) * count] for i in range(n)]
        return fsum(
            x * (log(fsum(map(exp, b))) - b[k]) for x, b, k in zip(w, blocks, own, strict=True)
        ) / fsum(w)
    formula, rows = ROW_FORMULAS[problem.family.name], enumerate(zip(eta, problem.y.ravel(), strict=True))
    return fsum(w[i // count] * formula(e, mpf(y), problem.family) for i, (e, y) in rows) / fsum(w)


@pytest.fixture(params=LOSSES)
def name(request):
    return request.param


def small(name, weighted=True):
    problem = problem_of(name, n=16, sample_weight=np.linspace(0.3, 2, 16) if weighted else None)
    rng = np.random.default_rng(1)
    size = problem.data.design.shape[0]
    return problem, problem.data.loss, -rng.uniform(0.2, 3, size), rng.standard_normal(size)


def test_the_contract_covers_every_family():
    exported = [getattr(sg, name) for name in sg.__all__]
    public = {kind for kind in exported if hasattr(kind, "bind") and kind is not sg.Family}
    covered = {type(problem_of(name).family) for name in LOSSES}
    assert covered == {*public, *map(type, named_families().values()), LogCosh}


@pytest.mark.parametrize("weighted", [False, True])
def test_the_value_and_its_derivatives_match_mpmath(name, weighted):
    problem, loss, eta, move = small(name, weighted)
    hessian = loss.hessian(eta)
    with mp.workdps(40):
        along = lambda s: exact_loss(problem, [mpf(e) + s * m for e, m in zip(eta, move, strict=True)])  # noqa: E731
        value, slope, bend = (diff(along, 0, order) for order in range(3))
        for bits in (None, 100):
            with arithmetic(bits) as kind:
                balls = loss.value(kind(eta[None])), -loss.mean(loss.residual(kind(eta[None])) * move)
                for ball, wanted in zip(balls, (value, slope), strict=True):
                    ((mid,), (rad,)) = ball.in_floats()
                    assert abs(wanted - mid) <= rad + 1e-25 < 1e-13 * (1 + abs(value))
    assert [loss.value(eta), -loss.mean(loss.residual(eta) * move)] == pytest.approx(
        [value, slope], rel=1e-12
    )
    forms = (
        hessian.times(move[None]) @ move,
        hessian.gram(move[None]),
        np.square(hessian.root(move[None])).sum(),
    )
    assert [np.ravel(form)[0] for form in forms] == pytest.approx([bend] * 3, rel=1e-7)


@given(seed=st.integers(0, 2**32))
@pytest.mark.parametrize("which", LOSSES)
def test_the_loss_lies_above_its_tangents_and_its_infimum(which, seed):
    _, loss, eta, _ = SMALL[which]
    other = eta * np.random.default_rng(seed).exponential(size=len(eta))
    assert loss.value(other) >= loss.value(eta) - loss.mean(loss.residual(eta) * (other - eta)) - 1e-13
    assert loss.value(other) >= loss.saturated


SMALL = {name: small(name) for name in LOSSES}


def test_the_infimum_is_approached(name):
    _, loss, eta, _ = SMALL[name]
    reach = 30 if name == "start-and-strata" else 300  # float64 resolves no wider range with start times
    limits = [(-reach, -1e-6 if loss.needs_negative_eta else reach)] * len(eta)
    gradient = lambda x: -loss.v * loss.residual(x)  # noqa: E731
    best = minimize(loss.value, eta, jac=gradient, method="L-BFGS-B", bounds=limits, tol=1e-12)
    with arithmetic(None) as kind:
        assert loss.infimum(kind(0.0)).mid == pytest.approx(loss.saturated, rel=1e-13, abs=1e-14)
    assert best.fun == pytest.approx(loss.saturated, abs=1e-5)


def test_the_invariant_parts_and_the_comparisons_hold(name):
    _, loss, eta, move = SMALL[name]
    if loss.invariant_parts is not None:
        assert loss.value(eta + move[loss.invariant_parts]) == pytest.approx(loss.value(eta), rel=1e-13)
        rank = np.linalg.matrix_rank(loss.hessian(eta).gram(np.eye(len(eta))), 1e-10)
        assert rank == len(eta) - len(set(loss.invariant_parts))
    # The move that goes furthest along the comparisons lowers the loss for ever.
    matrix, loose = loss.comparisons()
    if loose.any():
        d = cp.Variable(len(eta))
        limits = [matrix @ d >= 0, matrix @ d <= loose, cp.abs(d) <= 100]
        cp.Problem(cp.Maximize(cp.sum(matrix @ d)), limits).solve(cp.SCIPY)
        values = [loss.value(eta + step * d.value) for step in (0, 0.1, 1, 2)]
        assert (np.diff(values) < 0).all()


def test_fenchel_young_is_an_equality_at_the_residual(name):
    _, loss, eta, _ = SMALL[name]
    if loss.has_conjugate:
        with arithmetic(200) as kind:
            balls = kind(eta[None])
            r = loss.residual(balls) * (1 - to_arb(2.0) ** -150)  # Huber's lie on the edge of the domain
            (slack,) = (loss.value(balls) + loss.conjugate(r) + loss.mean(r * balls)).to_arb()
        assert abs(slack) < 1e-40


def test_the_conic_form_has_the_same_value(name):
    _, loss, eta, _ = SMALL[name]
    if name in ("probit", "log-cosh"):
        with pytest.raises(sg.InputError, match="no conic form"):
            loss.conic(cp.Constant(eta))
        return
    assert loss.conic(cp.Constant(eta)).value == pytest.approx(loss.value(eta), rel=1e-12)
    other, eta_unit, eta_shift, loss_unit = loss.rescaled()
    ends = [loss_unit * other.value((x - eta_shift) / eta_unit) for x in (eta, eta / 2)]
    assert ends[0] - ends[1] == pytest.approx(loss.value(eta) - loss.value(eta / 2), rel=1e-10)


@pytest.mark.parametrize("bits", [None, 100])
@pytest.mark.parametrize(
    ("family", "y", "edge"),
    [
        *[("binomial", 1, 0), ("binomial", 1, 1), ("binomial", 0.25, 0.25), ("binomial", 0.25, -0.75)],
        *[
            ("poisson", 2, 2),
            ("gamma", 2, 2),
            ("gamma-log", 2, -1),
            (sg.Huber(2), 0, 2),
            (sg.Huber(2), 0, -2),
        ],
        *[(sg.NegativeBinomial(3), 2, 2), (sg.NegativeBinomial(3), 2, -3)],
    ],
    ids=str,
)
def test_the_conjugate_is_not_finite_on_the_edge_of_its_domain_or_beyond(family, y, edge, bits):
    with arithmetic(bits) as kind:
        r = kind([edge, edge + np.sign(edge or -1) * 0.5])
        assert not any(x.is_finite() for x in family_from(family).conjugate(r, kind([y * 1.0])).to_arb())


@given(st.integers(0, 2**32))
def test_risk_sets_match_their_definition(seed):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, 6, 12)
    y = np.column_stack([start, start + rng.integers(1, 4, 12), np.append(1, rng.random(11) < 0.6)])
    problem = sg.Problem(np.ones((12, 1)), y, family="cox", strata=rng.integers(0, 2, 12))
    loss, eta = problem.data.loss, rng.standard_normal(12)
    assert loss.value(eta) == pytest.approx(exact_loss(problem, eta), abs=1e-14)
    # Chains of the comparisons lead from each event to the rows at risk then, and to no other row.
    every = (
        (y[:, 2:] == 1)
        & (y[:, 0] < y[:, 1:2])
        & (y[:, 1:2] <= y[:, 1])
        & (problem.strata[:, None] == problem.strata)
    )
    matrix = loss.comparisons()[0].toarray()
    closures = [
        np.linalg.matrix_power(pairs + np.eye(12), 12) > 0
        for pairs in (every, 1.0 * (matrix > 0).T @ (matrix < 0))
    ]
    assert (closures[0] == closures[1]).all()


def test_the_weibull_mean_matches_scipy():
    from scipy.stats import weibull_min

    assert sg.Weibull(1.5).mean(np.array([-(2.0**-1.5)])) == pytest.approx(weibull_min(1.5, scale=2).mean())


def test_a_family_equals_its_name_and_its_twin():
    assert problem_of("gaussian").family == "gaussian" != problem_of("poisson").family
    assert sg.Huber(1) == sg.Huber(1.0) != sg.Huber(2)
    assert family_from("Cox") == sg.Cox("Efron") != sg.Cox("breslow")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sg.Tweedie(2), "power must be strictly between 1 and 2; got 2"),
        (lambda: sg.Huber(np.inf), "delta must be finite and positive"),
        (lambda: sg.NegativeBinomial("3"), "theta must be"),
        (lambda: sg.Cox("exact"), "'efron' or 'breslow'"),
    ],
)
def test_a_bad_parameter_is_named(make, message):
    with pytest.raises(sg.InputError, match=message):
        make()
