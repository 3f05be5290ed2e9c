"""python -m validation.stress [--count N] [--first SEED] [--seeds SEED ...] [--data FOLDER] [--jobs J]"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from joblib import Parallel, delayed
from tqdm import tqdm

from validation.stress.problems import Case, random_case
from validation.stress.real import real_cases
from validation.stress.verdict import CRASHED, UNCERTIFIED, WRONG, Verdict, judge

_MOST_UNCERTIFIED = 0.001  # the share of problems that may end in `CertificationError`


def run(title: str, cases: Iterable[Case], jobs: int) -> bool:
    verdicts: list[Verdict] = []
    results = Parallel(jobs, return_as="generator")(delayed(judge)(case) for case in cases)
    for verdict in tqdm(results, desc=title, disable=None):
        verdicts.append(verdict)
        if verdict.outcome.isupper():
            tqdm.write(f"{verdict.outcome} {verdict.name}\n  {verdict.detail}")
    counts, slowest = Counter(v.outcome for v in verdicts), max(verdicts, key=lambda v: v.seconds)
    print(f"{title}: {len(verdicts)} in all; " + ", ".join(f"{n} {kind}" for kind, n in counts.most_common()))
    print(f"  worst relative gap {max(v.relative_gap for v in verdicts):.2g}")
    print(f"  {sum(v.seconds for v in verdicts):.0f} s of solving")
    print(f"  slowest: {slowest.seconds:.1f} s, {slowest.name}")
    return not (counts[WRONG] or counts[CRASHED]) and counts[UNCERTIFIED] <= _MOST_UNCERTIFIED * len(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(
        description="Certify or rightly refuse many problems; check with mpmath."
    )
    parser.add_argument("--count", type=int, default=2000, help="random problems")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, nargs="+", help="only these seeds")
    parser.add_argument("--data", type=Path, help="also the data sets that validation/stress/real.py lists")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    seeds = options.seeds or range(options.first, options.first + options.count)
    passed = not seeds or run("random problems", map(random_case, seeds), options.jobs)
    if options.data:
        passed &= run("real data", real_cases(options.data), options.jobs)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
