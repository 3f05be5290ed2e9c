"""Audit other packages' answers, and print the tables of docs/peers.md."""

from __future__ import annotations

import argparse
from pathlib import Path

from validation.markdown import markdown
from validation.peers import exports, live


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m validation.peers", description=__doc__)
    parser.add_argument(
        "--only", nargs="*", choices=live.PEERS, default=list(live.PEERS), help="the peers to run"
    )
    parser.add_argument("--adelie", metavar="PYTHON", help="a Python that has adelie (default: this one)")
    for name in ("gglasso", "grpreg"):
        parser.add_argument(
            f"--{name}", metavar="RSCRIPT", help=f"an Rscript that has {name} (default: Rscript)"
        )
    parser.add_argument("--lams", type=int, default=20, help="the length of each path (default: 20)")
    parser.add_argument("--data", type=Path, help="a folder that holds r_exports/; see exports.py")
    options = parser.parse_args(arguments)
    if options.data and not (options.data / "r_exports").is_dir():
        parser.error(f"--data must hold a folder r_exports; {options.data} does not.")

    runs = (live.rows(name, getattr(options, name, None), options.lams) for name in options.only)
    print(markdown(live.HEADER, (row for run in runs for row in run)), end="\n\n", flush=True)
    if options.data:
        print(markdown(exports.HEADER, exports.rows(options.data / "r_exports")))
    else:
        print("Paths saved from R: not run, since no --data was given.")


if __name__ == "__main__":
    main()
