"""Newton alone down a path, with proofs that share their matrix products."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sglmg_cvx.solver import settings, starts
from sglmg_cvx.solver.newton.continuation import Fit
from sglmg_cvx.solver.progress import with_progress
from sglmg_cvx.solver.proposal import propose, propose_precisely
from sglmg_cvx.solver.search import Search
from sglmg_cvx.solver.solution import Setting, Solution, prove


def follow(falling: Sequence[Setting], tol: float, method: str) -> dict[Setting, Solution]:
    """A solution for each. The proofs keep up with the fits, so that the bar covers all the work."""
    found: dict[Setting, Solution] = {}
    waiting: dict[Setting, Fit | None] = {}
    fits = _fits(falling) if method == "newton" else iter(())
    batch = max(
        settings.FEWEST_LAMS_PER_PROOF, settings.CELLS_PER_PROOF // sum(falling[0][0].data.design.shape)
    )
    for setting in with_progress(falling, "path", len(falling), slowing=True):
        waiting[setting] = next(fits, None)
        if len(waiting) == batch or waiting[setting] is None or setting is falling[-1]:
            proved = _prove({key: fit for key, fit in waiting.items() if fit}, tol)
            found |= {key: proved.get(key) or Search(*key, tol).run(method, None) for key in waiting}
            waiting = {}
    return found


def _fits(falling: Sequence[Setting]) -> Iterator[Fit | None]:
    """Each from the one before. None where Newton did not converge; it then starts afresh."""
    continuation = None
    for problem, lam in falling:
        null = problem.null_model
        if null.fit is not None and lam >= null.lambda_max:
            yield null.fit if lam > 0 and null.fit.converged else None
            continue
        if continuation is None or lam == 0 != continuation.lam:  # other columns are free at lam = 0
            continuation = starts.from_null(problem, lam)
        continuation.newton.use_ridge_of(problem.coordinates(lam))
        fit = continuation.fit(lam)
        if not fit.converged:
            continuation = None
        yield fit if fit.converged else None


def _prove(fits: dict[Setting, Fit], tol: float) -> dict[Setting, Solution]:
    """Those that meet the tolerance: as they are or, failing that, refined in `arb`."""
    first = prove(list(fits), [propose(x.coordinates(lam), fit) for (x, lam), fit in fits.items()], tol=tol)
    hard = [
        key
        for key, x in zip(fits, first, strict=True)
        if tol < x.certificate.relative_gap or fits[key].blurred
    ]
    second = prove(hard, [propose_precisely(x.coordinates(lam), lam, fits[x, lam]) for x, lam in hard])
    return {(x.problem, x.lam): x for x in first + second if x.certificate.relative_gap <= tol}
