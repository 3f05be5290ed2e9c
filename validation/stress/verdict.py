"""Solve one case, run the other tools on its solution, and judge each outcome."""

from __future__ import annotations

import math
import time
import traceback
import warnings
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import sglmg_cvx as sg
from validation.stress.exact import contradiction
from validation.stress.problems import Case
from validation.stress.refusals import has_no_minimiser, is_collinear, rounding_is_costly
from validation.stress.tools import TRIALS, Skipped, Undecided

# Outcomes in capitals are faults.
UNCERTIFIED, WRONG, CRASHED = "UNCERTIFIED", "WRONG", "CRASHED"
MOST_CELLS_FOR_TOOLS = 10_000


@dataclass
class Verdict:
    name: str
    outcome: str = "passed"  # or "certified", the cause of a refusal that is right, or a fault
    detail: str = ""
    seconds: float = 0.0
    relative_gap: float = 0.0
    tools: dict[str, Verdict] = field(default_factory=dict)


def lam_of(case: Case) -> float:
    """Where there is no null model, a gradient of the natural size stands in for lambda_max."""
    problem = case.problem
    if problem.lambda_max < math.inf:
        return case.ratio * problem.lambda_max
    power = getattr(problem.family, "shape", 1)
    return case.ratio * float(np.abs(problem.y**power @ problem.X).max()) / len(problem.y)


def _refusal(case: Case, lam: float, error: Exception) -> str:
    if isinstance(error, sg.InputError):
        return "out of range" if case.out_of_range else WRONG
    if isinstance(error, sg.NoMinimizerError):
        return "no minimiser" if has_no_minimiser(case.problem, lam) else WRONG
    if "collinear up to rounding but" in str(error):
        return "collinear" if is_collinear(case.problem, lam) else WRONG
    if "rounding it to float64 loses" in str(error):
        return "beyond float64" if rounding_is_costly(error.solution) else WRONG  # type: ignore[attr-defined]
    return UNCERTIFIED


def _where(error: Exception) -> str:
    frame = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-" not in frame.filename][
        -1
    ]
    return f"{Path(frame.filename).name}:{frame.lineno}: {error!r}"


def judge(case: Case, tools: Iterable[str] = (), share: float = 1.0) -> Verdict:
    """`tools` are keys of `TRIALS`. Each is run on this share of the cases."""
    start, lam = time.process_time(), 1.0  # an error before lam is known is about the null model
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*were left out")
            lam = lam_of(case)
        solution = sg.solve(case.problem, lam, method=case.method)
    except (sg.InputError, sg.NoMinimizerError, sg.CertificationError) as error:
        seconds = time.process_time() - start
        return Verdict(case.name, _refusal(case, lam, error), str(error), seconds)
    except Exception as error:
        return Verdict(case.name, CRASHED, _where(error), time.process_time() - start)
    seconds, gap = time.process_time() - start, solution.certificate.relative_gap
    fault = contradiction(solution) if gap <= 1e-12 else "the tolerance was not met"
    small = len(case.problem.y) * solution.coef.size <= MOST_CELLS_FOR_TOOLS
    chosen = [name for name in tools if small and _rng(case, name).random() < share]
    trials = {name: trial for name in chosen if (trial := _trial(name, case, solution))}
    return Verdict(case.name, WRONG if fault else "certified", fault or "", seconds, gap, trials)


def _rng(case: Case, purpose: str) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(text.encode()) for text in (case.name, purpose)])


def _trial(name: str, case: Case, solution: sg.Solution) -> Verdict | None:
    start, verdict, faults = time.process_time(), Verdict(case.name), []
    try:
        for fault in TRIALS[name](case, solution, _rng(case, "trial")):
            faults.append(fault)  # one by one, since an exception may follow
    except Skipped:
        return None
    except Undecided as error:
        verdict.outcome, verdict.detail = "undecided", str(error)
    except sg.CertificationError as error:
        verdict.outcome, verdict.detail = UNCERTIFIED, str(error)
    except Exception as error:
        verdict.outcome, verdict.detail = CRASHED, _where(error)
    if faults:
        verdict.outcome, verdict.detail = WRONG, "; ".join(faults)
    verdict.seconds = time.process_time() - start
    return verdict
