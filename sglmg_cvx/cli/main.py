"""The `sglmg-cvx` program: run one command, and turn what it reports or refuses into lines and a status."""

from __future__ import annotations

import os
import re
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from sglmg_cvx.cli.options import build_parser
from sglmg_cvx.errors import CertificationError, InputError, NoMinimizerError

NOT_PASSED, BAD_INPUT, NOT_PROVED, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141
IN_OPTIONS = {
    "in problem.left_out": "the field left_out of --json",
    "Lower min_ratio, or give smaller alphas.": "Lower --min-ratio.",
    "grid, alpha =": "grid, lambda =",
}


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return _run(arguments)
    except InputError as error:
        return _refuse(error, BAD_INPUT)
    except (NoMinimizerError, CertificationError) as error:
        return _refuse(error, NOT_PROVED)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more on exit, and would report the closed pipe again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED


def _run(arguments: Sequence[str] | None) -> int:
    notes: list[str] = []
    options = build_parser().parse_args(arguments)
    output, command = (import_module(f"sglmg_cvx.cli.{name}") for name in ("output", options.command))
    output.check_targets(options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        result = command.run(options, notes)
    for text in (_in_options(_one_line(warning.message)) for warning in caught):
        if not text.startswith(tuple(notes)):  # the comparison's folds repeat the warnings of the fit
            notes.append(text)
    output.save(result, options, notes)
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    text = output.as_json(options.command, result.record, notes) if options.json else result.text
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    return 0 if result.passed else NOT_PASSED


def _refuse(error: Exception, status: int) -> int:
    message = _one_line(error)
    counting = " Rows count from 0, below the header." if re.search(r"\brows? \d", message) else ""
    print(f"sglmg-cvx: error: {message}{counting}", file=sys.stderr)
    return status


def _in_options(warning: str) -> str:
    """The library's advice, in the command line's terms."""
    for python, option in IN_OPTIONS.items():
        warning = warning.replace(python, option)
    return warning


def _one_line(message: object) -> str:
    return " ".join(str(message).split())
