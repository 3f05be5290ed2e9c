"""Run every Python example in the README and docs of an earlier release against the code of today."""

from __future__ import annotations

import argparse
import contextlib
import io
import os
import re
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

FIRST_RELEASE = "12ebedf"


def _git(*arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=Path(__file__).parent.parent, encoding="utf-8")


def examples(revision: str) -> dict[str, list[str]]:
    """The Python blocks of each page that has any."""
    files = _git("ls-tree", "-r", "--name-only", revision, "README.md", "docs").splitlines()
    pages = {name: _git("show", f"{revision}:{name}") for name in files if name.endswith(".md")}
    blocks = {name: re.findall(r"^```python\n(.*?)^```", text, re.S | re.M) for name, text in pages.items()}
    return {name: found for name, found in blocks.items() if found}


def runs(page: str, blocks: list[str]) -> bool:
    """Top to bottom, in an empty folder. A failure prints its traceback."""
    namespace = {"__name__": "example"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                for number, block in enumerate(blocks, start=1):
                    exec(compile(block, f"{page}, block {number}", "exec"), namespace)
        except Exception:
            traceback.print_exc()
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m validation.released_examples", description=__doc__)
    parser.add_argument(
        "revision", nargs="?", default=FIRST_RELEASE, help="a commit (default: release 0.1.0)"
    )
    os.environ["MPLBACKEND"] = "Agg"
    pages = examples(parser.parse_args().revision)
    failed = [page for page, blocks in pages.items() if not runs(page, blocks)]
    print(
        f"{sum(map(len, pages.values()))} examples on {len(pages)} pages; failed: "
        f"{', '.join(failed) or 'none'}"
    )
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
