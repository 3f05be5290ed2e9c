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
    first = prove(list(fits), [propose(x.coordinates(lam), fit) for (x, lam), fit in fits.items()], tol=tol)
    hard = [
        key
        for key, x in zip(fits, first, strict=True)
        if tol < x.certificate.relative_gap or fits[key].blurred
    ]
    precise = [propose_precisely(x.coordinates(lam), lam, fits[x, lam]) for x, lam in hard]
    return {(x.problem, x.lam): x for x in first + prove(hard, precise) if x.certificate.relative_gap <= tol}


def _track(falling: Sequence[Setting]) -> dict[Setting, Fit]:
    fits, continuation = {}, None
    for problem, lam in falling:
        null = problem.null_model
        if null.fit is not None and lam >= null.lambda_max:
            fit = null.fit
        else:
            continuation = continuation or starts.from_null(problem, lam)
            continuation.newton.use_ridge_of(problem.coordinates(lam))
            fit = continuation.fit(lam)
        if fit.converged:
            fits[problem, lam] = fit
        else:
            continuation = None
    return fits
