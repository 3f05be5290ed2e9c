"""`sglmg-cvx export`."""

from __future__ import annotations

from argparse import Namespace

from sglmg_cvx.cli.output import Result
from sglmg_cvx.datasets import export_reference_problems, reference_problems
from sglmg_cvx.errors import InputError


def run(options: Namespace, notes: list[str]) -> Result:
    filters = {
        name: getattr(options, name) for name in ("names", "family", "level", "form", "without", "version")
    }
    problems = reference_problems(**{name: value for name, value in filters.items() if value is not None})
    if not problems:
        raise InputError("no reference problem meets all of these options. sglmg-cvx export --list has them.")
    lines = [str(problem) for problem in problems]
    if not options.list:
        try:
            export_reference_problems(
                options.folder, problems, digits=options.digits, overwrite=options.overwrite
            )
        except OSError as error:
            raise InputError(f"{options.folder} cannot be written: {error.strerror}.") from None
        lines = [
            f"Wrote {len(problems)} reference problems to {options.folder}; start at index.json or index.csv."
        ]
    return Result("\n".join(lines), {"folder": options.folder, "problems": [x.name for x in problems]})
