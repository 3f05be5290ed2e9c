"""Run the slides' Examples 1 to 4 and the high-frequency variant, and print TP and FP beside theirs.

A full run replaces the stored results. After an interruption, the same command resumes.
"""

from __future__ import annotations

import argparse
import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import joblib

import sglmg_cvx as sg
from validation.repetitions import run_repetitions
from validation.slides import protocol, results

CACHE = Path(__file__).parents[2] / ".cache" / "slides"


def main(arguments: Sequence[str] | None = None) -> None:
    options = _options(arguments)
    if options.stored:
        print(results.report(results.load(results.STORED)))
        return
    tasks = protocol.tasks(options.repetitions, tuple(options.examples))
    full = tasks == protocol.tasks(protocol.REPETITIONS)
    settings = [protocol.SEED, protocol.GRID, sg.__version__]
    done = run_repetitions(protocol.run, tasks, CACHE if full else None, settings=settings, jobs=options.jobs)
    found = results.collect(tasks, done)
    print(results.report(found))
    if full:
        results.STORED.write_text(json.dumps(found) + "\n")
        shutil.rmtree(CACHE)  # so that the next run computes afresh


def _options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m validation.slides", description=__doc__)
    parser.add_argument("--repetitions", type=int, default=protocol.REPETITIONS, metavar="N")
    parser.add_argument("--examples", nargs="+", choices=protocol.EXAMPLES, default=protocol.EXAMPLES)
    parser.add_argument("--jobs", type=int, default=joblib.cpu_count(), metavar="N", help="workers")
    parser.add_argument("--stored", action="store_true", help="only print the stored results")
    options = parser.parse_args(arguments)
    if options.repetitions < 2:
        parser.error(f"--repetitions must be at least 2, for a deviation; got {options.repetitions}.")
    if options.jobs < 1:
        parser.error(f"--jobs must be at least 1; got {options.jobs}.")
    return options


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Interrupted. A full run resumes with the same command.")
