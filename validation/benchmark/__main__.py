"""python -m validation.benchmark [PART ...] [--adelie PYTHON] [--data FOLDER] [--seed N]"""

from __future__ import annotations

import argparse
import json
import os
import sys
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from validation.benchmark.growth import growth_rows
from validation.benchmark.ladder import Peer
from validation.benchmark.page import tables, write_page
from validation.benchmark.paths import accuracy_rows, path_rows
from validation.benchmark.single import audit_rows, real_rows, single_rows
from validation.benchmark.threads import thread_rows
from validation.peers.adapter import NotInstalledError
from validation.peers.external import fit_adelie
from validation.peers.in_process import fit_skglm

RESULTS = Path(__file__).parent.parent / "results" / "benchmark.json"
PARTS = ("paths", "accuracy", "single", "real", "audit", "threads", "growth")


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Measure the parts named, or all, and rewrite docs/speed.md."
    )
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; or page, to measure none"
    )
    parser.add_argument(
        "--adelie", default=sys.executable, help="a Python that has adelie, which needs numpy<2"
    )
    parser.add_argument(
        "--data", type=Path, help="holds p53_pathways and jacob2009_network, for the part 'real'"
    )
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    if unknown := set(options.parts) - {*PARTS, "page"}:
        parser.error(f"no part is called {', '.join(unknown)}")

    os.environ |= {
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "MPLBACKEND": "Agg",
    }  # for subprocesses
    peers = {
        "adelie": Peer(partial(fit_adelie, program=options.adelie), 14, 28, 2),
        "skglm": Peer(fit_skglm, 6, 13, 1),
    }
    seed = options.seed
    parts = {
        "paths": path_rows(peers, seed),
        "accuracy": accuracy_rows(peers, seed),
        "single": single_rows(seed),
        "real": options.data and real_rows(options.data, seed),
        "audit": audit_rows(seed),
        "threads": thread_rows(seed),
        "growth": growth_rows(),
    }
    for part in (name for name in PARTS if name in (options.parts or PARTS)):
        try:
            if parts[part] is None:
                raise NotInstalledError("it needs --data")
            with threadpool_limits(1):
                rows = list(tqdm(parts[part], desc=part, unit=" rows"))
        except NotInstalledError as error:
            print(f"{part}: not run, since {error}")
            continue
        stored = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
        RESULTS.write_text(json.dumps(stored | {part: rows}, indent=1) + "\n")
    results = json.loads(RESULTS.read_text())
    write_page(results)
    print(*(f"{name}\n{table}" for name, table in tables(results).items()), sep="\n\n")


if __name__ == "__main__":
    main()
