"""Scoring the solvers with each bug and with early stops, and judging what the diagnosis says."""

from collections import Counter
from functools import cache, partial
from itertools import islice

import numpy as np

import sglmg_cvx as sg
from sglmg_cvx.testing import scorecard
from validation.mutants.bugs import BUGS, DESCENT, FACTOR, GRADIENT, IN_THE_THRESHOLD
from validation.mutants.coordinate_descent import coordinate_descent
from validation.mutants.proximal_gradient import proximal_gradient

# These describe the answer, and blame no mistake.
NO_BLAME = {"unconverged", "ambiguous", "null model", "outside the domain", "not finite"}
OUTCOMES = ("cause", "listed", "condition", "nothing", "false", "error")


def score(solver, cases, **settings):
    with np.errstate(all="ignore"):
        if solver == GRADIENT:
            return scorecard(partial(proximal_gradient, **settings), cases, quiet=True)
        return scorecard(problems=cases, path_solver=partial(coordinate_descent, **settings), quiet=True)


def solved_cases(solver, cases):
    """The problems that the correct solver solves within its iterations, and how many it tried."""
    card = score(solver, cases)
    return [x for x in cases if card[x.name].verdict == "optimal"], sum(x.verdict != "skipped" for x in card)


def judged(diagnosis, true_causes):
    """ "listed" means that a true cause is among those that the answer cannot tell apart."""
    if set(diagnosis.causes) <= set(true_causes):
        return "cause"
    if set(diagnosis.alternatives) & set(true_causes):
        return "listed"
    if diagnosis.cause in NO_BLAME:
        return "condition" if diagnosis.conditions else "nothing"
    return "false"


def _answer(solver, case, **settings):
    """The coefficients and the intercept at the last lam."""
    with np.errstate(all="ignore"):
        if solver == GRADIENT:
            return proximal_gradient(case.problem, case.lam, **settings)
        return tuple(part[-1] for part in coordinate_descent(case.problem, case.lams, **settings))


@cache
def _first_steps(solver, case, bug):
    return np.append(*_answer(solver, case, bug=bug, iterations=2)).tobytes()


def _failures(bug, cases, seed):
    """In random order. Problems where two iterations show the bug come first; the rest only if none fails."""
    solver, later, failed = BUGS[bug][0], [], False
    for i in np.random.default_rng([seed, list(BUGS).index(bug)]).permutation(len(cases)):
        if _first_steps(solver, cases[i], bug) == _first_steps(solver, cases[i], None):
            later.append(cases[i])
            continue
        for failure in score(solver, cases[i], bug=bug).failures:
            failed = True
            yield cases[i], failure
    for case in [] if failed else later:
        yield from ((case, failure) for failure in score(solver, case, bug=bug).failures)


def try_bug(bug, cases, most, seed=0):
    """The count of each outcome over at most so many failures, and a line for each false cause or error."""
    solver, *true_causes = BUGS[bug]
    outcomes, faults = Counter(), []
    for case, failure in islice(_failures(bug, cases, seed), most):
        found = None if failure.audit is None else failure.audit.diagnosis
        outcome = "error" if found is None else judged(found, true_causes)
        if outcome == "false" and bug in IN_THE_THRESHOLD and found.cause == FACTOR:
            proved = sg.audit(case.problem, case.lam * found.factor, *_answer(solver, case, bug=bug))
            outcome = "cause" if proved else "false"
        outcomes[outcome] += 1
        if outcome in ("false", "error"):
            faults.append(f"{bug}, on {case.name}: {failure.note}")
    return outcomes, faults


def early_stops(cases, count, seed=0):
    """The diagnoses of this many failing runs of the correct solvers, with and without centred columns.

    Half of the runs are on the problems of version 1, where the ill-conditioned and degenerate ones are.
    """
    rng, found, first = np.random.default_rng(seed), [], sg.datasets.reference_problems(version=1)
    while len(found) < count:
        solver, pool = (GRADIENT, DESCENT)[len(found) % 2], (cases, first)[len(found) // 2 % 2]
        case = pool[rng.integers(len(pool))]
        settings = {"iterations": int(300 ** rng.random()), "bug": (None, "no centring")[rng.integers(2)]}
        for failure in score(solver, [case], **settings).failures:
            found.append((f"{solver} with {settings}, on {case.name}", failure.audit.diagnosis))
    return found
