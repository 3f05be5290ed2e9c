import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Lasso, MultiTaskLasso

import sglmg_cvx as sg
from sglmg_cvx.testing import assert_optimal, duplicate, reference_problems, scorecard


def exact(problem, lam):
    return sg.solve(problem, lam, method="newton")


@pytest.fixture(scope="module")
def solution():
    (reference,) = reference_problems("binomial-path")
    return exact(reference.problem, reference.lam)


def test_assert_optimal_accepts_the_optimum_and_explains_a_mistake(solution):
    problem, lam = solution.problem, solution.lam
    assert_optimal(problem, lam, solution.coef, solution.intercept, coef_tol=1e-12, same_support=True)
    doubled = exact(problem, 2 * lam)
    with pytest.raises(AssertionError, match=r"(?s)excess objective.*wrongly zero.*lambda factor"):
        assert_optimal(problem, lam, doubled.coef, doubled.intercept)
    with pytest.raises(AssertionError, match="NaN"):
        assert_optimal(problem, lam, solution.coef * np.nan)


def test_the_stricter_demands(solution):
    answer = (solution.problem, solution.lam, solution.coef + 1e-10, solution.intercept)
    assert_optimal(*answer)
    with pytest.raises(AssertionError, match="coef_tol"):
        assert_optimal(*answer, coef_tol=1e-11)
    with pytest.raises(AssertionError, match=r"(?s)support differs.*wrongly nonzero"):
        assert_optimal(*answer, same_support=True)


def test_a_path_fails_if_one_entry_does(solution):
    path = sg.solve_path(solution.problem, n_lams=4)
    assert_optimal(solution.problem, path.lams, path.coefs, path.intercepts, same_support=True)
    with pytest.raises(AssertionError, match="1 suboptimal"):
        assert_optimal(solution.problem, path.lams, path.coefs, np.add(path.intercepts, [0, 0, 0.1, 0]))


def test_the_group_lasso_on_duplicated_columns_folds_back_to_the_optimum(solution):
    problem, copies = solution.problem, duplicate(solution.problem)
    disjoint = sg.Problem(
        copies.X, problem.y, family="binomial", groups=copies.groups, group_weights=copies.group_weights
    )
    textbook = sg.check_equivalence(disjoint, solution.lam)
    np.testing.assert_allclose(copies.fold(textbook.coef), solution.coef, atol=1e-10)
    assert_optimal(problem, solution.lam, intercept=textbook.intercept, latent=textbook.coef)


def test_the_layout():
    copies = duplicate(sg.Problem(np.eye(3), [1, 2, 3], groups=[[1, 2], [0, 1]], unpenalized=[2]))
    assert copies.columns.tolist() == [1, 2, 0, 1]
    assert (copies.labels.tolist(), copies.starts.tolist(), copies.sizes.tolist()) == (
        [0, 0, 1, 1],
        [0, 2],
        [2, 2],
    )
    assert copies.unpenalized.tolist() == [False, True, False, False]
    assert copies.fold([[1, 2, 4, 8], [0, 0, 0, 1]]).tolist() == [[4, 9, 2], [0, 1, 0]]
    with pytest.raises(sg.InputError, match="Transpose"):
        copies.fold(np.ones((4, 2)))
    for term, options in {"ridge": {"ridge": 1, "family": "poisson"}, "bound": {"bounds": (0, 1)}}.items():
        with pytest.raises(sg.InputError, match=f"no {term}.*column 1"):
            duplicate(sg.Problem(np.eye(3), [1, 2, 3], groups=[[1, 2], [0, 1]], **options))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("gaussian-ridge", {}),
        ("gaussian-ridge", {"intercept": False}),
        ("gaussian-sample-weights", {"ridge": np.arange(12) % 3, "offset": np.linspace(0, 1, 60)}),
        ("multi-gaussian-unpenalized", {"ridge": 0.5}),
        ("multinomial-l1-weights", {"bounds": (0, None)}),
        ("cox-l1-weights", {}),
    ],
)
@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_the_duplicated_problem_has_the_same_optimum(name, changes, form):
    (case,) = reference_problems(name)
    problem = case.problem._changed(X=form(case.problem.X + 1), **changes)
    copies, best = duplicate(problem), exact(problem, case.lam)
    names = "X y groups group_weights sample_weight offset intercept unpenalized ridge l1_weights bounds"
    disjoint = sg.Problem(family=problem.family, **{key: getattr(copies, key) for key in names.split()})
    theirs = exact(disjoint, case.lam)
    assert theirs.objective == pytest.approx(best.objective, rel=1e-11)
    np.testing.assert_allclose(copies.fold(theirs.coef), best.coef, atol=1e-9)
    assert_optimal(problem, case.lam, intercept=theirs.intercept, latent=theirs.coef)
    assert sparse.issparse(copies.X) == (form is not np.array and not problem.ridge.any())


