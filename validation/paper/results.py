"""What a run of either part of the study gives, and its stored form."""

from __future__ import annotations

import hashlib
import json
import platform
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

import sglmg_cvx as sg
from validation.paper import protocol
from validation.repetitions import run_repetitions

FORMAT = 1
SIMULATION, BREAST_CANCER = "simulation", "breast_cancer"
# The code that the numbers depend on.
_PACKAGES = ("model", "proof", "inputs", "solver", "datasets", "learn")
_MODULES = ("protocol", "methods", SIMULATION, BREAST_CANCER)


@dataclass(frozen=True, eq=False)
class Results:
    """`runs` has one row per tuned model. `about` holds the protocol, the times and the machine."""

    name: str
    runs: pd.DataFrame
    about: dict[str, Any]

    @property
    def fits(self) -> int:
        return int(self.runs["fits"].sum())

    @property
    def worst_gap(self) -> float:
        return float(self.runs["worst_gap"].max())

    @property
    def gap_text(self) -> str:
        """Two digits, rounded up, so that it is still a bound."""
        return f"{Context(2, ROUND_CEILING).create_decimal(self.worst_gap):.1e}"

    def __str__(self) -> str:
        return (
            f"{self.name}: {self.fits:,} certified fits, worst relative gap {self.gap_text}, "
            f"{self.about['wall_seconds']:.0f} s ({self.about['cpu_seconds']:.0f} s of CPU), "
            f"checksum {self.about['checksum']}"
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        # Six digits keep the files small. The gaps are bounds, so they are not rounded.
        stored = self.runs.assign(worst_gap=self.runs["worst_gap"].map(repr))
        packing = {"method": "gzip", "mtime": 0}
        stored.to_csv(folder / f"{self.name}.csv.gz", index=False, float_format="%.6g", compression=packing)
        (folder / f"{self.name}.json").write_text(
            json.dumps({"format": FORMAT, **self.about}, indent=1) + "\n"
        )

    @classmethod
    def load(cls, folder: Path, name: str) -> Results:
        if not (folder / f"{name}.json").exists():
            raise sg.InputError(f"{folder} must hold {name}.json. Run the full study, with --data.")
        about = json.loads((folder / f"{name}.json").read_text())
        if (found := about.pop("format")) != FORMAT:
            raise sg.InputError(
                f"{folder / name}.json must have format {FORMAT}; got {found}. Run the study."
            )
        return cls(name, pd.read_csv(folder / f"{name}.csv.gz"), about)


def compute(
    name: str, run: Callable[..., list[dict]], tasks: list[dict], cache: Path | None, jobs: int, **data: Any
) -> Results:
    """Repetitions in `cache` are used again only with the same protocol, code, libraries and `data`."""
    versions = {library: version(library) for library in ("numpy", "scipy", "scikit-learn", "python-flint")}
    settings = [protocol.settings(), _code_checksum(), versions, data]
    done = run_repetitions(run, tasks, cache and cache / name, settings=settings, jobs=jobs, label=name)
    about = {
        "protocol": protocol.settings(),
        **data,
        "checksum": hashlib.sha256(json.dumps(done.results).encode()).hexdigest()[:12],
        "wall_seconds": round(done.wall_seconds, 1),
        "cpu_seconds": round(done.cpu_seconds, 1),
        "workers": joblib.effective_n_jobs(jobs),
        "machine": f"{joblib.cpu_count()} cores of {_processor()}, Python {platform.python_version()}",
        "versions": {"sglmg-cvx": sg.__version__, **versions},
    }
    return Results(name, pd.DataFrame([row for rows in done.results for row in rows]), about)


def _code_checksum() -> str:
    files = [file for name in _PACKAGES for file in sorted(Path(sg.__file__).with_name(name).glob("**/*.py"))]
    files += [Path(__file__).with_name(f"{module}.py") for module in _MODULES]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor() or platform.machine()
