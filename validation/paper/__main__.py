"""Run the study of Zhou, Zhou and Zhang (2019): Tables 1 to 11 and, with --data, the breast cancer study.

A full run replaces the stored results and docs/paper.md. After an interruption, the same command resumes.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import joblib

import sglmg_cvx as sg
from validation.paper import breast_cancer, page, protocol, simulation, tables
from validation.paper.expression import SOURCE, read_expression
from validation.paper.results import BREAST_CANCER, SIMULATION, Results, compute

ROOT = Path(__file__).parents[2]
STORED, DOCS, CACHE = ROOT / "validation/results/paper", ROOT / "docs", ROOT / ".cache/paper"
_LOCAL = "local"


def main(arguments: Sequence[str] | None = None) -> None:
    options = _options(arguments)
    stores = options.repetitions == protocol.REPETITIONS and not options.quick
    if not options.page:
        for results in _run(options):
            if stores:
                results.save(STORED)
            table = tables.all_tables if results.name == SIMULATION else tables.error_table
            print(table(results.runs), results, sep="\n\n", end="\n\n")
        if options.data is None:
            print("The breast cancer study was not run: it needs --data.")
    if stores:
        print(f"Wrote {page.write(STORED, DOCS)}")


def _options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m validation.paper", description=__doc__)
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument(
        "--quick", action="store_true", help=f"{protocol.QUICK_REPETITIONS} repetitions; writes no file"
    )
    extent.add_argument(
        "--repetitions",
        type=int,
        default=protocol.REPETITIONS,
        metavar="N",
        help="with any but %(default)s, the results are printed and not stored",
    )
    extent.add_argument("--page", action="store_true", help="only write the page, from the stored results")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help=f"X.csv and y.csv of {SOURCE}")
    parser.add_argument("--skip-tables", action="store_true", help="run only the breast cancer study")
    parser.add_argument("--jobs", type=int, metavar="N", help="workers; one per core by default")
    parser.add_argument(
        "--dask",
        nargs="?",
        const=_LOCAL,
        metavar="SCHEDULER",
        help="use joblib's Dask backend, on a new local cluster or at this address",
    )
    options = parser.parse_args(arguments)
    if options.repetitions < 2:
        parser.error(f"--repetitions must be at least 2, for a standard error; got {options.repetitions}.")
    if options.skip_tables and options.data is None:
        parser.error("--skip-tables leaves nothing to run without --data.")
    if options.jobs is not None and options.jobs < 1:
        parser.error(f"--jobs must be at least 1; got {options.jobs}.")
    if options.dask and not find_spec("distributed"):
        parser.error('--dask needs Dask: pip install "dask[distributed]".')
    if options.repetitions == protocol.REPETITIONS and not options.quick and not find_spec("matplotlib"):
        parser.error('the page\'s figures need matplotlib: pip install ".[plot]".')
    return options


def _run(options: argparse.Namespace) -> Iterator[Results]:
    data = None if options.data is None else read_expression(options.data)  # a bad folder fails at once
    count, cache = (protocol.QUICK_REPETITIONS, None) if options.quick else (options.repetitions, CACHE)
    with _workers(options.dask, options.jobs or joblib.cpu_count()) as jobs:
        if not options.skip_tables:
            yield compute(SIMULATION, simulation.run, simulation.tasks(count), cache, jobs)
        if data is not None:
            X, y = data
            run, tasks = partial(breast_cancer.run, X, y), breast_cancer.tasks(count)
            facts = {"subjects": len(y), "probes": X.shape[1], "data_checksum": joblib.hash(data)}
            yield compute(BREAST_CANCER, run, tasks, cache, jobs, **facts)


@contextmanager
def _workers(dask: str | None, jobs: int) -> Iterator[int]:
    """Set joblib's backend, and yield its `n_jobs`."""
    if dask is None:
        yield jobs
        return
    from distributed import Client

    local = {"n_workers": jobs, "threads_per_worker": 1, "dashboard_address": None}
    with Client(**local) if dask == _LOCAL else Client(dask) as client, joblib.parallel_config("dask"):
        print(f"Dask: {len(client.nthreads())} workers", file=sys.stderr)
        yield -1


if __name__ == "__main__":
    try:
        main()
    except sg.InputError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. Except with --quick, the same command resumes.")
