"""python -m validation.benchmark [PART ...] [--adelie PYTHON] [--data FOLDER] [--release FOLDER] [--ours]"""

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
from validation.benchmark.large import large_rows
from validation.benchmark.page import tables, write_page
from validation.benchmark.paths import COUPLED_PATHS, PATHS, accuracy_rows, path_rows
from validation.benchmark.release import SLOWER, release_rows
from validation.benchmark.single import audit_rows, real_rows, single_rows
from validation.peers.adapter import NotInstalledError
from validation.peers.external import fit_adelie
from validation.peers.in_process import fit_skglm

RESULTS = Path(__file__).parent.parent / "results" / "benchmark.json"
PARTS = ("paths", "coupled", "large", "accuracy", "single", "real", "audit", "growth", "release")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Measure the parts named, or all, and rewrite docs/speed.md."
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; or page, to measure none")
    add("--adelie", default=sys.executable, help="a Python that has adelie, which needs numpy<2")
    add("--data", type=Path, help="holds p53_pathways and jacob2009_network, for the part 'real'")
    add("--release", type=Path, help="a checkout of an earlier release, for the part 'release'")
    add(
        "--ours",
        action="store_true",
        help="keep the stored times of the peers' slow runs, and measure the rest",
    )
    add("--seed", type=int, default=4711)
    options = parser.parse_args()
    if unknown := set(options.parts) - {*PARTS, "page"}:
        parser.error(f"no part is called {', '.join(unknown)}")
    return options


def _stored() -> dict[str, list]:
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}


def main() -> None:
    options = _options()
    os.environ |= {
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "MPLBACKEND": "Agg",
    }  # for subprocesses
    adelie = Peer(partial(fit_adelie, program=options.adelie), 20, 28, 2)
    peers, seed = {"adelie": adelie, "skglm": Peer(fit_skglm, 7, 13, 1)}, options.seed
    kept = _stored() if options.ours else {}
    parts = {
        "paths": path_rows(PATHS, peers, seed, 100, kept.get("paths", [])),
        "coupled": path_rows(COUPLED_PATHS, {"adelie": adelie}, seed, 15, kept.get("coupled", [])),
        "large": large_rows(adelie, seed, kept.get("large", [])),
        "accuracy": accuracy_rows(peers, seed),
        "single": single_rows(seed),
        "real": options.data and real_rows(options.data, seed, kept.get("real", [])),
        "audit": audit_rows(seed),
        "growth": growth_rows(),
        "release": options.release and release_rows(options.release, seed),
    }
    for part in (name for name in PARTS if name in (options.parts or PARTS)):
        try:
            if parts[part] is None:
                raise NotInstalledError(f"it needs --{'data' if part == 'real' else part}")
            with threadpool_limits(1):
                rows = list(tqdm(parts[part], desc=part, unit=" rows"))
        except NotInstalledError as error:
            print(f"{part}: not run, since {error}")
            continue
        RESULTS.write_text(json.dumps(_stored() | {part: rows}, indent=1) + "\n")
        for row in rows if part == "release" else []:
            if row["now"] > SLOWER * row["released"]:
                print(
                    f"slower than the release: {row['name']}, {row['now']:.3g} s against "
                    f"{row['released']:.3g} s"
                )
    write_page(_stored())
    print(*(f"{name}\n{table}" for name, table in tables(_stored()).items()), sep="\n\n")


if __name__ == "__main__":
    main()
