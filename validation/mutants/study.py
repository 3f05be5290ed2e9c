"""Scoring the solvers with each bug and with early stops, and judging what the diagnosis says."""

from collections import Counter
from functools import partial

import numpy as np

from sglmg_cvx.testing import scorecard
from validation.mutants.bugs import BUGS, DESCENT, GRADIENT
from validation.mutants.coordinate_descent import coordinate_descent
from validation.mutants.proximal_gradient import proximal_gradient

# These describe the answer, and blame no mistake.
NO_BLAME = {"unconverged", "null model", "outside the domain", "not finite"}


def score(solver, cases, **settings):
    with np.errstate(all="ignore"):
        if solver == GRADIENT:
            return scorecard(partial(proximal_gradient, **settings), cases, quiet=True)
        return scorecard(problems=cases, path_solver=partial(coordinate_descent, **settings), quiet=True)


def solved_cases(cases):
    """For each correct solver, the problems that it solves within its iterations, and how many it tried."""
    cards = {solver: score(solver, cases) for solver in (GRADIENT, DESCENT)}
    solved = {key: [x for x in cases if card[x.name].verdict == "optimal"] for key, card in cards.items()}
    return solved, {key: sum(x.verdict != "skipped" for x in card) for key, card in cards.items()}


def judged(diagnosis, true_causes):
    """One of "cause", "listed" (among those that the answer cannot tell apart), "condition" and "false"."""
    if set(diagnosis.causes) <= set(true_causes):
        return "cause"
    if set(diagnosis.alternatives) & set(true_causes):
        return "listed"
    if diagnosis.cause in NO_BLAME:
        return "condition" if diagnosis.conditions else "nothing"
    return "false"


def try_bug(bug, cases):
    """The count of each outcome over the problems that fail, and the false diagnoses."""
    solver, *true_causes = BUGS[bug]
    outcomes, false = Counter(), []
    for failure in score(solver, cases, bug=bug, iterations=600).failures:
        outcome = "error" if failure.audit is None else judged(failure.audit.diagnosis, true_causes)
        outcomes[outcome] += 1
        if outcome in ("false", "error"):
            false.append(f"{bug}, on {failure.name}: {failure.note}")
    return outcomes, false


def early_stops(solved, count, seed=0):
    """The diagnoses of this many failing runs of the correct solvers, with and without centred columns."""
    rng, found = np.random.default_rng(seed), []
    while len(found) < count:
        solver = (GRADIENT, DESCENT)[len(found) % 2]
        case = solved[solver][rng.integers(len(solved[solver]))]
        settings = {"iterations": int(100 ** rng.random()), "bug": (None, "no centring")[rng.integers(2)]}
        for failure in score(solver, [case], **settings).failures:
            found.append((f"{solver} {settings}, on {case.name}", failure.audit.diagnosis))
    return found
