"""Two independent proofs of one optimum: `solve`'s, and `certify`'s of the CVXPY model."""

from __future__ import annotations

import sglmg_cvx as sg

# CVXPY rounds products such as X'y / n as it compiles, so the two problems differ by about this share of
# the objective's terms.
_COMPILATION = 1e-14


def second_proof(solution: sg.Solution) -> tuple[str, str]:
    """A verdict, which is "agree", "undecided" or "contradiction", and the reason for the last two."""
    try:
        model = sg.latent_model(solution.problem, solution.lam)
        proved, verdict, reason = sg.certify(model.problem), "agree", ""
    except sg.CertificationError as error:
        if error.solution is None:
            return "contradiction", str(error)
        proved, verdict, reason = error.solution, "undecided", str(error)
    except sg.NoMinimizerError as error:
        return "contradiction", str(error)
    except sg.InputError as error:  # the loss has no conic form, or the model is too large
        return "undecided", str(error)
    first = solution.certificate
    slack = _COMPILATION * (abs(first.upper) + first.scale)
    if proved.lower > first.upper + slack or proved.upper < first.lower - slack:
        return (
            "contradiction",
            f"certify gives [{proved.lower!r}, {proved.upper!r}], and solve {first.upper!r}",
        )
    return verdict, reason
