"""Audit other packages' answers, and print the tables of docs/peers.md."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

from validation.markdown import markdown
from validation.peers import coxph, exports, live, r_lines
from validation.peers.adapter import NotInstalledError

OTHERS = ("exports", "coxph", "r-lines")


def _show(name: str, header: Sequence[str], rows: Iterable[Sequence[str]] | None) -> None:
    try:
        if rows is None:
            raise NotInstalledError("it needs --data")
        print(markdown(header, rows), end="\n\n", flush=True)
    except NotInstalledError as error:
        print(f"{name}: not run, since {error}.")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m validation.peers", description=__doc__)
    add, parts = parser.add_argument, [*live.PEERS, *OTHERS]
    add("--only", nargs="*", choices=parts, default=parts, help="the peers or tables to run")
    add("--adelie", metavar="PYTHON", help="a Python that has adelie (default: this one)")
    add("--r", metavar="RSCRIPT", default="Rscript", help="an Rscript that has glmnet, gglasso and MASS")
    add("--grpreg", metavar="RSCRIPT", help="an Rscript that has grpreg (default: that of --r)")
    add("--lams", type=int, default=20, help="the length of each path (default: 20)")
    add("--data", type=Path, help="holds r_exports/ and lung_veteran/; see exports.py and coxph.py")
    options = parser.parse_args(arguments)
    data, r = options.data, options.r
    for name in ("r_exports", "lung_veteran") if data else ():
        if not (data / name).is_dir():
            parser.error(f"--data must hold a folder {name}; {data} does not.")

    programs = {"adelie": options.adelie, "glmnet": r, "gglasso": r, "grpreg": options.grpreg or r}
    if peers := [name for name in options.only if name in live.PEERS]:
        runs = (live.rows(name, programs.get(name), options.lams) for name in peers)
        _show("peers", live.HEADER, (row for run in runs for row in run))
    if "exports" in options.only:
        _show("exports", exports.HEADER, data and exports.rows(data / "r_exports"))
    if "coxph" in options.only:
        _show("coxph", coxph.HEADER, data and coxph.rows(data / "lung_veteran", r))
    if "r-lines" in options.only:
        _show("r-lines", r_lines.HEADER, r_lines.rows(r))


if __name__ == "__main__":
    main()
