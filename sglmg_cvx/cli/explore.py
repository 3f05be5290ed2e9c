"""`sglmg-cvx explore`."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from sglmg_cvx.cli.output import Result
from sglmg_cvx.errors import InputError
from sglmg_cvx.files.graphs.graph import read_graph
from sglmg_cvx.files.source import Source


def run(options: Namespace, notes: list[str]) -> Result:
    graph = None
    if options.graph is not None:
        graph = read_graph(
            Source(Path(options.graph), options.encoding, notes=notes), None, options.min_score
        )
        if os.path.exists(options.page) and os.path.samefile(options.page, options.graph):
            raise InputError(f"{options.page} is an input of this command, and is not replaced.")
    try:
        from sglmg_cvx.plot import explore

        page = explore(graph, options.page)
    except ImportError as error:
        raise InputError(str(error)) from None
    return Result(f"Wrote {page}; open it in a browser.", {})
