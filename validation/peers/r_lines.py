"""Run each R block of the docs as printed, and the sglmg-cvx command printed under it."""

from __future__ import annotations

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sglmg_cvx.datasets import export_reference_problems, reference_problems
from validation.peers.adapter import NotInstalledError

HEADER = ("page", "R", "the command under it", "first line printed")
DOCS = Path(__file__).parent.parent.parent / "docs"
_BLOCK = re.compile(r"^```r\n(.*?)^```\s*(?:^```sh\n(sglmg-cvx .*?)^```)?", re.DOTALL | re.MULTILINE)


def rows(program: str) -> Iterator[list[str]]:
    if shutil.which(program) is None:
        raise NotInstalledError(f"{program} was not found")
    session = (Path(__file__).parent / "scripts" / "session.R").read_text()
    for page in sorted(DOCS.glob("*.md")):
        for lines, command in _BLOCK.findall(page.read_text(encoding="utf-8")):
            with tempfile.TemporaryDirectory() as folder:
                if "suite" in lines:
                    named = [problem for problem in reference_problems() if f'"{problem.name}"' in lines]
                    export_reference_problems(Path(folder, "suite"), named or None)
                Path(folder, "lines.R").write_text(session + lines)
                steps = [[program, "lines.R"]]
                if command:
                    steps.append(
                        [sys.executable, "-m", "sglmg_cvx", *shlex.split(command.replace("\\\n", ""))[1:]]
                    )
                runs = [
                    subprocess.run(x, cwd=folder, capture_output=True, text=True, check=False) for x in steps
                ]
            outcomes = [f"failed: {run.stderr.strip()[-200:]}" if run.returncode else "ran" for run in runs]
            printed = runs[-1].stdout.strip().splitlines() or [""]
            yield [page.name, *[*outcomes, ""][:2], printed[0]]
