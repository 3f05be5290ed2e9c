"""Solve one case, and judge the outcome."""

from __future__ import annotations

import math
import time
import traceback
import warnings
from dataclasses import dataclass

import numpy as np

import sglmg_cvx as sg
from validation.stress.exact import contradiction
from validation.stress.problems import Case
from validation.stress.refusals import has_no_minimiser, is_collinear

# Outcomes in capitals are faults.
UNCERTIFIED, WRONG, CRASHED = "UNCERTIFIED", "WRONG", "CRASHED"


@dataclass(frozen=True)
class Verdict:
    name: str
    outcome: str  # "certified", the cause of a refusal that is right, or a fault
    seconds: float
    relative_gap: float = 0.0
    detail: str = ""


def lam_of(case: Case) -> float:
    """Where there is no null model, a gradient of the natural size stands in for lambda_max."""
    problem = case.problem
    if problem.lambda_max < math.inf:
        return case.ratio * problem.lambda_max
    power = getattr(problem.family, "shape", 1)
    return case.ratio * float(np.abs(problem.y**power @ problem.X).max()) / len(problem.y)


def _refusal(case: Case, lam_is_zero: bool, error: Exception) -> str:
    if isinstance(error, sg.InputError):
        return "out of range" if case.out_of_range else WRONG
    if isinstance(error, sg.NoMinimizerError):
        return "no minimiser" if has_no_minimiser(case.problem, lam_is_zero) else WRONG
    if "collinear" in str(error):
        return "collinear" if is_collinear(case.problem, lam_is_zero) else WRONG
    return UNCERTIFIED


def judge(case: Case) -> Verdict:
    start, lam = time.process_time(), None
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*were left out")
            lam = lam_of(case)
        solution = sg.solve(case.problem, lam, method=case.method)
    except (sg.InputError, sg.NoMinimizerError, sg.CertificationError) as error:
        seconds = time.process_time() - start
        return Verdict(case.name, _refusal(case, lam == 0, error), seconds, detail=str(error))
    except Exception:
        return Verdict(case.name, CRASHED, time.process_time() - start, detail=traceback.format_exc(-2))
    seconds, gap = time.process_time() - start, solution.certificate.relative_gap
    fault = contradiction(solution) if gap <= 1e-12 else "the tolerance was not met"
    return Verdict(case.name, WRONG if fault else "certified", seconds, gap, fault or "")