def test_our_own_solver_passes_everything(capsys):
    card = scorecard(path_solver=sg.solve_path, tol=1e-12, coef_tol=1e-12, same_support=True)
    assert card, card
    assert "Passed: 385 of 385 optimal" in capsys.readouterr().out


def test_paths_go_to_the_path_solver_or_else_lam_by_lam():
    calls, names = [], ["poisson-path", "poisson-lams"]

    def one(problem, lam):
        calls.append(np.size(lam))
        return (sg.solve_path if np.ndim(lam) else exact)(problem, lam)

    assert scorecard(one, names, path_solver=one, quiet=True)
    assert scorecard(one, names, quiet=True)
    assert calls == [1, 8, *[1] * 9]
    stale = scorecard(problems=names, path_solver=lambda q, lams: sg.solve_path(q, lams[[0] * len(lams)]))
    assert [score.verdict for score in stale] == ["optimal", "suboptimal"]


def test_the_stricter_demands_on_a_scorecard(solution):
    answers = {"binomial-path": (solution.coef + 1e-11, solution.intercept)}
    for demands, note in [({}, ""), ({"coef_tol": 1e-12}, "coef_tol"), ({"same_support": True}, "support")]:
        card = scorecard(answers, ["binomial-path", "binomial-lasso"], quiet=True, **demands)
        assert [score.verdict for score in card] == ["inaccurate" if demands else "optimal", "skipped"]
        assert (card.passed, note in card["binomial-path"].note) == (not demands, True)
    with pytest.raises(sg.InputError, match="named after a problem"):
        scorecard(answers, "binomial-lasso")


def test_an_error_comes_with_its_traceback():
    def fragile(problem, lam):
        return problem.X[99]

    card = scorecard(fragile, "gaussian-path", quiet=True)
    assert "return problem.X[99]" in card["gaussian-path"].traceback
    assert "in fragile" in str(card)


def test_scikit_learns_lasso_passes_and_fails_at_twice_the_alpha():
    problems = reference_problems(family="gaussian", without=["overlap", "ridge"])[:3]
    problems = [x for x in problems if len(x.problem.groups) == x.problem.X.shape[1]]
    right = scorecard(
        lambda problem, lam: Lasso(lam, tol=1e-12).fit(problem.X, problem.y), problems, quiet=True
    )
    wrong = scorecard(
        lambda problem, lam: Lasso(2 * lam, tol=1e-12).fit(problem.X, problem.y), problems, quiet=True
    )
    assert (right.passed, wrong.passed) == (True, False)
    assert wrong["gaussian-lasso"].note == "lambda factor"
    assert pickle.loads(pickle.dumps(wrong)).table()["verdict"].tolist() == ["suboptimal"] * 2


def test_scikit_learns_layout_of_several_responses():
    def solver(problem, lam):
        return MultiTaskLasso(lam, tol=1e-12).fit(problem.X, problem.y)

    assert scorecard(solver, ["multi-gaussian-lasso", "multi-gaussian-lasso-lams"], quiet=True)


def skip(solution):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("returned", "verdict", "note"),
    [
        (lambda s: (s.coef, s.intercept), "optimal", ""),
        (lambda s: {"latent": s.latent, "intercept": s.intercept}, "optimal", ""),
        (lambda s: s.coef, "suboptimal", ""),
        (lambda s: (s.intercept, s.coef), "error", "in that order"),
        (lambda s: {"beta": s.coef}, "error", "'beta'"),
        (lambda s: None, "error", "got None"),
        (lambda s: s.coef[1:], "error", "one value per column"),
        (lambda s: s.coef * np.nan, "invalid", "not finite"),
        (lambda s: 1 / 0, "error", "ZeroDivisionError"),
        (skip, "skipped", ""),
    ],
)
def test_what_a_solver_may_return_or_raise(returned, verdict, note):
    card = scorecard(lambda problem, lam: returned(exact(problem, lam)), "gaussian-path", quiet=True)
    assert [score.verdict for score in card] == [verdict]
    assert note in card["gaussian-path"].note
    assert card.passed == (verdict == "optimal")
    assert str(card).splitlines()[-1].startswith("Passed" if card else "Failed")


def test_an_empty_choice_of_problems_is_refused():
    with pytest.raises(sg.InputError, match="at least one"):
        scorecard(exact, reference_problems(family="weibull", level="degenerate"))


def test_a_solver_may_return_its_pair_as_a_list(solution):
    assert scorecard(lambda *_: [solution.coef, solution.intercept], "binomial-path", quiet=True)
