"""Newton alone down a path, with proofs that share their matrix products."""

from __future__ import annotations

from collections.abc import Sequence

from sglmg_cvx.solver import starts
from sglmg_cvx.solver.newton.continuation import Fit
from sglmg_cvx.solver.proposal import propose, propose_precisely
from sglmg_cvx.solver.solution import Setting, Solution, prove


def follow(falling: Sequence[Setting], tol: float) -> dict[Setting, Solution]:
    """The solutions that are proved this way; the others need a `Search`."""
    fits = _track([(x, lam) for x, lam in falling if lam > 0])
    fits |= _track([(x, lam) for x, lam in falling if lam == 0 < x.lambda_max])
    first = prove(list(fits), [propose(x.coordinates(lam), fit) for (x, lam), fit in fits.items()])
    hard = [(x.problem, x.lam) for x in first if tol < x.certificate.relative_gap]
    precise = [
        propose_precisely(x.coordinates(lam), lam, fits[x, lam], x.null_model.deviance) for x, lam in hard
    ]
    return {(x.problem, x.lam): x for x in first + prove(hard, precise) if x.certificate.relative_gap <= tol}


def _track(falling: Sequence[Setting]) -> dict[Setting, Fit]:
    fits, tracker = {}, None
    for problem, lam in falling:
        null = problem.null_model
        if null.fit is not None and lam >= null.lambda_max:
            fit = null.fit
        else:
            tracker = tracker or starts.from_null(problem, lam)
            tracker.newton.use_ridge_of(problem.coordinates(lam))
            fit = tracker.fit(lam)
        if fit.converged:
            fits[problem, lam] = fit
        else:
            tracker = None
    return fits
