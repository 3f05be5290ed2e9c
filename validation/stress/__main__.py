"""python -m validation.stress: `--help` lists the options."""

from __future__ import annotations

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from joblib import Parallel, delayed
from tqdm import tqdm

from validation.stress.problems import Case, random_case
from validation.stress.real import real_cases
from validation.stress.tools import TRIALS
from validation.stress.verdict import CRASHED, UNCERTIFIED, WRONG, Verdict, judge

_MOST_UNCERTIFIED = 0.001  # the share of problems that may end in `CertificationError`


def run(title: str, cases: Iterable[Case], options: argparse.Namespace) -> bool:
    by_tool: dict[str, list[Verdict]] = defaultdict(list)
    results = Parallel(options.jobs, return_as="generator_unordered")(
        delayed(judge)(case, options.tools, options.share) for case in cases
    )
    with suppress(KeyboardInterrupt):  # what was done so far is still summed up
        for result in tqdm(results, desc=title, disable=None):
            for tool, verdict in {"solve": result, **result.tools}.items():
                by_tool[tool].append(verdict)
                if verdict.outcome.isupper():
                    tqdm.write(f"{verdict.outcome} {tool}, {verdict.name}\n  {verdict.detail}")
                    sys.stdout.flush()

    slowest, passed = max(by_tool["solve"], key=lambda verdict: verdict.seconds), True
    print(f"{title}: worst relative gap {max(verdict.relative_gap for verdict in by_tool['solve']):.2g}")
    print(f"  slowest: {slowest.seconds:.1f} s, {slowest.name}")
    for tool, verdicts in by_tool.items():
        counts, seconds = Counter(v.outcome for v in verdicts), sum(v.seconds for v in verdicts)
        outcomes = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
        print(f"  {tool}: {len(verdicts)} in {seconds:.0f} s; {outcomes}")
        passed &= counts[WRONG] + counts[CRASHED] == 0 and counts[UNCERTIFIED] <= _MOST_UNCERTIFIED * len(
            verdicts
        )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(
        description="Certify or rightly refuse many problems; check with mpmath."
    )
    parser.add_argument("--count", type=int, default=2000, help="random problems")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, nargs="+", help="only these seeds")
    parser.add_argument(
        "--tools", nargs="*", choices=TRIALS, default=[*TRIALS], help="what to run after solve"
    )
    parser.add_argument("--share", type=float, default=1.0, help="of the problems, on which each tool is run")
    parser.add_argument("--data", type=Path, help="also the data sets that validation/stress/real.py lists")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    seeds = options.seeds or range(options.first, options.first + options.count)
    passed = not seeds or run("random problems", map(random_case, seeds), options)
    if options.data:
        passed &= run("real data", real_cases(options.data), options)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
